"""Finding the binary that ran and its debug file, and refusing any other."""

import ctypes.util
import functools
import http.server
import os
import pathlib
import shutil
import threading

import pytest

from harness import run
from symbolizer import check_lines, identity, marks, program, resolve, resolve_recorded

BUILD_ID = pytest.mark.parametrize("linking", ["-Wl,--build-id", "-Wl,--build-id=none"])


def separate(debug_file, *flags, link=True):
    """Makes a stripped ./app, and puts its debug data elsewhere."""
    binary = program("lines.c", *flags)
    debug_file = pathlib.Path(debug_file)
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug_file)
    run("objcopy", "-S", *([f"--add-gnu-debuglink={debug_file}"] if link else []), binary, "app")


def is_named(**options):
    return resolve("app", [marks("./app")[-1].address], **options)[0][0].named


@BUILD_ID
@pytest.mark.parametrize("place", ["app.debug", ".debug/app", "root{cwd}/app.debug"])
def test_debuglink(place, linking):
    separate(place.format(cwd=os.getcwd()), linking)
    check_lines("./app", env={"EBS_DEBUG_PATH": "nowhere:root"})


@BUILD_ID
def test_debug_file_of_another_build(linking):
    separate("app.debug", linking)
    run("objcopy", "--only-keep-debug", program("names.c", linking), "app.debug")
    assert not is_named()


def test_debug_file_that_is_a_fifo():
    separate("app.debug")
    os.remove("app.debug")
    os.mkfifo("app.debug")
    assert not is_named()


def test_build_id_directory():
    separate("root/.build-id/ab/cdef01.debug", "-Wl,--build-id=0xabcdef01", link=False)
    assert not is_named()
    check_lines("./app", env={"EBS_DEBUG_PATH": "root"})


def test_debuginfod():
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    separate("served/buildid/abcdef01/debuginfo", "-Wl,--build-id=0xabcdef01", link=False)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        check_lines("./app", env={
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache"),
            "no_proxy": "127.0.0.1",
        })
        server.shutdown()


def test_path_with_blanks_and_accents():
    shutil.copy(program("lines.c"), "mon modèle")
    check_lines("./mon modèle")


def record(linking):
    shutil.copy(program("lines.c", linking), "app")
    return identity("app"), [marks("./app")[-1].address]


REPLACEMENTS = {
    "deleted": (lambda linking: None, "No such file"),
    "rebuilt": (lambda linking: shutil.copy(program("names.c", linking), "app"), "not the build"),
    "fifo": (lambda linking: os.mkfifo("app"), "Not a regular file"),
    "directory": (lambda linking: os.mkdir("app"), "Not a regular file"),
    "empty": (lambda linking: pathlib.Path("app").touch(), "Not an ELF file"),
    "garbage": (lambda linking: pathlib.Path("app").write_bytes(b"\x7fELF" * 999), "ELF file"),
}


@BUILD_ID
@pytest.mark.parametrize("change", REPLACEMENTS)
def test_changed_binary(change, linking):
    recorded, addresses = record(linking)
    replace, cause = REPLACEMENTS[change]
    os.remove("app")
    replace(linking)
    [[frame]], problem = resolve_recorded(recorded, addresses)
    assert frame == ("app", "", 0, "", 0, False, False)
    assert recorded[0] in problem and cause in problem


@BUILD_ID
def test_time_counts_only_without_a_build_id(linking):
    recorded, addresses = record(linking)
    os.utime("app", (1, 1))
    [[frame]], problem = resolve_recorded(recorded, addresses)
    assert frame.named == (problem == "") == ("none" not in linking)


@BUILD_ID
def test_override(linking):
    recorded, addresses = record(linking)
    other = program("names.c", linking)
    [[frame]], problem = resolve_recorded([*recorded, other], addresses)
    assert (frame.function, problem) == ("main", "")

    os.rename("app", "moved")
    os.utime("moved", (1, 1))
    [[frame]], problem = resolve_recorded([*recorded, "moved"], addresses)
    assert (frame.function, problem) == ("main", "")

    [[frame]], problem = resolve_recorded([*recorded, other], addresses)
    assert not frame.named and recorded[0] in problem and str(other) in problem
