"""Workers' samples under the opener of their region, and their waiting."""

import pytest

from harness import Profile, build, run, sample
from instrumented import INCLUDE, profiles, program, read_otf2, record

SOLVER = "[timer] solver"


@pytest.mark.parametrize("policy", ("passive", "active"))
@pytest.mark.parametrize("compiler", ("gcc", "clang"))
def test_regions(compiler, policy):
    regions = program("regions.c", "-fopenmp", compiler=compiler)
    assert record(regions, env={"OMP_WAIT_POLICY": policy}).stderr == ""
    whole, worker = Profile(), Profile(".", "--thread=1")
    assert (
        worker.inclusive("work")
        == worker.inclusive(SOLVER, "[timer] share", "main", "uneven", "work")
        > 30000
    )
    paths = [
        {stack[: stack.index("work")] for stack in profile.stacks if "work" in stack}
        for profile in (whole, worker)
    ]
    assert len(paths[0]) == 1 and paths[0] == paths[1], "both threads' work is one node"
    assert worker.inclusive(SOLVER, "uneven", "[omp barrier]") > 70000
    assert worker.inclusive("[omp idle]") > 250000 and worker.inclusive("[omp idle]", "main") == 0
    assert whole.inclusive("locked", "[omp lock]") > 60000 < whole.inclusive("locked", "[omp barrier]")
    assert whole.inclusive("task_work") == whole.inclusive("main", "tasks", "task_work") > 80000
    assert whole.inclusive("inner_work") == whole.inclusive("main", "nests", "inner", "inner_work") > 60000
    for name in ("work", "task_work", "usleep"):
        assert whole.inclusive(name, "[omp barrier]") == whole.inclusive(name, "[omp lock]") == 0

    opener, second = profiles()[:2]
    assert (opener.calls(), second.calls()) == ({"solver": 1, "share": 1}, {"solver": 0, "share": 1})
    assert second.path("solver", "share").inclusive > 40000
    assert sorted(path for path, _, _ in read_otf2()[0]) == [("solver",), *[("solver", "share")] * 2]


@pytest.mark.parametrize("cancels, total", (("false", "42"), ("true", "40")))
def test_rarer_constructs(cancels, total):
    settings = {"OMP_WAIT_POLICY": "passive", "OMP_CANCELLATION": cancels}
    assert record(program("regions.c", "-fopenmp"), "rarer", env=settings).stdout.strip() == total
    profile = Profile()
    assert profile.inclusive("work") == profile.inclusive("main", "work") > 60000
    assert profile.inclusive("main", "[omp barrier]") > 140000


def llvms_runtime():
    library = run("clang", "-print-file-name=libomp.so.5", status=None).stdout.strip()
    if "/" not in library:
        pytest.skip("LLVM's OpenMP runtime is not installed")
    return library


def test_gccs_code_on_llvms_runtime():
    library, regions = llvms_runtime(), program("regions.c", "-fopenmp")
    run("tau_exec", "-ebs", regions, env={"LD_PRELOAD": library, "OMP_WAIT_POLICY": "passive"})
    worker = Profile(".", "--thread=1")
    assert worker.inclusive("work") == worker.inclusive(SOLVER, "main", "uneven", "work") > 30000
    assert worker.inclusive("uneven", "[omp barrier]") > 70000


def test_the_users_own_ompt_tool_comes_first():
    tool = build("probes/other_tool.c", "-shared", "-fPIC", name="libtool.so")
    regions = build("probes/regions.c", INCLUDE, "-fopenmp", compiler="clang")
    for variable in ("OMP_TOOL_LIBRARIES", "LD_PRELOAD"):
        assert "initialized" in run("tau_exec", "-ebs", regions, "many", 1, env={variable: tool}).stdout


def test_directly_nested_regions():
    record(program("regions.c", "-fopenmp"), "direct")
    profile = Profile()
    assert profile.inclusive("main", "work") > 80000 and profile.inclusive("start_thread", "work") == 0


@pytest.mark.parametrize("compiler", ("gcc", "clang"))
def test_teams_lie_under_their_own_opener(compiler):
    record(program("regions.c", "-fopenmp", compiler=compiler), "teams", env={"KMP_TEAMS_THREAD_LIMIT": 2})
    profile = Profile()
    assert profile.inclusive("task_work") == profile.inclusive(SOLVER, "main", "league", "task_work") > 80000
    assert profile.inclusive("uneven", "task_work") == 0 < profile.inclusive("[omp idle]")


def check_lock_waits():
    waits = Profile(".", "--activity=OpenMP").stacks
    for name in ("simple", "nestable"):
        assert sum(us for stack, us in waits.items() if "[omp lock]" in stack and name in str(stack)) > 40000


@pytest.mark.parametrize("policy", ("passive", "active"))
@pytest.mark.parametrize("source", ("locks.c", "locks.f90"))
def test_waits_for_gccs_locks(source, policy):
    sample(build(f"probes/{source}", "-fopenmp"), env={"OMP_WAIT_POLICY": policy})
    check_lock_waits()


def test_gccs_locks_on_llvms_runtime():
    sample(build("probes/locks.c", "-fopenmp"), env={"LD_PRELOAD": llvms_runtime()})
    check_lock_waits()


def test_locks_go_to_their_own_runtime():
    flags = ("probes/locks.c", "-fopenmp", "-shared", "-fPIC")
    sample(build("hazards/load_runtimes.c", "-ldl"), build(*flags, compiler="clang"), build(*flags))
    check_lock_waits()


def test_locks_of_the_old_layout_are_left_alone():
    sample(build("probes/locks.c", "-fopenmp", "-DOLD_LAYOUT"), timeout=20)


def test_another_tool_sees_every_openmp_lock():
    tool = build("probes/locks.c", "-DTOOL", "-shared", "-fPIC", "-ldl", name="libtool.so")
    assert sample(build("probes/locks.c", "-fopenmp"), env={"LD_PRELOAD": tool}).stdout == "seen\n" * 2
