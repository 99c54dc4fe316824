"""Each format, read back by its own kind of reader."""

import collections
import csv
import io
import json
import re

import pytest

from harness import run
from runs import pick, pprof, renamed, unbalanced_run, view
from traces import CLOCKS, ODD_NAMES, Process, folded, library

ODD_TEXTS = [name.replace("\n", "\\x0a") for name in ODD_NAMES.values()]


def csv_rows(*options):
    return list(csv.DictReader(io.StringIO(run("ebs_report", "--format=csv", *options).stdout), strict=True))


def test_csv_has_the_rows_of_json():
    unbalanced_run()
    tables, rows = view("--view=ranks"), iter(csv_rows("--view=ranks"))
    for name in ("activities", "functions", "ranks"):
        for expected, row in zip(tables[name], rows):
            assert row.pop("table") == name
            assert {key: text if text[0].isalpha() else float(text) for key, text in row.items() if text} == {
                key: value for key, value in expected.items() if value is not None
            }
    assert list(rows) == []


def test_names_stay_text_and_formulas_do_not_run():
    module = library().changed("odd.so", "--strip-debug", "--redefine-sym=start=\udcff,x")
    Process("bytes", module=module).thread().sample("start").save()
    for rows in (view("bytes")["hot_spots"], csv_rows("bytes")):
        assert pick(rows, "function") == [("\\xff,x",)]
    Process("odd", module=library().with_odd_names()).thread().sample("solve multiply exchange").save()
    for rows in (view("odd", "--view=tree")["tree"], csv_rows("odd", "--view=tree")):
        assert [row["function"] for row in rows] == ODD_TEXTS
    formulas = dict(start="=1+1", solve="@SUM(A1)", multiply="-2+3", exchange=" +cmd")
    Process(module=renamed(**formulas)).thread().sample(" ".join(formulas)).save()
    assert [row["function"] for row in csv_rows("--view=tree")] == ["'" + text for text in formulas.values()]


def test_pprof_reads_every_stack():
    unbalanced_run()
    Process(rank=0, role="helper").thread().sample("start start in_inlined", 3).sample([0x99]).save()
    stacks = collections.Counter()
    for trace in re.split(r"^-+\+-+\n", pprof("-traces", "-unit=us"), flags=re.M)[1:-1]:
        weight, *frames = [word for word in trace.split()[2:] if word != "(inline)"]
        stacks[" ".join(reversed(frames))] += int(weight.removesuffix("us"))
    assert stacks == folded()[0]
    assert re.search(r"120ms .* solve \S+functions.c:6\n", pprof("-top", "-lines", "-unit=ms"))
    assert "accounting for 150ms" in pprof("-top", "-tagfocus=activity=MPI")


def test_pprof_keeps_odd_names_and_counts_events():
    process = Process(module=library().with_odd_names(), source="PAPI_TOT_INS", unit="events")
    process.thread(weight=7).sample("solve multiply exchange", 3).save()
    text = pprof("-top")
    assert "Type: PAPI_TOT_INS" in text and "of 21 total" in text
    assert all(name in text for name in ODD_TEXTS)


def slices(*options):
    """(process, thread, stack, start, end), checking that events nest."""
    names, stacks, found = {}, collections.defaultdict(list), []
    for event in json.loads(run("ebs_report", "--format=chrome", *options).stdout)["traceEvents"]:
        stack = stacks[event["pid"], event["tid"]]
        if event["ph"] == "M":
            names[event["pid"], event["tid"]] = event["args"]["name"]
        elif event["ph"] == "B":
            stack.append((event["name"], event["ts"]))
        else:
            path = " ".join(name for name, _ in stack)
            owner = names[event["pid"], 0], names[event["pid"], event["tid"]]
            found.append((*owner, path, stack.pop()[1], event["ts"]))
    assert not any(stacks.values())
    return found


def test_chrome_lays_stacks_out_in_time():
    thread = Process(rank=0).thread().sample("start solve", 10)
    thread.blocked("start", 20_000).sample("start solve", 5).save()
    Process(rank=1, host="node2", start=1000).thread().sample("multiply", 4).save(killed=True)
    found = slices()
    assert found[-1] == ("libfunctions.so on node2, rank 1", "thread 0", "multiply", 1500, 5000)
    assert [row[2:] for row in found[:-1]] == [
        ("start solve", 500, 10_000),
        ("start [blocked]", 10_000, 30_000),
        ("start solve", 30_000, 35_000),
        ("start", 500, 35_000),
    ]
    assert [row[2:] for row in slices("--time=15ms-25ms")][0] == ("start [blocked]", 15_000, 25_000)
    assert {row[2] for row in slices("--name=solve")} == {"start", "start solve"}


@pytest.mark.parametrize(
    "stackless, waits, expected",
    [
        (0, [500_000], [("solve [blocked]", 40, 500_040)]),
        (500_000, [], [("[blocked]", 40, 500_040)]),
        (200_000, [300_000], [("[blocked]", 40, 200_040), ("solve [blocked]", 200_040, 500_040)]),
        (0, [100_000, 400_000], [("solve [blocked]", 40, 500_040)]),
    ],
    ids=("wrapped", "stackless", "both", "divided"),
)
def test_a_wait_keeps_its_length_when_the_clocks_are_read_at_its_end(stackless, waits, expected):
    thread = Process().thread().record(CLOCKS, 40, 0, 0, stackless, after=500_040)
    thread.now -= sum(waits)
    for us in waits:
        thread.blocked("solve", us)
    thread.save()
    assert [row[2:] for row in slices() if "[" in row[2]] == [("[unsampled]", 0, 40), *expected]


@pytest.mark.parametrize("keys", [dict(source="cputime"), dict(source="PAPI_TOT_CYC", unit="events")])
def test_a_stack_does_not_last_through_a_wait_that_has_no_record(keys):
    thread = Process(**keys).thread().sample("solve", 100)
    thread.now += 1_000_000
    thread.sample("multiply", 100).clocks(cpu=200_000, covered=200_000).save()
    lengths = {path: end - start for _, _, path, start, end in slices()}
    assert lengths == pytest.approx({"solve": 100_000, "multiply": 100_000}, abs=1000)


def test_chrome_keeps_odd_names():
    Process(module=library().with_odd_names()).thread().sample("solve multiply exchange").save()
    assert slices()[0][2] == " ".join(ODD_TEXTS)
