"""Pauses, the delay and the duration, and the choice of ranks."""

import json

import pytest

import sampling as modes
from harness import Profile, build, run
from instrumented import INCLUDE, ON_AND_OFF, profiles, program, read_otf2, record


def plain():
    return build("probes/phases.c", INCLUDE)


@ON_AND_OFF
def test_paused_time_is_charged_to_nothing(sampling):
    recorded_us = int(record(program("phases.c"), "pause", sampling=sampling).stdout)
    profile = profiles()[0]
    assert profile.calls() == {"whole": 1}
    assert profile.rows["whole"].inclusive == pytest.approx(recorded_us, abs=40000)
    assert len(read_otf2()[0]) == 2 * int(sampling) or sampling == "0"
    if sampling == "1":
        assert Profile().inclusive("unwanted") == 0
        assert "2 threads" in run("ebs_report").stdout
        for thread in (0, 1):
            assert Profile(".", f"--thread={thread}").total == pytest.approx(recorded_us, abs=60000)


def test_one_thread_is_suspended():
    record(program("phases.c"), "suspend")
    profile = Profile()
    assert profile.inclusive("unwanted") == 0 and profile.inclusive("work") > 40000
    assert profile.inclusive("sleeper") > 140000


@pytest.mark.parametrize("sleep_ms", (100000, 600))
@pytest.mark.parametrize("before", ((), "perf"), ids=("default", "fallback"))
def test_delay_and_duration(before, sleep_ms):
    window = ("-ebs_delay=0.25", "-ebs_duration=.3s")
    run(*(before and modes.forbid(before)), "tau_exec", *window, plain(), "window", sleep_ms)
    busy, asleep = (Profile(".", f"--thread={thread}") for thread in (0, 1))
    assert busy.inclusive("early") == busy.inclusive("late") == 0 and busy.share("middle") > 0.7
    assert busy.total == pytest.approx(300000, abs=15000)
    assert asleep.inclusive("sleeper", "[blocked]") == pytest.approx(300000, abs=15000)


@ON_AND_OFF
def test_timers_keep_to_the_window(sampling):
    record(
        program("phases.c"), "window", sampling=sampling, env={"TAU_EBS_DELAY": 0.25, "TAU_EBS_DURATION": 0.3}
    )
    whole = profiles()[0].rows["whole"]
    assert whole.calls == 1 and whole.inclusive == pytest.approx(300000, abs=100)


def test_a_delay_that_never_ends_leaves_a_whole_trace():
    run("tau_exec", "-ebs_delay=1000", plain())
    assert "Lost:       nothing" in run("ebs_report").stdout


@pytest.mark.parametrize(
    "case, settings, cause",
    (
        ("none", {"TAU_EBS_DELAY": 1000}, "TAU_EBS_DELAY=1000"),
        ("window", {"TAU_EBS_DELAY": 0, "TAU_EBS_DURATION": 0.1}, "TAU_EBS_DURATION=0.1"),
        ("pause", {}, "paused by the program"),
    ),
)
def test_a_partial_profile_says_why(case, settings, cause):
    record(program("phases.c"), case, env=settings)
    line = f"recording was off for some or all of the run ({cause})"
    assert f"Partial:    {line}" in run("ebs_report").stdout and line in Profile().messages


def test_a_whole_profile_is_not_called_partial():
    run("tau_exec", "-ebs_duration=1000", build("hazards/process_controls.c"), "counters-off")
    assert "Partial" not in run("ebs_report").stdout


def test_resuming_ends_the_delay():
    record(program("phases.c"), "pause", env={"TAU_EBS_DELAY": 1000})
    assert Profile().inclusive("work") > 40000


def launch(ranks, chosen, *command):
    for rank in ranks:
        job = {
            "PMIX_NAMESPACE": "job",
            "PMIX_RANK": rank,
            "OMPI_COMM_WORLD_SIZE": 8,
            "OMPI_COMM_WORLD_RANK": rank,
        }
        run("tau_exec", f"-ebs_ranks={chosen}", *command, env=job)


def test_only_the_chosen_ranks_are_sampled():
    launch(range(7), "0, 3-7:2,6", "true")
    assert [fields["rank"] for fields in modes.definitions()] == ["0", "3", "5", "6"]
    assert "no trace of rank 7\n" in run("ebs_report").stdout


def test_other_ranks_keep_their_timers():
    launch(range(2), "1", program("timers.c"), "nested")
    first, second = profiles()
    assert first.calls() == second.calls() and "[CONTEXT] solve" in set(second.rows) - set(first.rows)
    assert "itimer" in run("ebs_report").stdout
    balance = json.loads(run("ebs_report", "--view=ranks", "--format=json").stdout)["tables"][0]["rows"]
    assert balance and not any(row["saving"] for row in balance), "a rank without samples is not idle"


@pytest.mark.parametrize(
    "flag", ("delay=-1", "delay=1,5", "duration=.", "ranks=3-1", "ranks=1,,2", "ranks=0-4:0")
)
def test_bad_values_are_refused(flag):
    assert "is not valid: use" in run("tau_exec", f"-ebs_{flag}", "true", status=2).stderr
