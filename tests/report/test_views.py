"""Each view's figures, on made-up runs."""

import os
import pathlib
import shutil

import pytest

import harness
from harness import run
from runs import Linked, hybrid_run, pick, renamed, unbalanced_run, view
from traces import Library, Process, library

VIEWS = "overview functions lines files modules tree callers source ranks threads waits diff".split()


def recursive_run():
    thread = Process().thread().sample("start solve solve solve multiply", 40).sample("start solve", 20)
    thread.sample("start solve exchange solve", 10).sample("start in_inlined", 10)
    thread.blocked("start exchange", 15_000).clocks(blocked=5000).save()


def test_the_overview_keeps_work_and_waits_apart():
    unbalanced_run()
    found = view()
    assert found["Spent on"] == "50.0% work, 50.0% MPI"
    assert "0.300 s over all threads, without 0.300 s in idle" in found["Total"]
    assert pick(found["hot_spots"], "function", "self", "line") == [("solve", 0.12, 6), ("multiply", 0.03, 7)]
    assert pick(found["callers"], "function", "total_percent") == [("start", 100)]
    assert pick(found["waits"], "call", "caller", "total", "blocked") == [("MPI_Wait", "start", 0.15, 0.03)]
    assert len(view("--top=1")["hot_spots"]) == 1


def test_margins_are_binomial_and_leave_out_what_was_timed():
    Process().thread().sample("solve", 200).sample("multiply", 200).blocked("exchange", 400_000).save()
    found = view()
    assert found["hot_spots"][0]["margin_percent"] == pytest.approx(1.96 * (0.5 * 0.5 / 400) ** 0.5 * 50)
    assert "within 2.5 points" in found["Margin"] or "within 2.4 points" in found["Margin"]
    assert "Margin" not in view("--activity=blocked")


def test_functions_count_recursion_once():
    recursive_run()
    assert pick(view("--view=functions")["functions"], "function", "self_percent", "total_percent") == [
        ("multiply", 40, 40),
        ("solve", 30, 70),
        ("exchange", 15, 25),
        ("inlined", 10, 10),
        ("[blocked]", 5, 5),
        ("start", 0, 95),
        ("host", 0, 10),
    ]
    by_total = view("--sort=total")["functions"]
    assert pick(by_total[:3], "function", "self_blocked") == [("start", 0), ("solve", 0), ("multiply", 0)]
    assert pick(by_total[3:4], "function", "self_blocked") == [("exchange", 0.015)]


def test_lines_files_and_modules():
    recursive_run()
    lines = view("--view=lines")["lines"]
    assert pick(lines[:2], "line", "self_percent", "total_percent") == [(7, 40, 40), (6, 30, 70)]
    source = str(harness.TESTS / "postproc/functions.c")
    assert pick(view("--view=files")["files"], "file", "total_percent") == [(source, 95), ("[blocked]", 5)]
    assert pick(view("--view=modules")["modules"], "module", "self_percent")[0] == (str(library().path), 95)


def test_the_tree_shows_the_costliest_nodes():
    recursive_run()
    rows = view("--view=tree", "--top=7")["tree"]
    assert pick(rows, "depth", "function", "total_percent", "self_percent") == [
        (1, "start", 95, 0),
        (2, "solve", 70, 20),
        (3, "solve", 40, 0),
        (4, "solve", 40, 0),
        (5, "multiply", 40, 40),
        (2, "exchange", 15, 0),
        (3, "[blocked]", 15, 15),
    ]
    text = run("ebs_report", "--view=tree", "--top=7").stdout.splitlines()
    assert [line.split("%  ")[-1] for line in text[-8:-1]] == [
        *("start", "|-solve", "| solve", "| solve", "| multiply", "`-exchange", "  [blocked]")
    ]
    assert "and 5 more" in text[-1]


def test_preemption_is_told():
    Process().thread().sample("solve", 30).clocks(cpu=30_000, covered=30_000, preempted=10_000).save()
    assert "25%" in view()["Preempted"]
    assert "Preempted" not in view("--time=0-0.01")


