"""Records to test with, and the definitions in docs/correlate.md in NumPy."""

import numpy as np
from harness import make_result, read_datasets

EVERYTHING = ["--g2", "--lags", 60, "--spectrum", 100, "--block-segments", 2500]


def make_record(samples, seed=0):
    """(samples, 2) int16. B follows A by three samples, so no matrix is symmetric."""
    noise = np.random.default_rng(seed).normal(0, 3000, (samples + 3, 2))
    a, b = noise[3:, 0] + 500, 0.6 * noise[:-3, 0] + 0.3 * noise[3:, 1] - 2000
    return np.stack([a, b], axis=1).astype(np.int16)


def correlate(*words, **options):
    return read_datasets(make_result("correlate", *words, **options))


def timeless(datasets):
    """A live stream's times are the clock's."""
    return {name: values for name, values in datasets.items() if name != "blocks/start_time"}


def demodulate(record, period):
    """a and b, each (segments, period) int64."""
    halves = record[: len(record) // (2 * period) * 2 * period].reshape(-1, 2, period, 2)
    values = halves[:, 0].astype(np.int64) - halves[:, 1]
    return values[..., 0], values[..., 1]


def exact_mean(x, y):
    """Python divides its big integers with one rounding."""
    return ((x.T @ y).astype(object) / len(x)).astype(float)


def fourth_moment(a, b):
    of_a, of_b = ((x[:, :, None] * x[:, None]).reshape(len(x), -1).astype(float) for x in (a, b))
    return (of_a.T @ of_b).reshape(a.shape[1:] * 4) / len(a)


def covariance(x, y, lags):
    x, y, n = x - x.mean(), y - y.mean(), len(x)
    return np.array(
        [
            np.mean(x[max(-k, 0) : n - max(k, 0)] * y[max(k, 0) : n - max(-k, 0)])
            for k in range(-lags, lags + 1)
        ]
    )


def assert_close(found, expected, tolerance):
    """Within `tolerance` of the largest entry."""
    assert found.shape == np.shape(expected)
    assert abs(found - expected).max() <= tolerance * np.abs(expected).max()
