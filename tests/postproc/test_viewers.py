"""TAU's own readers, where they are on PATH, must show the report's split and nothing twice."""

import csv
import os
import re

import pytest

import harness
from harness import run
from traces import Process, crowded_run, library

PHASES = ("heavy", "light", "asleep", "faulting")
# Where ParaProf starts, and what it loads. It also reads the per-sample text where it starts.
PARAPROF_WAYS = pytest.mark.parametrize("start, load", [(".", "."), (".", "profiles"), ("profiles", ".")])


def paraprof(start, load):
    """The name and the exclusive value of each call path."""
    home = {"JAVA_TOOL_OPTIONS": f"-Duser.home={os.getcwd()}"}
    run("paraprof", "--text", os.path.abspath("seen.csv"), load, cwd=start, env=home)
    with open("seen.csv", errors="replace") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    paths = [row for row in rows if row["Function"].startswith(".TAU application")]
    return [(row["Function"], float(row["Exclusive TIME"])) for row in paths]


def pprof():
    dump = run("pprof", "-d", cwd="profiles").stdout
    rows = re.findall(r'^\d+,\d+,\d+ \d+ "(\.TAU application.*)" excl (\S+)', dump, re.MULTILINE)
    return [(name, float(value)) for name, value in rows]


def weight_under(paths, function):
    return sum(value for path, value in paths if f"] {function} " in path)


def check_truth(read):
    harness.sample(harness.build("workloads/truth.c"), 2, 20)
    run("ebs_process")
    paths, report = read(), harness.Profile()
    assert sum(value for _, value in paths) == pytest.approx(report.total, rel=1e-3)
    for phase in PHASES:
        assert weight_under(paths, phase) / report.total == pytest.approx(report.share(phase), abs=0.015)


def check_crowded_run(read):
    crowded_run()
    odd = Process(pid=13, start=9, rank=3, role="helper", module=library().with_odd_names())
    odd.thread().sample("start solve multiply exchange", 6).save()
    run("ebs_process")
    paths = read()
    assert sorted(value for _, value in paths if value) == [1000, 2000, 3000, 4000, 5000, 6000]
    assert any(';c"d"' in path and "y</script>&]]>" in path for path, value in paths if value)


@PARAPROF_WAYS
@pytest.mark.parametrize("check", [check_truth, check_crowded_run])
def test_paraprof(check, start, load):
    harness.require("paraprof")
    check(lambda: paraprof(start, load))


@pytest.mark.parametrize("check", [check_truth, check_crowded_run])
def test_pprof(check):
    harness.require("pprof")
    check(pprof)
