#!/usr/bin/env python3
"""Turns the folders of scaling.py into OUTPUT.csv, and OUTPUT.png with a row of plots for each."""

import argparse
import csv
import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import Figures, after_startup

STAGES = ["read", "upload", "kernel", "download", "reduce", "write", "wait"]


@dataclass
class Study:
    title: str
    rows: list[Figures]

    def column(self, name: str) -> list[float]:
        return [row[name] for row in self.rows]


def gpus_in(report: Figures) -> int:
    return len({(rank["host"], rank["gpu_index"]) for rank in report["per_rank"] if rank["gpu"]})


def figures_at(reports: list[Figures]) -> Figures:
    """Of the run with the median time, so that its stages belong together."""
    reports = sorted(reports, key=after_startup)
    report = reports[(len(reports) - 1) // 2]
    figures = {key: report[key] for key in ("device", "ranks", "threads")}
    figures |= {"gpus": gpus_in(report), "work": report["work_total"], "runs": len(reports)}
    figures |= {"startup_s": report["startup_s"], "seconds": after_startup(report)}
    figures |= {"fastest_s": after_startup(reports[0]), "slowest_s": after_startup(reports[-1])}
    for stage in STAGES:
        figures[f"{stage}_s"] = statistics.mean(
            rank["busy_s"][stage] for rank in report["per_rank"]
        )
    return figures


def read_studies(folder: Path) -> list[Study]:
    """That of the whole runs, and then one for each of their steps."""
    reports = [json.loads(path.read_text()) for path in folder.glob("ranks-*.json")]
    reports = [report for report in reports if report["status"] == "complete"]
    if not reports or not (folder / "study.json").exists():
        sys.exit(f"{folder} holds no finished run of scaling.py. Have its jobs ended?")
    study = json.loads((folder / "study.json").read_text())
    steps = zip(*(report.get("steps", []) for report in reports), strict=True)
    return [
        study_of(study, reports),
        *(study_of(study | {"kind": step[0]["command"]}, list(step)) for step in steps),
    ]


def study_of(study: Figures, reports: list[Figures]) -> Study:
    rows = [
        {"kind": study["kind"], "mode": study["mode"]}
        | figures_at([report for report in reports if report["ranks"] == ranks])
        for ranks in sorted({report["ranks"] for report in reports})
    ]
    first, last = rows[0], rows[-1]
    for row in rows:
        row["speedup"] = (row["work"] / row["seconds"]) / (first["work"] / first["seconds"])
        row["efficiency"] = row["speedup"] * first["ranks"] / row["ranks"]
    where = "CPU ranks" if last["device"] == "cpu" else "a GPU for each rank"
    if 0 < last["gpus"] < last["ranks"]:
        where = "ranks SHARING one GPU" if last["gpus"] == 1 else "ranks SHARING GPUs"
    return Study(f"{study['kind']}, {study['mode']}, {where}  {study['options']}", rows)


def draw(study: Study, panels: Any) -> None:
    speedup, efficiency, stages = panels
    ranks = study.column("ranks")
    speedup.loglog(ranks, study.column("speedup"), "o-", label="measured")
    speedup.loglog(ranks, [count / ranks[0] for count in ranks], ":", color="grey", label="ideal")
    speedup.set_ylabel("speed-up")
    speedup.set_title(study.title, loc="left", parse_math=False)
    efficiency.semilogx(ranks, [100 * value for value in study.column("efficiency")], "o-")
    efficiency.set(ylabel="efficiency (%)", ylim=(0, max(110, efficiency.get_ylim()[1])))
    stages.semilogx(ranks, study.column("seconds"), "o-", color="black", label="run")
    for index, stage in enumerate(STAGES):
        if any(times := study.column(f"{stage}_s")):
            stages.semilogx(ranks, times, ".--", color=f"C{index}", label=stage)
    stages.set(ylabel="busy seconds of a rank", ylim=(0, None))
    speedup.legend()
    stages.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")
    speedup.set_yticks([count / ranks[0] for count in ranks], [f"{n / ranks[0]:g}" for n in ranks])
    for panel in panels:
        panel.set_xticks(ranks, map(str, ranks))
        panel.set_xlabel("ranks")
        panel.minorticks_off()
        panel.grid(alpha=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-o", "--output", default="scaling", help="(%(default)s)")
    options = parser.parse_args()
    studies = [study for folder in options.folders for study in read_studies(folder)]
    with open(f"{options.output}.csv", "w", newline="") as file:
        table = csv.DictWriter(file, list(studies[0].rows[0]))
        table.writeheader()
        table.writerows(row for study in studies for row in study.rows)

    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 2.7 * len(studies)), layout="constrained")
    for study, panels in zip(studies, figure.subplots(len(studies), 3, squeeze=False), strict=True):
        draw(study, panels)
    figure.savefig(f"{options.output}.png", dpi=90)


if __name__ == "__main__":
    main()
