#!/usr/bin/env python3
"""Whole runs with GPU counters, beside Nsight Compute's. It needs a GPU, nvcc, ncu and PyTorch."""

import argparse
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from typing import List

TESTS = pathlib.Path(__file__).resolve().parents[1]
FEW = ["achieved_occupancy", "executed_ipc"]
DRAM = FEW + ["dram_read_transactions", "dram_write_transactions"]
MANY = FEW + (
    "inst_executed warps_launched inst_fp_32 inst_fp_64 flop_count_sp flop_count_dp dram_read_transactions "
    "dram_write_transactions dram_throughput l2_read_sector_misses l2_write_sector_misses"
).split()
# Its defaults, which fix the clocks and flush the caches, are slower.
NSIGHT = ["ncu", "--clock-control=none", "--cache-control=none", "--kernel-name-base=mangled"]
FIRST, WITH_LATER = "[1-9]|10", "[1-9]|10|1[5-9]|2[0-4]"
CASES = [
    (FEW, "small", FIRST),
    (MANY, "small", WITH_LATER),
    (MANY, "large", WITH_LATER),
    (MANY, "large", FIRST),
    (FEW, "layer", FIRST),
    (DRAM, "layer", FIRST),
]


def perfworks_names(tau_exec: str, names: List[str]) -> List[str]:
    listed = subprocess.check_output([tau_exec, "-gpu_metrics_list"], text=True)
    terms = dict(re.findall(r"^  (\w+) .*\n((?: {6}.*\n)+)", listed, re.M))
    return [line.split()[-1] for name in names for line in terms[name].splitlines()]


def seconds(command: List[str], scratch: str) -> float:
    environment = {**os.environ, "PROFILEDIR": tempfile.mkdtemp(dir=scratch)}
    start = time.perf_counter()
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode or result.stderr:
        raise SystemExit(f"{command[0]}: {result.stdout}{result.stderr}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=pathlib.Path, help="where ebs is installed")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    tau_exec = str(arguments.prefix / "bin" / "tau_exec")
    with tempfile.TemporaryDirectory() as scratch:
        binary = f"{scratch}/counted"
        source = TESTS / "gpu" / "programs" / "counted.cu"
        subprocess.run(["nvcc", "-O2", "-arch=native", str(source), "-o", binary], check=True)
        layer = [sys.executable, str(TESTS / "workloads" / "layer.py"), "30"]
        loads = {"small": [binary], "large": [binary, "large"], "layer": layer}
        for names, load, launches in CASES:
            ours = [tau_exec, f"-gpu_metrics={','.join(names)}", *loads[load]]
            metrics = ",".join(perfworks_names(tau_exec, names))
            theirs = [*NSIGHT, f"--kernel-id=:::{launches}", f"--metrics={metrics}", *loads[load]]
            seconds(loads[load], scratch)  # loads the page cache
            plain = seconds(loads[load], scratch)
            pairs = [(seconds(ours, scratch), seconds(theirs, scratch)) for _ in range(arguments.runs)]
            ratios = sorted(own / other for own, other in pairs)
            own, other = map(statistics.median, zip(*pairs))
            print(
                f"{load}, {plain:.2f} s alone, {len(names)} metrics: {own:.2f} s, "
                f"Nsight Compute on {launches} {other:.2f} s, "
                f"{statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})"
            )


if __name__ == "__main__":
    main()
