"""What only a real GPU can show. `make check-gpu` runs it, in about two minutes."""

import collections
import csv
import functools
import os
import pathlib
import re
import shutil
import subprocess

import pytest

import harness
from gpu_reports import folded, lost, table, view
from harness import run

HAS_GPU = (
    shutil.which("nvidia-smi")
    and subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout[:3] == b"GPU"
)
pytestmark = pytest.mark.skipif(not HAS_GPU, reason="there is no NVIDIA GPU")

SCENARIOS, KERNELS = "gpu/programs/scenarios.cu", "workloads/kernels.cu"
ADD = "add(float const*, float const*, float*)"
STREAM_ADD, FMA_CHAIN = "stream_add(float const*, float const*, float*, int)", "fma_chain(float*, int)"


@functools.lru_cache(maxsize=None)
def build(source):
    harness.require("nvcc")
    binary = harness.BINARIES / pathlib.Path(source).stem
    stubs = pathlib.Path(shutil.which("nvcc")).resolve().parents[1] / "lib64" / "stubs"
    flags = ("-O2", "-g", "-lineinfo", "-arch=native", f"-L{stubs}", "-lcuda")
    run("nvcc", harness.TESTS / source, "-o", binary, *flags)
    return binary


def record(*arguments, flags=("-cupti_pc",), **options):
    return run("tau_exec", *flags, build(SCENARIOS), *arguments, **options)


