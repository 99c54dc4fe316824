"""Builds programs against TAU.h, and reads what the post-processors make of their timers."""

import collections
import pathlib
import re
import xml.etree.ElementTree

import pytest

import harness
from harness import run

ROOT = ".TAU application"
INCLUDE = f"-I{harness.PREFIX / 'include'}"
ON_AND_OFF = pytest.mark.parametrize("sampling", ("1", "0"), ids=("sampled", "unsampled"))
Row = collections.namedtuple("Row", "calls children exclusive inclusive groups")


def program(source, *flags, **options):
    return harness.build(
        f"probes/{source}", INCLUDE, "-DPROFILING_ON", *harness.link_flags(), *flags, **options
    )


def record(*command, sampling="1", env=None, **options):
    return run(*command, env={"TAU_SAMPLING": sampling, **(env or {})}, **options)


class TauFile:
    def __init__(self, path):
        first, legend, *lines = pathlib.Path(path).read_text().splitlines()
        count, self.metric = re.fullmatch(r"(\d+) templated_functions_MULTI_(\S+)", first).groups()
        attributes = xml.etree.ElementTree.fromstring(legend.split(" # ", 1)[1])
        self.metadata = {name.text: value.text for name, value in attributes}
        self.rows, self.events, count = {}, {}, int(count)
        for line in lines[:count]:
            name, *values, groups = re.fullmatch(
                r'"(.*)" (\S+) (\S+) (\S+) (\S+) 0 GROUP="(.*)" ', line
            ).groups()
            assert name not in self.rows
            self.rows[name] = Row(*map(float, values), groups)
        rest = lines[count:]
        assert rest[0] == "0 aggregates" and (not rest[1:] or rest[1] == f"{len(rest) - 3} userevents")
        for line in rest[3:]:
            name, values = re.fullmatch(r'"(.*)" (.*)', line).groups()
            self.events[name] = [float(value) for value in values.split()]

    def path(self, *timers):
        return self.rows[" => ".join((ROOT, *timers))]

    def calls(self):
        """Of each timer, flat."""
        flat = {name: row for name, row in self.rows.items() if "TAU_CALLPATH" not in row.groups}
        return {name: row.calls for name, row in flat.items() if not re.match(r"\.|\[[A-Z]", name)}


def profiles(folder="profiles"):
    """Each thread's, in order."""
    run("ebs_process", "--profiles-only")
    return [TauFile(path) for path in sorted(pathlib.Path(folder).glob("profile.*"))]


def witnesses(output, name):
    """What witnessed() in timers.c printed: the times before and after each start and stop."""
    return [
        [int(word) for word in line.split()[1:]] for line in output.splitlines() if line.split()[0] == name
    ]


def read_otf2(*flags):
    """The (timers, start, end) of each instance, the stack of each sample with the timers then
    entered, and the last value of each metric. Checks that the events nest."""
    otf2 = pytest.importorskip("otf2")
    harness.require("ebs2otf")
    run("ebs2otf", *flags)
    instances, samples, metrics, stacks = [], [], {}, collections.defaultdict(list)

    def path_of(context):
        path = ()
        while context:
            path, context = (context.region.name, *path), context.parent
        return path

    with otf2.reader.open("ebstrace.otf2") as trace:
        for location, event in trace.events:
            kind, stack = type(event).__name__, stacks[location]
            if kind == "Metric":
                metrics.update(zip((member.name for member in event.metric.members), event.values))
                continue
            outer = stack[-1][0] if stack else ()
            if kind.endswith("Leave"):
                path, start, region = stack.pop()
                assert region == (event.region if flags else event.calling_context.region)
                if region.paradigm == otf2.Paradigm.USER and len(path) > 1:
                    instances.append((path[1:], start, event.time))
                continue
            path = outer + (event.region.name,) if flags else path_of(event.calling_context)
            assert path[: len(outer)] == outer
            assert flags or event.unwind_distance == len(path) - len(outer) + 1
            if kind.endswith("Enter"):
                stack.append((path, event.time, event.region if flags else event.calling_context.region))
            else:
                samples.append((path[1:], outer[1:]))
    assert not any(stacks.values())
    return instances, samples, metrics
