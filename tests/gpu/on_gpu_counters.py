"""GPU counters on a real GPU, beside Nsight Compute's. `make check-gpu` runs it."""

import collections
import csv
import pathlib
import re
import statistics

import pytest

import harness
from gpu_reports import counters, lost, table, view
from harness import run
from on_gpu import HAS_GPU, SCENARIOS, build

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="there is no NVIDIA GPU")

COUNTED, INTERRUPTED = "gpu/programs/counted.cu", "gpu/programs/interrupted.cu"
ADD, ACCUMULATE = "add(float const*, float const*, float*)", "accumulate(float const*, float*)"
BY_THREADS = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum".format
EXACT = {
    "inst_executed": {"smsp__inst_executed.sum": 1},
    "warps_launched": {"smsp__warps_launched.sum": 1},
    "inst_fp_32": {BY_THREADS("fp32"): 1},
    "inst_fp_64": {BY_THREADS("fp64"): 1},
    "flop_count_sp": {BY_THREADS("fadd"): 1, BY_THREADS("fmul"): 1, BY_THREADS("ffma"): 2},
    "flop_count_dp": {BY_THREADS("dadd"): 1, BY_THREADS("dmul"): 1, BY_THREADS("dfma"): 2},
}
RATES = {
    "achieved_occupancy": {"sm__warps_active.avg.pct_of_peak_sustained_active": 0.01},
    "executed_ipc": {"sm__inst_executed.avg.per_cycle_active": 1},
}
TRAFFIC = {
    "dram_read_transactions": {"dram__sectors_read.sum": 1},
    "dram_write_transactions": {"dram__sectors_write.sum": 1},
    "dram_read_throughput": {"dram__bytes_read.sum.per_second": 1e-9},
    "dram_write_throughput": {"dram__bytes_write.sum.per_second": 1e-9},
    "l2_subp0_read_sector_misses": {"lts__t_sectors_op_read_lookup_miss.sum": 1},
    "l2_subp0_write_sector_misses": {"lts__t_sectors_op_write_lookup_miss.sum": 1},
}
# What the threads ask of memory.
USE = {
    "sectors": {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": 1},
    "rate": {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum.per_second": 32e-9},
}
ALL = {**EXACT, **RATES, **TRAFFIC}
WITH_AND_WITHOUT_REPLAY = pytest.mark.parametrize("metrics", [["flop_count_sp", "ipc"], ["ipc"]])


def record(names, *command):
    return run("tau_exec", f"-gpu_metrics={','.join(names)}", *command)


def nsight_means(metrics, launches):
    """By kernel and metric, over the launches whose numbers match a pattern."""
    harness.require("ncu")
    names = ",".join(name for terms in metrics.values() for name in terms)
    options = "--clock-control none --cache-control none --page raw --csv --print-units base"
    choice = ("--kernel-id", f":::{launches}", "--metrics", names)
    output = run("ncu", *options.split(), *choice, build(COUNTED), "large").stdout
    values = collections.defaultdict(list)
    for row in list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]:
        for name, terms in metrics.items():
            value = sum(factor * float(row[term].replace(",", "")) for term, factor in terms.items())
            values[row["Kernel Name"].split("(")[0], name].append(value)
    return {key: statistics.mean(each) for key, each in values.items() if len(each) == 10}


def test_adding_two_vectors():
    assert record(["flop_count_sp", "warps_launched"], build(COUNTED)).stderr == ""
    kernels, values = counters()
    assert (kernels[ADD]["measured"], kernels[ADD]["launches"], lost(view())) == (10, 24, ["nothing"])
    for name, count in (("flop_count_sp", 1048576), ("warps_launched", 32768)):
        assert values[ADD, name]["min"] == values[ADD, name]["max"] == count


def test_one_pass_counts_only_the_kernels_own_instructions():
    record(["inst_executed", "ipc"], build(COUNTED))
    values = counters()[1][ADD, "inst_executed"]
    assert "in 1 pass" in view("--view=gpu-metrics")
    exact = nsight_means({"inst_executed": EXACT["inst_executed"]}, "[1-9]|10")["add", "inst_executed"]
    assert values["min"] == values["max"] == exact


def test_counters_agree_with_nsight_compute():
    assert record(ALL, build(COUNTED), "large").stderr == ""
    kernels, rows = counters()
    ours = {(kernel.split("(")[0], name): row for (kernel, name), row in rows.items()}
    # These take one pass, so Nsight Compute too measures the later launches without replay.
    later = nsight_means({**RATES, **TRAFFIC, **USE}, "1[5-9]|2[0-4]")
    theirs, wrong = {**nsight_means(EXACT, "[1-9]|10"), **later}, []
    compared = [key for key in theirs if key[1] in ALL]
    for kernel, name in compared:
        row, value = ours[kernel, name], theirs[kernel, name]
        print(f"{kernel} {name}: {row['avg']:.10g}, and {value:.10g} in Nsight Compute")
        # What little gets past a cache that holds the data differs from run to run, in either tool.
        scale = max(value, theirs[kernel, "rate" if "throughput" in name else "sectors"] * (name in TRAFFIC))
        if row["stirred"] or abs(row["avg"] - value) > (0 if name in EXACT else 0.05 * scale):
            wrong.append((kernel, name))
    assert not wrong and len(compared) == 4 * len(ALL)
    assert kernels[ACCUMULATE]["bound"] == "memory"
    assert kernels["chain_sp(float*)"]["bound"] == "arithmetic"


@WITH_AND_WITHOUT_REPLAY
def test_results_do_not_change(metrics):
    command = (build(COUNTED), "large", 100)
    measured = record(metrics, *command).stdout
    assert measured == run(*command).stdout and lost(view()) == ["nothing"]
    kernels = counters()[0]
    assert (kernels["in_graph(float*)"]["measured"], kernels["on_thread(float*)"]["measured"]) == (0, 10)
    # We write the records of measured launches, and CUPTI those of the others.
    dump = run("ebs_dump", *pathlib.Path().glob("ebstrace.raw.*.999999")).stdout
    streams = collections.Counter(re.findall(r"gpu-kernel .* (context=\d+ stream=\d+) .*graph=0", dump))
    assert sorted(streams.values())[:-1] == [24, 24, 24]


@pytest.mark.parametrize("scenario", ["mixed", "contexts", "fork", "turns"])
@WITH_AND_WITHOUT_REPLAY
def test_what_programs_do(scenario, metrics):
    assert record(metrics, "-gpu_launches=2", build(SCENARIOS), scenario, 1).stderr == ""
    kernels = counters()[0]
    assert all(row["measured"] for name, row in kernels.items() if "<100000>" not in name)
    assert lost(view()) == ["nothing"] and all(row.seconds for row in table().values())


def test_every_listed_name_of_nvprofs_is_measured():
    listed = run("tau_exec", "-gpu_metrics_list").stdout
    names = re.findall(r"^  (\w+) ", listed.split("Perfworks metrics of")[0], re.M)
    assert "  dram__bytes_read.sum  " in listed
    assert record(names, "-gpu_launches=1", "-gpu_kernels=add", build(COUNTED)).stderr == ""
    assert [name for _, name in counters()[1]] == names


def test_a_series_survives_what_comes_between_its_launches():
    binary, names = build(INTERRUPTED), ["warps_launched", "dram_write_transactions"]
    result = record(names, "-gpu_kernels=step,together", binary)
    assert (result.stdout, result.stderr) == (run(binary).stdout, "")
    kernels, values = counters()
    measured = {int(re.search(r"<(\d+)>", name)[1]): name for name in kernels if kernels[name]["measured"]}
    assert set(measured) == set(range(1, 13)) - {9} and len(kernels) == 12 and lost(view()) == ["nothing"]
    for warps, name in measured.items():
        assert values[name, "warps_launched"]["min"] == values[name, "warps_launched"]["max"] == warps
    # The memset before it writes 100,000 sectors in a microsecond.
    assert values[measured[11], "dram_write_transactions"]["max"] < 20000


@pytest.mark.parametrize("metric", ["warps_launched", "flop_count_sp"])
def test_a_fault_reaches_the_program(metric):
    binary = build(INTERRUPTED)
    assert record([metric], "-gpu_kernels=step", binary, "fault").stdout == run(binary, "fault").stdout