def test_openmp_is_closed_but_for_the_bodies_of_regions():
    thread = Linked().thread().sample("libc:start_thread omp:GOMP_parallel omp:spin libc:poll", 3)
    thread.sample("libc:start_thread omp:GOMP_parallel solve").save()
    assert pick(view("--view=tree")["tree"], "function", "self_percent") == [
        *(("start_thread", 0), ("GOMP_parallel", 75), ("solve", 25))
    ]
    assert pick(view()["waits"], "call", "caller") == [("[OpenMP thread]", None)]


def test_the_tree_enters_mpi_only_if_asked():
    unbalanced_run()
    assert ("MPI_Wait", 50) in pick(view("--view=tree")["tree"], "function", "self_percent")
    assert ("progress", 80) in pick(view("--view=tree", "--activity=MPI")["tree"], "function", "self_percent")


def test_callers_and_callees_count_a_stack_once():
    recursive_run()
    assert pick(view("--function=solve")["callers"], "relation", "function", "percent") == [
        ("called by", "start", 70),
        ("called by", "solve", 40),
        ("called by", "exchange", 10),
        ("calls", "solve", 40),
        ("calls", "multiply", 40),
        ("calls", "exchange", 10),
    ]
    assert {row["of"] for row in view("--function=s*t")["callers"]} == {"start", "host"}
    assert view("--view=callers")["callers"][0]["of"] == "multiply"
    assert "nothing" in run("ebs_report", "--function=nothing", status=1).stderr


def test_source_follows_its_file():
    source = pathlib.Path("copy.c").resolve()
    text = (harness.TESTS / "postproc/functions.c").read_text()
    source.write_bytes(text.replace("FUNCTION(solve", "\tFUNCTION(solve").replace("\n", "\r\n").encode())
    os.utime(source, (1, 1))
    run("gcc", "-g", "-shared", "-fPIC", "-Wl,--build-id", source, "-o", "copy.so")
    process = Process(module=Library(source.with_suffix(".so")))
    process.thread().sample("solve", 3).sample("solve start").save()
    options = ("--view=source", "--function=solve")
    assert pick(view(*options)["source"], "line", "self_percent", "total_percent", "text")[1:4] == [
        (5, None, None, "FUNCTION(start, 1)"),
        (6, 75, 100, "        FUNCTION(solve, 2)"),
        (7, None, None, "FUNCTION(multiply, 3)"),
    ]
    assert "CHANGED" not in run("ebs_report", *options).stdout
    source.touch()
    assert "CHANGED" in run("ebs_report", *options).stdout
    os.mkdir("moved")
    shutil.move(source, "moved")
    assert pick(view(*options)["source"], "line", "self_percent", "text") == [(6, 75, None)]
    assert "FUNCTION(solve" in run("ebs_report", *options, env={"EBS_SOURCE_PATH": "moved"}).stdout


@pytest.mark.parametrize("name", ["ranks", "threads"])
def test_imbalance(name):
    unbalanced_run()
    found = view(f"--view={name}")
    spread = ("min", "mean", "max", "saving", "rank")
    assert pick(found["activities"], "activity", *spread) == [
        ("work", 0.02, 0.05, 0.08, 0.03, 2),
        ("MPI", 0.02, 0.05, 0.08, None, 0),
    ]
    assert pick(found["functions"], "function", *spread) == [
        ("solve", 0.01, 0.04, 0.07, 0.03, 2),
        ("multiply", 0.01, 0.01, 0.01, 0, 0),
    ]
    assert pick(found[name][:3], "rank", "work", "mpi") == [(2, 0.08, 0.02), (1, 0.05, 0.05), (0, 0.02, 0.08)]
    assert "rank 2 works 60% more" in found["Balance"] and "0.030 s" in found["Balance"]


