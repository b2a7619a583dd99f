"""What the benchmarks share: running programs and timing them."""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace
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
    kept: Path
    """For inputs that several parts or runs use."""
    peers: Figures
    """What earlier parts of this run have measured of other programs."""

    @classmethod
    def of(cls, options: argparse.Namespace, folder: Path, kept: Path, peers: Figures) -> "Bench":
        """From the options of `add_bench_options`."""
        sizes = options.shape, options.repeats, options.device, options.record_gib
        return cls(options.bin, folder, *sizes, kept, peers)

    @property
    def rows(self) -> int:
        return int(self.shape.split("x")[0])

    @property
    def cols(self) -> int:
        return int(self.shape.split("x")[1])

    @property
    def record_samples(self) -> int:
        """In each of two channels of int16."""
        return int(self.record_gib * 2**28)

    def simulate(self, *words: object) -> None:
        output_of(self.bin / "halocorr", "simulate", *words)

    def on_cpu(self) -> "Bench":
        return replace(self, device="cpu")

    def on_gpu(self, target: float) -> float | None:
        """For a target that holds only there."""
        return target if self.device == "gpu" else None


def default_bin() -> Path:
    """A bundle's programs, or else those of the build."""
    bundled = HERE.parent / "bin"
    return bundled if bundled.is_dir() else HERE.parent / "build/bin"


def add_bench_options(parser: argparse.ArgumentParser, repeats: int) -> None:
    add = parser.add_argument
    add("--folder", type=Path, default=".", help="on the file system to measure (%(default)s)")
    add("--shape", default="13509x21632", help="of the scene (%(default)s)")
    add("--record-gib", type=float, default=16, help="size of the long record (%(default)s)")
    add("--repeats", type=int, default=repeats, help="of each whole run (%(default)s)")
    add("--device", choices=["gpu", "cpu"], default="gpu", help="cpu leaves out the kernels")
    add("--bin", type=Path, default=default_bin())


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


def timed_run(bench: Bench, result: Path, *job: object, device: str | None = None) -> Figures:
    """The seconds and the report of a run that starts with nothing left for the disk to do."""
    report = bench.folder / "report.json"
    options = ["-o", result, "--quiet", "--device", device or bench.device, "--report", report]
    result.unlink(missing_ok=True)
    os.sync()
    seconds = seconds_of(bench.bin / "halocorr", *job, *options)
    return {"seconds": seconds, "report": json.loads(report.read_text())}


def after_startup(report: Figures) -> float:
    """Seconds by the run's own clock, with the final sync. Another run's start-up can differ from
    this one's by more than a short run takes."""
    return float(report["wall_s"] - report["startup_s"])


def median_after_startup(runs: list[Figures]) -> float:
    return statistics.median(after_startup(run["report"]) for run in runs)


def machine_of(report: Figures) -> str:
    return f"{report['per_rank'][0]['gpu'] or 'no GPU'}, {report['threads']} threads"


def peak_mebibytes(report: Figures) -> float:
    return float(report["per_rank"][0]["peak_memory_bytes"] / 2**20)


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
