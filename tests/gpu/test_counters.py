"""GPU counters, against the stand-in for CUPTI."""

import os
import pathlib
import re
import signal

import pytest

import harness
import test_stand_in
from gpu_reports import counters, folded, lost, table, view
from harness import run
from test_stand_in import START, program

RANGE_PROFILER = (harness.TESTS / "gpu/programs/stand_in_counters.c",)
METRIC_HEADER = '"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"'
EVENT_HEADER = '"Device","Kernel","Invocations","Event Name","Min","Max","Avg","Total"'
EACH = "_ZN2at6native4eachILi"
WITH_AND_WITHOUT_REPLAY = pytest.mark.parametrize("metric", ["flop_count_sp", "warps_launched"])


def record(script, metrics="flop_count_sp", *flags, **options):
    options.setdefault("more_sources", RANGE_PROFILER)
    return test_stand_in.record(f"{START} {script}", f"-gpu_metrics={metrics}", *flags, **options)


def report(*options, **more):
    return run("ebs_report", "--view=gpu-metrics", *options, **more)


def launches(*options):
    return {name: (row["measured"], row["launches"]) for name, row in counters(*options)[0].items()}


def test_csv_has_nvprofs_columns():
    names = "achieved_occupancy, flop_count_sp,,warps_launched,flop_count_sp,sm__warps_active"
    assert record("launch launch", names).stderr == ""
    assert report("--format=csv").stdout.splitlines() == [
        METRIC_HEADER,
        '"Stand-in (0)","first",2,"achieved_occupancy","Achieved Occupancy",1,2,1.500000',
        '"Stand-in (0)","first",2,"flop_count_sp","Floating Point Operations(Single Precision)",400,800,600',
        '"Stand-in (0)","first",2,"sm__warps_active.sum","what it means (unit)",100,200,150',
        "",
        EVENT_HEADER,
        '"Stand-in (0)","first",2,"warps_launched",100,200,150,300',
    ]


def test_tau_profiles_have_the_counters_that_were_asked_for():
    record("kernel=_Z3addPfS_ kernel=_Z3addPfS_", "flop_count_sp")
    run("ebs_process", "--profiles-only")
    lines = [line for path in pathlib.Path("profiles").iterdir() for line in path.read_text().splitlines()]
    events = [line for line in lines if ': add(float*, float*)"' in line and not line.startswith('"GPU ')]
    assert events == [f'"flop_count_sp: add(float*, float*)" 2 800 400 600 {400**2 + 800**2}']


def test_each_metrics_folder_has_the_gpus_profile():
    record("launch", "flop_count_sp", "-ebs_metrics=CPU_TIME")
    run("ebs_process", "--profiles-only")
    folders = sorted(pathlib.Path("profiles").iterdir())
    files = [sorted(path.name for path in folder.iterdir()) for folder in folders]
    assert len(folders) == 2 and files[0] == files[1]
    for folder in folders:
        text = (folder / files[0][-1]).read_text()
        assert '"flop_count_sp: first"' in text
        assert text.split("\n")[0].endswith(folder.name.replace("__", "_"))


def test_l2_slices_say_that_they_are_totals():
    record("launch", "l2_subp1_read_sector_misses")
    as_csv = report("--format=csv")
    assert as_csv.stdout.startswith(EVENT_HEADER) and "device's total" in as_csv.stderr
    assert "device's total" in report().stdout


@pytest.mark.parametrize("flags, limit", [([], 10), (["-gpu_launches=25"], 25)])
def test_the_limit_holds_across_threads_and_every_launch_is_timed(flags, limit):
    assert record("threads=200 copy=64", "flop_count_sp", *flags).stderr == ""
    assert launches() == {"first": (limit, 600)} and f"first {limit} launches" in report().stdout
    assert folded("time").inclusive("launch_many") == 600 * 1000 - limit * 500
    assert lost(view()) == ["nothing"]


def test_times_are_marked_as_distorted():
    record("launch")
    assert "distorted" in run("ebs_report").stdout and "distorted" in view()
    assert "distorted" in run("ebs_report", "--format=folded").stderr
    assert "L2 cache" in report().stdout and "L2 cache" in report("--format=csv").stderr


MISSES = "l2_read_sector_misses"


def values_of(kernel, metric):
    row = counters()[1][kernel, metric]
    return row["launches"], row["stirred"], row["min"], row["max"]


