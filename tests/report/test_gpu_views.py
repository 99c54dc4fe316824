"""The views and formats on a run that was recorded on a GPU."""

import json
import pathlib

import pytest

import harness
from harness import run
from runs import pick, pprof, view

RECORDED = harness.TESTS / "gpu" / "recorded"
ADD = "add(float const*, float const*, float*)"


@pytest.mark.parametrize("metric", ["--metric=gpu-time", "--metric=gpu-samples"])
def test_the_views_agree_on_a_kernel(metric):
    first = view(RECORDED, metric, "--view=functions")["functions"][0]
    assert first["function"] == f"[GPU] {ADD}"
    for option, table, key in [
        ("--view=lines", "lines", "self"),
        ("--view=tree", "tree", "self"),
        ("--view=callers", "callers", "total"),
        ("--view=source", "source", "self"),
        ("--view=ranks", "functions", "max"),
        (f"--base={RECORDED}", "functions", "before"),
    ]:
        rows = view(RECORDED, metric, option, "--name=add(")[table]
        assert sum(row[key] for row in rows) == pytest.approx(first["self"]), option


def test_a_kernels_source(monkeypatch):
    pathlib.Path("scenarios.cu").write_text("".join(f"line {number}\n" for number in range(1, 99)))
    monkeypatch.setenv("EBS_SOURCE_PATH", ".")
    rows = view(RECORDED, "--metric=gpu-samples", "--view=source", "--function=add")["source"]
    assert max(rows, key=lambda row: row["self"] or 0)["text"] == "line 21"


def test_only_samples_have_a_margin():
    timed, sampled = (view(RECORDED, f"--metric=gpu-{name}")["hot_spots"] for name in ("time", "samples"))
    assert set(pick(timed, "margin_percent")) == {(0,)} and sampled[0]["margin_percent"] > 1


def test_pprof_has_kernels_and_stalls():
    text = pprof("-top", source=(RECORDED, "--metric=gpu-samples"))
    assert "Type: gpu-samples" in text and "of 5019 total" in text
    assert ADD in text and "[stall] long_scoreboard" in text


def test_chrome_has_the_streams():
    events = json.loads(run("ebs_report", RECORDED, "--format=chrome").stdout)["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    operations = [event for event in events if event["ph"] == "X"]
    end = max(event["ts"] for event in events if event["ph"] == "E")
    assert len(operations) == 57
    for event in operations:
        assert tracks[event["tid"]].startswith("GPU 0, stream") and 0 < event["ts"] < end
    assert round(sum(event["dur"] for event in operations if event["name"] == ADD)) == 11731


def test_a_time_window_keeps_the_samples_of_the_launches_in_it():
    def add_row(*options):
        rows = view(RECORDED, "--view=gpu", *options)["gpu_operations"]
        return next(row for row in rows if row["operation"] == ADD)

    whole, early, late = add_row(), add_row("--time=-0.8"), add_row("--time=0.8-")
    assert early["count"] + late["count"] == whole["count"]
    for part in (early, late):
        share = part["microseconds"] / whole["microseconds"]
        assert part["samples"] == pytest.approx(whole["samples"] * share, abs=10)
    assert "--time" in view(RECORDED, "--view=gpu", "--time=0.8-")["Estimate"]


def test_what_a_filter_cannot_cut_is_left_out():
    assert "gpu_operations" in view(RECORDED, "--activity=all")
    assert "gpu_operations" not in view(RECORDED, "--activity=work")
    assert "GPU 0, stream" not in run("ebs_report", RECORDED, "--format=chrome", "--activity=work").stdout


@pytest.mark.parametrize("option", ["--view=gpu", "--view=gpu-metrics", "--metric=gpu-time"])
def test_only_a_pattern_that_matches_no_kernel_is_told_of(option):
    options = (RECORDED.with_name("recorded_counters"), option, "--name=add", "--ignore=misspelt")
    [message] = [line for line in run("ebs_report", *options).stderr.splitlines() if "matches" in line]
    assert "misspelt" in message and "CPU" not in message
