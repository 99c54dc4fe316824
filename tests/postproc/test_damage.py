"""A bad file gets a message with its name and the cause, and what is readable is still used."""

import os
import random
import resource
import struct

import pytest

import traces
from harness import run
from traces import Process, folded


def three_blocks():
    thread = Process().thread().sample("start", 40).close_block().sample("solve", 40).close_block()
    return thread.sample("multiply", 40).save()


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_a_killed_process_keeps_its_open_block():
    thread = Process().thread().sample("start").close_block().sample("solve", 2).save(killed=True)
    patch(thread.path, len(thread.data), b"\xc1\xff\x99")  # half a record
    stacks, messages = folded()
    assert stacks == {"start": 1000, "solve": 2000}
    assert thread.path.name in messages and "killed" in messages and "damaged" not in messages
    assert "Cut short:  1 thread" in run("ebs_report").stdout


@pytest.mark.parametrize("block, lost", enumerate(["start", "solve", "multiply"]))
@pytest.mark.parametrize("within", [0, 5, 8, 16, 60])
def test_damage_stays_in_its_block(block, lost, within):
    thread = three_blocks()
    patch(thread.path, thread.offsets[block] + within, b"\x5a\x5a")
    stacks, messages = folded()
    assert stacks == {name: 40_000 for name in ("start", "solve", "multiply") if name != lost}
    assert f"{thread.path.name}: damaged at offset {thread.offsets[block]}" in messages


def test_damage_at_the_edge_of_a_window_is_told():
    thread = Process().thread().sample("solve", 400_000).save()
    edge = next(offset for offset in thread.offsets if offset >= 1 << 18)
    patch(thread.path, edge + 100, b"\x5a\x5a")
    stacks, messages = folded()
    assert 370_000_000 < stacks["solve"] < 380_000_000
    assert f"damaged at offset {edge}" in messages


def test_a_cut_file_is_read_up_to_the_cut():
    thread = three_blocks()
    os.truncate(thread.path, thread.offsets[1] + 90)
    stacks, messages = folded()
    assert stacks["start"] == 40_000 and 15_000 < stacks["solve"] < 25_000 and len(stacks) == 2
    assert f"{thread.path.name}: the file is cut short" in messages


def test_a_damaged_file_header_loses_no_sample():
    patch(three_blocks().path, 0, b"garbage!")
    stacks, messages = folded()
    assert sum(stacks.values()) == 120_000
    assert "header is damaged" in messages


@pytest.mark.parametrize(
    "records",
    [b"\xc8\x00", b"\xc7" + traces.varint(1025) + bytes(1026), b"\x05\x00\x7f", b"\x00\x00\x00"]
    + [b"\xc0" + b"\xff" * 11, b"\x05\x00\x09" + traces.varint(2**62)],
    ids=["pop", "depth", "length", "tag", "varint", "duration"],
)
def test_a_malformed_record_ends_only_its_block(records):
    thread = Process().thread().sample("start").close_block()
    thread.records += records
    thread.close_block().sample("solve").save()
    stacks, messages = folded()
    assert stacks == {"start": 1000, "solve": 1000}
    assert f"damaged at offset {thread.offsets[1] + 40}" in messages


def replace_with(path, make):
    path.unlink()
    make(path)


SPOILERS = {
    "No such file": lambda path: path.unlink(),
    "empty": lambda path: os.truncate(path, 0),
    "cut short": lambda path: os.truncate(path, 5),
    "damaged": lambda path: path.write_bytes(random.Random(1).randbytes(5000)),
    "not a regular file": lambda path: replace_with(path, os.mkfifo),
    "larger than the limit": lambda path: os.truncate(path, 1 << 40),
    "format version 2": lambda path: patch(path, 8, b"\x02" if "raw" in path.name else b"2"),
}


@pytest.mark.parametrize("cause", SPOILERS)
@pytest.mark.parametrize("kind", ["raw", "def", "map"])
def test_an_unusable_file(kind, cause):
    process = Process()
    process.thread().sample("start").save()
    process.thread(1).sample("solve").save()
    SPOILERS[cause](process.path(kind))
    stacks, messages = folded()
    expected = {"raw": {"solve": 1000}, "def": {"start": 1000, "solve": 1000}, "map": {"[unknown]": 2000}}
    assert stacks == expected[kind]
    assert any(process.path(kind).name in line and cause in line for line in messages.splitlines())


def test_bad_lines_are_skipped_and_unknown_keys_are_no_fault():
    process = Process(future_key="anything")
    process.append("map", "future line")
    process.append("map", "module 0 0 zz")
    process.thread().sample("start").save()
    stacks, messages = folded()
    assert stacks == {"start": 1000}
    assert messages.count("\n") == 1 and f"{process.path('map').name}: damaged at line 4" in messages


def test_converted_line_ends_change_nothing():
    process = Process()
    process.thread().sample("start").save()
    for path in (process.path("def"), process.path("map")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert folded() == ({"start": 1000}, "")


def test_nothing_readable_is_a_failure():
    assert "no traces found" in run("ebs_report", status=1).stderr
    assert "nowhere: No such file" in run("ebs_report", "nowhere", status=1).stderr
    os.truncate(three_blocks().path, 0)
    assert "no raw trace" in run("ebs_report", status=1).stderr


def test_a_fault_common_to_many_ranks_does_not_flood():
    for rank in range(100):
        Process(pid=rank, rank=rank).thread().sample("start").save(killed=True)
    assert folded()[1].count("\n") < 25


def run_capped(*command, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    if "Sanitizer" in run("ebs_report", "--version", status=None, preexec_fn=cap).stderr:
        pytest.skip("a sanitizer cannot start under a cap on the address space")
    return run(*command, preexec_fn=cap, **options)


def test_a_huge_hole_and_false_headers_are_passed_under_a_memory_cap():
    thread = three_blocks()
    patch(thread.path, 1 << 20, struct.pack("<II", 0x4B4C42EB, 65536) * (1 << 19))
    os.truncate(thread.path, 60 << 30)
    report = run_capped("ebs_report", "--format=folded", "-j2")
    assert "solve 40000" in report.stdout and "damaged" in report.stderr
