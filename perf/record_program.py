"""The whole program on a long cached record, and on a live stream."""

import fcntl
import os
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
from measuring import (
    Bench,
    Figures,
    figures_of,
    machine_of,
    median,
    median_after_startup,
    peak_mebibytes,
    timed_run,
)
from results import Comparison, Section

DIGITIZER_GB_PER_S = 2.63
MEBIBYTE = 1 << 20


def feed_rate(record: Path, copying: bool, *line: object) -> float:
    """GB/s at which a program that has started takes the record's start, 31 times, from a pipe.

    The feeder either writes the bytes, or has the kernel lend the pipe their cached pages.
    """
    size = min(256 * MEBIBYTE, record.stat().st_size)
    words = [str(word) for word in line]
    with record.open("rb") as file, subprocess.Popen(words, stdin=subprocess.PIPE) as process:
        assert process.stdin
        pipe, data = process.stdin.fileno(), memoryview(file.read(size))
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MEBIBYTE)

        def feed() -> None:
            at = 0
            while at < size:
                at += (
                    os.write(pipe, data[at:])
                    if copying
                    else os.splice(file.fileno(), pipe, size - at, at)
                )

        feed()
        seconds = timeit.timeit(feed, number=31)
    if process.returncode != 0:
        sys.exit(f"{line[0]} failed on a pipe")
    return 31 * size / seconds / 1e9


def add_live_rows(section: Section, bench: Bench, record: Path, result: Path) -> None:
    line = [bench.bin / "halocorr", "correlate", "-", "--g2", "-o", result, "--overwrite"]
    for copying in (False, True):
        pipe = feed_rate(record, copying, "dd", "of=/dev/null", "bs=256K", "status=none")
        rate = feed_rate(record, copying, *line, "--quiet", "--device", bench.device)
        check_result(result, repeats=32)
        target = bench.on_gpu(1) if pipe > DIGITIZER_GB_PER_S else None
        row = section.add(f"live, `--g2`, fed by {'write' if copying else 'splice'}", rate, "GB/s")
        row.comparisons += [
            Comparison(
                "the digitizer", DIGITIZER_GB_PER_S, rate / DIGITIZER_GB_PER_S, at_least=target
            ),
            Comparison("the pipe alone", pipe, rate / pipe, percent=True),
        ]


def check_result(result: Path, repeats: int = 1) -> None:
    """Against the simulated correlation of 0.5, at an amplitude of 1000."""
    import h5py

    with h5py.File(result) as file:
        error = abs(file["cross"][()] - 1e6 * np.eye(8)).max()
        if not error < 6 * 2.3e6 / (file.attrs["segments"] / repeats) ** 0.5:
            sys.exit(f"the cross matrix is wrong by {error}")


def measure(bench: Bench) -> tuple[Figures, Section]:
    record, result = bench.folder / "record.bin", bench.folder / "result.h5"
    samples = bench.record_samples
    bench.simulate("record", "-o", record, "--samples", samples)

    def run(count: int, *more: object) -> Figures:
        figures = timed_run(bench, result, "correlate", record, "--samples", count, *more)
        check_result(result)
        return figures

    def one_round() -> Figures:
        return {
            "tenth": run(samples // 10),
            "whole": run(samples),
            "g2": run(samples, "--g2"),
            "series": run(samples, "--lags", 1000, "--spectrum", 4096),
            "fractional": timed_run(
                bench, result, "correlate", record, "--g2", "--period", 8.21875
            ),
            "read_s": min(figures_of(bench.bin / "file_bench", "read", record).values()),
        }

    run(samples)
    rounds = [one_round() for _ in range(bench.repeats)]

    def seconds(name: str) -> float:
        return median_after_startup([each[name] for each in rounds])

    limits = {"reading": median(rounds, "read_s")}
    if bench.device == "gpu":
        upload_ms = figures_of(bench.bin / "record_bench", "1GiB")["upload_ms"]
        limits["uploading"] = bench.record_gib * upload_ms / 1e3
    last = rounds[-1]
    section = Section(
        f"Record, {bench.record_gib:g} GiB of int16, W = 8, after start-up",
        machine_of(last["whole"]["report"]),
    )
    row = section.add("from a file", seconds("whole"), "s")
    for way, limit in limits.items():
        row.approaches(way, limit, bench.on_gpu(0.7) if limit == max(limits.values()) else None)
    row = section.add("ten times the input", row.figure, "s")
    row.exceeds("a tenth", seconds("tenth"), 11)
    row = section.add("peak memory", peak_mebibytes(last["whole"]["report"]), "MiB")
    row.exceeds("a tenth", peak_mebibytes(last["tenth"]["report"]))
    section.add("`--g2`", seconds("g2"), "s")
    section.add("`--g2 --period 8.21875`", seconds("fractional"), "s")
    section.add("`--lags 1000 --spectrum 4096`", seconds("series"), "s")
    add_live_rows(section, bench, record, result)
    return {"rounds": rounds}, section
