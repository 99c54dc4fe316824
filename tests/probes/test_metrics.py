"""TAU_METRICS, the kernel's generic events, and programs that use PAPI themselves."""

import os
import pathlib

import pytest

import harness
import sampling as modes
from harness import Profile, build, run
from instrumented import INCLUDE, ON_AND_OFF, TauFile, profiles, program, read_otf2, record

FAULTS = 40000


def papi():
    modes.require_perf_events()
    if modes.papi_environment() is None:
        pytest.skip("no PAPI works here; set EBS_TEST_PAPI to the prefix of one that does")
    return modes.papi_environment()


def multi(metric):
    profile = TauFile(f"profiles/MULTI__{metric}/profile.0.0.0")
    return {name: row.inclusive for name, row in profile.rows.items()}


@ON_AND_OFF
def test_metrics_reach_every_output(sampling):
    result = record(program("faults.c"), sampling=sampling, env={"TAU_METRICS": "TIME:CPU_TIME:page-faults"})
    assert result.stderr == "" and result.stdout.split()[1] == "3"
    assert not profiles()
    time, cpu, faults = (multi(metric) for metric in ("TIME", "CPU_TIME", "page-faults"))
    assert faults["touching"] == pytest.approx(FAULTS, abs=100) and faults["computing"] < 100
    assert cpu["computing"] == pytest.approx(100000, rel=0.05) and cpu["sleeping"] < 5000 < time["sleeping"]

    by_faults, by_cpu = (Profile(".", f"--metric={metric}") for metric in ("page-faults", "cpu_time"))
    assert by_faults.total == pytest.approx(FAULTS, rel=0.02) and by_faults.share("[timer] touching") > 0.9
    assert by_cpu.inclusive("[timer] computing") == pytest.approx(100000, rel=0.2)
    assert by_cpu.inclusive("[blocked]") == 0
    assert sampling == "0" or by_faults.share("touch") > 0.9
    assert "only TIME, CPU_TIME, page-faults" in run("ebs_report", "--metric=cycles", status=1).stderr

    last = read_otf2()[2]
    assert last["page-faults"] == by_faults.total
    assert last["CPU_TIME"] / 1000 == pytest.approx(by_cpu.total, rel=0.05)


def test_profiles_of_other_metrics_are_replaced():
    for metrics, expected in (
        ("CPU_TIME", {"MULTI__TIME", "MULTI__CPU_TIME"}),
        ("TIME", {"profile.0.0.0"}),
    ) * 2:
        harness.sample("true", env={"TAU_METRICS": metrics})
        run("ebs_process")
        assert set(os.listdir("profiles")) == expected


def test_a_metric_that_cannot_be_read():
    wrong = {"TAU_METRICS": " PAPI_NO_SUCH , CPU_TIME"}
    assert "PAPI_NO_SUCH in TAU_METRICS cannot be read" in harness.sample("true", env=wrong, status=2).stderr
    assert record(program("faults.c"), env=wrong).stderr.count("PAPI_NO_SUCH") == 1
    assert profiles("profiles/MULTI__CPU_TIME")


def test_papi_events_native_and_derived():
    """Presets are redefined in terms of events that any machine has."""
    environment = {**papi(), "PAPI_CSV_EVENT_FILE": "events.csv"}
    folder = pathlib.Path(os.environ.get("EBS_TEST_PAPI", "/usr"), "share/papi")
    table = next(folder.rglob("papi_events.csv"), None)
    if not table:
        pytest.skip(f"there is no table of presets in {folder}")
    processors = "".join(line for line in table.read_text().splitlines(True) if line.startswith("CPU,"))
    pathlib.Path("events.csv").write_text(
        processors + "PRESET,PAPI_DP_OPS,DERIVED_POSTFIX,N0|N1|2|*|+|,perf::PAGE-FAULTS,perf::MINOR-FAULTS\n"
        "PRESET,PAPI_SP_OPS,DERIVED_POSTFIX,N0|N1|/|,perf::PAGE-FAULTS,perf::MINOR-FAULTS\n"
    )
    result = record(
        program("faults.c"), env={**environment, "TAU_METRICS": "perf::CPU-CLOCK:PAPI_DP_OPS:PAPI_SP_OPS"}
    )
    if "PAPI_DP_OPS" in result.stderr and "knows no such" in result.stderr:
        pytest.skip("PAPI has no presets for this processor")
    assert "PAPI_SP_OPS in TAU_METRICS cannot be read: it is a rate" in result.stderr
    assert result.stdout.split()[1] == "3"
    run("ebs_process")
    assert multi("perf__CPU-CLOCK")["computing"] == pytest.approx(1e8, rel=0.3)
    assert multi("PAPI_DP_OPS")["touching"] == pytest.approx(3 * FAULTS, abs=300)


def test_page_faults_as_the_source():
    modes.require_perf_events()
    flags = ("-ebs_source=page-faults", "-ebs_period=13", "-ebs_metrics=TIME")
    faults = int(harness.sample(build("probes/faults.c", INCLUDE), flags=flags).stdout.split()[0])
    assert Profile().total == pytest.approx(faults, rel=0.02)
    source = (harness.TESTS / "probes/faults.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "the line that faults" in text)
    rows = profiles("profiles/MULTI__page-faults")[0].rows
    on_line = [
        row for name, row in rows.items() if name.startswith("[SAMPLE] touch") and f"{{{line}}}" in name
    ]
    assert on_line[0].exclusive == pytest.approx(FAULTS, abs=50)
    assert Profile(".", "--metric=TIME").total > 200000


@pytest.mark.parametrize("linked", (False, True), ids=("loaded", "linked"))
@pytest.mark.parametrize(
    "setting", (f"TAU_EBS_SOURCE={modes.PAPI_TASK_CLOCK}", "TAU_METRICS=perf::CPU-CLOCK")
)
def test_a_program_that_uses_papi_itself(linked, setting):
    environment = papi()
    libraries = [f"-L{path}" for path in environment.values()] + [
        f"-Wl,-rpath-link,{path}" for path in environment.values()
    ]
    own_papi = program(
        "own_papi.c", "-ldl", *((*libraries, "-Wl,--no-as-needed", "-lpapi") if linked else ())
    )
    result = record(own_papi, env={**environment, **dict([setting.split("=")])})
    assert (result.stdout, result.stderr) == ("counted\n", "")
    by_clock = Profile() if "SOURCE" in setting else Profile(".", "--metric=perf::CPU-CLOCK")
    assert by_clock.inclusive("work") > 200e6, "counting goes on after its PAPI_shutdown"


@pytest.mark.parametrize("case", ("counters-off", "counters-off-raw"))
def test_a_metric_that_only_papi_knows_outlives_the_programs_prctl(case):
    (tau_exec, *_), settings = modes.PAPI.launcher(1000)
    command = (build("hazards/process_controls.c"), case)
    assert run(tau_exec, "-ebs_metrics=perf::CPU-CLOCK", *command, env=settings).stderr == ""
    profile = Profile(".", "--metric=perf::CPU-CLOCK")
    assert profile.inclusive("work") > 60e6 and profile.inclusive("first_work") < 40e6


def test_a_source_may_have_taus_prefix_for_native_events():
    (tau_exec, *_), settings = modes.PAPI.launcher(1000)
    flags = (f"-ebs_source=PAPI_NATIVE_{modes.PAPI_TASK_CLOCK}", "-ebs_period=1000000")
    run(tau_exec, *flags, build("hazards/endings.c"), "exit", env=settings)
    assert Profile().inclusive("work") > 50e6
