#!/usr/bin/env python3
"""Times HTML reports in headless Chromium. docs/benchmarks.md has the method."""

import argparse
import pathlib
import statistics
import sys
from typing import Any, Dict

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent / "html"))

from browser import Browser  # noqa: E402

# The time, in milliseconds since the navigation began, of the first frame that shows the report.
WATCH = """window.opened = new Promise((resolve) => {
    const look = () => document.body && "ready" in document.body.dataset
        ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
        : setTimeout(look, 5);
    look();
})"""

PRESS = """const [selector, key] = arguments, start = performance.now();
document.querySelector(selector).dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
return new Promise((resolve) =>
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start))))"""


def measure(path: pathlib.Path) -> Dict[str, float]:
    """In a new browser, so that nothing is cached."""
    browser: Any = Browser()
    try:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        browser.open(path)
        return {"open": browser.run("return window.opened"),
                "select a span": browser.run(PRESS, "#plot", "ArrowRight"),
                "open the functions": browser.run(PRESS, "body", "2")}
    finally:
        browser.driver.quit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=pathlib.Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for path in options.reports:
        runs = [measure(path) for _ in range(options.runs)]
        times = [f"{step} {statistics.median(run[step] for run in runs) / 1000:.2f} s" for step in runs[0]]
        print(f"{path}: {path.stat().st_size / 1e6:.2f} MB, {', '.join(times)}", flush=True)


if __name__ == "__main__":
    main()
