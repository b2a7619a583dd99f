"""A whole stack, from cached files to a synced result, against its floor."""

import json
import os
from pathlib import Path

import numpy as np
from coherence_peers import coherence, shifted_sum
from measuring import (
    Bench,
    Figures,
    Ratio,
    Table,
    best_way,
    figures_of,
    median,
    output_of,
    seconds_of,
)

DATES = 20
LOOKS = (3, 9)


def simulate(bench: Bench, name: str, shape: str) -> list[Path]:
    options = ["-o", bench.folder / name, "--shape", shape, "--dates", DATES, "--no-truth"]
    output_of(bench.bin / "halocorr", "simulate", "scene", *options, "--border", 0)
    return sorted((bench.folder / name).glob("*.npy"))


def check_result(images: list[Path], result: Path) -> None:
    """The last rows of every pair, against float64."""
    import h5py

    with h5py.File(result) as file:
        last = file["coherence"].shape[1]
        rows = slice((last - 2) * LOOKS[0], last * LOOKS[0])
        bands = [np.load(path, mmap_mode="r")[rows].astype(complex) for path in images]
        for plane, (first, second) in zip(file["coherence"][:, -2:], file["pairs"], strict=True):
            expected = coherence(
                np,
                lambda part, size: shifted_sum(np, part, size),
                LOOKS,
                (1, 1),
                bands[first],
                bands[second],
            )
            np.testing.assert_allclose(plane, expected, atol=1e-5, rtol=0)


def measure(bench: Bench) -> tuple[Figures, Table]:
    # Each date has about a third of the scene's rows.
    rows, cols = (int(side) for side in bench.shape.split("x"))
    shape = f"{max(rows // 3 // 300, 1) * 300}x{cols}"
    stack, tiny = simulate(bench, "stack", shape), simulate(bench, "tiny", "64x64")
    result, report = bench.folder / "result.h5", bench.folder / "report.json"

    def halocorr(images: list[Path]) -> float:
        job = ["stack", *images, "--pairs", "sequential:3", "--looks", "{}x{}".format(*LOOKS)]
        options = ["-o", result, "--device", bench.device, "--report", report]
        os.sync()
        seconds = seconds_of(bench.bin / "halocorr", *job, *options)
        check_result(images, result)
        result.unlink()
        return seconds

    def one_round() -> Figures:
        figures: Figures = {"startup_s": halocorr(tiny), "halocorr_s": halocorr(stack)}
        figures["report"] = json.loads(report.read_text())
        written = figures["report"]["bytes_written"]
        return figures | {
            "read_s": figures_of(bench.bin / "file_bench", "read", *stack),
            "write_s": figures_of(bench.bin / "file_bench", "write", result, written),
        }

    halocorr(stack)
    rounds = [one_round() for _ in range(bench.repeats)]
    ours, startup = median(rounds, "halocorr_s"), median(rounds, "startup_s")
    read, write = best_way(rounds, "read_s"), best_way(rounds, "write_s")
    floor = startup + max(read, write)
    last = rounds[-1]["report"]
    rank = last["per_rank"][0]
    table = Table(
        f"A stack of {DATES} dates of {shape} complex64, sequential:3, looks 3x9, in s, on one rank"
        f" with {rank['threads']} threads and {rank['gpu'] or 'no GPU'};"
        f" peak memory {rank['peak_memory_bytes'] >> 20} MiB",
        ["halocorr", "start-up", "read", "write and sync", "floor", "of floor", "inputs read"],
    )
    table.rows.append(
        [
            *(ours, startup, read, write, floor),
            Ratio(ours / floor, at_most=1.3 if bench.device == "gpu" else None),
            Ratio(last["bytes_read"] / sum(path.stat().st_size for path in stack), at_most=1),
        ]
    )
    return {"rounds": rounds}, table
