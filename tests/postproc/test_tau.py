"""ebs_process: TAU profiles and the per-sample text."""

import collections
import pathlib
import re
import xml.etree.ElementTree

import pytest

import harness
from harness import run
from traces import CUT, EPOCH_US, LIMITED, Process, crowded_run, library

ROOT = ".TAU application"
CONTEXT = f"{ROOT} => [CONTEXT] {ROOT}"
SOURCE = harness.TESTS / "postproc" / "functions.c"
Row = collections.namedtuple("Row", "calls exclusive inclusive groups")


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def at(function):
    return f"{function} [{{{SOURCE}}} {{{line_of(f'FUNCTION({function},')}}}]"


class TauProfile:
    def __init__(self, path="profiles/profile.0.0.0"):
        first, legend, *lines, last = pathlib.Path(path).read_text().splitlines()
        count, self.metric = re.fullmatch(r"(\d+) templated_functions_MULTI_(\S+)", first).groups()
        assert last == "0 aggregates" and max(map(len, [legend, *lines])) < 65535
        head, metadata = legend.split(" # ", 1)
        assert head == "# Name Calls Subrs Excl Incl ProfileCalls"
        self.metadata = {name.text: value.text for name, value in xml.etree.ElementTree.fromstring(metadata)}
        rows = (re.fullmatch(r'"(.*)" (\d+) 0 (\S+) (\S+) 0 GROUP="(.*)" ', line) for line in lines)
        self.rows = {row[1]: Row(int(row[2]), float(row[3]), float(row[4]), row[5]) for row in rows}
        assert len(self.rows) == len(lines) == int(count)

    def samples(self):
        return {name[9:]: row.exclusive for name, row in self.rows.items() if name.startswith("[SAMPLE] ")}


def processed(path="ebstrace.processed.100.0.0.0"):
    """The time and the frames of each line."""
    lines = [line.split(" | ") for line in pathlib.Path(path).read_text().splitlines()[5:]]
    assert all(fields[1:5] == ["0", "0", "0 0", ROOT] and len(fields) == 6 for fields in lines)
    return [(int(fields[0]), fields[5].split("@")) for fields in lines]


def test_the_rows_of_a_profile():
    Process().thread(weight=1_000_500).sample("start solve", 3).sample("start").save()
    assert "Hot spots" in run("ebs_process").stdout
    start, solve, path = at("start"), at("solve"), "TAU_SAMPLE|TAU_CALLPATH"
    assert TauProfile().rows == {
        ROOT: (1, 0, 4002, "TAU_UTILITY"),
        f"[CONTEXT] {ROOT}": (4, 0, 4002, "TAU_SAMPLE_CONTEXT"),
        CONTEXT: (4, 0, 4002, "TAU_SAMPLE_CONTEXT|TAU_CALLPATH"),
        f"[SAMPLE] {solve}": (3, 3001.5, 3001.5, "TAU_SAMPLE"),
        f"[SAMPLE] {start}": (1, 1000.5, 1000.5, "TAU_SAMPLE"),
        f"[UNWIND] {start}": (3, 0, 3001.5, "TAU_UNWIND"),
        f"{CONTEXT} => [SAMPLE] {start}": (1, 1000.5, 1000.5, path),
        f"{CONTEXT} => [UNWIND] {start}": (3, 0, 3001.5, f"TAU_UNWIND|{path}"),
        f"{CONTEXT} => [UNWIND] {start} => [SAMPLE] {solve}": (3, 3001.5, 3001.5, f"TAU_UNWIND|{path}"),
    }
    assert TauProfile("profile.0.0.0").rows == {ROOT: (1, 4002, 4002, "TAU_UTILITY")}


def test_recursion_counts_once_and_deep_paths_fit_pprof():
    Process().thread().sample(["solve"] * 1000 + ["multiply"]).sample("solve solve").save()
    run("ebs_process")
    profile = TauProfile()
    assert profile.rows[f"[UNWIND] {at('solve')}"].inclusive == 2000
    assert profile.samples() == {at("multiply"): 1000, at("solve"): 1000}
    assert sum(name.endswith(f"[omitted] => [SAMPLE] {at('multiply')}") for name in profile.rows) == 1