def test_a_ranks_threads_share_its_saving():
    busy, other = Process(rank=0), Process(pid=101, rank=1)
    for tid in range(4):
        busy.thread(tid).sample("solve", 30).save()
        other.thread(tid).sample("multiply", 10).save()
    found = view("--view=ranks")
    assert pick(found["activities"], "max", "saving") == [(0.12, 0.01)]
    assert pick(found["functions"], "function", "min") == [("solve", 0), ("multiply", 0)]


def test_waits():
    thread = Linked().thread().sample("start omp:GOMP_parallel solve", 10).clocks(blocked=5000)
    thread.sample("start omp:GOMP_parallel omp:spin", 20).blocked("start omp:GOMP_parallel", 40_000)
    thread.blocked("start exchange libc:solve libc:poll", 25_000).save()
    found = view("--view=waits")
    assert pick(found["activities"], "activity", "running", "blocked") == [
        *(("work", 0.01, 0), ("OpenMP", 0.02, 0.04), ("blocked", 0, 0.03))
    ]
    assert pick(found["waits"], "call", "caller", "percent") == [
        *(("GOMP_parallel", "start", 60), ("solve", "exchange", 25), ("[blocked]", None, 5))
    ]


def test_a_diff_matches_functions_across_builds():
    Process("old").thread(lost=2).sample("start solve", 50).sample("start multiply", 20).save()
    rebuilt = Process("new", run="run2", start=10**6, module=library("libnew.so", "-O0"))
    rebuilt.thread().sample("start solve", 10).sample("start multiply", 20).sample("start exchange", 5).save()
    for options in (["new", "--base=old"], ["old", "new", "--view=diff"], ["old", "new", "--base-run=run1"]):
        found = view(*options)
        assert pick(found["functions"], "function", "change", "total_change") == [
            *(("solve", -0.04, -0.04), ("exchange", 0.005, 0.005), ("start", 0, -0.035), ("multiply", 0, 0))
        ]
        assert found["Change"].startswith("-50.0%") and "in the base, 2 records" in found["Lost"]
    assert view("new", "--base=old", "--name=multiply")["Change"].startswith("+0.0%")
    assert "no earlier run" in run("ebs_report", "new", "--view=diff", status=1).stderr
    Process("counted", source="PAPI_TOT_INS", unit="events").thread().sample("solve").save()
    assert "cannot be compared" in run("ebs_report", "new", "--base=counted", status=1).stderr


def test_a_diff_uses_the_packs_of_both_runs():
    for directory, flag in (("old", "-O1"), ("new", "-O0")):
        module = library("libbuilt.so", flag).changed("app")
        Process(directory, module=module).thread().sample("solve", 2).save()
        run("ebs_pack", directory)
        module.path.unlink()
    assert pick(view("new", "--base=old")["functions"], "function", "change") == [("solve", 0)]


@pytest.mark.parametrize("name", VIEWS)
def test_every_view_takes_any_run_and_any_number_of_jobs(name):
    options = (f"--view={name}", *["--base=."] * (name == "diff"))
    Process(run="run0", source="PAPI_TOT_INS", unit="events").thread(weight=7).sample("solve", 3).save()
    assert "21 events" in run("ebs_report", *options).stdout
    assert "Nothing was sampled" in run("ebs_report", *options, "--time=9-").stdout
    for path in pathlib.Path().iterdir():
        path.unlink()
    unbalanced_run()
    assert len({run("ebs_report", *options, "--format=csv", f"-j{jobs}").stdout for jobs in (1, 2, 5)}) == 1


@pytest.mark.parametrize(
    "options", ["--view=no", "--view=tree --sort=total", "--view=tree --format=pprof", "--top=0", "--sort=no"]
)
def test_options_that_make_no_sense_are_refused(options):
    assert "--help" in run("ebs_report", *options.split(), status=2).stderr


def test_waiting_workers_do_not_divide_a_serial_saving():
    hybrid_run()
    found = view("--view=ranks")
    assert found["Balance"].endswith("would save 0.030 s")
    assert pick(found["functions"], "function", "saving") == [("solve", 0.03), ("multiply", 0)]


