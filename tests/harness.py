"""Builds test programs, runs the installed commands, and reads their reports."""

import atexit
import collections
import functools
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile

import pytest

TESTS = pathlib.Path(__file__).resolve().parent
PREFIX = pathlib.Path(os.environ["EBS_TEST_PREFIX"])
COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++", ".f90": "gfortran"}
MPIRUN = ("mpirun", "--oversubscribe", *(["--allow-run-as-root"] if os.geteuid() == 0 else []))

BINARIES = pathlib.Path(tempfile.mkdtemp(prefix="ebs-test-"))
BINARIES.chmod(0o755)
atexit.register(shutil.rmtree, BINARIES, ignore_errors=True)


def require(*commands):
    for command in commands:
        if not shutil.which(command):
            pytest.skip(f"{command} is not installed")


def run(*command, env=None, status=0, timeout=180, **options):
    """Runs a command with `env` added, and checks its exit status unless `status` is None."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="surrogateescape",
        start_new_session=True,
        **options,
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status is None or process.returncode == status, f"{command}:\n{output}\n{errors}"
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


@functools.lru_cache(maxsize=None)
def build(source, *flags, compiler=None, name=None):
    """Compiles a file under tests/, once for each set of flags. Returns the binary's path."""
    source = TESTS / source
    compiler = compiler or COMPILERS[source.suffix]
    require(compiler)
    directory = pathlib.Path(tempfile.mkdtemp(dir=BINARIES))
    directory.chmod(0o755)
    binary = directory / (name or source.stem)
    defaults = ("-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{TESTS.parent}")
    run(compiler, *defaults, source, "-o", binary, *flags, cwd=directory)
    return binary


def link_flags(*options):
    """What `pkg-config --libs ebs` gives a user."""
    search = {"PKG_CONFIG_PATH": PREFIX / "lib" / "pkgconfig"}
    return run("pkg-config", "--libs", *options, "ebs", env=search).stdout.split()


def sample(*command, flags=(), **options):
    return run("tau_exec", "-ebs", *flags, *command, **options)


class Profile:
    """The folded stacks of a trace directory: tuples of names, outermost first, with weights."""

    def __init__(self, directory=".", *options, env=None):
        report = run("ebs_report", "--format=folded", *options, directory, env=env)
        self.messages = report.stderr
        self.stacks = collections.Counter()
        for line in report.stdout.splitlines():
            stack, weight = line.rsplit(" ", 1)
            self.stacks[tuple(stack.split(";"))] += int(weight)
        self.total = sum(self.stacks.values())

    def inclusive(self, *names):
        """The weight of the stacks that hold all of `names`."""
        return sum(weight for stack, weight in self.stacks.items() if set(names) <= set(stack))

    def share(self, *names):
        return self.inclusive(*names) / self.total
