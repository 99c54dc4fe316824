"""Runs the symbolize driver, on the addresses that the programs mark."""

import collections
import os
import pathlib
import platform
import re

from harness import TESTS, build, require, run

DRIVER = pathlib.Path(os.environ["EBS_TEST_BUILD"]) / "tests/symbols/symbolize"
PROGRAMS = TESTS / "symbols/programs"
CROSS = "" if platform.machine() == "aarch64" else "aarch64-linux-gnu-"

Frame = collections.namedtuple("Frame", "function file line function_file function_line inlined named")
Mark = collections.namedtuple("Mark", "label address line")


def program(source, *flags, compiler=None):
    helper_compiler = compiler if compiler in ("clang", f"{CROSS}gcc") else "gcc"
    helper = build(PROGRAMS / "mark.c", "-c", compiler=helper_compiler, name="mark.o")
    return build(PROGRAMS / source, helper, *flags, compiler=compiler)


def marks(*command):
    fields = (line.split() for line in run(*command).stdout.splitlines())
    return [Mark(label, int(address, 16), int(line)) for label, address, line in fields]


def identity(binary):
    """The driver's arguments for the file as it is now."""
    require("readelf")
    notes = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary, status=None).stdout)
    status = os.stat(binary)
    return os.path.abspath(binary), notes[1] if notes else "-", status.st_size, status.st_mtime_ns


def drive(recorded, addresses, env=None):
    listing = pathlib.Path("addresses")
    listing.write_text("".join(f"{address:x}\n" for address in addresses))
    with listing.open() as stdin:
        return run(DRIVER, *recorded, stdin=stdin, env=env, timeout=60)


def resolve_recorded(recorded, addresses, env=None):
    """Returns the frames of each address, and the module's problem."""
    result = drive(recorded, addresses, env)
    stacks = []
    for block in result.stdout.split("\n\n")[:-1]:
        rows = (line.split("\t") for line in block.split("\n"))
        stacks.append([Frame(r[0], r[1], int(r[2]), r[3], *map(int, r[4:])) for r in rows])
    assert len(stacks) == len(addresses)
    return stacks, result.stderr


def resolve(binary, addresses, env=None):
    stacks, problem = resolve_recorded(identity(binary), addresses, env)
    assert problem == ""
    return stacks


def names(binary, marked=None):
    """For each label, the set of innermost functions at its marks."""
    marked = marked or marks(binary)
    found = collections.defaultdict(set)
    for mark, stack in zip(marked, resolve(binary, [mark.address for mark in marked])):
        found[mark.label].add(stack[-1].function)
    return dict(found)


def symbols(binary, *options):
    """The address of each function that nm lists."""
    rows = (line.split() for line in run("nm", "--defined-only", *options, binary).stdout.splitlines())
    return {name: int(address, 16) for address, kind, name in rows if kind in "tTW"}


def check_lines(binary, marked=None, env=None):
    """Holds every field of the frames in lines.c against what the program printed."""
    marked = {mark.label: mark for mark in marked or marks(binary)}
    line = {label: mark.line for label, mark in marked.items()}
    addresses = [marked[label].address for label in ("main", "outer", "inner")]
    main, outer, inner = resolve(binary, addresses, env)
    source, header = str(PROGRAMS / "lines.c"), str(PROGRAMS / "inlined.h")
    assert main == [("main", source, line["main"], source, line["main"] - 2, False, True)]
    assert outer == [("outer", source, line["outer"], source, line["outer"] - 1, False, True)]
    assert inner == [
        ("outer", source, line["middle_called"], source, line["outer"] - 1, False, True),
        ("middle", source, line["inner_called"], source, line["inner_called"] - 1, True, True),
        ("inner", header, line["inner"], header, line["inner_declared"], True, True),
    ]
