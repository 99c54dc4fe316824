"""Results replace earlier ones whole, and touch nothing else."""

import fcntl
import os
import pathlib
import resource
import signal
import subprocess
import time

import pytest

import harness
from harness import run
from traces import Process


@pytest.fixture(params=["ebs_process", "ebs2otf"])
def command(request):
    if not (harness.PREFIX / "bin" / request.param).exists():
        pytest.skip(f"{request.param} was not built")
    return request.param


def files(directory="."):
    """Each file's content, but for an OTF2 anchor, which holds a random id."""
    paths = pathlib.Path(directory).rglob("*")
    return {
        str(path.relative_to(directory)): path.is_file() and path.suffix != ".otf2" and path.read_bytes()
        for path in paths
    }


def record(threads, **keys):
    process = Process(**keys)
    for tid in range(threads):
        process.thread(tid).sample("start solve", 300).sample(["multiply", "exchange"][: tid + 1]).save()


def test_a_second_run_leaves_nothing_of_the_first(command):
    record(3)
    pathlib.Path("profiles").mkdir()
    for name in ("profile.txt", "profiles/notes", "ebstrace.processed.txt"):
        pathlib.Path(name).write_text("mine")
    record(1, pid=7, run="second", start=5)
    before = files()
    run(command, "--run=run1")
    run(command)
    after = files()
    run(command, "-onew/folder")
    assert after == {**before, **files("new/folder")}


def test_results_do_not_depend_on_the_workers(command):
    record(5, directory="traces")
    for jobs in (1, 4):
        run(command, "-j", jobs, "-o", jobs, "traces")
    assert files("1") == files("4")


def test_profiles_only_removes_the_text_of_an_earlier_run():
    record(1)
    before = files()
    run("ebs_process")
    run("ebs_process", "--profiles-only")
    assert set(files()) - set(before) == {"profiles", "profiles/profile.0.0.0"}


@pytest.mark.parametrize(
    "command, name",
    [("ebs_process", "profile.5.0.0"), ("ebs_process", "profiles/profile.0.0.0"), ("ebs_process", "profiles")]
    + [("ebs2otf", "ebstrace.otf2"), ("ebs2otf", "ebstrace.def"), ("ebs2otf", "ebstrace/0.evt")],
    indirect=["command"],
)
def test_a_file_that_is_not_ours_is_never_replaced(command, name):
    record(1)
    pathlib.Path(name).parent.mkdir(exist_ok=True)
    pathlib.Path(name).write_text("1 templated_functions_MULTI_TIME\n")
    before = files()
    assert name in run(command, status=1).stderr
    assert files() == before


def test_a_failed_write_keeps_the_earlier_results(command):
    record(2)
    run(command)
    before = files()
    limit = (resource.RLIMIT_FSIZE, (3000, 3000))
    failed = run(command, status=1, preexec_fn=lambda: resource.setrlimit(*limit))
    assert "cannot write" in failed.stderr and "too large" in failed.stderr
    assert files() == before


def test_two_at_once_are_refused_and_a_killed_one_is_cleared_away(command):
    record(1)
    staging = pathlib.Path(f"{command}.partial")
    staging.mkdir()
    (staging / {"ebs_process": "profile.9.0.0", "ebs2otf": "ebstrace.def"}[command]).touch()
    lock = os.open(staging, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert f"another {command}" in run(command, status=1).stderr
    os.close(lock)
    run(command)
    assert not staging.exists() and "profile.9.0.0" not in files()


def test_an_interruption_leaves_nothing():
    Process().thread().blocked("start solve", 10**10).save()  # 900 MB of text
    before = files()
    with subprocess.Popen(["ebs_process"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(pathlib.Path().glob("*.partial/ebstrace.processed.*")):
            time.sleep(0.001)
        process.send_signal(signal.SIGTERM)
        errors = process.stderr.read()
    if b"has room" in errors or process.returncode == 0:
        pytest.skip("ebs_process ended before it could be interrupted")
    assert b"stopped by a signal" in errors
    assert files() == before


def test_text_that_cannot_fit_is_refused_at_the_start():
    Process(period=1).thread().blocked("start", 2**44).save()
    before = files()
    assert "--profiles-only" in run("ebs_process", status=1).stderr
    assert files() == before
    run("ebs_process", "--profiles-only")
