"""`halocorr.coherence` on arrays of each library, beside the time of its kernel alone."""

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import Bench, Figures, figures_of, is_installed, median_ms
from results import Section

# The keywords of each case of coherence_bench.
CASES: dict[str, dict[str, Any]] = {
    "1x1/5x5": {"window": (5, 5)},
    "1x1/11x11": {"window": (11, 11)},
    "3x9/1x1": {"looks": (3, 9)},
}


def check(pair: list[Any], found: Any, window: Any = (1, 1), looks: Any = (1, 1)) -> None:
    """The first pixels whose windows are whole, against float64."""
    a, b = (image[:60, :90].get().astype(complex) for image in pair)
    size = np.multiply(window, looks)

    def sums(values: Any) -> Any:
        windows = np.lib.stride_tricks.sliding_window_view(values, tuple(size))
        return windows[:: looks[0], :: looks[1]].sum((2, 3))

    exact = abs(sums(a * b.conj())) / np.sqrt(sums(abs(a) ** 2) * sums(abs(b) ** 2))
    part = found[window[0] // 2 :, window[1] // 2 :][: exact.shape[0], : exact.shape[1]]
    np.testing.assert_allclose(part.get(), exact, rtol=0, atol=1e-5)


def measure(bench: Bench) -> tuple[Figures, Section]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    sys.path.append(str(bench.bin.parent / "python"))
    figures = figures_of(bench.bin / "coherence_bench", bench.shape, *CASES)
    kernels = [case["halocorr_ms"] for case in figures["cases"]]
    section = Section(f"Python `coherence`, {bench.shape} complex64", figures["gpu"])
    if not (is_installed("cupy") and is_installed("halocorr")):
        section.add("the kernel alone", kernels[0], "ms").beats("CuPy with the package", None, 1)
        return figures, section
    import cupy

    import halocorr

    random = cupy.random.default_rng(0)
    shape = (bench.rows, 2 * bench.cols)
    pair = [random.standard_normal(shape, "float32").view("complex64") for _ in range(2)]

    def add(job: str, convert: Callable[[Any], Any], options: dict[str, Any]) -> Any:
        """Each call is timed by the host's clock, from an idle GPU until its result is complete."""
        images = [convert(image) for image in pair]
        found = halocorr.coherence(*images, **options)
        check(
            pair, (cupy.asarray if job.startswith("NumPy") else cupy.from_dlpack)(found), **options
        )
        del found
        wait = cupy.cuda.Device().synchronize
        ms = median_ms(lambda: (halocorr.coherence(*images, **options), wait()))
        [(name, (rows, cols))] = options.items()
        return section.add(f"{job} arrays, {name} {rows}x{cols}", ms, "ms")

    for options, kernel in zip(CASES.values(), kernels, strict=True):
        add("CuPy", cupy.asarray, options).exceeds("the kernel", kernel, 1.1)
    for job, module in (("PyTorch", "torch"), ("JAX", "jax.numpy")):
        if is_installed(module.partition(".")[0]):
            convert = importlib.import_module(module).from_dlpack
            add(job, convert, CASES["1x1/5x5"]).exceeds("the kernel", kernels[0])
    add("NumPy", cupy.asnumpy, CASES["1x1/5x5"])
    return figures, section
