"""Generated runs, and what only shows in large ones."""

import os
import pathlib

import pytest
from harness import Profile, build, run, sample

GENERATE = pathlib.Path(os.environ["EBS_TEST_BUILD"]) / "tests/bench/generate"


@pytest.fixture
def generate():
    program = build("workloads/stolen.c")
    sample(program, 8, 0.2, env={"PROFILEDIR": "seed"})
    (raw,) = pathlib.Path("seed").glob("*.raw.*")
    pathlib.Path("dump").write_text(run("ebs_dump", raw).stdout)
    if " sample " not in pathlib.Path("dump").read_text():
        pytest.skip("perf_event_open is forbidden")

    def generate(ranks, threads, samples):
        with open("dump") as dump:
            result = run(GENERATE, "big", str(raw).replace(".raw.", ".map."), program, ranks, threads,
                         samples, stdin=dump, status=None)
        if "local disk" in result.stderr:
            pytest.skip(result.stderr)
        assert result.returncode == 0, result.stderr
    return generate


def test_generated_run_is_like_its_seed(generate):
    generate(70, 2, 1000)
    report = run("ebs_report", "big")
    assert "70 ranks, 70 processes, 140 threads" in report.stdout and " 140000 samples" in report.stdout
    assert not report.stderr
    assert set(Profile("big").stacks) <= set(Profile("seed").stacks)
