"""A burst from its files to a velocity, against the peers' times from earlier parts."""

import functools
import multiprocessing
import shutil
import sys
from pathlib import Path

import numpy as np
from coherence_program import against_floor, floor_of
from gzip_program import compress
from link_peer import STRIDE, WINDOW
from link_program import BURST, SMALL, Stack, text_of
from measuring import Bench, Figures, machine_of, median, timed_run
from results import Section

PAIRS = 84


def run_chain(stack: Stack, folder: Path) -> Figures:
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--window", text_of(WINDOW), "--wavelength", 0.05546576]
    return timed_run(stack.bench, folder, "displacement", *stack.images, *options)


def share_that_is_right(stack: Stack, result: Path) -> float:
    """Of the cells on land, within 2.5 mm/yr."""
    import h5py

    with h5py.File(result) as file:
        velocity, reference = file["velocity"][()], tuple(file.attrs["reference_cell"])
    centres = np.s_[STRIDE[0] // 2 :: STRIDE[0], STRIDE[1] // 2 :: STRIDE[1]]
    truth, cover = (
        np.load(stack.images[0].with_name(f"true_{name}.npy"))[centres]
        for name in ("velocity", "cover")
    )
    return float((abs(velocity - truth + truth[reference])[cover > 0] < 0.0025).mean())


def as_opera(stack: Stack) -> Stack:
    """In OPERA's form: shuffled gzip chunks of 128x128, with 10 bits of each mantissa."""
    copies = [stack.bench.folder / f"{path.stem}.h5" for path in stack.images]
    one = functools.partial(compress, shuffle=True, chunk=128, mantissa=10, level=1)
    with multiprocessing.get_context("spawn").Pool() as pool:
        pool.starmap(one, zip(stack.images, copies, strict=True), chunksize=1)
    return Stack(stack.bench, stack.shape, copies)


def checked_runs(stack: Stack, stored: Stack, folder: Path) -> tuple[list[Figures], float]:
    runs = [run_chain(stored, folder) for _ in range(stack.bench.repeats)]
    right = share_that_is_right(stack, folder / "timeseries.nc")
    if right < 0.95:
        sys.exit(f"only {right:.1%} of the velocities on land are within 2.5 mm/yr")
    return runs, right


def measure(bench: Bench) -> tuple[Figures, Section]:
    stack = Stack.simulate(bench, BURST if bench.device == "gpu" else SMALL, 30)
    whole, tiny = bench.folder / "whole", bench.folder / "tiny"
    run_chain(Stack.simulate(bench, (64, 64), 30), tiny)
    chunked = as_opera(stack)
    chunked_runs, _ = checked_runs(stack, chunked, whole)
    for path in chunked.images:
        path.unlink()
    runs, right = checked_runs(stack, stack, whole)

    def series(folder: Path) -> Figures:
        return timed_run(bench, bench.folder / "result.h5", "timeseries", folder / "unwrapped.nc")

    def one_round() -> Figures:
        # A program starts slowly on a GPU that has been idle, which would raise the floor.
        series(tiny)
        return against_floor(bench, [whole / "unwrapped.nc"], series(tiny), series(whole))

    rounds = [one_round() for _ in range(bench.repeats)]
    report = runs[-1]["report"]
    title = f"Displacement, 30 dates of {text_of(stack.shape)} complex64, {PAIRS} pairs"
    section = Section(title, machine_of(report))
    linking, plane = bench.peers.get("dolphin_s"), bench.peers.get("whirlwind_s")
    row = section.add("files to velocity", median(runs, "seconds"), "s")
    peers = linking and plane and linking + PAIRS * plane
    row.beats("dolphin plus whirlwind", peers, bench.on_gpu(20))
    ends = [0, *(step["wall_s"] for step in report["steps"])]
    for step, seconds in zip(report["steps"], np.diff(ends), strict=True):
        section.add(f"of that, `{step['command']}`", seconds, "s")
    row = section.add("the same from OPERA's gzip chunks", median(chunked_runs, "seconds"), "s")
    row.exceeds("uncompressed", median(runs, "seconds")).beats("dolphin plus whirlwind", peers)
    section.add("land within 2.5 mm/yr of the truth", 100 * right, "%")
    row = section.add("`timeseries` alone", median(rounds, "halocorr_s"), "s")
    row.exceeds(*floor_of(rounds), bench.on_gpu(1.5))
    return {"runs": runs, "chunked": chunked_runs, "rounds": rounds}, section
