"""Text fits the terminal."""

import fcntl
import os
import pty
import struct
import subprocess
import termios

import pytest

from harness import run
from runs import Linked, renamed
from traces import Process

PADDING = "std::vector<std::pair<int, double>, std::allocator<std::pair<int, double> > >"


def names_shown(*options, columns):
    lines = run("ebs_report", "--view=tree", *options, env={"COLUMNS": columns}).stdout.splitlines()
    return [line.split("%  ")[-1] for line in lines if line.startswith("100.0%")]


@pytest.mark.parametrize(
    "name, short",
    [
        (f"ns::Grid<{PADDING} >::relax(int) const", "ns::Grid<>::relax(int) const"),
        (f"ns::Grid<3>::relax({PADDING}, {'int, ' * 9}int) const &", "ns::Grid<>::relax"),
        (f"operator<< <{PADDING} >(int)", "operator<< <>(int)"),
        (f"Less<{PADDING}, (1>2)>::operator()(int)", "Less<>::operator()(int)"),
        (f"(anonymous namespace)::f({'int, ' * 12}int) [OpenMP]", "f [OpenMP]"),
        (f"{'space::' * 9}Grid::run()::{{lambda(int)#1}}", "Grid::run::{lambda#1}"),
        ("a<" + "é" * 80, "a<" + "é" * 38 + "..."),
    ],
)
def test_names_lose_only_what_they_must(name, short):
    Process(module=renamed(solve=name)).thread().sample("solve", 20).save()
    assert names_shown(columns=69) == [short]
    assert names_shown(columns=300) == names_shown("--full-names", columns=69) == [name]
    assert run("ebs_report", f"--function={short.rstrip('.')}").stdout


def test_the_overview_fits_a_small_terminal():
    process = Linked(module=renamed(solve="x" * 500), note="a long note " * 9)
    thread = process.thread().sample("start solve", 50)
    for line in range(12):
        thread.sample(["start", 0x1000 + line]).sample(f"start {list(process.addresses)[line]}", 5)
    thread.blocked("start libc:poll", 9000).sample("start mpi:MPI_Wait", 9).save()
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    subprocess.run(["ebs_report"], stdout=theirs, check=True, env={"PATH": os.environ["PATH"]})
    assert subprocess.run(["ebs_report", "--format=pprof"], stdout=theirs).returncode == 2
    os.close(theirs)
    text = b""
    while not text.endswith(b".\r\n"):
        text += os.read(ours, 4096)
    lines = text.decode().splitlines()
    assert len(lines) < 24 < len(run("ebs_report").stdout.splitlines())
    assert max(map(len, lines)) <= 80
    assert {"Hot spots", "Waits", "Lost:       nothing"} <= set(lines)
