"""The searches of `match` on the GPU, beside the plain way, CuPy and NPP."""

import sys

from measuring import HERE, Bench, Figures, Ratio, Table, figures_of, is_installed, quotient

PICTURE, OBJECT = 4096, 64


def measure(bench: Bench) -> tuple[Figures, Table]:
    figures = figures_of(bench.bin / "match_bench", f"{PICTURE}x{PICTURE}", f"{OBJECT}x{OBJECT}")
    peers = figures["zncc_peers_ms"] = (
        figures_of(sys.executable, HERE / "match_peers.py", PICTURE, OBJECT)
        if is_installed("cupy")
        else {}
    )
    maps, best = figures["map_ms"], figures["best_ms"]
    table = Table(
        f"match, {OBJECT}x{OBJECT} in {PICTURE}x{PICTURE} float32, in ms, on an {figures['gpu']}",
        ["search", "halocorr", "baseline", "its time", "over it"],
    )

    def add(search: str, ours: float, name: str, theirs: float | None, least: float | None) -> None:
        table.rows.append(
            [search, ours, name, theirs, Ratio(quotient(theirs, ours), at_least=least)]
        )

    for real, ms in figures["plain_ms"].items():
        add("reldiff map", maps["reldiff"], f"plain, {real}", ms, 15 if real == "float64" else None)
    for threshold, ms in figures["threshold_ms"].items():
        add(f"reldiff below {threshold}", ms, "the best, dropping nothing", best["reldiff"], None)
    for name, ms in (peers or {"CuPy or NPP": None}).items():
        add("zncc map", maps["zncc"], name, ms, 1.5)
    table.rows.append(["ssd map", maps["ssd"], None, None, None])
    table.rows += [[f"{metric}, the best", ms, None, None, None] for metric, ms in best.items()]
    return figures, table
