"""OpenACC: GCC's host fallback, a stand-in for other runtimes, and a trace recorded on a GPU."""

import collections
import json
import shutil

import pytest

import harness
from harness import build, run

HERE = harness.TESTS / "openacc"
RECORDED = HERE / "recorded"  # of scenarios.c on an H200, with -openacc -cupti
LIBRARY = harness.PREFIX / "lib" / "libebs.so"
FLAGS = ("-fopenacc", "-foffload=disable")
LINKING = (*harness.link_flags(), f"-Wl,-rpath,{LIBRARY.parent}")
ARRAY = 4 << 20


def view(*options):
    report = json.loads(run("ebs_report", "--view=openacc", "--format=json", *options).stdout)
    return {table["name"].removeprefix("openacc_"): table["rows"] for table in report["tables"]}


def columns(rows, *keys):
    return collections.Counter(tuple(row[key] for key in keys) for row in rows)


def only(*rows):
    return collections.Counter(rows)


def line(mark, source="scenarios.c"):
    lines = (HERE / source).read_text().splitlines()
    return next(i for i, text in enumerate(lines, 1) if text.endswith((f"/* {mark} */", f"! {mark}")))


REGIONS = only(
    ("compute", "copies_each_time", line("careless"), 10),
    ("enter data", "keeps_data", line("enter"), 1),
    ("compute", "keeps_data", line("careful"), 10),
    ("exit data", "keeps_data", line("exit"), 1),
    ("compute", "overlaps", line("queued"), 3),
    ("update", "overlaps", line("update"), 3),
)


@pytest.mark.parametrize("way", ["flag", "no callers", "variable", "variable and samples", "both", "linked"])
def test_host_fallback(way):
    linking = LINKING if way == "linked" else ()
    command, env = {
        "flag": (["tau_exec", "-openacc"], {}),
        "no callers": (["tau_exec", "-openacc", "-ebs_unwind=0"], {}),
        "variable": ([], {"ACC_PROFLIB": LIBRARY}),
        "variable and samples": ([], {"ACC_PROFLIB": LIBRARY, "TAU_SAMPLING": 1}),
        "both": (["tau_exec", "-openacc"], {"ACC_PROFLIB": LIBRARY}),
        "linked": ([], {"TAU_SAMPLING": 1, "TAU_OPENACC": 1}),
    }[way]
    result = run(*command, build("openacc/scenarios.c", *FLAGS, *linking), env=env)
    assert result.stdout == "10 20 9\n"
    assert "tau_exec -ebs" in result.stderr if way == "variable and samples" else result.stderr == ""
    tables = view()
    assert columns(tables["regions"], "kind", "function", "line", "count") == REGIONS
    assert {row["mode"] for row in tables["regions"]} == {"host"}
    assert tables["regions"][0]["microseconds"] > 100 and tables["transfers"] == []


def test_fortran():
    run("tau_exec", "-openacc", build("openacc/scenarios.f90", *FLAGS))
    assert columns(view()["regions"], "line", "count") == only((line("careless", "scenarios.f90"), 5))


def test_a_runtime_that_loads_late():
    library = build("openacc/scenarios.c", *FLAGS, "-shared", "-fPIC", name="scenarios.so")
    run("tau_exec", "-openacc", "/usr/bin/python3", "-c", f"import ctypes; ctypes.CDLL('{library}').main()")
    assert columns(view()["regions"], "kind", "function", "line", "count") == REGIONS


def test_libgomps_own_registration_is_never_called(tmp_path):
    run("gcc", "-shared", "-xc", "/dev/null", "-o", "tool.so", "-Wl,--no-as-needed", *LINKING)
    result = harness.sample(build("openacc/scenarios.c", *FLAGS), env={"ACC_PROFLIB": tmp_path / "tool.so"})
    assert (result.stdout, result.stderr) == ("10 20 9\n", "")


def test_the_library_is_known_under_any_name(tmp_path):
    (tmp_path / "tool.so").symlink_to(LIBRARY)
    result = run(build("openacc/scenarios.c", *FLAGS), env={"ACC_PROFLIB": f";{tmp_path}/tool.so"})
    assert (result.stdout, result.stderr) == ("10 20 9\n", "")
    assert columns(view()["regions"], "kind", "function", "line", "count") == REGIONS


