"""Switching the runtime on, its settings, and its sources."""

import os
import pathlib
import re
import shutil
import signal
import statistics

import pytest
from harness import PREFIX, Profile, build, link_flags, run, sample
from sampling import (  # noqa: F401
    AS_USER,
    DEFAULT,
    FALLBACK,
    PAPI,
    definitions,
    forbid,
    raw_files,
    require_perf_events,
    user_directory,
)

ON = {"TAU_SAMPLING": 1}


def worker(*flags):
    return build("hazards/endings.c", *flags)


def linked():
    return worker("-Wl,--as-needed", *link_flags())


@pytest.mark.parametrize("setting", (None, "", "0", "off"))
def test_off_writes_nothing(setting):
    environment = {} if setting is None else {"TAU_SAMPLING": setting, "TAU_EBS_PERIOD": "bad"}
    assert run(linked(), "exit", 1, env=environment).stderr == ""
    hint = "tau_exec: nothing is sampled without -ebs or TAU_SAMPLING=1\n" if setting is None else ""
    assert run("tau_exec", worker(), "exit", 1, env=environment).stderr == hint
    assert not os.listdir()


def test_off_in_the_file_needs_no_hint():
    pathlib.Path("tau.conf").write_text("TAU_SAMPLING=0\n")
    assert run("tau_exec", "true").stderr == ""


def test_one_rank_says_that_nothing_is_sampled():
    launch = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 3}
    said = [run("tau_exec", "true", env={**launch, "SLURM_PROCID": rank}).stderr for rank in range(3)]
    assert "".join(said).count("nothing is sampled") == 1


@pytest.mark.parametrize("setting", ("1", "Yes", "TRUE", " on\r"))
def test_linked_program(setting):
    run(linked(), env={"TAU_SAMPLING": setting})
    assert Profile().inclusive("_start", "main", "work") > 80000


def test_linked_program_keeps_its_openmp_runtime():
    program = build("hazards/openmp.c", "-fopenmp", "-Wl,--as-needed", *link_flags())
    assert run(program).stdout == run(program, env=ON).stdout == "4953\n"
    assert Profile().inclusive("work") > 250000


@pytest.mark.parametrize(
    "kind, options", (("-static", ()), ("-static-pie", ("--define-variable=rpath=-pthread",)))
)
def test_static_executable(kind, options):
    program = build("workloads/truth.c", kind, *link_flags("--static", *options))
    run(program, 2, 1)
    assert not os.listdir()
    assert sample(program, 2, 20).stderr == ""
    profile = Profile()
    assert profile.inclusive("worker", "asleep", "[blocked]") > 200000
    assert profile.inclusive("worker", "heavy") > 0 and profile.share("[cut]") < 0.02
    assert len(raw_files()) == 2


def test_static_executable_cannot_be_entered():
    result = sample(worker("-static"), "_exit", 1, status=4)
    assert "statically linked" in result.stderr and "pkg-config --static" in result.stderr


def test_setuid_program_cannot_be_entered():
    if not AS_USER:
        pytest.skip("only root can make another user's setuid program")
    shutil.copy(worker(), "privileged")
    os.chmod("privileged", 0o4755)
    assert "setuid" in DEFAULT.sample("./privileged", "exit", 1).stderr


def test_install_can_be_moved_to_a_path_with_blanks():
    shutil.copytree(PREFIX, "new place", symlinks=True)
    run("new place/bin/tau_exec", "-ebs", worker())
    assert "work" in run("new place/bin/ebs_report", ".").stdout


def test_library_needs_only_libc_and_exports_only_wrappers():
    library = PREFIX / "lib/libebs.so"
    needed = set(re.findall(r"NEEDED\s+(\w+)", run("objdump", "-p", library).stdout))
    assert needed <= {"libc", "libdl", "libpthread", "ld"}
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    ours, theirs = (
        set(re.findall(r"(?m)^\w+ \w (\w+)", run("nm", "-D", "--defined-only", file).stdout))
        for file in (library, libc)
    )
    if "pthread_create" in theirs:
        ours -= {"acc_register_library", "ompt_start_tool", "InitializeInjectionNvtx2"}
        ours -= {"OMP_3", "omp_set_lock", "omp_set_lock_", "omp_set_nest_lock", "omp_set_nest_lock_"}
        assert all(name.lower().startswith(("gomp_", "ebs_", "tau")) for name in ours - theirs)


@pytest.mark.parametrize(
    "name, value, valid",
    (
        ("TAU_SAMPLING", "maybe", "yes"),
        ("TAU_EBS_PERIOD", "1ms", "microseconds"),
        ("TAU_EBS_PERIOD", "0", "50"),
        ("TAU_EBS_PERIOD", "99999999999999999999999", "60000000"),
        ("TAU_EBS_UNWIND", "2", "off"),
        ("TAU_EBS_UNWIND_DEPTH", "-1", "1023"),
        ("TAU_EBS_RESOLUTION", "loop", "function_line"),
        ("TAU_EBS_SOURCE", "PAPI_TOT_CYCLES", "itimer, cputime"),
    ),
)
def test_bad_setting(name, value, valid):
    environment = {**ON, name: value}
    refusal = run("tau_exec", worker(), "exit", 1, env=environment, status=2)
    unsampled = run(linked(), "exit", 1, env=environment)
    assert (refusal.stdout, unsampled.stdout) == ("", "ending\n")
    for message in refusal.stderr, unsampled.stderr:
        assert len(message.splitlines()) == 1 and f"{name}={value}" in message and valid in message
    assert not os.listdir()


