"""The whole program, from cached files to a synced HDF5 result, against its floor."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from coherence_peers import coherence, shifted_sum
from measuring import (
    HERE,
    Bench,
    Figures,
    Ratio,
    Table,
    best_way,
    figures_of,
    is_installed,
    median,
    output_of,
    quotient,
    seconds_of,
)


def simulate(bench: Bench, name: str, shape: str) -> list[Path]:
    folder = bench.folder / name
    output_of(
        bench.bin / "halocorr", "simulate", "scene", "-o", folder, "--shape", shape, "--no-truth"
    )
    return [folder / "reference.npy", folder / "secondary.npy"]


def check_result(pair: list[Path], result: Path) -> None:
    """The last rows, against float64."""
    import h5py

    a, b = (np.load(path, mmap_mode="r")[-24:].astype(complex) for path in pair)
    with np.errstate(invalid="ignore"):
        expected = coherence(
            np, lambda part, size: shifted_sum(np, part, size), (1, 1), (5, 5), a, b
        )
    with h5py.File(result) as file:
        np.testing.assert_allclose(file["coherence"][-20:], expected[-20:], atol=1e-5, rtol=0)


def time_run(pair: list[Path], result: Path, *line: object) -> float:
    os.sync()
    seconds = seconds_of(*line)
    check_result(pair, result)
    result.unlink()
    return seconds


def measure(bench: Bench) -> tuple[Figures, Table]:
    scene, tiny = simulate(bench, "scene", bench.shape), simulate(bench, "tiny", "64x64")
    result, report = bench.folder / "result.h5", bench.folder / "report.json"
    result_bytes = 4 * np.load(scene[0], mmap_mode="r").size

    def halocorr(pair: list[Path]) -> float:
        options = ["-o", result, "--device", bench.device, "--report", report]
        return time_run(pair, result, bench.bin / "halocorr", "coherence", *pair, *options)

    def cupy_script() -> float | None:
        if bench.device != "gpu" or not is_installed("cupy"):
            return None
        line = [sys.executable, HERE / "coherence_peers.py", "script", *scene, result]
        return time_run(scene, result, *line)

    def one_round() -> Figures:
        return {
            "startup_s": halocorr(tiny),
            "halocorr_s": halocorr(scene),
            "report": json.loads(report.read_text()),
            "read_s": figures_of(bench.bin / "file_bench", "read", *scene),
            "write_s": figures_of(bench.bin / "file_bench", "write", result, result_bytes),
            "cupy_s": cupy_script(),
        }

    # To warm up. The contenders then take turns, so that a slow spell of the disk hits them alike.
    halocorr(scene)
    cupy_script()
    rounds = [one_round() for _ in range(bench.repeats)]

    ours, startup = median(rounds, "halocorr_s"), median(rounds, "startup_s")
    read, write = best_way(rounds, "read_s"), best_way(rounds, "write_s")
    floor = startup + max(read, write)
    cupy = rounds[0]["cupy_s"] and median(rounds, "cupy_s")
    rank = rounds[-1]["report"]["per_rank"][0]
    on_gpu = bench.device == "gpu"
    table = Table(
        f"The whole program, {bench.shape} complex64, 5x5, in s, on one rank with"
        f" {rank['threads']} threads and {rank['gpu'] or 'no GPU'};"
        f" peak memory {rank['peak_memory_bytes'] >> 20} MiB",
        [
            "halocorr",
            "start-up",
            "read",
            "write and sync",
            "floor",
            "CuPy",
            "of floor",
            "over CuPy",
        ],
    )
    table.rows.append(
        [
            *(ours, startup, read, write, floor, cupy),
            Ratio(ours / floor, at_most=1.25 if on_gpu else None),
            Ratio(quotient(cupy, ours), at_least=3) if on_gpu else None,
        ]
    )
    return {"rounds": rounds}, table
