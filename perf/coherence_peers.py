"""Coherence as a practised user of JAX or CuPy would write it.

    coherence_peers.py jax|cupy ROWSxCOLS LOOKS/WINDOW...   times it on the GPU, and prints JSON
    coherence_peers.py script REF.npy SEC.npy OUT.h5        runs 5x5 in CuPy, from files to HDF5

The timed forms apply halocorr's rule for void samples. Each is checked against float64 NumPy.
"""

import functools
import json
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import median_ms

Array = Any
Size = tuple[int, int]
WindowSum = Callable[[Array, Size], Array]


def parse_size(text: str) -> Size:
    rows, cols = text.split("x")
    return int(rows), int(cols)


def margins(window: Size) -> list[Size]:
    return [((length - 1) // 2, length // 2) for length in window]


def coherence(
    xp: Any, window_sum: WindowSum, looks: Size, window: Size, a: Array, b: Array
) -> Array:
    """`xp` is NumPy, CuPy or jax.numpy."""

    def is_measured(image: Array) -> Array:
        zero = xp.pad(image == 0, ((0, 0), (1, 1)))
        return xp.isfinite(image) & ~(zero[:, 1:-1] & (zero[:, :-2] | zero[:, 2:]))

    def cell_sum(values: Array) -> Array:
        rows, cols = values.shape[0] // looks[0], values.shape[1] // looks[1]
        cells = values[: rows * looks[0], : cols * looks[1]]
        return cells.reshape(rows, looks[0], cols, looks[1]).sum(axis=(1, 3))

    valid = is_measured(a) & is_measured(b)
    z = a * b.conj()
    parts = (z.real, z.imag, a.real**2 + a.imag**2, b.real**2 + b.imag**2)
    sums = [xp.where(valid, part, 0) for part in parts]
    if looks != (1, 1):
        valid = 2 * cell_sum(valid) >= looks[0] * looks[1]
        sums = [xp.where(valid, cell_sum(part), 0) for part in sums]
    re, im, p, q = sums if window == (1, 1) else [window_sum(part, window) for part in sums]
    return xp.where(valid, xp.minimum(xp.hypot(re, im) / (xp.sqrt(p) * xp.sqrt(q)), 1), xp.nan)


def shifted_sum(xp: Any, values: Array, window: Size) -> Array:
    rows, cols = values.shape
    padded = xp.pad(values, margins(window))
    columns = sum(padded[i : i + rows] for i in range(window[0]))
    return sum(columns[:, j : j + cols] for j in range(window[1]))


def cupy_box_sum(values: Array, window: Size) -> Array:
    """The mean, in fact: the factor cancels."""
    from cupyx.scipy.ndimage import uniform_filter

    origin = [length % 2 - 1 for length in window]
    return uniform_filter(values, window, mode="constant", origin=origin)


class Jax:
    def __init__(self, shape: Size) -> None:
        import jax

        self.jax = jax
        a, noise = (jax.random.normal(jax.random.key(seed), shape, "complex64") for seed in (1, 2))
        self.pair = a, 0.6 * a + 0.8 * noise

    def forms(self, looks: Size, window: Size) -> dict[str, Callable[[], Array]]:
        jax = self.jax

        def direct(values: Array, size: Size) -> Array:
            return jax.lax.reduce_window(values, 0.0, jax.lax.add, size, (1, 1), margins(size))

        def separable(values: Array, size: Size) -> Array:
            return direct(direct(values, (size[0], 1)), (1, size[1]))

        def compiled(window_sum: WindowSum) -> Callable[[], Array]:
            function = jax.jit(functools.partial(coherence, jax.numpy, window_sum, looks, window))
            return lambda: function(*self.pair).block_until_ready()

        sums: dict[str, WindowSum] = {"separable reduce_window": separable}
        if 1 < window[0] * window[1] <= 25:
            sums["reduce_window"] = direct
            sums["shifted slices"] = functools.partial(shifted_sum, jax.numpy)
        return {name: compiled(window_sum) for name, window_sum in sums.items()}

    def to_host(self, array: Array) -> Array:
        return np.asarray(array)


class Cupy:
    def __init__(self, shape: Size) -> None:
        import cupy

        self.cupy = cupy
        parts = cupy.random.default_rng(1).standard_normal((2, *shape, 2), dtype="float32")
        a, noise = parts.view("complex64")[..., 0]
        self.pair = a, 0.6 * a + 0.8 * noise

    def forms(self, looks: Size, window: Size) -> dict[str, Callable[[], Array]]:
        def run() -> Array:
            result = coherence(self.cupy, cupy_box_sum, looks, window, *self.pair)
            self.cupy.cuda.Device().synchronize()
            return result

        return {"uniform_filter": run}

    def to_host(self, array: Array) -> Array:
        return array.get()


def measure(peer: Jax | Cupy, looks: Size, window: Size) -> dict[str, float]:
    """The median milliseconds of each form."""
    rows, cols = 32 + window[0], 32 + window[1]
    corners = [peer.to_host(image[: rows * looks[0], : cols * looks[1]]) for image in peer.pair]
    wide = [corner.astype(complex) for corner in corners]
    expected = coherence(np, functools.partial(shifted_sum, np), looks, window, *wide)[:32, :32]
    figures = {}
    for name, run in peer.forms(looks, window).items():
        error = abs(peer.to_host(run()[:32, :32]) - expected).max()
        if not error < 1e-5:
            sys.exit(f"coherence_peers.py: {name} is wrong by {error}")
        figures[name] = median_ms(run)
    return figures


def script(reference: str, secondary: str, output: str) -> None:
    import cupy
    import h5py

    a, b = (cupy.asarray(np.load(path, mmap_mode="r")) for path in (reference, secondary))
    result = coherence(cupy, cupy_box_sum, (1, 1), (5, 5), a, b).get()
    with h5py.File(output, "w") as file:
        file["coherence"] = result
    with open(output, "rb") as written:
        os.fsync(written.fileno())


def main(mode: str, *words: str) -> None:
    if mode == "script":
        script(*words)
        return
    peer = Jax(parse_size(words[0])) if mode == "jax" else Cupy(parse_size(words[0]))
    figures = {case: measure(peer, *map(parse_size, case.split("/"))) for case in words[1:]}
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
