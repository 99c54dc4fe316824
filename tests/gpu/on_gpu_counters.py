"""GPU counters on a real GPU, beside Nsight Compute's. `make check-gpu` runs it."""

import csv
import re
import statistics

import pytest

import harness
from gpu_reports import counters, lost, table, view
from harness import run
from on_gpu import HAS_GPU, SCENARIOS, build

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="there is no NVIDIA GPU")

COUNTED = "gpu/programs/counted.cu"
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
ALL = {**EXACT, **RATES, **TRAFFIC}


def record(names, *command):
    return run("tau_exec", f"-gpu_metrics={','.join(names)}", *command)


def nsight_launches(*command):
    harness.require("ncu")
    names = ",".join(name for terms in ALL.values() for name in terms)
    options = "--clock-control none --cache-control none --page raw --csv --print-units base"
    output = run("ncu", *options.split(), "--kernel-id", ":::[1-9]|10", "--metrics", names, *command).stdout
    return list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]


def test_adding_two_vectors():
    assert record(["flop_count_sp", "warps_launched"], build(COUNTED)).stderr == ""
    kernels, values = counters()
    assert (kernels[ADD]["measured"], kernels[ADD]["launches"], lost(view())) == (10, 12, ["nothing"])
    for name, count in (("flop_count_sp", 1048576), ("warps_launched", 32768)):
        assert values[ADD, name]["min"] == values[ADD, name]["max"] == count


def test_counters_agree_with_nsight_compute():
    assert record(ALL, build(COUNTED), "large").stderr == ""
    kernels, values = counters()
    launches, wrong = nsight_launches(build(COUNTED), "large"), []
    for kernel in [name for name in kernels if not name.startswith("fill")]:
        own = [row for row in launches if row["Kernel Name"].split("(")[0] == kernel.split("(")[0]]
        assert len(own) == kernels[kernel]["measured"]
        for name, terms in ALL.items():
            theirs = statistics.mean(
                sum(factor * float(row[term].replace(",", "")) for term, factor in terms.items())
                for row in own
            )
            ours = values[kernel, name]["avg"]
            print(f"{kernel[:20]} {name}: {ours:.10g}, and {theirs:.10g} in Nsight Compute")
            # Where data fits L2, the two replays leave it in different states. Write misses are too few.
            is_stray = name in TRAFFIC and (kernel != ACCUMULATE or "write_sector" in name)
            is_stray |= (kernel, name) == (ADD, "executed_ipc")
            if not is_stray and ours != pytest.approx(theirs, rel=0 if name in EXACT else 0.05):
                wrong.append((kernel, name))
    assert not wrong
    assert kernels[ACCUMULATE]["bound"] == "memory"
    assert kernels["chain_sp(float*)"]["bound"] == "arithmetic"


def test_results_do_not_change():
    command = (build(COUNTED), "large", 100)
    replayed = record(["flop_count_sp", "inst_executed"], *command).stdout
    assert replayed == run(*command).stdout and lost(view()) == ["nothing"]
    kernels = counters()[0]
    assert (kernels["in_graph(float*)"]["measured"], kernels["on_thread(float*)"]["measured"]) == (0, 10)


@pytest.mark.parametrize("scenario", ["mixed", "contexts", "fork"])
def test_what_programs_do(scenario):
    assert record(["flop_count_sp", "ipc"], "-gpu_launches=2", build(SCENARIOS), scenario).stderr == ""
    kernels = counters()[0]
    assert all(row["measured"] for name, row in kernels.items() if "<100000>" not in name)
    assert lost(view()) == ["nothing"] and all(row.seconds for row in table().values())


def test_every_listed_name_of_nvprofs_is_measured():
    listed = run("tau_exec", "-gpu_metrics_list").stdout
    names = re.findall(r"^  (\w+) ", listed.split("Perfworks metrics of")[0], re.M)
    assert "  dram__bytes_read.sum  " in listed
    assert record(names, "-gpu_launches=1", "-gpu_kernels=add", build(COUNTED)).stderr == ""
    assert [name for _, name in counters()[1]] == names
