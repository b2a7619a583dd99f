"""Results that release 0.2.0 stored still serve. data/README.md says how they were made."""

from pathlib import Path

import numpy as np
from harness import assert_same_bits, halocorr, make_result, read_datasets

DATA = Path(__file__).parent / "data"


def simulate():
    halocorr("simulate", "stack", "-o", "s", "--shape", "12x20", "--dates", 5, "--velocity", 0)
    return sorted(Path("s").glob("20*.npy"))


def assert_close(found, expected):
    """Another processor's library may round differently."""
    for name, values in expected.items():
        if values.dtype.kind == "S":
            np.testing.assert_array_equal(found[name], values)
        else:
            np.testing.assert_allclose(found[name], values, rtol=1e-3, atol=1e-4, err_msg=name)


def test_state_can_be_extended():
    images = simulate()
    words = ["--window", "5x7", "--stride", "3x4", "--ministack", 3]
    fresh = read_datasets(make_result("link", *images, *words))
    earlier = ["--extend", DATA / "format_version_1_state.h5"]
    assert_close(read_datasets(make_result("link", *images[3:], *words, *earlier)), fresh)


def test_change_map_opens_whole():
    again = make_result("stack", *simulate(), "--looks", "3x4", "--event", 20200218)
    stored = read_datasets(DATA / "format_version_1_event.h5")
    assert np.isfinite(stored["drop_score"]).all()
    assert_close(read_datasets(again), stored)


def test_mosaic_opens_whole():
    stored = DATA / "format_version_1_mosaic.h5"
    assert_same_bits(read_datasets(make_result("mosaic", stored)), read_datasets(stored))
    assert read_datasets(make_result("unwrap", stored))["unwrapped"].shape == (3, 6, 7)
