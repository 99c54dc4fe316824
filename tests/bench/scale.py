#!/usr/bin/env python3
"""Times the post-processors, which must be in PATH. docs/benchmarks.md has the method."""

import argparse
import collections
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Dict, List, NamedTuple

COMMANDS = ["ebs_report", "ebs_report --format=folded", "ebs_report --format=pprof",
            "ebs_report --format=chrome", "ebs_process --profiles-only", "ebs_process",
            "ebs2otf", "ebs2otf --enter-leave"]


class Cost(NamedTuple):
    wall: float
    user: float
    cpu: float
    megabytes: float


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          check=True).stdout


def measure(command: List[str], out: pathlib.Path) -> Cost:
    """GNU time takes the memory, as a child of ours would start with all of Python's."""
    shutil.rmtree(out, ignore_errors=True)
    with tempfile.NamedTemporaryFile("r") as memory:
        start = time.monotonic()
        process = subprocess.Popen(["time", "-f%M", "-o", memory.name, *command],
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        return Cost(wall, usage.ru_utime, usage.ru_utime + usage.ru_stime, int(memory.read()) / 1024)


def compare(commands: Dict[str, List[str]], runs: int, out: pathlib.Path, samples: int) -> None:
    """The commands take turns. The ratios are medians of each round's, to the first command."""
    rounds = [[measure(command, out) for command in commands.values()] for _ in range(runs)]
    for i, name in enumerate(commands):
        cost = Cost._make(statistics.median(values) for values in zip(*(costs[i] for costs in rounds)))
        wall = statistics.median(costs[i].wall / costs[0].wall for costs in rounds)
        cpu = statistics.median(costs[i].cpu / costs[0].cpu for costs in rounds)
        print(f"{name:36} wall {cost.wall:6.3f} s ({wall:5.2f}x)  CPU {cost.cpu:6.3f} s ({cpu:5.2f}x)  "
              f"user {cost.user:6.3f} s  {cost.megabytes:5.0f} MB  "
              f"{samples / cost.cpu / 1e6:6.2f} M samples per CPU s", flush=True)


def count_samples(traces: object) -> int:
    return sum(map(int, re.findall(r"(\d+) samples? and (\d+) tick", output_of("ebs_report", traces))[0]))


def generate(options: argparse.Namespace, _: pathlib.Path) -> None:
    raw = max(options.seed.glob("ebstrace.raw.*"), key=lambda path: path.stat().st_size)
    definitions, modules = (raw.with_name(raw.name.replace("raw", kind)) for kind in ("def", "map"))
    executable = re.findall("^executable (.*)", definitions.read_text(), re.M)[0]
    subprocess.run([options.build / "tests/bench/generate", options.traces, modules, executable,
                    *options.shape.split("x")], input=output_of("ebs_dump", raw), text=True, check=True)


def time_commands(options: argparse.Namespace, out: pathlib.Path) -> None:
    samples = count_samples(options.traces)
    for command in options.command or COMMANDS:
        words = [*command.split(), options.traces, "-o", f"{out}{'.report' * ('report' in command)}"]
        compare({f"{command} -j{jobs}": [*words, f"-j{jobs}"] for jobs in options.jobs.split(",")},
                options.runs, out, samples)


def beside_libotf2(options: argparse.Namespace, out: pathlib.Path) -> None:
    for style, name in (("samples", "ebs2otf"), ("enter-leave", "ebs2otf --enter-leave")):
        command = [*name.split(), options.traces, "-o", str(out)]
        output_of(*command)
        definitions = output_of("otf2-print", "-G", out / "ebstrace.otf2")
        events = sum(map(int, re.findall(r"# Events: (\d+)", definitions)))
        bare = [str(options.build / "tests/bench/bare_otf2"), str(out), str(events), style]
        compare({f"libotf2, {events} {style}": bare, "ebs2otf -j1": [*command, "-j1"], "ebs2otf": command},
                options.runs, out, count_samples(options.traces))


def beside_disk(options: argparse.Namespace, out: pathlib.Path) -> None:
    command = ["ebs_process", options.traces, "-o", str(out)]
    output_of(*command)
    size = sum(path.stat().st_size for path in out.rglob("*")) >> 20
    copy = f'mkdir "$0" && exec dd if=/dev/zero of="$0/zeros" bs=1M count={size}'
    compare({f"dd, {size} MiB": ["sh", "-c", copy, str(out)], "ebs_process -j1": [*command, "-j1"]},
            options.runs, out, count_samples(options.traces))


def beside_perf(options: argparse.Namespace, out: pathlib.Path) -> None:
    perf = ["perf", "report", "--stdio", "-i", options.perf_data]
    compare({"ebs_report": ["ebs_report", options.traces], "perf report": perf,
             "perf report --no-inline": [*perf, "--no-inline"]},
            options.runs, out, count_samples(options.traces))


def count_calls(options: argparse.Namespace, out: pathlib.Path) -> None:
    """Counts what a command does to the files under a directory."""
    log = out.with_suffix(".strace")
    output_of("strace", "-f", "--seccomp-bpf", "-y", "-s0", "-ff", "-o", log, "-e",
              "trace=openat,symlinkat,write,writev,pwrite64,pwritev,pwritev2", *options.command)
    counts: Dict[str, int] = collections.Counter()
    sizes = []
    for part in log.parent.glob(f"{log.name}.*"):
        for line in part.read_text().splitlines():
            result = re.search(r"= (\d+)(<.*>)?$", line)
            if not result or str(options.directory.resolve()) not in line:
                continue
            if line.startswith("openat"):
                counts["creates" if "O_CREAT" in line else "other opens"] += 1
            elif line.startswith("symlinkat"):
                counts["links"] += 1
            else:
                sizes.append(int(result[1]))
    print(f"{dict(counts)}; {len(sizes)} writes of {sum(sizes)} bytes, median {statistics.median(sizes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=pathlib.Path, default=".", help="after `make check`")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", default="1", help="for `time`, such as 2,1")
    actions = parser.add_subparsers(required=True)
    action = actions.add_parser("generate", help="make a large run from the largest thread of a real one")
    action.set_defaults(run=generate)
    action.add_argument("seed", type=pathlib.Path)
    action.add_argument("shape", help="RANKSxTHREADSxSAMPLES")
    action.add_argument("traces")
    action = actions.add_parser("time", help="time each command")
    action.set_defaults(run=time_commands)
    action.add_argument("traces")
    action.add_argument("command", nargs="*")
    action = actions.add_parser("libotf2", help="time ebs2otf beside a loop that only writes")
    action.set_defaults(run=beside_libotf2)
    action.add_argument("traces")
    action = actions.add_parser("disk", help="time ebs_process beside writing as many zeros")
    action.set_defaults(run=beside_disk)
    action.add_argument("traces")
    action = actions.add_parser("perf", help="time ebs_report beside perf report")
    action.set_defaults(run=beside_perf)
    action.add_argument("traces")
    action.add_argument("perf_data")
    action = actions.add_parser("calls", help="count a command's creates and writes in a directory")
    action.set_defaults(run=count_calls)
    action.add_argument("directory", type=pathlib.Path)
    action.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        options.run(options, pathlib.Path(scratch, "out"))


if __name__ == "__main__":
    main()
