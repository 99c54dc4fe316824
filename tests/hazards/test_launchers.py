"""Ranks, helpers and runs."""

import collections
import pathlib

import pytest
from harness import MPIRUN, Profile, build, require, run, sample
from sampling import definitions, raw_files


@pytest.fixture
def mpi_program():
    require("mpirun")
    return build("hazards/mpi_rank.c", compiler="mpicc")


def worker():
    return build("hazards/endings.c")


def check_ranks(count, work_ms):
    """The newest run has `count` ranks, with one leader each, and all the work."""
    processes = definitions()
    newest = max(processes, key=lambda process: "rank" in process)["run"]
    leaders = collections.defaultdict(set)
    for process in processes:
        if process["run"] == newest and process["role"] == "leader":
            leaders[process.get("rank", "0")].add(process["pid"])
    assert {rank: len(pids) for rank, pids in leaders.items()} == {str(rank): 1 for rank in range(count)}
    assert Profile().inclusive("work") >= work_ms * 800
    run("ebs_process", "--profiles-only", ".")
    nodes = {int(file.name.split(".")[1]) for file in pathlib.Path("profiles").glob("profile.*")}
    assert nodes == set(range(count))


def test_rank_that_calls_system(mpi_program):
    run(*MPIRUN, "-n", 2, "tau_exec", "-ebs", mpi_program, "system", worker())
    check_ranks(2, 400)


def test_lone_mpi_process_that_calls_system(mpi_program):
    sample(mpi_program, "system", worker())
    assert len({process["run"] for process in definitions()}) == 1
    check_ranks(1, 200)


def test_the_daemon_of_a_lone_mpi_process_is_idle(mpi_program):
    sample(mpi_program)
    if not any(fields["executable"].endswith("/orted") for fields in definitions()):
        pytest.skip("this MPI starts no orted")
    assert Profile(".", "--activity=MPI").inclusive("orte_daemon", "[blocked]") == 0
    assert Profile(".", "--activity=idle").inclusive("orte_daemon") > 0


def test_shell_wrapper(mpi_program):
    run(*MPIRUN, "-n", 3, "tau_exec", "-ebs", "sh", "-c", f"{mpi_program}; true")
    check_ranks(3, 300)


def test_tau_exec_outside_mpirun(mpi_program):
    sample(*MPIRUN, "-n", 2, mpi_program)
    check_ranks(2, 200)


def test_mpi_abort(mpi_program):
    run(*MPIRUN, "-n", 2, "tau_exec", "-ebs", mpi_program, "abort", status=3)
    check_ranks(2, 200)


@pytest.mark.parametrize(
    "variable",
    ("PMI_RANK", "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"),
)
def test_rank_variable(variable):
    for rank in range(2):
        sample(worker(), "exit", 30, env={variable: rank})
    assert sorted(file.name.split(".")[3] for file in raw_files()) == ["0", "1"]
    check_ranks(2, 60)


def step(number, rank, ranks=2):
    return {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": number, "SLURM_PROCID": rank, "SLURM_NTASKS": ranks}


def test_slurm_batch_shell_is_no_rank():
    for rank in range(2):
        sample(worker(), "exit", 30, env=step(0, rank))
    sample("true", env={"SLURM_JOB_ID": 77, "SLURM_PROCID": 0})
    assert [(process["run"], process.get("rank")) for process in definitions()][:2] == [
        ("slurm-77.0", "0"),
        ("slurm-77.0", "1"),
    ]
    assert "rank" not in definitions()[2] and not definitions()[2]["run"].startswith("slurm")


@pytest.mark.parametrize(
    "launch", (step, lambda number, rank: {"PMI_RANK": rank}, None), ids=("slurm", "no id", "no launcher")
)
def test_two_runs_are_not_summed(launch):
    for number, program in enumerate(((worker(), "exit", 30), (build("hazards/forks.c"), "raw", "short"))):
        for rank in range(2 if launch else 1):
            sample(*program, env=launch(number, rank) if launch else {})
    profile = Profile()
    assert profile.inclusive("without_libc") > 0
    assert len(run("ebs_report", "--list-runs", ".").stdout.strip().splitlines()) >= 2
    assert "newest of 2 runs" in profile.messages
    older = Profile(".", "--run", definitions()[0]["run"]) if launch in (step, None) else None
    assert not older or older.inclusive("without_libc") == 0 < older.inclusive("work")


def test_equal_pids_overwrite_nothing():
    if run("unshare", "-rpf", "true", status=None).returncode != 0:
        pytest.skip("no user namespaces, in which to repeat a pid")
    for _ in range(2):
        run("unshare", "-rpf", "--mount-proc", "tau_exec", "-ebs", worker(), "exit", 10)
    assert [file.name for file in raw_files()] == ["ebstrace.raw.1.0.0.0", "ebstrace.raw.1.0.1.0"]


@pytest.mark.parametrize(
    "fault", ("TAU_EBS_PERIOD=soon", "PROFILEDIR=/proc/nowhere"), ids=("setting", "directory")
)
def test_message_common_to_512_ranks_is_printed_once(fault):
    script = f"for rank in $(seq 511 -1 0); do SLURM_PROCID=$rank {fault} tau_exec -ebs true; done; true"
    job = {**step(0, 0, 512), "SLURM_JOB_ID": abs(hash(pathlib.Path.cwd()))}
    assert len(run("sh", "-c", script, env=job).stderr.splitlines()) == 1
