import json
import math
from pathlib import Path

import numpy as np
import pytest
from harness import halocorr, refused, save_hdf5


def stats(*words, device="cpu", **options):
    return json.loads(halocorr("stats", *words, "--json", "--device", device, **options).stdout)


def assert_matches_numpy(found, array):
    values = abs(array.astype(complex)) if array.dtype.kind == "c" else array.astype(float)
    values[~np.isfinite(values)] = np.nan
    finite = values[~np.isnan(values)]
    assert found["shape"] == list(array.shape)
    assert (found["count"], found["nodata"]) == (finite.size, array.size - finite.size)
    for name, place in [("argmin", np.nanargmin), ("argmax", np.nanargmax)]:
        assert found[name] == list(np.unravel_index(place(values), array.shape))
    expected = [finite.min(), finite.max(), math.fsum(finite), finite.mean(), finite.std()]
    figures = [found[name] for name in ("min", "max", "sum", "mean", "std")]
    np.testing.assert_allclose(figures, expected, 1e-13)
    counts, edges = np.histogram(finite, 256)
    assert found["histogram"]["counts"] == counts.tolist()
    np.testing.assert_allclose(found["histogram"]["edges"], edges, 1e-14)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((1, 1), "f4"), ((97, 101), ">i2"), ((3, 31, 64), "f8"), ((2, 2, 9, 130), "c8")],
)
def test_figures_match_numpy(device, shape, dtype):
    noise = np.random.default_rng(1).normal(50, 100, (*shape, 2)).view(complex)[..., 0]
    array = (noise if dtype == "c8" else noise.real).astype(dtype)
    if len(shape) > 2:
        array.flat[[0, 70, 900]] = np.nan, np.inf, -np.inf
    np.save("a.npy", array)
    assert_matches_numpy(stats("a.npy", device=device), array)


def test_figures_do_not_depend_on_ranks_tiles_or_format(device):
    array = np.round(np.random.default_rng(2).normal(0, 1, (4, 50, 70))) ** 31 / 7
    array[array == array.max()] = -array.min()
    np.save("a.npy", array)
    save_hdf5("a.h5", array, chunks=(1, 10, 32), compression="gzip")
    first = stats("a.npy", device=device)
    assert first["sum"] == math.fsum(array.flat)
    for ranks, words in [(2, ["a.h5"]), (3, ["a.npy", "--memory", "16KiB"]), (7, ["a.npy"])]:
        assert stats(*words, ranks=ranks, device=device) | {"file": "a.npy"} == first


def test_an_image_without_finite_values_has_nulls():
    np.save("a.npy", [[np.nan, np.inf]])
    found = stats("a.npy", ranks=3)
    assert (found["count"], found["nodata"], found["infinite"]) == (0, 2, 1)
    for name in ("min", "max", "argmin", "argmax", "sum", "mean", "std", "histogram"):
        assert found[name] is None


def test_text_is_printed_and_json_is_written():
    np.save("a.npy", np.array([[1, 5, 3], [5, 1, 3]], "u1"))
    lines = halocorr("stats", "a.npy", "-o", "a.json").stdout.splitlines()
    assert {"mean:      3.0", "argmax:    0,1", "shape:     2x3"} <= set(lines)
    assert json.loads(Path("a.json").read_text())["sum"] == 18
    refused(["stats", "a.npy", "-o", "a.json"], "--overwrite")


def test_hubble_image_has_its_known_figures(real_data, device):
    found = stats(real_data("muse") / "HST-HDFS.fits", device=device)
    assert found["argmax"] == [333, 16]
    assert found["max"] == pytest.approx(0.0654582381, 1e-9)
    assert found["mean"] == pytest.approx(1.99149848e-05, 3e-9)
