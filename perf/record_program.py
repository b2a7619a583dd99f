"""The whole program on a long cached record, and on a live stream."""

import fcntl
import json
import os
import statistics
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
from measuring import Bench, Cell, Figures, Ratio, Table, figures_of, output_of, seconds_of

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


def live_row(record: Path, copying: bool, on_gpu: bool, *line: object) -> list[Cell]:
    pipe = feed_rate(record, copying, "dd", "of=/dev/null", "bs=1M", "status=none")
    rate = feed_rate(record, copying, *line)
    return [
        f"live, --g2, fed by {'write' if copying else 'splice'}",
        rate,
        f"the digitizer's {DIGITIZER_GB_PER_S} GB/s; the pipe alone carries {pipe:.3g}",
        Ratio(
            rate / DIGITIZER_GB_PER_S, at_least=1 if on_gpu and pipe > DIGITIZER_GB_PER_S else None
        ),
    ]


def check_result(result: Path, repeats: int = 1) -> None:
    """Against the simulated correlation of 0.5, at an amplitude of 1000."""
    import h5py

    with h5py.File(result) as file:
        error = abs(file["cross"][()] - 1e6 * np.eye(8)).max()
        if not error < 6 * 2.3e6 / (file.attrs["segments"] / repeats) ** 0.5:
            sys.exit(f"the cross matrix is wrong by {error}")


def measure(bench: Bench) -> tuple[Figures, Table]:
    program, on_gpu = bench.bin / "halocorr", bench.device == "gpu"
    record, result, report = (bench.folder / name for name in ("record.bin", "out.h5", "out.json"))
    samples = int(bench.record_gib * 2**28)
    output_of(program, "simulate", "record", "-o", record, "--samples", samples)
    options = ["-o", result, "--overwrite", "--quiet", "--device", bench.device, "--report", report]

    def run(count: int, *more: object) -> Figures:
        seconds = seconds_of(program, "correlate", record, "--samples", count, *options, *more)
        check_result(result)
        return {"seconds": seconds, **json.loads(report.read_text())["per_rank"][0]}

    def one_round() -> Figures:
        return {
            "startup": run(4096),
            "tenth": run(samples // 10),
            "whole": run(samples),
            "g2": run(samples, "--g2"),
            "series": run(samples, "--lags", 1000, "--spectrum", 4096),
            "read_s": min(figures_of(bench.bin / "file_bench", "read", record).values()),
        }

    run(samples)
    rounds = [one_round() for _ in range(bench.repeats)]
    live = [program, "correlate", "-", "--g2", *options]
    live_rows = [live_row(record, copying, on_gpu, *live) for copying in (False, True)]
    check_result(result, repeats=32)

    def median(name: str, key: str = "seconds") -> float:
        return float(statistics.median(each[name][key] for each in rounds))

    def after_startup(name: str) -> float:
        return median(name) - median("startup")

    gigabytes = 4 * samples / 1e9
    limits = {"reading": gigabytes / statistics.median(each["read_s"] for each in rounds)}
    if on_gpu:
        limits["uploading"] = (
            2**30 / 1e6 / figures_of(bench.bin / "record_bench", "1GiB")["upload_ms"]
        )
    table = Table(
        f"The whole program, {bench.record_gib:g} GiB of int16, W = 8, on one rank with"
        f" {rounds[0]['whole']['threads']} threads and {rounds[0]['whole']['gpu'] or 'no GPU'},"
        f" after a start-up of {median('startup'):.2f} s",
        ["run", "GB/s", "compared with", "ratio"],
    )
    slower = "the slower of " + " and ".join(f"{way} ({rate:.3g})" for way, rate in limits.items())
    for name, title in (
        ("whole", "file"),
        ("g2", "file, --g2"),
        ("series", "file, --lags 1000 --spectrum 4096"),
    ):
        rate, target = gigabytes / after_startup(name), 0.7 if on_gpu and name == "whole" else None
        share = Ratio(rate / min(limits.values()), percent=True, at_least=target)
        table.rows.append([title, rate, slower if name == "whole" else "the same", share])
    memory = median("whole", "peak_memory_bytes") / median("tenth", "peak_memory_bytes")
    table.rows += [
        *live_rows,
        [
            "file",
            None,
            "the time for a tenth of it",
            Ratio(after_startup("whole") / after_startup("tenth"), at_most=11),
        ],
        ["file", None, "the peak memory for a tenth of it", Ratio(memory)],
    ]
    return {"rounds": rounds}, table
