"""The coherence kernels beside a device copy, the plain kernel, JAX and CuPy."""

import sys

from measuring import HERE, Bench, Figures, Ratio, Table, figures_of, is_installed, quotient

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


def measure(bench: Bench) -> tuple[Figures, Table]:
    others = [f"1x1/{window}" for window in OTHER_WINDOWS]
    cases = [*(f"{case}/plain" for case in TARGETS), *others, *UNTARGETED]
    figures = figures_of(bench.bin / "coherence_bench", bench.shape, *cases)
    for peer in filter(is_installed, ("jax", "cupy")):
        line = [sys.executable, HERE / "coherence_peers.py", peer, bench.shape, *TARGETS]
        figures[peer] = figures_of(*line)

    table = Table(
        f"Coherence kernels, {bench.shape} complex64, in ms, on an {figures['gpu']}"
        f" that copies at {figures['copy_gb_per_s']:.0f} GB/s",
        [
            "looks",
            "window",
            "halocorr",
            "copy",
            "plain",
            "JAX",
            "CuPy",
            "of copy",
            "over JAX",
            "of 5x5's time",
        ],
    )
    for row in figures["cases"]:
        case, ours = f"{row['looks']}/{row['window']}", row["halocorr_ms"]
        of_copy, over_jax = TARGETS.get(case, (None, None))
        jax, cupy = (
            min(figures.get(peer, {}).get(case, {}).values(), default=None)
            for peer in ("jax", "cupy")
        )
        slowdown = ours / figures["cases"][0]["halocorr_ms"]
        table.rows.append(
            [
                *(
                    row["looks"],
                    row["window"],
                    ours,
                    row["copy_ms"],
                    row.get("plain_ms"),
                    jax,
                    cupy,
                ),
                Ratio(row["copy_ms"] / ours, percent=True, at_least=of_copy),
                Ratio(quotient(jax, ours), at_least=over_jax) if case in TARGETS else None,
                Ratio(slowdown, at_most=4) if case in others else None,
            ]
        )
    return figures, table