def test_the_programs_own_names_are_not_taken_for_mpis():
    module = library().changed("mca_sim", "--strip-debug", "--redefine-sym=solve=_ZN10MPI_Solver3runEv")
    Process(module=module).thread().sample("start solve", 10).save()
    assert view()["Spent on"] == "100.0% work"


def test_static_functions_of_like_named_files_stay_apart():
    for folder in "ab":
        os.mkdir(folder)
        pathlib.Path(folder, "util.c").write_text(f"static void init(void) {{}} void *{folder} = init;")
    run("gcc", "-g", "-shared", "-fPIC", "-Wl,--build-id", "a/util.c", "b/util.c", "-o", "code.so")
    process = Process(module=Library(pathlib.Path("code.so").resolve()))
    symbols = [line.split() for line in run("nm", "-n", "code.so").stdout.splitlines()]
    first, second = (process.bias + int(words[0], 16) for words in symbols if words[-1] == "init")
    process.thread().sample([first], 1).sample([second], 3).save()
    assert pick(view("--view=functions")["functions"], "function", "self") == [("init", 3e-3), ("init", 1e-3)]


def test_a_diff_passes_over_the_launchers_run():
    Process(pid=1, run="old").thread().sample("solve", 4).save()
    Process(pid=2, run="launcher", start=10**6, executable="/usr/bin/mpirun").thread().sample("start").save()
    Process(pid=4, run="other", start=10**6 + 1, source="cputime").thread().sample("solve").save()
    Process(pid=3, run="new", start=2 * 10**6).thread().sample("solve", 2).save()
    assert view("--view=diff")["Change"].startswith("-50.0%")


def test_the_saving_is_of_the_rank_that_takes_longest():
    threaded = Process(pid=1, rank=0)
    for tid in range(3):
        threaded.thread(tid).sample("solve", 40).save()
    for job in range(5):
        Process(pid=10 + job, rank=1, role="helper", start=job * 20_000).thread().sample("solve", 20).save()
    verdict = view("--view=ranks")["Balance"]
    assert verdict.startswith("rank 1 works 43% more") and verdict.endswith("0.030 s")


def test_a_ranks_concurrent_processes_are_not_added():
    for job in range(6):
        Process(pid=10 + job, rank=0, role="helper", start=job).thread().sample("solve", 100).save()
    Process(pid=1, rank=1).thread().sample("solve", 80).save()
    assert view("--view=ranks")["Balance"].endswith("0.010 s")


def test_only_a_binary_that_was_read_is_said_to_lack_lines():
    module = library().changed("app", "--strip-debug")
    Process(module=module).thread().sample("solve", 3).save()
    assert "without -g" in run("ebs_report", "--view=source").stdout
    library("libnew.so", "-O0").changed("app")
    result = run("ebs_report", "--view=source")
    assert "not the build that ran" in result.stderr and "without -g" not in result.stdout


def test_threads_of_several_programs_have_their_names():
    Process(pid=1, executable="/bin/make").thread().sample("start", 2).save()
    assert "program" not in run("ebs_report", "--view=threads").stdout
    Process(pid=2, role="helper", start=1, executable="/bin/cc1").thread().sample("solve", 5).save()
    found = view("--view=threads")
    assert pick(found["threads"], "thread", "program") == [(1, "/bin/cc1"), (0, "/bin/make")]
    assert pick(found["functions"], "function", "program")[0] == ("solve", "/bin/cc1")


def test_a_python_functions_callers_and_callees_are_pythons():
    module = renamed(start="py::main", solve="py::spin", multiply="py::leaf")
    Process(module=module).thread().sample("exchange start exchange solve exchange multiply exchange").save()
    assert pick(view("--function=py::spin")["callers"], "relation", "function") == [
        ("called by", "py::main"), ("calls", "py::leaf")
    ]
