"""Post-processors that a launcher starts as several tasks."""

import pathlib
import re
import shutil
import subprocess

import pytest
from harness import MPIRUN, PREFIX, TESTS, require, run
from instrumented import program, record
from runs import Linked, unbalanced_run
from test_recorded import made_up

PLUGIN = next(PREFIX.glob("lib*/ebs/ebs_mpi.so"), None)
# Open MPI otherwise spends a second looking for networks.
QUICK = {"TERM": "xterm", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
         "OMPI_MCA_odls_base_sigkill_timeout": 0}


def mpirun(tasks, *command, **options):
    require("mpirun")
    if not PLUGIN:
        pytest.skip("built without MPI")
    return run(*MPIRUN, "-n", tasks, *command, env=QUICK, **options)


def files(directory):
    """An OTF2 anchor file is left out, as it holds a random id."""
    paths = (path for path in pathlib.Path(directory).rglob("*") if path.is_file() and path.suffix != ".otf2")
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def messages(result):
    return sorted(line for line in result.stderr.splitlines() if line.startswith("ebs"))


@pytest.fixture
def varied_run():
    """Has stacks that only one thread has, a file of several windows, GPUs, a killed rank and a gap."""
    unbalanced_run()
    process = Linked(pid=10, rank=4, ranks=6, host="node2", bias=0x7E0000000000)
    thread = process.thread()
    for _ in range(20_000):
        thread.sample("start solve multiply exchange").sample("exchange mpi:progress solve")
    thread.save()
    process.thread(1).sample("multiply multiply", 3).tick("start").sample([0x1234]).save(killed=True)
    process.path("raw", 2).write_text("")
    for rank in (5, 6):
        made_up(pid=20, rank=rank)[1].save()
    pathlib.Path("traces").mkdir()
    for path in pathlib.Path().glob("ebstrace.*"):
        path.rename("traces" / path)


def check_same_as_alone(tasks, *command, output="out"):
    pathlib.Path("out").mkdir()
    alone = run(*command, "-o", output)
    pathlib.Path("out").rename("alone")
    pathlib.Path("out").mkdir()
    together = mpirun(tasks, *command, "-o", output)
    assert files("alone") and files("out") == files("alone")
    assert together.stdout == alone.stdout
    assert set(messages(together)) == set(messages(alone))


@pytest.mark.parametrize("tasks", [2, 3, 11])
def test_ebs_process(varied_run, tasks):
    check_same_as_alone(tasks, "ebs_process", "traces")


@pytest.mark.parametrize("style", [(), ("--enter-leave",)])
def test_ebs2otf(varied_run, style):
    require("ebs2otf", "otf2-print")
    check_same_as_alone(3, "ebs2otf", *style, "traces")
    anchors = [run("otf2-print", "-I", f"{name}/ebstrace.otf2").stdout for name in ("alone", "out")]
    assert len({re.sub("Trace identifier.*", "", anchor) for anchor in anchors}) == 1
    run("otf2-print", "--silent", "-Werror", "out/ebstrace.otf2")


def listed_in_help(title):
    section = run(PREFIX / "bin/ebs_report", "--help").stdout.split(f"\n{title}:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", section, re.M)


REPORTS = [
    *(f"--view={view} --format=json" + " --base=traces" * (view == "diff")
      for view in listed_in_help("Views") if view != "openacc"),
    *(f"--format={name}" for name in listed_in_help("Formats")),
    "--metric=gpu-time --format=folded",
    "--view=threads --rank=1,4 --ignore=multiply --time=0.01-30",
]


@pytest.mark.parametrize("options", REPORTS)
def test_ebs_report(varied_run, options):
    check_same_as_alone(3, "ebs_report", *options.split(), "traces", output="out/report")


def test_openacc():
    check_same_as_alone(3, "ebs_report", "--view=openacc", TESTS / "openacc/recorded", output="out/report")


