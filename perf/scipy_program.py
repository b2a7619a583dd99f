"""The whole program on the CPU alone, beside the same coherence by SciPy in memory."""

import time
from typing import Any

import numpy as np
from coherence_program import checked_run, simulate
from measuring import Bench, Figures, machine_of, median
from results import Section

SHAPE = "6144x20480"


def scipy_seconds(a: Any, b: Any) -> float:
    """It has no rule for voids, and reads and writes no file."""
    from scipy.ndimage import uniform_filter

    start = time.perf_counter()
    product = uniform_filter(a * b.conj(), 5)
    p, q = (uniform_filter(z.real**2 + z.imag**2, 5) for z in (a, b))
    with np.errstate(all="ignore"):
        np.divide(abs(product), np.sqrt(p * q))
    return time.perf_counter() - start


def measure(bench: Bench) -> tuple[Figures, Section]:
    bench = bench.on_cpu()
    pair = simulate(bench, "scene", SHAPE)
    a, b = (np.load(path) for path in pair)
    checked_run(bench, pair, pair)
    rounds = [
        checked_run(bench, pair, pair) | {"scipy_s": scipy_seconds(a, b)}
        for _ in range(bench.repeats)
    ]
    section = Section(f"CPU alone, {SHAPE} complex64, 5x5", machine_of(rounds[0]["report"]))
    row = section.add("files to a synced result", median(rounds, "seconds"), "s")
    row.beats("SciPy in memory", median(rounds, "scipy_s"), 10)
    return {"rounds": rounds}, section
