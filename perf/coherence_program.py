"""The whole program, from cached files to a synced HDF5 result, against its floor."""

import os
import sys
from pathlib import Path

import numpy as np
from coherence_peers import coherence, shifted_sum
from measuring import (
    HERE,
    Bench,
    Figures,
    best_way,
    figures_of,
    is_installed,
    machine_of,
    median,
    median_after_startup,
    peak_mebibytes,
    seconds_of,
    timed_run,
)
from results import Section


def simulate(bench: Bench, name: str, shape: str) -> list[Path]:
    folder = bench.folder / name
    bench.simulate("scene", "-o", folder, "--shape", shape, "--no-truth")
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


def checked_run(bench: Bench, pair: list[Path], stored: list[Path]) -> Figures:
    """`stored` holds the samples of `pair` in any format."""
    result = bench.folder / "result.h5"
    figures = timed_run(bench, result, "coherence", *stored)
    check_result(pair, result)
    result.unlink()
    return figures


def against_floor(bench: Bench, inputs: list[Path], startup: Figures, whole: Figures) -> Figures:
    """A round's figures: those of a tiny run and a whole one, and plain reading and writing."""
    file_bench, written = bench.bin / "file_bench", whole["report"]["bytes_written"]
    return {
        "startup_s": startup["seconds"],
        "halocorr_s": whole["seconds"],
        "report": whole["report"],
        "read_s": figures_of(file_bench, "read", *inputs),
        "write_s": figures_of(file_bench, "write", bench.folder / "plain.bin", written),
    }


def floor_of(rounds: list[Figures]) -> tuple[str, float]:
    """Its name, which gives its parts, and its seconds."""
    startup = median(rounds, "startup_s")
    read, write = best_way(rounds, "read_s"), best_way(rounds, "write_s")
    name = f"floor (start-up {startup:.2f}, read {read:.2f}, write {write:.2f})"
    return name, startup + max(read, write)


def measure(bench: Bench) -> tuple[Figures, Section]:
    scene, tiny = simulate(bench, "scene", bench.shape), simulate(bench, "tiny", "64x64")
    tenth = simulate(bench, "tenth", f"{bench.rows // 10}x{bench.cols}")

    def cupy_script() -> float | None:
        if bench.device != "gpu" or not is_installed("cupy"):
            return None
        result = bench.folder / "cupy.h5"
        os.sync()
        seconds = seconds_of(sys.executable, HERE / "coherence_peers.py", "script", *scene, result)
        check_result(scene, result)
        result.unlink()
        return seconds

    def one_round() -> Figures:
        # A program starts slowly on a GPU that has been idle, which would raise the floor.
        checked_run(bench, tiny, tiny)
        startup, part, whole = (checked_run(bench, pair, pair) for pair in (tiny, tenth, scene))
        figures = against_floor(bench, scene, startup, whole)
        return figures | {"tenth": part, "cupy_s": cupy_script()}

    # To warm up. The contenders then take turns, so that a slow spell of the disk hits them alike.
    checked_run(bench, scene, scene)
    cupy_script()
    rounds = [one_round() for _ in range(bench.repeats)]

    cupy = rounds[0]["cupy_s"] and median(rounds, "cupy_s")
    section = Section(f"Scene, {bench.shape} complex64, 5x5", machine_of(rounds[0]["report"]))
    row = section.add("files to a synced result", median(rounds, "halocorr_s"), "s")
    row.exceeds(*floor_of(rounds), bench.on_gpu(1.25)).beats("CuPy", cupy, bench.on_gpu(3))
    row = section.add("ten times the input, after start-up", median_after_startup(rounds), "s")
    row.exceeds("a tenth", median_after_startup([each["tenth"] for each in rounds]), 11)
    row = section.add("peak memory", peak_mebibytes(rounds[-1]["report"]), "MiB")
    row.exceeds("a tenth", peak_mebibytes(rounds[-1]["tenth"]["report"]))
    return {"rounds": rounds}, section
