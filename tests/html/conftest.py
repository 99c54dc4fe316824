import pathlib
import sys

import pytest

import harness

sys.path[:0] = [str(pathlib.Path(__file__).parent.parent / folder) for folder in ("postproc", "report")]


@pytest.fixture(scope="session")
def chromium():
    harness.require("chromium", "chromedriver")
    pytest.importorskip("selenium", minversion="4", reason="python3-selenium 4 is not installed")
    from browser import Browser

    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def show(chromium):
    """Writes a report of the current directory and opens it. Anything on the console fails the test."""

    def write_and_open(*options, env=None):
        harness.run("ebs_report", "--format=html", "-o", "report.html", *options, env=env)
        chromium.open("report.html")
        return chromium

    yield write_and_open
    assert chromium.messages() == []
