"""What the benchmarks share: running programs, and rows of the table."""

import importlib.util
import json
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

Figures = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    bin: Path
    folder: Path
    """For large files. Its file system is the one that is measured."""
    shape: str
    repeats: int
    device: str
    record_gib: float


@dataclass(frozen=True)
class Ratio:
    """A measured ratio, with its target if it has one."""

    value: float | None
    """None where the peer is not installed."""
    percent: bool = False
    at_least: float | None = None
    at_most: float | None = None

    def missed(self) -> bool:
        if self.value is None:
            return self.at_least is not None or self.at_most is not None
        return self.value < (self.at_least or 0) or self.value > (self.at_most or self.value)

    def __str__(self) -> str:
        def show(value: float, digits: str) -> str:
            return f"{value:.0%}" if self.percent else f"{value:{digits}}x"

        text = "not measured" if self.value is None else show(self.value, ".2f")
        for sign, bound in (("≥", self.at_least), ("≤", self.at_most)):
            if bound is not None:
                text += f" ({sign} {show(bound, 'g')}{', MISSED' if self.missed() else ''})"
        return text


Cell = str | float | Ratio | None


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]] = field(default_factory=list)

    def missed(self) -> int:
        return sum(isinstance(cell, Ratio) and cell.missed() for row in self.rows for cell in row)

    def __str__(self) -> str:
        def show(cell: Cell) -> str:
            if isinstance(cell, float):
                return f"{cell:.3g}" if cell < 100 else f"{cell:.0f}"
            return "" if cell is None else str(cell)

        lines = [self.columns, ["---"] * len(self.columns), *(map(show, row) for row in self.rows)]
        return "\n".join([self.title, "", *(f"| {' | '.join(line)} |" for line in lines)])


def default_bin() -> Path:
    """A bundle's programs, or else those of the build."""
    bundled = HERE.parent / "bin"
    return bundled if bundled.is_dir() else HERE.parent / "build/bin"


def output_of(*words: object) -> str:
    line = [str(word) for word in words]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(line)} failed:\n{done.stderr}")
    return done.stdout


def figures_of(*words: object) -> Figures:
    figures: Figures = json.loads(output_of(*words))
    return figures


def seconds_of(*words: object) -> float:
    """From before the process starts until after it has ended."""
    start = time.perf_counter()
    output_of(*words)
    return time.perf_counter() - start


def median_ms(run: Callable[[], object]) -> float:
    """After a run to warm up."""
    run()
    return 1e3 * statistics.median(timeit.repeat(run, number=1, repeat=7))


def median(rounds: list[Figures], key: str) -> float:
    return float(statistics.median(each[key] for each in rounds))


def best_way(rounds: list[Figures], key: str) -> float:
    """The least of the medians of the ways that file_bench timed."""
    return min(median([each[key] for each in rounds], way) for way in rounds[0][key])


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def quotient(numerator: float | None, denominator: float) -> float | None:
    return None if numerator is None else numerator / denominator
