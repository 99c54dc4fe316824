"""Repeats the racy hazards at 10 kHz: `make soak`, with ROUNDS=N for other than 1,000 times."""

import os
import shutil

import pytest
from harness import Profile, build
from sampling import NETWORK, SOURCES, check_unnoticed, plugin, run_unsampled, user_directory  # noqa: F401

ROUNDS = int(os.environ.get("ROUNDS") or 1000)
MODES = (*SOURCES, NETWORK)
CASES = {
    "locks": lambda: (build("hazards/held_locks.cpp", "-ldl"), plugin("plugin_a"), plugin("plugin_b"), 20),
    "fork": lambda: (build("hazards/forks.c"), "threads", "short"),
    "exec": lambda: (build("hazards/execs.c"), "self", 3),
    "exit": lambda: (build("hazards/teardown.c"), "exit", 2),
    "cancel": lambda: (build("hazards/teardown.c"), "cancel", 4),
    "main-first": lambda: (build("hazards/teardown.c"), "main-first", 2),
    "short-threads": lambda: (build("hazards/short_threads.c"), 40),
}


@pytest.mark.parametrize("case", CASES)
def test_racy_case(case):
    """The sources and writers take turns."""
    command = CASES[case]()
    plain = run_unsampled(command, ())
    for number in range(ROUNDS):
        mode = MODES[number % len(MODES)]
        sampled = mode.sample(
            *command, period_us=100, status=plain.returncode, env={"PROFILEDIR": "traces"}, timeout=20
        )
        assert (sampled.stdout, sampled.stderr) == (plain.stdout, plain.stderr), f"round {number}, {mode}"
        if number % 25 == 0:
            complaints = [line for line in Profile("traces").messages.splitlines() if "Note:" not in line]
            assert not complaints, f"round {number}, {mode}"
        shutil.rmtree("traces")


def test_signals_blocked_for_a_minute():
    check_unnoticed(SOURCES[0], build("hazards/own_signals.c"), "instruction", 60000, timeout=600)
