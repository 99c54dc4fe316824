#!/usr/bin/env python3
"""Measures the runtime beside its peers. The commands of an install must be in PATH."""

import argparse
import collections
import ctypes.util
import itertools
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from typing import Callable, Counter, Dict, List, Optional, Sequence, Tuple

WORKLOADS = pathlib.Path(__file__).resolve().parent.parent / "workloads"
MELT = pathlib.Path("/usr/share/lammps/examples/melt/in.melt")
MPIRUN = ["mpirun", "--oversubscribe", "--allow-run-as-root", "-n", "2"]
directories = (f"traces-{number}" for number in itertools.count())


def output_of(command: Sequence[str], env: Optional[Dict[str, str]] = None) -> str:
    return subprocess.run(command, env={**os.environ, **(env or {})}, check=True, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True).stdout


def compile_workload(name: str, *flags: str) -> str:
    output_of(["cc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{WORKLOADS.parent.parent}",
               str(WORKLOADS / f"{name}.c"), "-o", pathlib.Path(name).name, *flags])
    return os.path.abspath(pathlib.Path(name).name)


def sample(command: Sequence[str], before: Sequence[str] = ()) -> Tuple[str, str]:
    """Returns the program's output and the trace directory."""
    directory = next(directories)
    return output_of([*before, "tau_exec", "-ebs", *command], {"PROFILEDIR": directory}), directory


def stacks_of(directory: str) -> List[Tuple[List[str], int]]:
    lines = output_of(["ebs_report", "--format=folded", directory]).splitlines()
    return [(line.rsplit(" ", 1)[0].split(";"), int(line.rsplit(" ", 1)[1])) for line in lines]


def paired(runs: int, **measures: Callable[[], float]) -> Dict[str, float]:
    """The median of each measure, taken in turns."""
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(runs)]
    return {name: statistics.median(values[name] for values in rounds) for name in measures}


def accuracy() -> None:
    truth, forbid = compile_workload("truth"), compile_workload("../hazards/forbid")
    modes: Dict[str, List[str]] = {"default": [], "tick only": [forbid, "perf"]}
    for (label, before), threads in itertools.product(modes.items(), "124"):
        errors = collections.defaultdict(list)
        for _ in range(3):
            printed, directory = sample([truth, threads], before)
            seconds = {line.split()[0]: float(line.split()[1]) for line in printed.splitlines()}
            stacks = stacks_of(directory)
            for phase in seconds:
                seen = sum(weight for stack, weight in stacks if phase in stack) / 1e6
                errors[phase].append(abs(seen - seconds[phase]) / sum(seconds.values()) * 100)
        print(f"error in points, {label}, {threads} threads:",
              ", ".join(f"{phase} {statistics.median(values):.2f}" for phase, values in errors.items()))


def sample_cost() -> None:
    command = [compile_workload("stolen"), "128", "1", "churn"]
    floor = {"LD_PRELOAD": compile_workload("floor", "-shared", "-fPIC"), "FLOOR_US": "250"}
    gperftools = {"LD_PRELOAD": ctypes.util.find_library("profiler") or "", "CPUPROFILE": "gperftools.out",
                  "CPUPROFILE_FREQUENCY": "4000", "CPUPROFILE_REALTIME": "1"}

    def median_us(printed: str) -> float:
        return int(re.findall(r"median_ns=(\d+)", printed)[0]) / 1000

    measures = {"floor": lambda: median_us(output_of(command, floor)),
                "ebs": lambda: median_us(sample(["-ebs_period=250", *command])[0])}
    if gperftools["LD_PRELOAD"]:
        measures["gperftools"] = lambda: median_us(output_of(command, gperftools))
    cost = paired(5, **measures)
    for name, value in cost.items():
        print(f"cost of a sample, {name}: {value:.1f} us, {value / cost['floor']:.2f}x the empty handler")


def start_and_exit() -> None:
    def milliseconds(*command: str) -> float:
        start = time.perf_counter()
        os.waitpid(os.posix_spawnp(command[0], command, environment), 0)
        return (time.perf_counter() - start) * 1000

    environment = {**os.environ, "PROFILEDIR": next(directories)}
    tau_exec = shutil.which("tau_exec") or ""
    times = paired(300, plain=lambda: milliseconds("/bin/true"),
                   ebs=lambda: milliseconds(tau_exec, "-ebs", "/bin/true"))
    print(f"start and exit: {times['ebs'] - times['plain']:.2f} ms added to {times['plain']:.2f} ms")


def wrapped_calls() -> None:
    calls = compile_workload("calls")
    for kind in "mutex", "fwrite", "write", "pipe", "thread":
        times = paired(5, plain=lambda: float(output_of([calls, kind])),
                       ebs=lambda: float(sample([calls, kind])[0]))
        print(f"{kind}: {times['plain']:.0f} ns alone, {times['ebs']:.0f} ns sampled")


def bare_name(function: str) -> str:
    return re.sub(r"(?<=\w)[(<].*", "", function)


def lammps_beside_perf(label: str, launcher: List[str]) -> None:
    """Both watch one run, since the time that ranks wait for each other differs between runs."""
    perf_record = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "997", "-o", "perf.data"]
    lmp = ["lmp", "-in", "in.melt", "-log", "none"]
    directory = sample(["-ebs_source=cputime", *lmp], [*perf_record, *launcher])[1]
    report = output_of(["perf", "report", "--stdio", "-q", "-i", "perf.data", "--comms=lmp", "--sort=symbol",
                        "--percentage=relative"])
    perf = {bare_name(name): float(share) for share, name in re.findall(r"([\d.]+)% +\[\.\] (\S+)", report)}

    own: Counter[str] = collections.Counter()
    for stack, weight in stacks_of(directory):
        own[bare_name(stack[-1])] += weight
    shares = {name: weight * 100 / sum(own.values()) for name, weight in own.most_common()}
    shares = dict([item for item in shares.items() if "+0x" not in item[0]][:5])  # perf splits the nameless
    worst = max(abs(share - perf.get(name, 0)) for name, share in shares.items())
    print(f"LAMMPS {label}: hot spots within {worst:.1f} points of perf's")
    for name, share in shares.items():
        print(f"  {share:5.1f}% {perf.get(name, 0):5.1f}%  {name}")


def lammps() -> None:
    if not (shutil.which("lmp") and MELT.exists()):
        print("LAMMPS: skipped; install lammps and lammps-examples")
        return
    for steps in 250, 5000:
        pathlib.Path("in.melt").write_text(re.sub(r"(?m)^run\s.*", f"run {steps}", MELT.read_text()))
        directory = sample(["lmp", "-in", "in.melt", "-log", "none"])[1]
        summary = output_of(["ebs_report", directory])
        samples = sum(map(int, re.findall(r"(\d+) samples and (\d+) ticks", summary)[0]))
        size = sum(file.stat().st_size for file in pathlib.Path(directory).glob("ebstrace.raw.*"))
        running = [(stack, weight) for stack, weight in stacks_of(directory) if stack[-1] != "[blocked]"]
        cut = sum(weight for stack, weight in running if stack[0] == "[cut]")
        print(f"LAMMPS, {steps} steps: {samples} samples, {size / samples:.2f} bytes each, "
              f"{100 - 100 * cut / sum(weight for _, weight in running):.2f}% reach the root")
    if shutil.which("perf"):
        lammps_beside_perf("alone", [])
        lammps_beside_perf("on 2 ranks", MPIRUN)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, sample_cost, start_and_exit, wrapped_calls, lammps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; by default all")
    chosen = parser.parse_args().parts or parts
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in chosen:
            parts[name]()


if __name__ == "__main__":
    main()
