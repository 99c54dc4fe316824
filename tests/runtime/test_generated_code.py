"""Frames in code that a JIT compiler has named in a perf map."""

import json
import os
import pathlib
import shutil

import pytest
from harness import Profile, require, run, sample
from sampling import definitions

PYTHON_PROGRAM = """
import os, signal, sys, time
def burn():
    end = time.process_time() + 0.15
    while time.process_time() < end:
        sum(range(1000))
def nap(): time.sleep(0.1)
def in_grandchild(): burn(); os._exit(0)
def in_child():
    burn()
    if os.fork() == 0: in_grandchild()
    os.wait(); os._exit(0)
def outer():
    burn(); nap()
    if os.fork() == 0: in_child()
    os.wait()
outer()
os.kill(os.getpid(), signal.SIGKILL)
"""


def remove_perf_maps():
    """The trace must do without them, as it does away from the compute node."""
    for process in definitions():
        pathlib.Path(f"/tmp/perf-{process['pid']}.map").unlink(missing_ok=True)


def test_python():
    python = os.environ.get("EBS_TEST_PYTHON") or shutil.which("python3")
    trial = "import sys; sys.activate_stack_trampoline('perf')"
    if run(python, "-c", trial, status=None).returncode:
        pytest.skip("no Python with perf trampolines; set EBS_TEST_PYTHON to one of 3.12 or later")
    pathlib.Path("app.py").write_text(PYTHON_PROGRAM)
    sample(python, "-X", "perf", "app.py", status=-9)
    remove_perf_maps()
    profile = Profile()
    whole = ("_start", "py::<module>", "py::outer")
    assert profile.inclusive(*whole, "py::burn") > 240000
    assert profile.inclusive(*whole, "py::in_child", "py::burn") > 120000
    assert profile.inclusive(*whole, "py::in_child", "py::in_grandchild", "py::burn") > 120000
    assert profile.inclusive(*whole, "py::nap", "[blocked]") > 90000
    assert profile.share("[cut]") < 0.02
    tables = json.loads(run("ebs_report", "--format=json").stdout)["tables"]
    hottest = next(table for table in tables if table["name"] == "python")["rows"][0]
    assert hottest["function"] == "py::burn" and hottest["self"] > 0.36


def test_node():
    require("node")
    program = """
        function hot() { let x = 0; for (let i = 0; i < 3e8; i++) x ^= i * i; return x }
        const before = process.cpuUsage(); hot(); console.log(process.cpuUsage(before).user)"""
    spent = int(sample("node", "--perf-basic-prof", "-e", program, flags=("-ebs_source=cputime",)).stdout)
    remove_perf_maps()
    assert sum(weight for stack, weight in Profile().stacks.items() if "hot" in stack[-1]) > 0.8 * spent