@pytest.mark.parametrize(
    "resolution, name",
    [
        ("line", f"inlined [{{{SOURCE}}} {{{line_of('sink = 1')}}}]"),
        ("function", f"inlined [{{{SOURCE}}} {{0}}]"),
        ("function_line", f"inlined [{{{SOURCE}}} {{{line_of('void inlined')}}}]"),
        ("file", f"[{{{SOURCE}}} {{0}}]"),
    ],
    ids=["line", "function", "function_line", "file"],
)
def test_resolution_comes_from_the_environment_or_else_the_run(resolution, name):
    process = Process(setting=f"TAU_EBS_RESOLUTION {resolution}")
    process.thread().sample("in_inlined").save()
    run("ebs_process")
    assert TauProfile().samples() == {name: 1000}
    process.append("def", "setting TAU_EBS_RESOLUTION nonsense")
    assert "function_line" in run("ebs_process", status=1).stderr
    run("ebs_process", env={"TAU_EBS_RESOLUTION": resolution})
    assert TauProfile().samples() == {name: 1000}


def test_code_without_symbols():
    stripped = library("libstripped.so", "-Dstripped").changed("stripped.so", "--strip-all")
    Process(module=stripped).thread().sample("solve").sample("start").sample([0x1234]).save()
    run("ebs_process")
    assert TauProfile().samples() == {f"UNRESOLVED {stripped.path}": 2000, "UNRESOLVED UNKNOWN": 1000}
    assert processed()[0][1] == [f"stripped.so+{stripped.addresses['solve']:#x}:stripped.so:0"]
    run("ebs_process", env={"TAU_EBS_KEEP_UNRESOLVED_ADDR": "Yes"})
    assert set(TauProfile().samples()) == {
        *(f"UNRESOLVED {stripped.path} ADDR {stripped.addresses[name]:#x}" for name in ("solve", "start")),
        "UNRESOLVED UNKNOWN ADDR 0x1234",
    }


def test_a_line_stands_for_a_period():
    thread = Process().thread(weight=700_000).sample("start solve", 100).blocked("start", 30_000)
    thread.sample([CUT, "multiply"], 10).sample([LIMITED, "exchange"], 10).save()
    run("ebs_process")
    head = pathlib.Path("ebstrace.processed.100.0.0.0").read_text().splitlines()[:5]
    assert head[:3] + head[4:] == ["# thread: 0", "# node: 0", "# Format version: 0.2", "# Metrics: TIME"]
    times, stacks = zip(*processed())
    assert collections.Counter(" ".join(frame.split(":")[0] for frame in stack) for stack in stacks) == {
        "solve start": 70,
        "[blocked] start": 30,
        "multiply [cut] [unknown]": 7,
        "exchange [limited]": 7,
    }
    assert list(times) == sorted(set(times)) and times[0] == EPOCH_US + 1000
    assert stacks[0][0] == f"solve:functions.c:{line_of('FUNCTION(solve')}"
    run("ebs_process", "--nostrip")
    assert processed()[0][1][0] == f"solve:{SOURCE}:{line_of('FUNCTION(solve')}"


def test_a_counter_is_the_metric():
    Process(source="PAPI_TOT_CYC", unit="events", period=5000).thread(weight=5000).sample("solve", 3).save()
    run("ebs_process")
    assert TauProfile().metric == "PAPI_TOT_CYC"
    assert TauProfile().samples() == {at("solve"): 15_000}
    assert len(processed()) == 3


def test_every_process_is_numbered_without_gaps():
    crowded_run()
    run("ebs_process")
    profiles = {path.name: TauProfile(path) for path in pathlib.Path("profiles").iterdir()}
    assert {name: (p.metadata["Rank"], p.metadata["pid"], p.samples()) for name, p in profiles.items()} == {
        "profile.0.0.0": ("1", "10", {at("solve"): 2000}),
        "profile.0.0.1": ("1", "10", {at("solve"): 3000}),
        "profile.0.0.2": ("1", "10", {at("start"): 1000}),
        "profile.0.0.3": ("1", "11", {at("multiply"): 4000}),
        "profile.1.0.0": ("3", "12", {at("exchange"): 5000}),
    }
    assert {path.name for path in pathlib.Path().glob("profile.*")} == set(profiles)
    assert len(processed("ebstrace.processed.12.1.0.0")) == 5


def test_names_stay_text():
    process = Process(module=library().with_odd_names(), cwd="/a<b>&c]]>\\n")
    process.thread().sample("exchange solve multiply").save()
    run("ebs_process")
    profile = TauProfile()
    assert profile.metadata["CWD"] == "/a<b>&c]]>\\x0a"
    steps = max(profile.rows, key=len).split("=>")[2:]
    assert [step.split(" [{")[0] for step in steps] == [
        " [UNWIND] line\\x0abreak é",
        ' [UNWIND] a|b;c"d"',
        " [SAMPLE] x<\\x3d>y</script>&]]>",
    ]
    assert processed()[0][1][1] == 'a\\x7cb;c"d":odd\\x3a \\x40\\x7c.so:0'
