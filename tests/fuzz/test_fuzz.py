"""A short run of each of the runtime's fuzz targets. `make fuzz` runs them for longer."""

import os
import pathlib

import pytest

import harness

BUILD = pathlib.Path(os.environ["EBS_TEST_BUILD"])


@pytest.mark.parametrize("target, runs", [("cfi", 200000), ("elf", 100000), ("settings", 20000)])
def test_fuzz(target, runs):
    harness.require("clang", "make")
    libraries = pathlib.Path(harness.run("clang", "-print-resource-dir").stdout.strip())
    if not any(libraries.glob("lib/*/libclang_rt.fuzzer*")):
        pytest.skip("clang's libFuzzer is not installed")
    limit = f"FUZZ_LIMIT=-seed=1 -runs={runs}"
    result = harness.run("make", "fuzz", f"FUZZERS={target}", limit, cwd=BUILD, env={"MAKEFLAGS": ""})
    assert f"{target}: Done {runs} runs" in result.stdout
