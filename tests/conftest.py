"""Fixtures for every test, and TAP output for Automake's harness."""

import os
import sys

import pytest

sys.path.insert(0, os.path.dirname(__file__))
pytest.register_assert_rewrite("harness")

import harness  # noqa: E402

CLEARED = ("TAU_", "COLUMNS", "LINES", "EBS_RUN", "PROFILEDIR", "SLURM_", "PMI", "OMPI_", "DEBUGINFOD")


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Each test starts in an empty directory, outside any launcher and without our settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(CLEARED):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{harness.PREFIX}/bin:{os.environ['PATH']}")


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true", help="report in the Test Anything Protocol")


class TapReporter:
    def __init__(self):
        self.count = 0

    def emit(self, report):
        self.count += 1
        name = report.nodeid.split("::")[-1].replace("#", "")
        skip = f" # SKIP {report.longrepr[2]}" if report.skipped else ""
        print(f"\n{'not ok' if report.failed else 'ok'} {self.count} - {name}{skip}", flush=True)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.emit(report)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.emit(report)

    def pytest_sessionfinish(self, session):
        print(f"\n1..{self.count}", flush=True)
        if session.exitstatus in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = 0  # the lines above already tell


def pytest_configure(config):
    if config.getoption("--tap"):
        config.pluginmanager.register(TapReporter())