@pytest.mark.parametrize("sampling", ["0", "1"])
def test_timers_and_metrics(sampling):
    for rank in range(3):
        env = dict(PROFILEDIR="traces", PMI_RANK=rank, PMI_SIZE=3, PMI_JOBID=1, TAU_METRICS="TIME,CPU_TIME")
        record(program("timers.c"), "nested", sampling=sampling, env=env)
    commands = ["ebs_process", "ebs_report --view=timers", "ebs_report --metric=CPU_TIME --timer=solve"]
    for command in commands + ["ebs2otf"] * bool(shutil.which("ebs2otf")):
        check_same_as_alone(2, *command.split(), "traces", output="out/report")
        shutil.rmtree("alone")
        shutil.rmtree("out")


@pytest.mark.parametrize("command", ["ebs_report", "ebs_report --list-runs", "ebs_pack"])
def test_printed_once(varied_run, command):
    assert mpirun(2, *command.split(), "traces").stdout == run(*command.split(), "traces").stdout


def test_failure_of_all_is_told_once():
    result = mpirun(3, "ebs_process", "absent", status=1)
    assert messages(result) == ["ebs_process: absent: No such file or directory"]


def test_failure_of_one_ends_the_job(varied_run):
    command = ("ebs_process", "traces", "-o", "out")
    limit = ("sh", "-c", 'ulimit -f 1; exec "$@"', "sh")
    result = mpirun(1, "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo", *command,
                    ":", "-n", 1, *limit, *command, status=None)
    assert result.returncode != 0 and "File too large" in result.stderr
    assert not [name for name in files("out") if not name.startswith("ebs_process.partial")]


def test_tasks_that_see_different_traces(varied_run):
    shutil.copytree("traces", "elsewhere/traces", ignore=shutil.ignore_patterns("*.11.1.*"))
    command = ("ebs_report", "traces")
    result = mpirun(1, *command, ":", "-n", 1, "-wdir", "elsewhere", *command, status=1)
    assert "tasks 0 and 1 see different traces" in result.stderr and not result.stdout


def test_no_mpi_makes_each_work_alone(varied_run):
    assert mpirun(2, "ebs_report", "--no-mpi", "traces").stdout.count("Hot spots") == 2


def test_commands_do_not_link_mpi():
    for command in PREFIX.glob("bin/ebs*"):
        assert "libmpi" not in run("ldd", command).stdout


@pytest.mark.parametrize("launcher, plugin, reason", [
    ("SLURM_PROCID SLURM_STEP_NUM_TASKS", None, "started without MPI"),
    ("PMI_RANK PMI_SIZE", None, "built without MPI"),
    ("PMI_RANK PMI_SIZE", "libmpi-absent.so", "libmpi-absent.so: cannot open"),
])
def test_only_the_first_task_works_without_mpi(varied_run, launcher, plugin, reason):
    pathlib.Path("bin").mkdir()
    shutil.copy(PREFIX / "bin/ebs_process", "bin")
    if plugin:
        if not PLUGIN:
            pytest.skip("built without MPI")
        path = PLUGIN.relative_to(PREFIX)
        path.parent.mkdir(parents=True)
        run("gcc", "-shared", "-xc", "/dev/null", "-o", plugin)
        run("gcc", "-shared", "-Wl,--no-as-needed", "-L.", f"-l:{plugin}", "-o", path)
    number, count = launcher.split()
    tasks = [subprocess.Popen(["env", "SLURM_STEP_ID=0", f"{number}={i}", f"{count}=4", "bin/ebs_process",
                               "traces", "-o", "out"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True) for i in range(4)]
    outputs = [task.communicate()[0] for task in tasks]
    assert [task.returncode for task in tasks] == [0] * 4
    assert "the first of 4 tasks does all the work" in outputs[0] and reason in outputs[0]
    assert outputs[1:] == [""] * 3
    run("ebs_process", "traces", "-o", "alone")
    assert files("out") == files("alone")


@pytest.mark.parametrize("shell", [
    {"SLURM_NTASKS": 4},
    {"SLURM_STEP_ID": 4294967290, "SLURM_STEP_NUM_TASKS": 4},
    {"SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 4, "SLURM_PTY_PORT": 1, "PMIX_RANK": 0},
])
def test_slurm_shells_are_not_tasks(varied_run, shell):
    result = run("ebs_report", "traces", env={"SLURM_PROCID": 0, **shell})
    assert "Hot spots" in result.stdout and "tasks" not in result.stderr
