"""Runs on several hosts: made up, or imitated with namespaces."""

import pathlib
import re
import time

import pytest
from harness import build, require, run
from traces import EPOCH_US, Process


def starts():
    run("ebs_process", "--profiles-only")
    return [int(re.search(r"Starting Timestamp</name><value>(\d+)", path.read_text())[1])
            for path in sorted(pathlib.Path("profiles").iterdir())]


def test_ranks_on_one_clock_stay_together_when_its_time_is_set():
    for rank, (clock, step) in enumerate([("a", 0), ("a", 3_000_000), ("b", 700)]):
        Process(pid=10 + rank, rank=rank, start=step, clock_id=clock).thread().sample("solve").save()
    assert starts() == [EPOCH_US, EPOCH_US, EPOCH_US + 700]


@pytest.mark.parametrize("error, line", [
    ("250 9000", "2, whose clocks differ by about 0.500 ms, and at most 18.000 ms"),
    ("unsynchronized", "2; 1 had no synchronized clock (first: b), so"),
    ("nonsense", "2\n"),
])
def test_report_tells_the_error(error, line):
    Process(rank=0, host="a", clock_error="100 2000").thread().sample("solve").save()
    Process(rank=1, host="b", clock_error=error).thread().sample("solve").save()
    assert f"Hosts:      {line}" in run("ebs_report").stdout
    assert ("synchronized" in run("ebs_report", "--format=folded").stderr) == (error == "unsynchronized")


def test_hosts_with_equal_pids_and_other_boot_times():
    require("unshare", "hostname", "ebs2otf", "otf2-print")
    unshare = ("unshare", "--map-root-user", "--uts", "--pid", "--mount-proc", "--fork", "--time")
    if run(*unshare, "true", status=None).returncode:
        pytest.skip("namespaces are not allowed")
    program = build("hazards/endings.c")
    times = [time.time()]
    for rank in range(2):
        run(*unshare, "--monotonic", rank * 86400, "sh", "-c",
            f"hostname node{rank}; exec tau_exec -ebs {program}",
            env={"PMI_RANK": rank, "PMI_SIZE": 2, "PMI_JOBID": 7})
        times.append(time.time())
    assert {path.name.split(".")[2] for path in pathlib.Path().glob("ebstrace.raw.*")} == {"1"}
    first, second = (start / 1e6 for start in starts())
    assert times[0] <= first <= times[1] <= second <= times[2]
    assert "Hosts:      2" in run("ebs_report").stdout
    run("ebs2otf")
    definitions = run("otf2-print", "-G", "ebstrace.otf2").stdout
    assert re.findall(r'LOCATION_GROUP .*"rank (\d).*Parent: "node::(\w+)', definitions) == [
        ("0", "node0"), ("1", "node1")]