@pytest.mark.parametrize("arguments", ((), ("-ebs",), ("-io", "true"), ("-ebs_period", "true"), ("-T",)))
def test_bad_usage(arguments):
    assert len(run("tau_exec", *arguments, status=2).stderr.splitlines()) == 1


def test_tau_exec_passes_on_status_and_signals():
    sample("sh", "-c", "exit 42", flags=("-T", "serial,pthread"), status=42)
    sample(worker(), "SIGTERM", 1, status=-signal.SIGTERM)
    assert "no-such-program" in sample("no-such-program", status=127).stderr


def test_flag_wins_over_the_environment_and_implies_sampling():
    run("tau_exec", "-ebs_period=2000", "true", env={"TAU_EBS_PERIOD": 5000})
    assert definitions()[0]["period"] == "2000"


def test_dry_run():
    shown = run("tau_exec", "-s", "-ebs", "touch", "file").stdout
    assert "TAU_SAMPLING=1" in shown and "touch file" in shown and not os.listdir()


@pytest.mark.parametrize("command", sorted(file.name for file in (PREFIX / "bin").iterdir()))
def test_help_version_and_manual(command):
    assert re.search(r"\d+\.\d+", run(command, "--version").stdout)
    page = (PREFIX / f"share/man/man1/{command}.1").read_text().replace("\\-", "-")
    options = set(re.findall(r"(?:^|\s)(--?[a-z][\w-]+)", run(command, "--help").stdout))
    assert options and not {option for option in options if option not in page}


def test_children_write_beside_their_parent():
    sample("sh", "-c", f"mkdir elsewhere; cd elsewhere; {worker()} exit 10", env={"PROFILEDIR": "a/b"})
    assert not os.listdir("elsewhere") and Profile("a/b").inclusive("work") > 0


def test_traces_hold_no_secrets():
    sample("sh", "-c", "env TOKEN=hunter2 true", env={"PASSWORD": "hunter2"})
    assert raw_files() and not any(b"hunter2" in file.read_bytes() for file in pathlib.Path().iterdir())


@pytest.mark.parametrize("setting, depth", (({"TAU_EBS_UNWIND": 0}, 1), ({"TAU_EBS_UNWIND_DEPTH": 3}, 3)))
def test_depth(setting, depth):
    sample(build("workloads/stolen.c", "-fno-inline"), 20, 0.1, env=setting)
    profile = Profile()
    assert len(profile.stacks.most_common(1)[0][0]) == depth and profile.inclusive("[cut]") == 0


def truth_errors(mode, *arguments, source="itimer"):
    """The largest error of any phase, in points, for each of three runs."""
    for attempt in range(3):
        environment = {"PROFILEDIR": attempt, "TAU_EBS_SOURCE": source}
        lines = mode.sample(build("workloads/truth.c"), *arguments, env=environment).stdout.splitlines()
        seconds = {line.split()[0]: float(line.split()[1]) for line in lines}
        profile = Profile(attempt)
        yield max(abs(profile.inclusive(name) / 1e6 - seconds[name]) for name in seconds) / sum(
            seconds.values()
        ) * 100


# The benchmark holds these to 2 points; here the machine may be busy. A naive clock is off by 35.
@pytest.mark.parametrize("mode", (DEFAULT, FALLBACK), ids=str)
@pytest.mark.parametrize("threads", (1, 2))
def test_profile_is_true_to_wall_clock_time(mode, threads):
    assert statistics.median(truth_errors(mode, threads, 60)) < 10


def test_cputime_leaves_out_blocked_time():
    sample(build("workloads/truth.c"), 1, 30, flags=("-ebs_source=cputime",))
    profile = Profile()
    assert profile.inclusive("[blocked]") == 0 and profile.share("asleep") < 0.1 < profile.share("heavy")


def test_thread_still_blocked_at_exit_has_its_stack():
    sample(build("runtime/left_blocked.c"))
    assert Profile().inclusive("idle_worker", "[blocked]") > 150000


def test_short_waits_are_told_apart():
    sample(build("runtime/left_blocked.c"), "short")
    profile = Profile()
    assert 0 < profile.inclusive("nap_once", "[blocked]") < profile.inclusive("nap_thrice", "[blocked]")


def test_report_states_the_rate_achieved_without_perf_events():
    FALLBACK.sample(worker(), "exit", 300)
    assert "perf_event_open" in run("ebs_report", ".").stdout


def test_papi_overflow_on_each_thread():
    PAPI.sample(build("hazards/openmp.c", "-fopenmp"), env={"OMP_WAIT_POLICY": "passive"})
    assert PAPI.milliseconds(Profile(), "work") == pytest.approx(300, rel=0.25)
    assert definitions()[0]["unit"] == "events" and len(raw_files()) == 2


def test_cycles():
    trial = run("tau_exec", "-ebs_source=PAPI_TOT_CYC", "-ebs_period=3000000", worker(), status=None)
    if trial.returncode == 2:
        pytest.skip(trial.stderr.split(". These")[0])
    assert Profile().share("work") > 0.9


def test_forbidden_counter():
    message = run(*forbid("perf"), "tau_exec", "-ebs_source=PAPI_TOT_CYC", "true", status=2).stderr
    assert "perf_event_open is forbidden" in message and message.endswith("itimer, cputime\n")


def test_list_of_sources():
    require_perf_events()
    working, failing = run("tau_exec", "-ebs_list").stdout.split("Sources that do not:")
    assert "page-faults" in working and "PAPI_TOT_CYC" in working + failing
