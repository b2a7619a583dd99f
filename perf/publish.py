#!/usr/bin/env python3
"""Puts the figures of run.py into docs/: performance.json, the table in performance.md, the plot.

Parts that the given files do not hold keep their figures.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from measuring import HERE, Figures
from parts import PARTS
from results import COLUMNS, Section, table_of

DOCS = HERE.parent / "docs"
TABLE = re.compile(rf"^\| {re.escape(' | '.join(COLUMNS))} \|\n(\|.*\n)*", re.MULTILINE)


def plot(sections: list[Section], path: Path) -> None:
    """A bar for each target that was measured."""
    from matplotlib.figure import Figure

    labels, bars = [], []
    for section in sections:
        for row in section.rows:
            label = f"{re.split('[,:]', section.title)[0]}: {row.job}".replace("`", "")
            measured = [each for each in row.comparisons if each.has_target() and each.ratio]
            labels += [label] * len(measured)
            bars += measured
    figure = Figure(figsize=(10, 0.2 * len(bars) + 0.8), layout="constrained")
    axes = figure.subplots()
    drawn = axes.barh(
        range(len(bars)),
        [each.margin() - 1 for each in bars],
        left=1,
        color=["#c44e52" if each.missed() else "#4c72b0" for each in bars],
    )
    for bar, each in zip(drawn, bars, strict=True):
        position = (max(each.margin(), 1) * 1.02, bar.get_center()[1])
        axes.annotate(f"{each.name}: {each.verdict()}", position, va="center", fontsize=8)
    axes.set_yticks(range(len(bars)), labels, fontsize=8)
    axes.set_xscale("log")
    axes.set_xticks([0.75, 1, 1.5, 2, 3, 4], ["0.75", "1", "1.5", "2", "3", "4"])
    axes.minorticks_off()
    axes.set_xlim(0.7, 2.5 * max(each.margin() for each in bars))
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("times better than the target")
    figure.savefig(path, dpi=90)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="JSON files of run.py")
    parser.add_argument("--check", action="store_true", help="only compare the page with the JSON")
    options = parser.parse_args()

    store, page = DOCS / "performance.json", DOCS / "performance.md"
    parts: Figures = {}
    for path in (store, *options.runs):
        parts |= json.loads(path.read_text())
    parts = {name: {"table": parts[name]["table"]} for name in PARTS if name in parts}
    sections = [Section.from_json(part["table"]) for part in parts.values()]
    text, found = TABLE.subn(lambda _: table_of(sections) + "\n", page.read_text())
    if found != 1 or (options.check and text != page.read_text()):
        sys.exit(f"The table in {page} is not that of {store}. Run perf/publish.py.")
    if not options.check:
        store.write_text(json.dumps(parts, indent=1) + "\n")
        page.write_text(text)
        plot(sections, DOCS / "images/performance.png")
    return 0


if __name__ == "__main__":
    sys.exit(main())