@pytest.mark.parametrize(
    "count, misses",
    [(6, (2, 2, 1000100, 1000200)), (7, (1, 0, 600, 600)), (11, (2, 0, 600, 700))],
)
def test_what_replay_stirs_is_measured_again_without_it(count, misses):
    assert record("launch " * count, f"flop_count_sp,warps_launched,{MISSES}", "-gpu_launches=2").stderr == ""
    assert values_of("first", MISSES) == misses
    assert values_of("first", "warps_launched") == (2, 0, 100, 200)
    assert ("stirred values: 1" in report("--format=csv").stderr) == bool(misses[1])
    assert table()["first"].count == count and lost(view()) == ["nothing"]


def test_a_launch_after_another_kernels_replay_is_not_trusted():
    script = "kernel=a kernel=a kernel=b" + " kernel=a" * 4
    record(script, f"flop_count_sp,{MISSES}", "-gpu_launches=1", PROFILEDIR="short")
    assert counters("short")[1]["a", MISSES]["stirred"] == 1
    record(f"{script} kernel=a", f"flop_count_sp,{MISSES}", "-gpu_launches=1")
    assert values_of("a", MISSES) == (1, 0, 600, 600)


def test_only_launches_of_the_same_size_take_anothers_place():
    first = "blocks=1 launch launch blocks=2 launch blocks=3 launch launch launch"
    later = "blocks=1 launch launch blocks=2 launch launch"
    record(f"{first} {later}", f"flop_count_sp,{MISSES}", "-gpu_launches=3")
    assert values_of("first", MISSES) == (3, 2, 700, 1000200)


def test_metrics_that_need_several_passes_take_turns():
    record("launch " * 40, f"achieved_occupancy,{MISSES},sm__throughput", STAND_IN_L2_APART=1)
    stirred = {name: (row["launches"], row["stirred"]) for (_, name), row in counters()[1].items()}
    assert list(stirred.values()) == [(10, 0), (10, 0), (10, 10)]
    assert "and 22 later in one" in report().stdout


def test_rare_kernels_do_not_make_the_schedule_change_at_every_turn():
    steps = " ".join(f"kernel=rare{step} launch launch" for step in range(21))
    result = record("launch " * 10 + steps + " launch" * 10, f"flop_count_sp,{MISSES}")
    assert result.stdout.count("enabled") <= 6 and values_of("first", MISSES)[1] == 0


def test_a_launch_after_a_change_of_context_is_not_trusted():
    turns = " launch=0 launch=1" * 10 + " 'until=sleep 1.1'"
    result = record("context=1" + turns * 3, f"flop_count_sp,{MISSES}")
    launches, stirred, _, most = values_of("first", MISSES)
    assert (launches, stirred) == (10, 0) and most < 1e6 and result.stdout.count("enabled") == 12


def test_after_a_failure_launches_are_not_held_up():
    harness.require("strace")
    binary, libraries = program(*RANGE_PROFILER)
    env = {"LD_LIBRARY_PATH": libraries, "STAND_IN_HOST": os.getpid(), "STAND_IN_NO_PERMISSION": 11}
    command = ("tau_exec", f"-gpu_metrics=flop_count_sp,{MISSES}", binary, *START.split(), *["launch"] * 100)
    result = run("strace", "-f", "-o", "calls", "-e", "trace=membarrier", *command, env=env)
    assert "administrators" in result.stderr and values_of("first", MISSES)[:2] == (10, 10)
    # Each launch that is made to run alone has one.
    assert pathlib.Path("calls").read_text().count("(MEMBARRIER_CMD_PRIVATE_EXPEDITED") == 11


def test_one_pass_needs_no_second_look():
    record("launch " * 60, f"achieved_occupancy,{MISSES}")
    assert values_of("first", MISSES) == (10, 0, 100, 1000) and "Replay" not in report().stdout


def test_launches_in_one_pass_share_a_start():
    script = "kernel=a kernel=b copy=64 kernel=a kernel=a kernel=b kernel=b kernel=c"
    result = record(script, "warps_launched", "-gpu_launches=2")
    assert result.stderr == "" and result.stdout.count("started") == 1
    spreads = [values_of(kernel, "warps_launched")[2:] for kernel in "abc"]
    assert spreads == [(100, 300), (200, 500), (700, 700)]
    assert launches() == {"a": (2, 3), "b": (2, 3), "c": (1, 1)} and table()["a"].seconds == 0.0015
    assert sum(row.bytes for row in table().values()) == 64


