"""Records to test with, and the definitions in docs/correlate.md in NumPy."""

import math
from fractions import Fraction

import h5py
import numpy as np
from harness import halocorr, make_result, read_datasets
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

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


def pulses_of(record, period, first_pulse=0.0):
    """a and b of the whole segments in float64, and where each segment starts and the last ends."""
    period, first_pulse, width = Fraction(period), Fraction(first_pulse), int(period)
    resamples = period % 1 or first_pulse % 1
    taps = np.arange(-7, 9) if resamples else np.arange(1)
    first = max(0, math.ceil((-taps[0].item() - first_pulse) / (2 * period)))
    count = int(len(record) / period) + 3
    places = [first_pulse + (2 * first + k) * period for k in range(count)]
    whole = np.array([math.floor(place) for place in places])
    count = np.sum(whole + width + taps[-1] <= len(record)) // 2 * 2
    distance = taps - np.array([float(place % 1) for place in places[:count]])[:, None]
    weights = np.sinc(distance) * np.i0(8 * np.sqrt(1 - (distance / 8) ** 2))
    weights /= weights.sum(1, keepdims=True)
    samples = record[whole[:count, None, None] + np.arange(width)[:, None] + taps]
    values = np.einsum("kitc,kt->cki", samples, weights)
    return *(values[:, ::2] - values[:, 1::2]), whole[: count + 1 : 2]


def expected_moments(a, b):
    fourth = fourth_moment(a, b)
    return {
        "cross": a.T @ b / len(a),
        "auto_a": a.T @ a / len(a),
        "auto_b": b.T @ b / len(a),
        "fourth_moment": fourth,
        "g2": np.einsum("iimm->im", fourth) / np.outer((a * a).mean(0), (b * b).mean(0)),
    }


def expected_series(captures, lags, length):
    """`captures` is (captures, samples, 2), with NaN for the samples that are left out."""
    a, b = np.moveaxis(captures - np.nanmean(captures, (0, 1)), -1, 0)
    n = a.shape[1]
    found = {
        f"lags/{name}": np.array(
            [
                np.nanmean(x[:, max(-k, 0) : n - max(k, 0)] * y[:, max(k, 0) : n - max(-k, 0)])
                for k in range(-lags, lags + 1)
            ]
        )
        for name, x, y in (("cross", a, b), ("auto_a", a, a), ("auto_b", b, b))
    }
    step = length - length // 2
    a, b = (sliding_window_view(x, length, 1)[:, ::step].reshape(-1, length) for x in (a, b))
    a, b = (x[~np.isnan(a).any(1)] for x in (a, b))
    for name, x, y in (("psd_a", a, a), ("psd_b", b, b), ("csd", a, b)):
        found[f"spectrum/{name}"] = signal.csd(x, y, nperseg=length)[1].mean(0)
    return found


def assert_all_close(found, expected, tolerance):
    for name, values in expected.items():
        assert found[name].shape == np.shape(values), name
        assert abs(found[name] - values).max() <= tolerance * np.abs(values).max(), name


def simulate(name, *words):
    halocorr("simulate", "record", "-o", name, "--overwrite", *words)
    return name


def attributes(path="out.h5"):
    with h5py.File(path) as file:
        return dict(file.attrs)
