"""Image algebra beside a device copy and CuPy.

Run on its own with the scene's shape, this times CuPy and prints JSON.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import Bench, Figures, figures_of, is_installed, median_ms
from results import Section

# The name of each case of image_bench, and whether it has the target.
CASES = {
    "two": ("`sqrt(abs(a * b - 3)) + 1`", True),
    "one": ("`min(sqrt(abs(a * 2 + 1)), 20)`", True),
    "normalize": ("`normalize(clamp(hypot(a, b), 0, 500), 0, 1)`, two passes", True),
    "first": ("`stats`, first pass", True),
    "second": ("`stats`, second pass", True),
    "stats": ("`stats`, both passes and a wait for each", False),
    "sum": ("`sum(a)`", False),
    "where": ("`where(a > 0, 10 * log10(abs(b) + 1), 0)`", False),
    "two/float64": ("`sqrt(abs(a * b - 3)) + 1`, float64", False),
    "stats/float64": ("`stats`, float64", False),
    "product/complex64": ("`a * conj(b) * 0.5`, complex64", False),
    "stats/complex64": ("`stats`, complex64", False),
}


def formulas(xp: Any) -> dict[str, Callable[[Any, Any], Any]]:
    """For NumPy or CuPy."""

    def normalize(a: Any, b: Any) -> Any:
        x = xp.clip(xp.hypot(a, b), 0, 500)
        low = x.min()
        return (x - low) / (x.max() - low)

    def stats(a: Any, _: Any) -> Any:
        """Without the search for values that are not finite, which these do not have."""
        x = abs(a) if a.dtype.kind == "c" else a
        low, high = x.argmin(), x.argmax()
        counts, _ = xp.histogram(x, 256, (float(x.ravel()[low]), float(x.ravel()[high])))
        return xp.stack([x.sum(dtype=float), x.std(dtype=float), counts.sum().astype(float)])

    return {
        "two": lambda a, b: xp.sqrt(abs(a * b - 3)) + 1,
        "one": lambda a, _: xp.minimum(xp.sqrt(abs(a * 2 + 1)), 20),
        "normalize": normalize,
        "stats": stats,
        "sum": lambda a, _: a.sum(dtype=float),
        "where": lambda a, b: xp.where(a > 0, 10 * xp.log10(abs(b) + 1), 0),
        "product": lambda a, b: a * b.conj() * 0.5,
    }


def time_cupy(shape: list[int]) -> dict[str, float]:
    import cupy

    random = cupy.random.default_rng(1)

    def time_checked(name: str, dtype: str = "float32") -> float:
        parts = random.standard_normal((2, 2, *shape), dtype="float32") * 200
        a, b = (parts[0] + 1j * parts[1] if dtype == "complex64" else parts[0]).astype(dtype)
        formula = formulas(cupy)[name]
        expected = formulas(np)[name](a[:8].get(), b[:8].get())
        np.testing.assert_allclose(
            formula(a[:8], b[:8]).get(), expected, atol=1e-5 * abs(expected).max()
        )
        return median_ms(lambda: (formula(a, b), cupy.cuda.Device().synchronize()))

    return {
        case: time_checked(*case.split("/")) for case in CASES if case not in ("first", "second")
    }


def measure(bench: Bench) -> tuple[Figures, Section]:
    figures = figures_of(bench.bin / "image_bench", bench.shape)
    has_cupy = is_installed("cupy")
    figures["cupy"] = figures_of(sys.executable, __file__, bench.shape) if has_cupy else {}
    section = Section(f"Image algebra, {bench.shape} float32", figures["gpu"])
    for case, (name, has_target) in CASES.items():
        row = section.add(name, figures["cases"][case]["halocorr_ms"], "ms")
        row.approaches("copy", figures["cases"][case]["copy_ms"], 0.8 if has_target else None)
        row.beats("CuPy", figures["cupy"].get(case))
    return figures, section


if __name__ == "__main__":
    print(json.dumps(time_cupy([int(side) for side in sys.argv[1].split("x")])))
