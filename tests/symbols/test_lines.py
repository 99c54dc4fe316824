"""Functions, lines and inlined calls, from each kind of debug data."""

import os
import pathlib
import random
import shutil

import pytest

from harness import require, run
from symbolizer import (CROSS, PROGRAMS, check_lines, drive, identity, marks, program, resolve,
                        symbols)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-O0",
    "-gdwarf-4",
    "-gdwarf-5",
    "-gdwarf64",
    "-gz",
    "-Wl,--compress-debug-sections=zlib-gnu",
    "-gsplit-dwarf -gdwarf-4",
    "-gsplit-dwarf -gdwarf-5",
    "-gsplit-dwarf -gz -ffunction-sections",
    "-no-pie",
    "-no-pie -Wl,-Ttext-segment=0x7000000",
    "-static",
    "-fuse-ld=lld",
    "-ffunction-sections -Wl,--gc-sections",
    "-ffunction-sections -Wl,--gc-sections -fuse-ld=lld -gdwarf-4",
    "-flto",
])
def test_lines(compiler, flags):
    if "lld" in flags:
        require("ld.lld")
    if compiler == "clang" and "-flto" in flags:
        require("ld.lld")
        flags += " -fuse-ld=lld"
    check_lines(program("lines.c", *flags.split(), compiler=compiler))


def test_aarch64():
    emulator = ["qemu-aarch64"] if CROSS else []
    require(*emulator)
    binary = program("lines.c", "-static", compiler=f"{CROSS}gcc")
    check_lines(binary, marks(*emulator, binary))


def test_discarded_code_lends_no_lines():
    binary = program("lines.c", "-ffunction-sections", "-Wl,--gc-sections")
    [[frame]] = resolve(binary, [symbols(binary)["frame_dummy"]])
    assert (frame.function, frame.file) == ("frame_dummy", "")


@pytest.mark.parametrize("version", [4, 5])
def test_relative_paths_become_whole(version):
    os.mkdir("build")
    sources = [os.path.relpath(PROGRAMS / name, "build") for name in ("lines.c", "mark.c")]
    run("gcc", "-O2", f"-gdwarf-{version}", "-D_GNU_SOURCE", *sources, cwd="build")
    check_lines("build/a.out")


@pytest.mark.parametrize("replace", [lambda path: None, os.mkfifo], ids=["missing", "fifo"])
def test_lost_split_file_leaves_symbols_and_lines(replace):
    run("gcc", "-g", "-gsplit-dwarf", "-D_GNU_SOURCE", PROGRAMS / "lines.c", PROGRAMS / "mark.c")
    for path in list(pathlib.Path().glob("*.dwo")):
        path.unlink()
        replace(path)
    mark = marks("./a.out")[-1]
    [[frame]] = resolve("a.out", [mark.address])
    assert (frame.function, frame.line) == ("main", mark.line)


@pytest.mark.parametrize("compressed", [False, True])
def test_dwz(compressed):
    require("dwz")
    shutil.copy(program("lines.c", "-gdwarf-4"), "one")
    shutil.copy(program("lines.c", "-gdwarf-4", "-no-pie"), "two")
    run("dwz", "-m", "shared.debug", "one", "two")
    for name in ("one", "shared.debug") if compressed else ():
        run("objcopy", "--compress-debug-sections", name)
    check_lines("./one")

    shutil.copy("two", "shared.debug")
    [[frame]] = resolve("one", [marks("./one")[-1].address])
    assert frame.function == "main"


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-gz"])
def test_damaged_files_do_not_crash(flags):
    binary = program("lines.c", flags)
    intact = binary.read_bytes()
    addresses = [mark.address for mark in marks(binary)] + list(range(0, 0x1400, 16))
    _, *recorded = identity(binary)
    generator = random.Random(flags)
    for _ in range(40):
        damaged = bytearray(intact)
        for _ in range(30):
            damaged[generator.randrange(len(intact) - 12000, len(intact))] = generator.randrange(256)
        pathlib.Path("damaged").write_bytes(damaged)
        answers = drive([os.path.abspath("damaged"), *recorded], addresses).stdout
        assert answers.count("\n\n") >= len(addresses)
