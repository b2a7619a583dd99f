#!/usr/bin/env python3
"""A MODEL of a job on many GPUs, from the report of one rank on one GPU. It measures nothing.

Stages overlap, so a rank goes at the pace of its slowest. Each GPU brings its own cores and link,
and all share one file system, whose rate serves reading and writing alike.
"""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

from measuring import Figures, after_startup
from results import markdown, rounded

GPUS = [2**power for power in range(9)]


@dataclass(frozen=True)
class Step:
    """One command, or one step of `displacement`."""

    name: str
    stage: str
    stage_s: float
    """Of the slowest stage, on one GPU."""
    gigabytes: float
    most_gpus: float
    """That can have work."""

    @staticmethod
    def of(report: Figures, times: float, longer: float) -> "Step":
        busy = report["per_rank"][0]["busy_s"]
        stage = max(busy, key=busy.get)
        # The times of copies include waiting for those of other tiles.
        seconds = min(busy[stage], after_startup(report))
        gigabytes = (report["bytes_read"] + report["bytes_written"]) / 1e9
        # Ranks unwrap whole planes, and only more dates bring more of those.
        most = round(report["work_total"] * longer) if report["command"] == "unwrap" else math.inf
        size = times * longer
        return Step(report["command"], stage, size * seconds, size * gigabytes, most)

    def seconds(self, gpus: int, file_system: float) -> float:
        rounds = math.ceil(self.most_gpus / gpus) if math.isfinite(self.most_gpus) else None
        share = rounds / self.most_gpus if rounds else 1 / gpus
        return max(self.stage_s * share, self.gigabytes / file_system)


@dataclass(frozen=True)
class Model:
    name: str
    startup_s: float
    steps: list[Step]
    """They run one after another."""

    @staticmethod
    def all_of(path: Path, times: float, longer: float) -> list["Model"]:
        """That of the whole run, after one for each of its steps."""
        report = json.loads(path.read_text())
        if report["ranks"] != 1 or report["work_computed"] != report["work_total"]:
            sys.exit(f"{path} is not the report of a whole run on one rank.")
        steps = [Step.of(step, times, longer) for step in report.get("steps", [report])]
        parts = [Model(step.name, 0, [step]) for step in steps if len(steps) > 1]
        return [*parts, Model(report["command"], report["startup_s"], steps)]

    @property
    def gigabytes(self) -> float:
        return sum(step.gigabytes for step in self.steps)

    @property
    def stage_s(self) -> float:
        return sum(step.stage_s for step in self.steps)

    def seconds(self, gpus: int, file_system: float) -> float:
        return self.startup_s + sum(step.seconds(gpus, file_system) for step in self.steps)

    def last_useful_count(self, file_system: float) -> float:
        return max(
            min(step.most_gpus, math.ceil(step.stage_s * file_system / step.gigabytes))
            for step in self.steps
        )


def draw(models: list[Model], rates: list[float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * len(models), 3.6), layout="constrained")
    for model, panel in zip(models, figure.subplots(1, len(models), squeeze=False)[0], strict=True):
        for rate in rates:
            times = [model.seconds(gpus, rate) for gpus in GPUS]
            panel.loglog(GPUS, times, ".--", label=f"file system of {rate:g} GB/s")
        panel.set_title(f"MODEL, not measured\n{model.name}, {model.gigabytes:.0f} GB")
        panel.set(xlabel="GPUs", ylabel="seconds")
        panel.set_xticks(GPUS, map(str, GPUS))
        panel.set_xticks([], minor=True)
        panel.grid(alpha=0.3)
        panel.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("reports", nargs="+", type=Path)
    add("--times", type=float, default=100, help="the job's size, in measured runs (%(default)s)")
    add("--longer", type=float, default=1, help="a further factor on its dates (%(default)s)")
    add(
        "--file-system",
        nargs="+",
        type=float,
        default=[10, 100, 1000],
        help="in GB/s (%(default)s)",
    )
    add("--plot", type=Path, help="a PNG file to draw")
    options = parser.parse_args()
    models = [
        model
        for path in options.reports
        for model in Model.all_of(path, options.times, options.longer)
    ]

    shown = GPUS[::2]
    columns = ["job", "slowest stage", "GB/s of a GPU", "file system, GB/s", "GPUs that gain"]
    rows = []
    for model in models:
        for rate in options.file_system:
            figures = [model.gigabytes / model.stage_s, rate, model.last_useful_count(rate)]
            figures += [model.seconds(gpus, rate) for gpus in shown]
            stage = model.steps[0].stage if len(model.steps) == 1 else ""
            rows.append([model.name, stage, *map(rounded, figures)])
    print(f"Modelled seconds for {options.times * options.longer:g} times the measured run\n")
    print(markdown([*columns, *(f"on {gpus}" for gpus in shown)], rows))
    if options.plot:
        draw(models, options.file_system, options.plot)


if __name__ == "__main__":
    main()
