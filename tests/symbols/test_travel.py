"""Traces are read away from the binaries: packed, by a search path, or through debuginfod."""

import ctypes.util
import functools
import http.server
import os
import pathlib
import shutil
import threading

import pytest
from harness import TESTS, Profile, run, sample


@pytest.fixture(autouse=True)
def traces(scratch_directory):
    """Builds and samples a program in home/, and gives its stacks."""
    pathlib.Path("home/src").mkdir(parents=True)
    shutil.copy(TESTS / "workloads/truth.c", "home/src/trüth.c")
    run("gcc", "-O2", "-g", "-pthread", "-Wl,--build-id=0xabcdef02", "src/trüth.c", "-o", "app", cwd="home")
    sample("home/app", 2, 5, env={"PROFILEDIR": "traces"})
    profile = Profile("traces")
    assert profile.inclusive("worker", "heavy") > 0
    return profile.stacks


def packed_sources(directory="traces"):
    return list(pathlib.Path(directory).glob("ebstrace.pack/sources/*th.c/*"))


def test_pack_gives_the_same_results_without_the_binaries(traces):
    run("ebs_process", "-o", "before", "traces")
    assert "1 run" in run("ebs_pack", "traces").stdout
    shutil.rmtree("home")
    os.rename("traces", "laptop")
    profile = Profile("laptop")
    assert (profile.stacks, profile.messages) == (traces, "")
    run("ebs_process", "-o", "after", "laptop")
    for file in pathlib.Path("before").glob("ebstrace.processed.*"):
        assert file.read_bytes() == pathlib.Path("after", file.name).read_bytes()
    assert packed_sources("laptop")[0].read_bytes() == (TESTS / "workloads/truth.c").read_bytes()


def test_packing_again_keeps_what_can_no_longer_be_resolved(traces):
    run("ebs_pack", "--no-sources", "traces")
    first_run = run("ebs_report", "traces").stdout.split("Run:")[1].split()[0].rstrip(",")
    shutil.rmtree("home")
    sample("sleep", "0.01", env={"PROFILEDIR": "traces"})
    assert "2 runs" in run("ebs_pack", "traces").stdout
    assert Profile("traces", "--run", first_run).stacks == traces and not packed_sources()


def test_each_run_keeps_its_own_source():
    def listing(*options):
        return run("ebs_report", "traces", "--view=source", "--function=heavy", *options).stdout

    first_run = run("ebs_report", "traces").stdout.split("Run:")[1].split()[0].rstrip(",")
    run("ebs_pack", "traces")
    source = pathlib.Path("home/src/trüth.c")
    source.write_text(source.read_text().replace("\n", " /* edited */\n"))
    sample("home/app", 2, 5, env={"PROFILEDIR": "traces"})
    assert "edited" in listing()
    run("ebs_pack", "traces")
    shutil.rmtree("home")
    assert "edited" in listing() and "CHANGED" not in listing()
    old = listing("--run", first_run)
    assert "heavy" in old and "edited" not in old and "CHANGED" not in old and "not found" not in old


def test_a_source_that_was_edited_before_packing_is_still_marked():
    pathlib.Path("home/src/trüth.c").touch()
    run("ebs_pack", "traces")
    shutil.rmtree("home")
    assert "CHANGED SINCE THE RUN" in run("ebs_report", "traces", "--view=source").stdout


def test_a_pack_without_the_programs_names_is_a_failure():
    os.remove("home/app")
    errors = run("ebs_pack", "traces", status=1).stderr
    assert "home/app" in errors and "lacks the names" in errors


def test_no_sources_does_not_pass_over_those_packed_earlier():
    run("ebs_pack", "traces")
    assert "traces/ebstrace.pack/sources" in run("ebs_pack", "--no-sources", "traces", status=1).stderr
    assert packed_sources()


def test_damaged_pack_gives_way_to_the_binary(traces):
    run("ebs_pack", "traces")
    for file in pathlib.Path("traces/ebstrace.pack").glob("names-*"):
        file.write_bytes(b"ebs-names 1\n\t\t\n\xff\\\n12")
    assert Profile("traces").stacks == traces


def test_pack_that_cannot_be_written():
    pathlib.Path("traces/ebstrace.pack").touch()
    assert "cannot make traces/ebstrace.pack" in run("ebs_pack", "traces", status=1).stderr


def test_search_paths(traces):
    os.rename("home", "moved")
    pathlib.Path("decoy").mkdir()
    shutil.copy("/bin/true", "decoy/app")
    paths = {"EBS_BINARY_PATH": "nowhere:decoy:moved", "EBS_SOURCE_PATH": "nowhere:moved"}
    assert Profile("traces", env=paths).stacks == traces
    run("ebs_pack", "traces", env=paths)
    assert packed_sources()


def test_debuginfod_serves_binary_and_source(traces):
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    source = pathlib.Path(f"served/buildid/abcdef02/source{os.path.abspath('home/src/trüth.c')}")
    source.parent.mkdir(parents=True)
    os.rename("home/src/trüth.c", source)
    os.rename("home/app", "served/buildid/abcdef02/executable")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache"),
            "no_proxy": "127.0.0.1",
        }
        run("ebs_pack", "traces", env=servers)
        server.shutdown()
    assert Profile("traces").stacks == traces and packed_sources()


def test_each_directory_gets_the_pack_of_its_own_runs():
    sample("home/app", 1, 5, env={"PROFILEDIR": "later"})
    run("ebs_pack", "traces", "later")
    shutil.rmtree("home")
    assert Profile("later").inclusive("heavy") > 0 and packed_sources("later") and packed_sources()


def test_a_source_that_is_newer_than_the_binary_is_marked():
    def listing():
        return run("ebs_report", "traces", "--view=source").stdout

    assert "WHICH" not in listing()
    edited = os.stat("home/src/trüth.c").st_mtime
    for built, is_marked in (1, False), (int(edited), False), (edited - 10, True):
        os.utime("home/app", (built, built))
        sample("home/app", 2, 5, env={"PROFILEDIR": "traces"})
        assert ("NEWER THAN ITS BINARY" in listing()) == is_marked
    run("ebs_pack", "traces")
    shutil.rmtree("home")
    assert "NEWER THAN ITS BINARY" in listing()
