"""From records to time."""

import random

import pytest

import harness
import traces
from traces import CUT, LIMITED, Process, folded


def test_samples_weigh_their_period():
    Process().thread(weight=1_031_000).sample("start solve", 3).sample("start").save()
    assert folded() == ({"start solve": 3093, "start": 1031}, "")


def test_ticks_take_the_correction_that_their_error_explains():
    thread = Process().thread().sample("solve", 100).tick("exchange", 100)
    thread.clocks(cpu=550_000, covered=500_000).save()
    assert folded()[0] == {"solve": 100_000, "exchange": 450_000}


@pytest.mark.parametrize("cpu, samples, ticks", [(1_240_000, 200_000, 1_040_000), (190_000, 50_000, 140_000)])
def test_the_rest_scales_samples_and_ticks_alike(cpu, samples, ticks):
    Process().thread().sample("solve", 100).tick("exchange", 100).clocks(cpu=cpu, covered=500_000).save()
    assert folded()[0] == {"solve": samples, "exchange": ticks}


def test_a_tick_never_weighs_less_than_nothing():
    Process().thread().sample("solve", 10).tick("exchange").clocks(cpu=5000, covered=14_000).save()
    assert folded()[0] == {"solve": 5000}


def test_ticks_alone_are_scaled_to_the_cpu_time():
    thread = Process().thread().tick("solve", 3, kernel=0).tick("exchange")
    thread.clocks(cpu=100_000, covered=16_000).save()
    assert folded()[0] == {"solve": 75_000, "exchange": 25_000}


def test_time_without_any_sample_is_unsampled():
    Process().thread().clocks(cpu=300, preempted=20).clocks(cpu=100, unsampled=5).save()
    assert folded()[0] == {"[unsampled]": 425}


def test_preemption_goes_to_the_sample_before_or_else_the_next():
    thread = Process().thread().clocks(preempted=70).sample("start").sample("solve").clocks(preempted=5)
    thread.sample("multiply").save()
    assert folded()[0] == {"start": 1070, "solve": 1005, "multiply": 1000}


def test_marked_frames():
    thread = Process().thread().blocked("start exchange", 700).blocked("", 5).clocks(blocked=30)
    thread.tick("").sample([CUT, "solve"]).sample([LIMITED, "solve"]).sample([0x1234]).save()
    assert folded()[0] == {
        "start exchange [blocked]": 700,
        "[blocked]": 35,
        "[kernel]": 4000,
        "[cut] solve": 1000,
        "solve": 1000,
        "[unknown]": 1000,
    }


def test_only_samples_weigh_under_a_counter():
    thread = Process(source="PAPI_TOT_CYC", unit="events", period=3_000_001).thread(weight=3_000_001)
    thread.sample("solve", 2).clocks(cpu=9000, blocked=40).blocked("start", 9).save()
    assert folded()[0] == {"solve": 6_000_002}


def test_unknown_records_and_fields_are_skipped():
    thread = Process().thread().record(99, 1, 2, 3, stack="start").record(traces.BLOCKED, 8, 77, 78)
    thread.record(traces.CLOCKS).sample("start solve").save()
    assert folded() == ({"start [blocked]": 8, "start solve": 1000}, "")


def test_a_large_file_adds_up_and_reads_the_same_with_any_number_of_workers():
    thread, choices = Process().thread(), random.Random(1)
    for _ in range(4000):
        for _ in range(20):
            thread.sample(choices.choices(["start", "solve", "multiply", "exchange"], k=5))
        thread.tick("solve").clocks(cpu=choices.randrange(20_000, 30_000), covered=24_000, preempted=100)
    assert thread.save().path.stat().st_size > 3 << 18
    outputs = {harness.run("ebs_report", "--format=folded", f"-j{jobs}").stdout for jobs in (1, 2, 7)}
    assert len(outputs) == 1
    dump = harness.run("ebs_dump", thread.path).stdout
    cpu = sum(int(word[4:]) for word in dump.split() if word.startswith("cpu="))
    profile = harness.Profile()
    assert profile.messages == ""
    assert profile.total == pytest.approx(cpu + 4000 * 100, abs=len(profile.stacks))
