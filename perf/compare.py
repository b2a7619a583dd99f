#!/usr/bin/env python3
"""Times two builds in turns on a scene, a stack and a record, to show whether one is slower.

Whole runs scatter by more than most changes move them, so each difference comes with its error.
"""

import argparse
import dataclasses
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import coherence_program
import stack_program
from measuring import Bench, Figures, add_bench_options, after_startup, timed_run
from results import markdown


def scene(bench: Bench) -> list[object]:
    return ["coherence", *coherence_program.simulate(bench, "scene", bench.shape)]


def stack(bench: Bench) -> list[object]:
    images = stack_program.simulate(bench, "stack", stack_program.shape_of_dates(bench))
    return ["stack", *images, *stack_program.OPTIONS]


def record(bench: Bench) -> list[object]:
    path = bench.folder / "record.bin"
    bench.simulate("record", "-o", path, "--samples", bench.record_samples)
    return ["correlate", path]


JOBS = {"scene": scene, "stack": stack, "record": record}
SPANS: dict[str, Callable[[Figures], float]] = {
    "whole process": lambda run: run["seconds"],
    "start-up": lambda run: run["report"]["startup_s"],
    "after start-up": lambda run: after_startup(run["report"]),
}


def in_turns(builds: list[Bench], job: list[object]) -> list[list[Figures]]:
    """Each build's runs, after one to warm up. They alternate in going first."""
    runs: list[list[Figures]] = [[], []]
    for turn in range(builds[0].repeats + 1):
        for side in (turn % 2, 1 - turn % 2):
            runs[side].append(timed_run(builds[side], builds[side].folder / "result.h5", *job))
    return [each[1:] for each in runs]


def cells(other: list[float], this: list[float]) -> list[str]:
    differences = [ours - theirs for theirs, ours in zip(other, this, strict=True)]
    error = statistics.stdev(differences) / len(differences) ** 0.5
    medians = [f"{statistics.median(times):.3f}" for times in (other, this)]
    return [*medians, f"{statistics.mean(differences):+.3f} ± {error:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("other", type=Path, help="the folder that holds the other build's program")
    add("--only", action="append", choices=JOBS, help="run this job; may be repeated")
    add_bench_options(parser, repeats=20)
    options = parser.parse_args()
    if options.repeats < 2:
        parser.error("--repeats must be at least 2, to estimate the error.")

    columns = ["job", "seconds", "other, median", "this, median", "mean difference"]
    for name in options.only or JOBS:
        with tempfile.TemporaryDirectory(prefix="halocorr-perf-", dir=options.folder) as folder:
            bench = Bench.of(options, Path(folder), kept=Path(folder), peers={})
            builds = [dataclasses.replace(bench, bin=options.other), bench]
            runs = in_turns(builds, JOBS[name](bench))
        rows = [
            [name, span, *cells(*(list(map(seconds, each)) for each in runs))]
            for span, seconds in SPANS.items()
        ]
        print(markdown(columns, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
