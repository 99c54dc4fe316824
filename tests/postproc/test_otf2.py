"""ebs2otf, read back with python3-otf2."""

import collections
import pathlib

import pytest

import harness
import traces
from harness import run
from traces import CUT, EPOCH_US, LIMITED, Process, library

otf2 = pytest.importorskip("otf2")
if not (harness.PREFIX / "bin" / "ebs2otf").exists():
    pytest.skip("ebs2otf was not built", allow_module_level=True)

ROOT = ".TAU application"
# With how long before a sample its stack starts.
STYLES = pytest.mark.parametrize(
    "flags, lead", [((), 0), (("--enter-leave",), 500)], ids=["contexts", "enter-leave"]
)


def path_of(context):
    return path_of(context.parent) + [context.region.name] if context else []


def follow(stack, event):
    """The stack after an event, which must be valid for the stack before."""
    kind = type(event).__name__
    if kind == "Enter":
        return stack + [event.region.name]
    if kind == "Leave":
        assert stack[-1] == event.region.name
        return stack[:-1]
    path = path_of(event.calling_context)
    if kind == "CallingContextEnter":
        assert stack == [] and path == [ROOT] and event.unwind_distance == 2
        return path
    assert stack[0] == path[0] == ROOT
    if kind == "CallingContextLeave":
        assert path == [ROOT]
        return []
    assert event.unwind_distance == len(path)  # all but the root are new, and one more
    return path


def timelines(*flags):
    """For each location, the (time, stack) at which each stack starts. None closes a thread."""
    run("ebs2otf", *flags)
    moments, stacks = collections.defaultdict(dict), collections.defaultdict(list)
    counts = collections.Counter()
    with otf2.reader.open("ebstrace.otf2") as trace:
        clock = trace.definitions.clock_properties
        assert clock.timer_resolution == 1_000_000
        for location, event in trace.events:
            assert type(event).__name__.startswith("CallingContext") == (not flags)
            assert clock.global_offset <= event.time <= clock.global_offset + clock.trace_length
            stack = stacks[location] = follow(stacks[location], event)
            moments[location][event.time - EPOCH_US] = " ".join(stack[1:]) if stack else None
            counts[location] += 1
        locations = list(trace.definitions.locations)
        assert all(counts[location] == location.number_of_events for location in locations)
        assert not any(stacks.values())
        return [list(moments[location].items()) for location in locations]


@STYLES
def test_a_wait_lies_where_it_was(flags, lead):
    thread = Process().thread().sample("start solve").sample("start solve multiply")
    thread.record(traces.BLOCKED, 5000, after=5300, stack="start exchange").sample([CUT, "solve"])
    thread.sample([LIMITED, "solve"]).tick("start").record(traces.CLOCKS, after=10).save()
    assert timelines(*flags) == [
        [
            (0, ""),
            (1000 - lead, "start solve"),
            (2000 - lead, "start solve multiply"),
            (2300, "start exchange [blocked]"),
            (7300, "[cut] solve"),
            (9300 - lead, "solve"),
            (10_300 - lead, "start"),
            (13_310, None),
        ]
    ]


@STYLES
def test_work_between_waits_is_not_shown_as_waiting(flags, lead):
    thread = Process().thread().blocked("solve", 900).record(traces.BLOCKED, 900, after=1000, stack="start")
    thread.save()
    assert timelines(*flags) == [
        [(0, "solve [blocked]"), (900, "solve"), (1000, "start [blocked]"), (1900, None)]
    ]


@STYLES
def test_a_wait_without_a_stack_goes_before_the_sample_that_noticed_it(flags, lead):
    thread = Process().thread().sample("start")
    thread.now += 50_000
    thread.sample("solve").record(traces.CLOCKS, 0, 0, 0, 50_000).sample("multiply").save()
    starts = {stack: time for time, stack in timelines(*flags)[0]}
    assert (starts["[blocked]"], starts["multiply"]) == (2000, 52_000)


@STYLES
def test_threads_are_closed_when_they_end_or_are_killed(flags, lead):
    thread = Process().thread().sample("solve").record(traces.END, 0, after=5)
    thread.record(traces.BEGIN, 7, after=9000).sample("start").sample("multiply").save(killed=True)
    (moments,) = timelines(*flags)
    assert moments[:4] == [(0, ""), (1000 - lead, "solve"), (1005, None), (10_005, "")]
    assert moments[4] == (11_005 - lead, "start") and moments[-1] == (12_005, None)


def test_an_archive_of_many_chunks():
    thread = Process().thread()
    for _ in range(12_000):
        thread.sample("solve").sample("start")
    thread.save()
    stacks = collections.Counter(stack for _, stack in timelines()[0])
    assert pathlib.Path("ebstrace/0.evt").stat().st_size > 1 << 18
    assert stacks == {"": 1, "solve": 12_000, "start": 11_999, None: 1}


@STYLES
def test_a_thread_without_a_record(flags, lead):
    thread = Process().thread()
    thread.path.write_bytes(thread.data)
    assert timelines(*flags) == [[]]


def test_the_definitions():
    Process(pid=1, rank=0, host="a").thread().sample("in_inlined").save()
    second = Process(pid=2, rank=1, host="b", module=library("libother.so", "-Dsolve=other"))
    second.thread().sample("other").save()
    second.thread(1).save()
    run("ebs2otf")
    with otf2.reader.open("ebstrace.otf2") as trace:
        found = trace.definitions
        assert [(at.group.system_tree_parent.name, at.group.name, at.name) for at in found.locations] == [
            ("a", "rank 0: libfunctions.so, pid 1", "thread 0"),
            ("b", "rank 1: libother.so, pid 2", "thread 0"),
            ("b", "rank 1: libother.so, pid 2", "thread 1"),
        ]
        assert {group.name: [region.name for region in group.members] for group in found.groups} == {
            "libfunctions.so": ["host", "inlined"],
            "libother.so": ["other"],
        }
        assert all(region.paradigm == otf2.Paradigm.SAMPLING for region in found.regions)
        (generator,) = found.interrupt_generators
        assert (generator.name, generator.exponent, generator.period) == ("itimer", -6, 1000)
        (source,) = (c.source_code_location for c in found.calling_contexts if c.region.name == "inlined")
        assert "sink = 1" in pathlib.Path(source.file).read_text().splitlines()[source.line_number - 1]


def test_names_stay_text():
    Process(module=library().with_odd_names()).thread().sample("solve multiply exchange", 2).save()
    assert timelines()[0][1] == (1000, 'a|b;c"d" x<=>y</script>&]]> line\\x0abreak é')
