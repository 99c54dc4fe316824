#!/usr/bin/env python3
"""Measures timers beside TAU's, and OpenMP regions. An install must be in PATH and PKG_CONFIG_PATH."""

import argparse
import functools
import os
import pathlib
import tempfile
from typing import Dict, List

from runtime import compile_workload, directories, output_of, paired


def build(source: str, name: str, flags: List[str]) -> str:
    os.rename(compile_workload(source, "-DPROFILING_ON", *flags), name)
    return os.path.abspath(name)


def figure(command: List[str], env: Dict[str, str], column: int) -> float:
    directory = next(directories)
    os.mkdir(directory)
    return float(output_of(command, {"PROFILEDIR": directory, "TAU_THROTTLE": "0", **env}).split()[column])


def timers(ours: List[str], tau: pathlib.Path) -> None:
    (library,) = tau.glob("*/lib/libTAUsh*.so")
    theirs = [f"-I{tau}/include", str(library), f"-Wl,-rpath,{library.parent}"]
    programs = {
        name: build("../bench/timer_pairs", name, flags) for name, flags in (("ebs", ours), ("tau", theirs))
    }
    for env in ({}, {"TAU_SAMPLING": "1", "TAU_EBS_PERIOD": "1000"}):
        for column, way in enumerate(("handle", "name")):
            ns = paired(
                5,
                **{
                    name: functools.partial(figure, [path, "1000000"], env, column)
                    for name, path in programs.items()
                },
            )
            print(
                f"by {way}, sampling {'on' if env else 'off'}: ebs {ns['ebs']:.0f} ns, "
                f"TAU {ns['tau']:.0f} ns, {ns['tau'] / ns['ebs']:.1f}x"
            )


def regions(ours: List[str]) -> None:
    command = [build("../probes/regions", "regions", ["-fopenmp", *ours]), "many", "500000"]
    ns = paired(
        5,
        **{
            name: functools.partial(figure, command, {"OMP_NUM_THREADS": "1", "TAU_SAMPLING": name}, 0)
            for name in ("off", "on")
        },
    )
    print(f"an empty region: {ns['off']:.0f} ns, and sampled {ns['on']:.0f} ns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tau", type=lambda path: pathlib.Path(path).resolve(), help="where TAU is installed")
    tau = parser.parse_args().tau
    ours = output_of(["pkg-config", "--cflags", "--libs", "ebs"]).split()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        timers(ours, tau)
        regions(ours)


if __name__ == "__main__":
    main()
