"""Generated runs, and what only shows in large ones."""

import filecmp
import os
import pathlib
import random
import re

import pytest
from harness import Profile, build, require, run, sample
from traces import Process

GENERATE = pathlib.Path(os.environ["EBS_TEST_BUILD"]) / "tests/bench/generate"


@pytest.fixture
def generate():
    program = build("workloads/stolen.c")
    sample(program, 8, 0.2, env={"PROFILEDIR": "seed"})
    (raw,) = pathlib.Path("seed").glob("*.raw.*")
    pathlib.Path("dump").write_text(run("ebs_dump", raw).stdout)
    if " sample " not in pathlib.Path("dump").read_text():
        pytest.skip("perf_event_open is forbidden")

    def generate(ranks, threads, samples):
        with open("dump") as dump:
            result = run(GENERATE, "big", str(raw).replace(".raw.", ".map."), program, ranks, threads,
                         samples, stdin=dump, status=None)
        if "local disk" in result.stderr:
            pytest.skip(result.stderr)
        assert result.returncode == 0, result.stderr
    return generate


def test_generated_run_is_like_its_seed(generate):
    generate(70, 2, 1000)
    report = run("ebs_report", "big")
    assert "70 ranks, 70 processes, 140 threads" in report.stdout and " 140000 samples" in report.stdout
    assert not report.stderr
    assert set(Profile("big").stacks) <= set(Profile("seed").stacks)


def on_disk_of(size, *command):
    """Runs a command with a file system of `size` bytes at out/, and lists what it leaves there."""
    pathlib.Path("out").mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o size={size} none out || exit 77; "$@" >&2; echo $?; ls out'
    require("unshare")
    result = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command, status=None)
    if result.returncode:
        pytest.skip(f"cannot mount a small file system: {result.stderr}")
    status, *names = result.stdout.split()
    return int(status), names, result.stderr


@pytest.mark.parametrize("command", [
    "ebs2otf", "ebs2otf --enter-leave", "ebs_process", "ebs_process --profiles-only"])
def test_only_what_would_not_fit_is_refused(command):
    require(command.split()[0])
    choose = random.Random(1).choices
    for rank in range(4):
        thread = Process(pid=10 + rank, rank=rank).thread()
        for _ in range(1000):
            thread.sample(choose(["start", "solve", "multiply", "exchange"], k=16), 40)
        thread.save()
    run(*command.split(), "-o", "whole")
    size = sum(path.stat().st_size for path in pathlib.Path("whole").rglob("*"))
    status, names, errors = on_disk_of(int(size * 0.75), *command.split(), "-o", "out")
    assert (status, names) == (1, [])
    unit = "kB" if "--enter-leave" in command else "MB"
    assert re.search(rf"would take \d+\.\d\W+{unit}, but out has room .*; use ", errors)
    assert on_disk_of(int(size * 1.5), *command.split(), "-o", "out")[0] == 0


def test_progress_shows_only_on_a_terminal(generate):
    generate(1, 1, 500_000)
    # It is shown once a command has taken a while, so reading is made slow.
    require("strace", "script")
    slow = "strace -f -o /dev/null -e trace=lseek -e inject=lseek:delay_enter=100000 ebs_report -j1 big"
    plain = run(*slow.split(), status=None)
    if plain.returncode:
        pytest.skip(plain.stderr)
    assert not plain.stderr
    shown = run("script", "-qec", slow, "/dev/null", env={"TERM": "xterm"}).stdout
    assert re.search(r"Reading traces: \d+%", shown) and "\033[KProgram:" in shown


def test_one_long_thread_is_the_same_on_any_number_of_cores(generate):
    generate(1, 1, 400_000)
    for jobs in (1, 3):
        run("ebs_report", f"-j{jobs}", "--format=chrome", "-o", f"{jobs}.json", "big")
    assert filecmp.cmp("1.json", "3.json", shallow=False) and os.path.getsize("1.json") > 10_000
