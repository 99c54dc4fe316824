"""Real programs give the same output at 10 kHz as they do unsampled: `make check-real`."""

import pathlib
import re
import shutil

import pytest
from harness import MPIRUN, TESTS, Profile, require, run

SAMPLED = ("tau_exec", "-ebs_period=100")


def both_ways(launch):
    """Calls `launch` in a directory of its own with and without the sampler's words."""
    results = []
    for name, words in ("plain", ()), ("sampled", SAMPLED):
        directory = pathlib.Path(name).resolve()
        directory.mkdir()
        results.append(launch(words, directory))
    assert results[0] and results[0] == results[1]
    profile = Profile("sampled")
    assert profile.total > 0 and profile.share("[cut]") < 0.01


@pytest.mark.parametrize("suite", ("signal", "threading", "subprocess", "select"))
def test_python(suite):
    python = "/usr/bin/python3"
    if run(python, "-c", f"import test.test_{suite}", status=None).returncode != 0:
        pytest.skip("Python's test suite is not installed (libpython3-testsuite)")

    def launch(words, directory):
        command = (*words, python, "-m", "test", "-v", f"test_{suite}")
        result = run(*command, cwd=directory, status=None, timeout=900)
        print(*re.findall(r"(?ms)^(?:FAIL|ERROR): .*?\n\n", result.stdout))
        verdicts = r"(?m)^(?:(?:FAIL|ERROR): .*|Ran \d+|OK.*|FAILED.*)"
        return result.returncode, re.findall(verdicts, result.stdout)

    both_ways(launch)


def test_parallel_make():
    def launch(words, directory):
        sources = sorted(str(file) for file in (TESTS.parent / "runtime/unwind").glob("[c-u]*.c"))
        (directory / "Makefile").write_text(
            f"VPATH = {TESTS.parent}/runtime/unwind\nCFLAGS = -O2 -D_GNU_SOURCE -I{TESTS.parent}\n"
            f"parts.a: {' '.join(pathlib.Path(file).stem + '.o' for file in sources)}\n\tar rcD $@ $^\n"
        )
        output = run(*words, "make", "-j4", cwd=directory, env={"MAKEFLAGS": "", "MAKELEVEL": ""}).stdout
        return sorted(output.splitlines()), (directory / "parts.a").read_bytes()

    both_ways(launch)


def test_gromacs_with_openmp():
    require("gmx")
    pathlib.Path("water.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        "[ system ]\nwater\n[ molecules ]\n"
    )
    pathlib.Path("water.mdp").write_text("nsteps = 1000\ndt = 0.001\ncoulombtype = PME\n")
    run("gmx", "solvate", "-cs", "spc216.gro", "-box", 3, 3, 3, "-o", "water.gro", "-p", "water.top")
    run("gmx", "grompp", "-f", "water.mdp", "-c", "water.gro", "-p", "water.top", "-o", "water.tpr")

    def launch(words, directory):
        options = ("-s", "../water.tpr", "-ntmpi", 1, "-ntomp", 2, "-reprod")
        run(*words, "gmx", "mdrun", *options, cwd=directory, timeout=900)
        return (directory / "confout.gro").read_text()

    both_ways(launch)


def test_hpcc_on_four_ranks():
    require("hpcc", "mpirun")

    def launch(words, directory):
        example = pathlib.Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
        if example.exists():
            shutil.copy(example, directory / "hpccinf.txt")
        run(*MPIRUN, "-n", 4, *words, "hpcc", cwd=directory, timeout=900)
        results = (directory / "hpccoutf.txt").read_text()
        assert "Success=1" in results
        return re.findall(r"(?m)^(?:Success|HPL_\w*norm\w*|\w+_Errors|PTRANS_residual)=.*", results)

    both_ways(launch)
