"""Which files make up a run."""

import shutil

from harness import run
from traces import Process, folded


def record(function, *arguments, **keys):
    process = Process(*arguments, **keys)
    process.thread().sample(function).save()
    return process


def test_the_newest_run_is_taken_and_others_can_be_chosen():
    record("solve", pid=2, run="old", start=0)
    record("start", pid=3, run="old", start=9_000_000, role="helper")
    record("multiply", pid=1, run="new", start=5_000_000)
    stacks, messages = folded()
    assert stacks == {"multiply": 1000}
    assert "2 runs" in messages and "--run" in messages
    assert folded(".", "--run", "old") == ({"solve": 1000, "start": 1000}, "")
    listed = run("ebs_report", "--list-runs").stdout.splitlines()
    assert [line.split()[0] for line in listed] == ["run", "old", "new"]
    assert 'no run "nope"' in run("ebs_report", "--run=nope", status=1).stderr


def test_a_reused_id_is_split_by_each_ranks_leaders():
    for launch, function in enumerate(["solve", "multiply"]):
        for rank in (0, 1):
            keys = dict(run_reused=1, rank=rank, leader=f"{launch}-{rank}")
            record(function, pid=10 * launch + rank, start=10 * launch + rank, **keys)
    record("start", pid=50, start=99, run_reused=1, rank=1, leader="0-1", role="helper")
    assert folded()[0] == {"multiply": 2000}
    assert folded(".", "--run=run1")[0] == {"solve": 2000, "start": 1000}


def test_directories_join_and_equal_names_do_not_collide():
    record("solve", "a", host="node1")
    record("solve", "b", host="node2", bias=0x550000000000)
    assert folded("a", "b", "./a/") == ({"solve": 2000}, "")


def test_a_copied_trace_counts_once():
    record("solve", "a")
    shutil.copytree("a", "b")
    stacks, messages = folded("a", "b")
    assert stacks == {"solve": 1000}
    assert "copies" in messages


def test_missing_ranks_are_named():
    for rank in (1, 5):
        record("solve", pid=rank, rank=rank, ranks=8)
    assert "rank 0, 2-4, 6-7" in folded()[1]
    report = run("ebs_report").stdout
    assert "2 ranks, 2 processes, 2 threads" in report and "rank 0, 2-4, 6-7" in report


def test_time_and_events_are_never_added():
    record("solve", pid=1)
    record("start", pid=2, start=1, role="helper", source="PAPI_TOT_CYC", unit="events")
    stacks, messages = folded()
    assert stacks == {"solve": 1000}
    assert "PAPI_TOT_CYC" in messages


def test_wall_clock_and_cpu_time_are_never_added():
    record("solve", pid=1, rank=0)
    record("start", pid=2, rank=1, source="cputime")
    stacks, messages = folded()
    assert stacks == {"solve": 1000}
    assert "process 2 is left out: it measured CPU_TIME, and the rest of the run TIME" in messages


def test_a_rank_without_its_def_file_stays_in_its_run():
    record("solve", pid=1, rank=0, ranks=2).path("def").unlink()
    record("start", pid=2, rank=1, ranks=2)
    assert folded()[0] == {"solve": 1000, "start": 1000}


def test_a_stray_process_without_a_def_file_is_not_added_to_a_run():
    record("solve", pid=1).path("def").unlink()
    record("start", pid=2)
    assert folded()[0] == {"start": 1000}
    assert folded(".", "--run=unknown")[0] == {"solve": 1000}


def test_the_default_directory_is_profiledir():
    record("solve", "a")
    assert run("ebs_report", "--format=folded", env={"PROFILEDIR": "a"}).stdout == "solve 1000\n"
