"""The options that limit a report to a part of the run, and -o."""

import os
import pathlib

import pytest

from harness import run
from runs import Linked, renamed, unbalanced_run
from traces import TICK, Process, folded


def total(*options):
    return sum(folded(".", *options)[0].values()) / 1000


def test_ranks_and_threads():
    unbalanced_run()
    assert total() == 600
    assert total("--rank=1") == 200
    assert total("--rank=0, 2", "--thread=0") == 200
    assert total("--rank=0", "--rank=1-", "--thread=1-5") == 300
    assert "--rank=7" in run("ebs_report", "--rank=7", status=1).stderr


def test_a_time_window_cuts_waits_and_spans_processes():
    Process().thread().sample("start", 10).blocked("exchange", 80_000).sample("solve", 10).save()
    Process(pid=101, start=50_000, role="helper").thread().sample("multiply", 100).save()
    assert folded(".", "--time=0.005-0.02")[0] == {"start": 5000, "exchange [blocked]": 10_000}
    assert folded(".", "--time=20ms-60ms")[0] == {"exchange [blocked]": 40_000, "multiply": 10_000}
    assert folded(".", "--time=0.095-")[0] == {"solve": 5000, "multiply": 55_000}
    assert total("--time=-0.033") + total("--time=0.033-") == total() == 200
    assert total("--time=5-") == 0


def test_names():
    process = Process()
    process.thread().sample("start solve multiply", 4).sample("start solve", 2).sample("in_inlined").save()
    assert total("--name=solve") == 6
    assert total("--name=mul*ly", "--name=inlined") == 5
    assert total("--name=olv", "--ignore=multiply") == 2
    assert folded(".", "--name=[x(") == ({}, 'ebs_report: no function in the CPU\'s stacks matches "[x("\n')


def test_activities():
    unbalanced_run()
    thread = Linked(pid=20, rank=0, role="helper").thread().sample("start omp:GOMP_parallel solve", 1)
    thread.sample("start omp:GOMP_parallel omp:spin libc:poll", 2).blocked("start omp:GOMP_parallel", 4000)
    thread.blocked("start libc:poll", 8000).clocks(blocked=16_000).save()
    found = {name: total(f"--activity={name}") for name in ("work", "mpi", "OpenMP", "blocked", "idle")}
    assert found == {"work": 151, "mpi": 150, "OpenMP": 6, "blocked": 24, "idle": 300}
    assert total("--activity=work,MPI") == 301
    assert total("--activity=all") == 631


@pytest.mark.parametrize(
    "option", ["--rank=", "--rank=3-1", "--thread=a", "--time=5", "--time=2-1", "--time=x-", "--activity=fun"]
)
def test_a_malformed_filter_is_refused(option):
    assert option[2:].split("=")[0] in run("ebs_report", option, status=2).stderr


def test_an_output_file_is_whole_or_as_it_was():
    Process().thread().sample("solve").save()
    pathlib.Path("link.folded").symlink_to("out.folded")
    pathlib.Path("out.folded").write_text("old")
    before = set(os.listdir())
    run("ebs_report", "-o", "out.folded", "--rank=9", status=1)
    assert pathlib.Path("out.folded").read_text() == "old"
    assert run("ebs_report", "-o", "link.folded").stdout == ""
    assert pathlib.Path("out.folded").read_text() == "solve 1000\n"
    assert set(os.listdir()) == before
    assert "no/such: No such file" in run("ebs_report", "-o", "no/such", status=1).stderr
    assert "No space left" in run("ebs_report", "-o", "/dev/full", status=1).stderr
    assert "trace file" in run("ebs_report", "-o", "ebstrace.raw.100.0.0.0", status=1).stderr


def test_a_lost_file_does_not_renumber_the_threads():
    process = Process()
    for tid in range(3):
        process.thread(tid).sample("solve", tid + 1).save()
    process.path("raw", 0).unlink()
    assert (total("--thread=1"), total("--thread=2")) == (2, 3)


def test_a_name_matches_as_a_table_shows_it():
    module = renamed(solve="_ZN3geo12_GLOBAL__N_16helperEv")
    Process(module=module).thread().sample("solve", 2).sample("multiply").save()
    assert total("--name=geo::helper") == 2


def test_a_long_stretch_in_the_kernel_is_cut_to_the_window():
    Process().thread().record(TICK, 2_000_000, 1, after=2_000_000, stack="solve").save()
    assert (total("--time=0.5-1.5"), total("--time=1.9-3")) == (1000, 100)


@pytest.mark.parametrize("view, options", [
    ("timers", "--time=1- --name=a --ignore=a --activity=MPI"),
    ("gpu", "--timer=a --activity=MPI"),
    ("gpu-metrics", "--thread=0 --timer=a --activity=MPI"),
    ("openacc", "--activity=MPI"),
])
def test_a_filter_that_a_view_cannot_apply_is_refused(view, options):
    for option in options.split():
        errors = run("ebs_report", f"--view={view}", option, status=2).stderr
        assert f"--view={view} takes no {option.split('=')[0]}: " in errors


def test_an_output_files_suffix_is_not_passed_over():
    Process().thread().sample("solve").save()
    for name in "x.htm", "x.HTML":
        run("ebs_report", "-o", name)
        assert "<html" in pathlib.Path(name).read_text()
    for name in "x.svg", "x.PDF", "x.png":
        assert ".folded .pb.gz .html" in run("ebs_report", "-o", name, status=2).stderr
        assert not os.path.exists(name)
    run("ebs_report", "-o", "x.svg", "--format=text")


def test_the_default_directory_is_where_tau_conf_records():
    Process("out").thread().sample("solve").save()
    Process("other").thread().sample("multiply").save()
    pathlib.Path("tau.conf").write_text("PROFILEDIR = out # here\n")
    assert run("ebs_report", "--format=folded").stdout == "solve 1000\n"
    assert run("ebs_report", "--format=folded", env={"PROFILEDIR": "other"}).stdout == "multiply 1000\n"
    pathlib.Path("tau.conf").write_text("PROFILEDIR out\n")
    assert "tau.conf, line 1" in run("ebs_report", status=1).stderr
    assert folded("out") == ({"solve": 1000}, "")
