"""tau.conf, and where settings come from."""

import pathlib
import shutil

import pytest
from harness import TESTS, build, link_flags, run
from sampling import definitions

CLEAN = "# Sampling\nTAU_SAMPLING=1\nTAU_EBS_PERIOD=2500\nPROFILEDIR=my träces#1\nTAU_THROTTLE=0\n"
AS_SAVED = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.partition("\n")[2].encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "blanks": CLEAN.replace("=", " =\t").replace("\n", "\u00a0 \n\n  ").encode(),
    "quotes": "TAU_SAMPLING='1'\nTAU_EBS_PERIOD=\u201c2500\u201d\nPROFILEDIR=\"my träces#1\" # x".encode(),
    "shell": CLEAN.replace("\nT", " # why\nexport T").encode(),
    "lower case": CLEAN.lower().encode(),
    "repeated": ("TAU_EBS_PERIOD=100\n" + CLEAN).encode(),
}


def linked():
    return build("hazards/endings.c", *link_flags())


@pytest.mark.parametrize("form", AS_SAVED)
def test_file_as_people_save_it(form):
    pathlib.Path("tau.conf").write_bytes(AS_SAVED[form])
    assert run(linked(), "exit", 1).stderr == run("tau_exec", "true").stderr == ""
    assert [process["period"] for process in definitions("my träces#1")] == ["2500", "2500"]


def test_flag_wins_over_environment_and_that_over_the_file():
    pathlib.Path("tau.conf").write_text("TAU_SAMPLING=1\nTAU_EBS_PERIOD=100\n")
    run("tau_exec", "true", env={"TAU_EBS_PERIOD": 200})
    run("tau_exec", "-ebs_period=300", "true", env={"TAU_EBS_PERIOD": 200})
    run("tau_exec", "true", env={"TAU_SAMPLING": 0})
    assert [process["period"] for process in definitions()] == ["200", "300"]


def test_file_beside_the_executable_or_named():
    pathlib.Path("bin").mkdir()
    pathlib.Path("bin/tau.conf").write_text("TAU_SAMPLING=1\nTAU_EBS_PERIOD=100\n")
    pathlib.Path("named").write_text("TAU_SAMPLING=1\nTAU_EBS_PERIOD=200\n")
    run(shutil.copy(linked(), "bin"), "exit", 1)
    run("tau_exec", "sh", "-c", "cd /; exec /bin/true", env={"TAU_CONF": "named"})
    assert [process["period"] for process in definitions()] == ["100", "200", "200"]


def test_child_in_another_directory_reads_the_same_file():
    pathlib.Path("tau.conf").write_text("TAU_SAMPLING=1\n")
    run("tau_exec", "sh", "-c", f"cd /; exec {linked()} exit 1")
    assert len(definitions()) == 2


@pytest.mark.parametrize(
    "content, cause",
    (
        (b"TAU_SAMPLING=1\r\nTAU_EBS_PERIOD 100\r\n", "tau.conf, line 2: expected KEY=VALUE"),
        (b'PROFILEDIR="open\n', "line 1"),
        (b"TAU_SAMPLING=1\nTAU_EBS_PERIOD=1,000\n", "tau.conf: TAU_EBS_PERIOD=1,000 is not valid"),
        (b"PROFILEDIR=$SCRATCH/traces\n", "line 1: $ and ~ are not expanded"),
        (b"\x7fELF\0\0", "not a text file"),
        (b"#" * 100000, "larger than 65536 bytes"),
    ),
    ids=("no sign", "quote", "value", "variable", "binary", "large"),
)
def test_bad_file(content, cause):
    pathlib.Path("tau.conf").write_bytes(content)
    assert cause in run("tau_exec", "true", status=2).stderr
    assert cause in run(linked(), "exit", 1).stderr


def test_named_file_must_exist():
    assert "TAU_CONF=gone: no such file" in run("tau_exec", "true", env={"TAU_CONF": "gone"}, status=2).stderr


def test_misspelt_variable_gets_one_hint():
    result = run("tau_exec", "-ebs", "sh", "-c", "/bin/true; /bin/true", env={"TAU_EBS_PERIDO": 100})
    assert result.stderr.count("\n") == 1 and "did you mean TAU_EBS_PERIOD?" in result.stderr
    assert definitions()[0]["period"] == "1000"


def test_manual_lists_the_settings():
    usage = run("tau_exec", "--help").stdout
    settings = usage[usage.index("  -ebs,"):usage.index("  -ebs_list\n")]
    assert settings in (TESTS.parent / "README.sampling").read_text(), "run `make update-manual`"
