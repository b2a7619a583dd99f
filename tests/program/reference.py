"""The definition in docs/coherence.md, in float64 NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def void_samples(image):
    zero = np.pad(image == 0, ((0, 0), (1, 1)))
    return ~np.isfinite(image) | (zero[:, 1:-1] & (zero[:, :-2] | zero[:, 2:]))


def cell_sums(values, looks):
    rows, cols = values.shape[0] // looks[0], values.shape[1] // looks[1]
    whole_cells = values[: rows * looks[0], : cols * looks[1]]
    return whole_cells.reshape(rows, looks[0], cols, looks[1]).sum(axis=(1, 3))


def window_sums(cells, window):
    sums = np.pad(cells, [((size - 1) // 2, size // 2) for size in window])
    for axis, size in enumerate(window):
        sums = sliding_window_view(sums, size, axis=axis).sum(axis=-1)
    return sums


@np.errstate(all="ignore")
def expected_layers(a, b, looks=(1, 1), window=(5, 5), min_valid=0.5, mask=1, phase=0):
    a, b, phase = a.astype(complex), b.astype(complex), np.float64(phase)
    kept = ~void_samples(a) & ~void_samples(b) & (mask != 0) & ~np.isnan(mask) & np.isfinite(phase)
    count = cell_sums(kept, looks)
    valid = (count > 0) & (count / (looks[0] * looks[1]) >= min_valid)
    z, p, q = (
        np.where(valid, cell_sums(np.where(kept, values, 0), looks), 0)
        for values in (a * b.conj() * np.exp(-1j * phase), abs(a) ** 2, abs(b) ** 2)
    )
    powers = window_sums(p, window) * window_sums(q, window)
    layers = {
        "coherence": abs(window_sums(z, window)) / np.sqrt(powers),
        "interferogram": z / count,
        "amplitude_reference": np.sqrt(p / count),
        "amplitude_secondary": np.sqrt(q / count),
    }
    return {name: np.where(valid, layer, np.nan) for name, layer in layers.items()}


def assert_agrees(layers, expected):
    """Within 1e-5, of the amplitudes for a cell's own layers, and NaN in the same places."""
    a, b = expected["amplitude_reference"], expected["amplitude_secondary"]
    scales = {
        "coherence": 1,
        "interferogram": a * b,
        "amplitude_reference": a,
        "amplitude_secondary": b,
    }
    assert layers
    for name, layer in layers.items():
        assert np.array_equal(np.isnan(layer), np.isnan(expected[name])), name
        assert not np.any(abs(layer - expected[name]) > 1e-5 * scales[name]), name
