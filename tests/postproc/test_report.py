"""ebs_report and ebs_dump."""

import re

import pytest

import traces
from harness import run
from traces import CUT, LIMITED, Process, folded, library


def test_the_summary_states_the_rate_and_what_is_missing():
    thread = Process(note="perf events are forbidden").thread(lost=7).record(traces.DROPPED, 0, 3)
    thread.tick("solve", 5).tick([CUT, "solve"], 2).tick([LIMITED, "solve"], 2).tick([0x99]).save()
    report = run("ebs_report").stdout
    for fact in [
        "itimer, period 1000 us",
        "1 process, 1 thread",
        "0 samples and 10 ticks in 0.040 s of CPU time: 250 per CPU second",
        "7 records that could not be written",
        "Dropped:    3 samples",
        "Cut stacks: 20.00%",
        "Limited:    20.00% lost callers to TAU_EBS_UNWIND or TAU_EBS_UNWIND_DEPTH",
        "No symbols: 10.00%",
        "perf events are forbidden",
    ]:
        assert fact in report
    messages = folded()[1]
    assert "7 records" in messages and "forbidden" in messages


def test_a_run_without_samples():
    Process().thread().save()
    assert "Nothing was sampled" in run("ebs_report").stdout
    assert folded() == ({}, "")


def test_inlined_frames_are_in_the_stack():
    Process().thread().sample("start in_inlined").save()
    assert folded()[0] == {"start host inlined": 1000}


def test_two_libraries_at_one_address_stay_apart():
    process = Process()
    process.append("map", f"unload 1 {process.bias:x}")
    process.load(library("libother.so", "-Dsolve=other"), epoch=2)
    thread = process.thread()
    for thread.epoch in (0, 1, 2, 3):
        thread.sample("solve").close_block()
    thread.save()
    assert folded()[0] == {"solve": 1000, "[unknown]": 1000, "other": 2000}


@pytest.mark.parametrize("recorded", [False, True])
def test_a_moved_executable_is_found_through_its_setting(recorded):
    moved = library().changed("app")
    process = Process(module=moved)
    process.thread().sample("solve").save()
    path = moved.path.rename(moved.path.with_name("elsewhere"))
    stacks, messages = folded()
    assert "solve" not in stacks and str(moved.path) in messages
    if recorded:
        process.append("def", f"setting TAU_EBS_EXE {path}")
    assert folded(env={} if recorded else {"TAU_EBS_EXE": path}) == ({"solve": 1000}, "")


def test_names_stay_text():
    Process(module=library().with_odd_names()).thread().sample("solve multiply exchange").save()
    assert run("ebs_report", "--format=folded").stdout == (
        'a|b\\x3bc"d";x<=>y</script>&]]>;line\\x0abreak é 1000\n'
    )
    assert "line\\x0abreak é" in run("ebs_report").stdout


def test_dump_prints_every_kind_of_file():
    process = Process(note="two\\nlines")
    thread = process.thread(lost=2).sample([CUT, 0xABC]).blocked([0x10], 5).record(99, 7).save()
    assert run("ebs_dump", thread.path).stdout.splitlines() == [
        "ebs-raw 1 lost=2",
        "block offset=24 length=27 epoch=0 weight=1000000 step=1000",
        "5000000 thread-begin tid=100",
        "5001000 sample [cut] abc",
        "5001005 blocked us=5 10",
        "5001005 type-99 field=7",
        "5001005 thread-end cause=1",
    ]
    assert run("ebs_dump", process.path("map")).stdout == process.path("map").read_text()
    assert "note two\\x0alines\n" in run("ebs_dump", process.path("def")).stdout
    assert "nowhere: No such file" in run("ebs_dump", "nowhere", status=1).stderr


@pytest.mark.parametrize("command", ["ebs_report", "ebs_process", "ebs_dump"])
def test_the_command_line(command):
    assert "--version" in run(command, "--help").stdout
    assert re.fullmatch(rf"{command} \(ebs\) [\d.]+\n", run(command, "--version").stdout)
    assert "--nonsense" in run(command, "--nonsense", status=2).stderr


def test_a_failed_write_is_a_failure():
    Process().thread().sample("solve").save()
    assert "No space left" in run("sh", "-c", "ebs_report >/dev/full", status=1).stderr