def test_threads_share_a_series():
    assert record("threads=200 copy=64", "warps_launched", "-gpu_launches=100").stderr == ""
    assert launches() == {"first": (100, 600)} and lost(view()) == ["nothing"]


def test_long_series_lose_nothing_and_later_launches_run_freely():
    record("launch " * 200 + "kernel=last", "warps_launched", "-gpu_launches=100")
    assert values_of("first", "warps_launched") == (100, 0, 100, 10000)
    assert 10100 <= values_of("last", "warps_launched")[2] <= 11700


@pytest.mark.parametrize("ending", ["", "_exit", "exec", "destroy=0", "background"])
def test_an_open_series_is_recorded_at_the_end(ending):
    record(f"kernel=a kernel=a {ending}", "warps_launched")
    assert values_of("a", "warps_launched") == (2, 0, 100, 200)


def test_an_open_series_is_written_while_the_program_runs():
    record("launch 'until=ebs_report --view=gpu-metrics' kill", "warps_launched", status=-signal.SIGKILL)
    assert values_of("first", "warps_launched") == (1, 0, 100, 100)


def test_a_series_that_cannot_end_is_reported_as_lost():
    record("kernel=a kernel=a aside=stuck 'until=test -e stuck'", "warps_launched")
    assert lost(view())[0].endswith("dropped: 3")


def test_nothing_is_measured_once_recording_has_ended():
    script = f"atexit {START} kernel=a"
    result = test_stand_in.record(script, "-gpu_metrics=warps_launched", more_sources=RANGE_PROFILER)
    assert result.stdout.count("started") == 1


def test_a_failed_launch_does_not_shift_the_values():
    assert record("kernel=a kernel=invalid kernel=b", "warps_launched").stderr == ""
    assert {key[0]: row["avg"] for key, row in counters()[1].items()} == {"a": 100, "b": 200}


def test_values_that_may_be_another_launchs_are_dropped():
    script = "kernel=a copy=13 kernel=b destroy=0 context=0 kernel=c copy=13 kernel=d"
    assert "did not match" in record(script, "warps_launched").stderr
    assert {key[0]: row["avg"] for key, row in counters()[1].items()} == {"c": 400, "d": 500}
    assert lost(view())[0].endswith("dropped: 2")


def test_the_filter_takes_names_as_the_report_shows_them():
    kernels = "kernel=_Z3addPfS_ kernel=_Z3addPdS_ kernel=solve_x kernel=other"
    record(kernels, "flop_count_sp", "-gpu_kernels=add(float*, float*), s?lve")
    chosen = {name for name, (measured, _) in launches().items() if measured}
    assert chosen == {"add(float*, float*)", "solve_x"}
    assert set(launches("--name=solve")) == {"solve_x"}


@pytest.mark.parametrize(
    "flags", [["native::each<>"], ["...tive::each<>(int)"], [f"{EACH}4EEEvi,_Z1fv"], ["f()", "sync"]]
)
def test_the_filter_takes_shortened_and_mangled_names(flags):
    kernels = f"kernel={EACH}4EEEvi kernel={EACH}8EEEvi kernel=_Z1fv kernel=_Z9syncclockv"
    assert record(kernels, "warps_launched", *(f"-gpu_kernels={flag}" for flag in flags)).stderr == ""
    assert sum(measured for measured, _ in launches().values()) == 2


def test_a_filter_that_matches_nothing_is_told():
    test_stand_in.the_message(record("launch", "ipc", "-gpu_kernels=frist"), 'none matches "frist"')
    assert "frist" in report(status=1).stderr
    assert "need -gpu_metrics" in run("tau_exec", "-gpu_launches=3", "true", status=2).stderr


def test_metrics_that_are_given_twice_add_up():
    record("launch", "warps_launched", "-gpu_metrics=achieved_occupancy", TAU_GPU_METRICS="flop_count_sp")
    assert [metric for _, metric in counters()[1]] == ["warps_launched", "achieved_occupancy"]


def test_long_names_are_shortened_only_while_they_differ():
    long = "k" * 80
    record(f"kernel=_Z80{long}ILi1EEvv kernel=_Z80{long}ILi2EEvv kernel=_Z81x{long}ILi1EEvv")
    titles = {name.replace(long, "k") for name in re.findall(r"(\S+): counters on", report().stdout)}
    assert titles == {"k<1>()", "k<2>()", "xk<>"}


