"""The coherence kernels beside a device copy, the plain kernel, JAX and CuPy."""

import sys

from measuring import HERE, Bench, Figures, figures_of, is_installed
from results import Section

# LOOKS/WINDOW: the least fraction of a copy's speed, and the least gain over JAX.
TARGETS = {
    "1x1/5x5": (0.85, 4),
    "1x1/11x11": (0.65, 4),
    "1x1/6x24": (0.65, 4),
    "1x1/21x21": (0.50, 4),
    "3x9/1x1": (0.85, None),
}
# These may take four times as long as 5x5.
OTHER_WINDOWS = ["3x3", "9x9", "15x15", "33x33", "45x45", "1x63", "63x1", "41x63", "63x63"]
UNTARGETED = ["1x1/255x255", "1x4/1x1", "5x20/1x1", "2x8/3x3"]


def measure(bench: Bench) -> tuple[Figures, Section]:
    others = [f"1x1/{window}" for window in OTHER_WINDOWS]
    cases = [*(f"{case}/plain" for case in TARGETS), *others, *UNTARGETED]
    figures = figures_of(bench.bin / "coherence_bench", bench.shape, *cases)
    for peer in filter(is_installed, ("jax", "cupy")):
        line = [sys.executable, HERE / "coherence_peers.py", peer, bench.shape, *TARGETS]
        figures[peer] = figures_of(*line)

    section = Section(f"Coherence kernels, {bench.shape} complex64", figures["gpu"])
    for found in figures["cases"]:
        case = f"{found['looks']}/{found['window']}"
        job = [f"{part} {found[part]}" for part in ("looks", "window") if found[part] != "1x1"]
        of_copy, over_jax = TARGETS.get(case, (None, None))
        jax, cupy = (
            min(figures.get(peer, {}).get(case, {}).values(), default=None)
            for peer in ("jax", "cupy")
        )
        row = section.add(", ".join(job), found["halocorr_ms"], "ms")
        row.approaches("copy", found["copy_ms"], of_copy).beats("JAX", jax, over_jax)
        row.beats("CuPy", cupy).beats("plain", found.get("plain_ms"))
        if case in others:
            row.exceeds("window 5x5", section.rows[0].figure, 4)
    return figures, section
