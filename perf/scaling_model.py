#!/usr/bin/env python3
"""A MODEL of a job on many GPUs, from the report of one rank on one GPU. It measures nothing.

Stages overlap, so a rank goes at the pace of its slowest. Each GPU brings its own cores and link,
and all share one file system, whose rate serves reading and writing alike.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from results import markdown, rounded

GPUS = [2**power for power in range(9)]


@dataclass(frozen=True)
class Model:
    name: str
    startup_s: float
    stage: str
    stage_s: float
    """Of the slowest stage, on one GPU."""
    gigabytes: float

    @staticmethod
    def of(path: Path, times: float) -> "Model":
        report = json.loads(path.read_text())
        if report["ranks"] != 1 or report["work_computed"] != report["work_total"]:
            sys.exit(f"{path} is not the report of a whole run on one rank.")
        busy = report["per_rank"][0]["busy_s"]
        stage = max(busy, key=busy.get)
        # The times of copies include waiting for those of other tiles.
        seconds = min(busy[stage], report["wall_s"] - report["startup_s"])
        gigabytes = (report["bytes_read"] + report["bytes_written"]) / 1e9
        return Model(
            report["command"], report["startup_s"], stage, times * seconds, times * gigabytes
        )

    def seconds(self, gpus: int, file_system: float) -> float:
        return self.startup_s + max(self.stage_s / gpus, self.gigabytes / file_system)

    def gpus_that_fill(self, file_system: float) -> float:
        return self.stage_s * file_system / self.gigabytes


def draw(models: list[Model], rates: list[float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5 * len(models), 3.6), layout="constrained")
    for model, panel in zip(models, figure.subplots(1, len(models), squeeze=False)[0], strict=True):
        for rate in rates:
            times = [model.seconds(gpus, rate) for gpus in GPUS]
            panel.loglog(GPUS, times, ".--", label=f"file system of {rate:g} GB/s")
        panel.set_title(f"MODEL, not measured: {model.name}, {model.gigabytes:.0f} GB")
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
    add(
        "--file-system",
        nargs="+",
        type=float,
        default=[10, 100, 1000],
        help="in GB/s (%(default)s)",
    )
    add("--plot", type=Path, help="a PNG file to draw")
    options = parser.parse_args()
    models = [Model.of(path, options.times) for path in options.reports]

    shown = GPUS[::2]
    columns = ["job", "slowest stage", "GB/s of a GPU", "file system, GB/s", "GPUs that fill it"]
    rows = []
    for model in models:
        for rate in options.file_system:
            figures = [model.gigabytes / model.stage_s, rate, model.gpus_that_fill(rate)]
            figures += [model.seconds(gpus, rate) for gpus in shown]
            rows.append([model.name, model.stage, *map(rounded, figures)])
    print(f"Modelled seconds for {options.times:g} times the measured run\n")
    print(markdown([*columns, *(f"on {gpus}" for gpus in shown)], rows))
    if options.plot:
        draw(models, options.file_system, options.plot)


if __name__ == "__main__":
    main()