def line_of(source, text):
    lines = (harness.TESTS / source).read_text().splitlines()
    return f"{pathlib.Path(source).name}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def times_of(kind):
    """The time and the fields of each such record."""
    dump = run("ebs_dump", *pathlib.Path().glob("ebstrace.raw.*")).stdout
    found = re.findall(rf"^(\d+) gpu-{kind} (.*)", dump, re.M)
    return [(int(at), {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", fields)}) for at, fields in found]


def test_every_kind_of_operation_lies_under_its_caller():
    assert record("mixed").stderr == ""
    report = view()
    rows = table()
    assert lost(report) == ["nothing"]
    assert {name: row.count for name, row in rows.items()} == {
        **{ADD: 40, "chain<100000>(float*)": 5, "chain<200000>(float*)": 1, "generated": 1},
        **{"[memset]": 8, "[copy to device]": 1, "[copy to host]": 1},
    }
    assert (rows["[copy to device]"].bytes, rows["[copy to host]"].bytes) == (1 << 20, 1 << 19)
    callers = {stack[-2:] for stack in folded("time").stacks}
    assert callers >= {
        ("add_often", f"[GPU] {ADD}"),
        ("add_seldom", f"[GPU] {ADD}"),
        ("copy_both_ways", "[GPU] [copy to host]"),
        ("replay_graph", "[GPU] [memset]"),
        ("replay_graph", "[GPU] chain<100000>(float*)"),
        ("compute_on_worker", "[GPU] chain<200000>(float*)"),
        ("load_run_unload", "[GPU] generated"),
    }
    samples = folded("samples")
    assert samples.inclusive("add_often") / rows[ADD].samples == pytest.approx(0.75, abs=0.03)
    assert samples.inclusive(line_of(SCENARIOS, "// computes")) > 0.9 * rows["chain<100000>(float*)"].samples


def test_operations_are_on_the_cpus_clock():
    record("mixed", flags=["-cupti"])
    launches = {fields["correlation"]: at for at, fields in times_of("launch")}
    delays = [at - launches[fields["correlation"]] for at, fields in times_of("kernel")]
    assert -20 < min(delays) < 500


def test_cuptis_threads_are_not_the_users():
    for flag in ("-ebs", "-cupti_pc"):
        record("mixed", flags=[flag], env={"PROFILEDIR": flag[1:]})
    sizes = [re.search(r"(\d+) threads", run("ebs_report", name).stdout)[1] for name in ("ebs", "cupti_pc")]
    assert sizes[0] == sizes[1]


def test_modules_at_one_address_stay_apart():
    record("modules")
    samples = [row.samples for name, row in table().items() if name.startswith("generated_")]
    assert len(samples) == 6 and min(samples) > 0.8 * max(samples) > 0


def test_every_context_is_sampled():
    assert record("contexts").stderr == ""
    rows = table()
    assert all(rows[name].samples for name in (ADD, "in_second_context", "chain<200000>(float*)"))


def test_fork_and_exit_without_clean_up():
    assert record("fork").stderr == ""
    assert table()["chain<200000>(float*)"].samples and lost(view()) == ["nothing"]


def test_a_kernel_that_outlives_the_program():
    assert record("unfinished").stderr == ""
    assert "unfinished" in lost(view())[0]


def test_recovery_from_a_full_buffer_while_threads_launch():
    result = record("threads", 2, flags=["-cupti_pc_period=9", "-cupti_pc_hwb=8"])
    assert len(result.stderr.splitlines()) == 1 and "buffer filled" in result.stderr
    assert times_of("samples")[-1][0] > times_of("kernel")[-1][0] - 500_000


def test_contexts_take_turns_while_threads_launch():
    result = record("turns", 3)
    assert all("more restarts" in line for line in result.stderr.splitlines())
    assert table()[ADD].samples and table()["in_second_context"].samples and lost(view()) == ["nothing"]


def test_two_processes_on_one_gpu():
    both = f"{build(SCENARIOS)} busy 1 & {build(SCENARIOS)} busy 1; wait"
    (message,) = run("tau_exec", "-cupti_pc", "sh", "-c", both).stderr.splitlines()
    assert "another rank" in message and table()[ADD].samples and lost(view()) == ["nothing"]
    assert all("gpu-kernel" in run("ebs_dump", path).stdout for path in pathlib.Path().glob("*.raw.*.999999"))


def test_no_visible_gpu():
    assert "found no GPU" in record("mixed", env={"CUDA_VISIBLE_DEVICES": ""}, status=1).stderr


def test_under_nsight_compute_the_program_still_runs():
    harness.require("ncu")
    result = run("ncu", "--clock-control=none", "-c1", "tau_exec", "-cupti_pc", build(SCENARIOS), "mixed")
    assert "another profiler" in result.stderr + result.stdout


def nsight_samples():
    """For each kernel of kernels.cu, what Nsight Compute would count over all its launches."""
    harness.require("ncu")
    options = (
        "--clock-control none --cache-control none --warp-sampling-interval 5 --warp-sampling-max-passes 1"
    )
    choice = "--kernel-id :::2|103 -c 4 --kill yes --metrics group:smsp__pcsamp_warp_stall_reasons"
    output = run("ncu", *f"{options} {choice} --page raw --csv".split(), build(KERNELS), status=None).stdout
    launches = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[-4:]
    samples = {STREAM_ADD: collections.Counter(), FMA_CHAIN: collections.Counter()}
    for kernel, repeats, launch in zip([STREAM_ADD] * 2 + [FMA_CHAIN] * 2, [1, 1, 101, 20001], launches):
        for metric, value in launch.items():
            reason = re.fullmatch(r"smsp__pcsamp_warps_issue_stalled_(\w+)(?<!_not_issued)", metric)
            if reason:
                samples[kernel][reason[1]] += repeats * float(value.replace(",", ""))
    return samples


def test_stalls_agree_with_nsight_compute():
    run("tau_exec", "-cupti_pc", build(KERNELS))
    ours = folded("samples")
    waits = ours.inclusive(f"[GPU] {STREAM_ADD}", line_of(KERNELS, "a[i] + b[i]"), "[stall] long_scoreboard")
    assert waits > 0.5 * ours.inclusive(f"[GPU] {STREAM_ADD}")
    differences = []
    for kernel, theirs in nsight_samples().items():
        for reason, count in theirs.most_common():
            share = ours.inclusive(f"[GPU] {kernel}", f"[stall] {reason}") / ours.inclusive(f"[GPU] {kernel}")
            differences.append(abs(share - count / sum(theirs.values())))
            print(f"{kernel} {reason}: {share:.1%}, and {count / sum(theirs.values()):.1%} in Nsight Compute")
    assert max(differences) < 0.05


def test_a_long_run_loses_nothing():
    seconds = int(os.environ.get("EBS_TEST_GPU_SECONDS", 60))
    assert record("busy", seconds, timeout=seconds + 60).stderr == ""
    report = view()
    kernels = [row for row in table().values() if row.samples]
    multiprocessors, clock_khz = map(
        int,
        re.search(
            r"gpu-device \d+ (\d+) (\d+)", run("ebs_dump", *pathlib.Path().glob("*.def.*.0")).stdout
        ).groups(),
    )
    expected = sum(row.seconds for row in kernels) * clock_khz * 1000 * multiprocessors / 2**20
    found = sum(row.samples for row in kernels) + int(re.search(r"(\d+) more in CUDA", report)[1])
    end_us = max(at for at, _ in times_of("kernel"))
    last_second = {at for at, _ in times_of("samples") if end_us - 1e6 < at < end_us}
    print(f"{found} of {expected:.0f} samples at full clock; {len(last_second)} batches in the last second")
    assert lost(report) == ["nothing"] and found > 0.9 * expected and len(last_second) > 2