@WITH_AND_WITHOUT_REPLAY
def test_what_measuring_would_ruin_is_left_alone(metric):
    record("launch capture=1 kernel=captured capture=0 launch kernel=ncclDevKernel_AllReduce launch", metric)
    assert launches() == {"captured": (0, 1), "ncclDevKernel_AllReduce": (0, 1), "first": (3, 3)}


@WITH_AND_WITHOUT_REPLAY
def test_contexts_take_turns(metric):
    assert record("context=1 launch=0 launch=1 destroy=1 launch=0 destroy=0", metric).stderr == ""
    assert launches() == {"first": (3, 3)}


@pytest.mark.parametrize(
    "metrics, otherwise, passes",
    [
        ("l2_read_sector_misses", None, 1),
        ("warps_launched", None, 1),
        ("sm__throughput,gpu__compute_memory_throughput", "latency", 2),
    ],
)
def test_bounds_are_told_where_the_counters_tell(metrics, otherwise, passes):
    record("kernel=dram kernel=sm__inst kernel=other", metrics)
    bounds = {name: row["bound"] for name, row in counters()[0].items()}
    assert bounds == {"dram": "memory", "sm__inst": "arithmetic", "other": otherwise}
    assert f"in {passes} pass" in report().stdout


def test_no_bound_is_told_from_one_side_alone():
    record("kernel=sm__inst")
    row = counters()[0]["sm__inst"]
    assert (row["memory_percent"], row["arithmetic_percent"], row["bound"]) == (None, 80, None)
    assert re.search("highest among issuing instructions\n.*measure dram_throughput", report().stdout, re.S)


def test_a_bound_from_replay_is_marked():
    record("kernel=dram", "flop_count_sp,dram_throughput")
    assert counters()[0]["dram"]["stirred"] == 1


def test_an_unknown_name_is_refused_with_the_nearest():
    assert "nearest are achieved_occupancy," in record("", "ipc,acheived_ocupancy", status=2).stderr


@pytest.mark.parametrize(
    "name, words",
    [
        ("sm__warp_active.sum", "nearest are sm__warps_active,"),
        ("sm__warps_active.summ", "nearest are sm__warps_active.sum,"),
        ("issued_ipc", "has no sm__inst_issued"),
    ],
)
def test_what_the_gpu_lacks_is_told_and_the_rest_measured(name, words):
    (message,) = record("launch launch", f"{name},warps_launched").stderr.splitlines()
    assert words in message and list(counters()[1]) == [("first", "warps_launched")]


@pytest.mark.parametrize(
    "options, words",
    [(dict(more_sources=()), "CUDA 12.6"), (dict(STAND_IN_NO_PERMISSION=1), "administrators")],
)
def test_without_counters_kernels_are_still_timed(options, words):
    test_stand_in.the_message(record("launch launch", **options), words)
    assert table()["first"].count == 2 and words in report(status=1).stderr


def test_names_are_listed():
    listed = run("tau_exec", "-gpu_metrics_list", env={"LD_LIBRARY_PATH": program(*RANGE_PROFILER)[1]}).stdout
    assert "  achieved_occupancy " in listed and "  sm__warps_active.sum  what it means" in listed


@pytest.mark.parametrize("order", [1, -1])
def test_samples_need_a_run_of_their_own_which_is_reported_with_the_counters(order):
    refusal = record("launch", "flop_count_sp", "-cupti_pc", status=2).stderr
    assert "tau_exec -cupti_pc PROGRAM" in refusal and "-gpu_metrics='flop_count_sp' PROGRAM" in refusal
    refusal = record("launch", "flop_count_sp", "-cupti_pc", "-gpu_kernels=f", status=2).stderr
    assert "-gpu_metrics='flop_count_sp' -gpu_kernels='f' PROGRAM" in refusal
    for flag, directory in [("-cupti_pc", "samples"), ("-gpu_metrics=flop_count_sp", "counters")][::order]:
        test_stand_in.record(f"{START} launch", flag, more_sources=RANGE_PROFILER, PROFILEDIR=directory)
    both = view("samples", "counters")
    assert "stall reasons" in both and "flop_count_sp" in both and "distorted" not in both
    assert counters("counters", "samples")[0]["first"]["microseconds"] == 1000


def test_runs_of_different_kernels_are_told_apart():
    test_stand_in.record(f"{START} kernel=other", more_sources=RANGE_PROFILER, PROFILEDIR="samples")
    record("launch", PROFILEDIR="counters")
    assert counters("samples", "counters")[0]["first"]["microseconds"] is None
    assert "1 of the kernels ran only in the run with counters" in report("samples", "counters").stdout