def test_recording_starts_before_the_first_directive(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    run(build("openacc/late.c", *FLAGS), "elsewhere", env={"ACC_PROFLIB": LIBRARY})
    assert (len(view("--thread=0")["regions"]), len(view("--thread=1")["regions"])) == (0, 1)


@pytest.mark.parametrize("flag, messages", [("-fopenacc", 1), ("-fopenmp", 0)])
def test_static_children_are_left_alone(flag, messages):
    program = build("openacc/late.c", flag, "-foffload=disable", "-static")
    errors = run("tau_exec", "-openacc", "sh", "-c", f"{program} . && {program} . && true").stderr
    assert errors.count("statically linked") == len(errors.splitlines()) == messages
    assert "cut short" not in run("ebs_report").stderr


def test_nothing_is_recorded_unasked():
    harness.sample(build("openacc/scenarios.c", *FLAGS))
    assert "tau_exec -openacc" in run("ebs_report", "--view=openacc", status=1).stderr


@pytest.mark.parametrize("command", [("tau_exec", "-openacc"), ("env", f"ACC_PROFLIB={LIBRARY}")])
def test_the_runtimes_names_and_flags_in_threads_and_children(command):
    name = "a(:,1)\n\\ <b>"
    assert run(*command, build("openacc/stand_in.c"), name).stderr == ""
    tables = view()
    assert columns(tables["regions"], "kind", "function", "file", "line", "count", "bytes") == only(
        ("compute", "solve", "/src/solver.f90", 77, 3, 6 * 4096)
    )
    assert columns(tables["transfers"], "kind", "variable", "count", "repeats", "candidate") == only(
        ("upload", name.replace("\n", "\\x0a"), 3, 1, "implicit repeated"),
        ("download", "b", 3, 1, "repeated")
    )
    assert columns(tables["calls"], "kind", "kernel", "count") == only(
        ("launch", "solve_77_gpu", 3), ("wait", None, 3)
    )


def stand_in_library(role, name, *flags):
    flags += (f"-D{role}", "-shared", "-fPIC", f"-Wl,-soname,{name}")
    return build("openacc/stand_in.c", *flags, name=name)


def test_gccs_transfers_are_seen_at_the_driver():
    driver = stand_in_library("DRIVER", "libcuda.so.1")
    plugin = stand_in_library("PLUGIN", "libgomp-plugin-nvptx.so.1", driver)
    search = {"LD_LIBRARY_PATH": driver.parent}
    result = run("tau_exec", "-openacc", build("openacc/stand_in.c"), "gcc", plugin, env=search)
    assert (result.stdout, result.stderr) == ("14 5\n", "")
    tables = view()
    assert columns(tables["transfers"], "kind", "mode", "variable", "bytes", "candidate") == only(
        ("upload", None, "table", 4095, "implicit?"), ("download", "async", "table", 4096, None)
    )
    assert columns(tables["calls"], "kind", "bytes") == only(("wait", 0), ("arguments", 1))
    assert tables["regions"][0]["microseconds"] >= tables["calls"][0]["microseconds"] >= 20000


def test_transfers_that_cannot_be_seen_are_told_of():
    result = run("tau_exec", "-openacc", build("openacc/stand_in.c"), "gcc")
    assert result.stderr.count("transfers and waits are not recorded") == 1
    assert "transfers and waits are not recorded" in run("ebs_report", "--view=openacc").stdout


def test_real_offloading():
    tables = view(RECORDED)
    assert columns(tables["regions"], "kind", "function", "line", "count") == REGIONS
    assert columns(tables["transfers"], "kind", "line", "variable", "count", "bytes", "candidate") == only(
        ("upload", line("careless"), "field", 10, 10 * ARRAY, "implicit? repeated"),
        ("download", line("careless"), "field", 10, 10 * ARRAY, "implicit? repeated"),
        ("upload", line("enter"), "resident", 1, ARRAY, None),
        ("download", line("exit"), "resident", 1, ARRAY, None),
        ("upload", line("call"), None, 1, ARRAY, None),
        ("download", line("update"), None, 3, 3 * ARRAY // 2, "repeated"),
    )
    times = [row["microseconds"] for row in tables["transfers"]]
    assert times == sorted(times, reverse=True)


def test_cupti_counted_the_same_bytes():
    gpu = json.loads(run("ebs_report", "--view=gpu", "--format=json", RECORDED).stdout)["tables"][0]["rows"]
    tables = view(RECORDED)
    ours = sum(row["bytes"] for row in tables["transfers"] + tables["calls"])
    assert ours == sum(row["bytes"] or 0 for row in gpu) > 20 * ARRAY


def test_filters():
    def functions(*options):
        return {row["function"] for row in view(RECORDED, *options)["regions"]}

    assert functions("--name=keeps") == {"keeps_data"}
    assert functions("--name=main", "--ignore=keeps") == {"copies_each_time", "overlaps"}
    assert functions("--time=-100ms") == functions("--thread=1") == set()
    errors = run("ebs_report", RECORDED, "--view=openacc", "--name=keeps", "--name=misspelt").stderr
    assert [line for line in errors.splitlines() if "matches" in line] == [
        'ebs_report: no function in OpenACC\'s stacks matches "misspelt"'
    ]
    assert "0 OpenACC" not in run("ebs_report", RECORDED, "--format=chrome", "--activity=MPI").stdout


def test_a_timer_selects_the_regions_inside_it():
    run("tau_exec", "-openacc", build("openacc/timed.c", *FLAGS, *LINKING))
    assert len(view()["regions"]) == 2
    assert columns(view("--timer=inner")["regions"], "line") == only((line("inside", "timed.c"),))


@pytest.mark.parametrize("flags", [(), ("--enter-leave",)])
@pytest.mark.parametrize("with_cupti", [False, True])
def test_otf2(flags, with_cupti):
    otf2 = pytest.importorskip("otf2")
    harness.require("ebs2otf", "otf2-print")
    shutil.copytree(RECORDED, "run", ignore=None if with_cupti else shutil.ignore_patterns("*.999999"))
    run("ebs2otf", "run", *flags)
    run("otf2-print", "--silent", "-Werror", "run/ebstrace.otf2")
    stack, moved = [], collections.Counter()
    with otf2.reader.open("run/ebstrace.otf2") as trace:
        for location, event in trace.events:
            if location.name != "thread 0 OpenACC":
                continue
            region = event.region if flags else event.calling_context.region
            assert region.paradigm == otf2.Paradigm.OPENACC
            if type(event).__name__.endswith("Leave"):
                assert stack.pop() == region.name
                continue
            if not flags:
                parent = event.calling_context.parent
                assert stack[-1:] == ([parent.region.name] if parent else [])
            stack.append(region.name)
            moved[tuple(stack)] += sum((event.attributes or {}).values())
    place = f"at scenarios.c:{line('careless')}"
    assert not stack
    assert moved[f"[OpenACC] compute {place}", f"[OpenACC] upload field {place}"] == 10 * ARRAY


def test_chrome_nests_the_spans_in_a_row_of_their_own():
    events = json.loads(run("ebs_report", RECORDED, "--format=chrome").stdout)["traceEvents"]
    rows = {event["tid"]: event["args"]["name"] for event in events if event.get("name") == "thread_name"}
    assert len(rows) == sum(event.get("name") == "thread_name" for event in events)
    spans = [event for event in events if event["ph"] != "M" and rows[event["tid"]] == "thread 0 OpenACC"]
    assert [event["ts"] for event in spans] == sorted(event["ts"] for event in spans)
    stack, entered = [], collections.Counter()
    for event in spans:
        if event["ph"] == "E":
            assert stack.pop() == event["name"]
        else:
            stack.append(event["name"])
            entered[tuple(stack)] += 1
    place = f"at scenarios.c:{line('careless')}"
    assert not stack and entered[f"[OpenACC] compute {place}", f"[OpenACC] upload field {place}"] == 10
