"""The searches of `match` on the GPU, beside the plain way, CuPy and NPP."""

import sys

from measuring import HERE, Bench, Figures, figures_of, is_installed
from results import Section

PICTURE, OBJECT = 4096, 64
SIZES = f"{OBJECT}x{OBJECT} in {PICTURE}x{PICTURE} float32"


def measure(bench: Bench) -> tuple[Figures, Section]:
    figures = figures_of(bench.bin / "match_bench", f"{PICTURE}x{PICTURE}", f"{OBJECT}x{OBJECT}")
    peers = figures["zncc_peers_ms"] = (
        figures_of(sys.executable, HERE / "match_peers.py", PICTURE, OBJECT)
        if is_installed("cupy")
        else {}
    )
    maps, best = figures["map_ms"], figures["best_ms"]
    section = Section(f"Match kernels, {SIZES}", figures["gpu"])
    row = section.add("`reldiff` map", maps["reldiff"], "ms")
    for real, ms in figures["plain_ms"].items():
        row.beats(f"plain {real}", ms, 15 if real == "float64" else None)
    row = section.add("`zncc` map", maps["zncc"], "ms")
    fastest = min(peers, key=lambda name: peers[name], default="CuPy or NPP")
    for name, ms in (peers or {fastest: None}).items():
        row.beats(name, ms, 1.5 if name == fastest else None)
    section.add("`ssd` map", maps["ssd"], "ms")
    for metric, ms in best.items():
        section.add(f"`{metric}`, the best", ms, "ms")
    for threshold, ms in figures["threshold_ms"].items():
        row = section.add(f"`reldiff` below {threshold}", ms, "ms")
        row.beats("dropping nothing", best["reldiff"])
    return figures, section
