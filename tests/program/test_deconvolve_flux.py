"""`deconvolve` of cubes whose flux varies, with masks, and at the field's edge."""

from pathlib import Path

import numpy as np
import pytest
from cubes import deconvolve, expected_residual, ring
from harness import assert_same_bits, halocorr, make_result, read_datasets, refused
from interrupting import in_short_attempts

RANGE = ["--wavelengths", "1.5:2.4"]
RING = ring((128, 128), (64, 64), 20, 45)


def simulate(*words):
    halocorr("simulate", "cube", "-o", "cube.h5", "--overwrite", *words)
    return read_datasets("cube.h5")["cube"]


def suppression(cube, *words, **options):
    np.save("cube.npy", cube)
    found = deconvolve("cube.npy", *RANGE, *words, **options)
    return np.nanstd(cube[:, RING]) / np.nanstd(found["residual"][:, RING]), found


def test_normalised_residual_is_that_of_the_definition(device):
    cube = simulate("--shape", "41x50", "--planes", 9, "--flux-jitter", 0.1, "--noise", 0.01)
    waves = np.linspace(1.5, 2.4137, 9)
    rows, cols = np.indices(cube.shape[1:])
    across = (np.hypot(rows - 20, cols - 25) * (waves[-1] / waves)[:, None, None] - 5) / 15
    weights = np.maximum(0, across * (1 - across)) ** 2
    flux = np.average(cube, (1, 2), weights) * waves**2
    flux = (flux / np.median(flux))[:, None, None]
    words = ["cube.h5", "--wavelengths", "1.5:2.4137", "--normalize-flux", "--model"]
    found = deconvolve(*words, device=device)
    np.testing.assert_allclose(found["flux"], flux.ravel(), rtol=1e-6)
    expected = flux * expected_residual(cube / flux, waves, (20, 25))
    np.testing.assert_allclose(found["residual"], expected, atol=2e-5 * cube.max(), rtol=0)
    np.testing.assert_allclose(found["model"], cube - expected, atol=2e-5 * cube.max(), rtol=0)


def test_flux_jitter_is_measured_through_holes_and_masks(device):
    gains = np.random.default_rng(0).normal(1, 0.02, 60)
    cube = simulate("--seed", 1) * gains[:, None, None]
    assert suppression(cube, device=device)[0] < 60
    ratio, found = suppression(cube, "--normalize-flux", device=device)
    assert ratio > 500
    np.testing.assert_allclose(found["flux"], gains / np.median(gains), rtol=1e-4)

    cube[np.random.default_rng(1).random(cube.shape) < 0.01] = np.nan
    cube[17] = np.nan
    np.save("mask.npy", ~ring((128, 128), (50, 85), 0, 3))
    ratio, found = suppression(cube, "--normalize-flux", "--mask", "mask.npy", device=device)
    assert ratio > 500
    assert np.flatnonzero(np.isnan(found["flux"])).tolist() == [17]


def test_mask_that_reaches_into_the_annulus_draws_a_warning(device):
    simulate("--seed", 1)
    np.save("mask.npy", ~ring((128, 128), (64, 64), -1, 24))
    job = ["deconvolve", "cube.h5", "-o", "out.h5", "--overwrite", "--normalize-flux"]
    assert "annulus" not in halocorr(*job, "--device", device).stderr
    job += ["--mask", "mask.npy", "--device", device]
    assert "Give a --flux-annulus" in halocorr(*job, ranks=2).stderr
    assert "annulus" not in halocorr(*job, "--flux-annulus", "42,63").stderr
    np.testing.assert_allclose(read_datasets("out.h5")["flux"], 1, atol=0.01)


def test_faint_plane_draws_a_warning_until_it_is_made_nan(device):
    cube = simulate("--seed", 1, "--shape", "48x48", "--planes", 12)
    job = ["deconvolve", "x.npy", "--wavelengths", "1.5:2.4", "--normalize-flux", "--overwrite"]
    for transmission in (0.2, 0.05, np.nan):
        np.save("x.npy", cube * np.where(np.arange(12) == 7, transmission, 1)[:, None, None])
        said = halocorr(*job, "-o", "out.h5", "--device", device, ranks=2).stderr
        assert said.count("under a tenth of the median flux") == (transmission == 0.05)


def test_masked_pixels_are_holes_in_every_plane(device):
    cube = simulate("--shape", "30x41", "--planes", 8, "--exposures", 2).swapaxes(0, 1)
    mask = np.random.default_rng(2).choice([0, np.nan, 1, -3], (30, 41), p=[0.02, 0.02, 0.9, 0.06])
    keep = (mask != 0) & ~np.isnan(mask)
    np.save("holed.npy", np.where(keep, cube, np.nan))
    np.save("spoilt.npy", np.where(keep, cube, np.float32(1e6)))
    np.save("mask.npy", mask)
    keep.astype(np.uint8).tofile("mask.bin")
    expected = deconvolve("holed.npy", *RANGE, device=device)
    for name in ("mask.npy", "mask.bin"):
        assert_same_bits(deconvolve("spoilt.npy", *RANGE, "--mask", name, device=device), expected)


@pytest.mark.parametrize("exposures", [1, 2])
def test_normalised_bits_do_not_depend_on_ranks_or_stops(device, exposures):
    fits = pytest.importorskip("astropy.io.fits")
    sizes = ["--shape", "60x37", "--planes", 8, "--exposures", exposures]
    simulate(*sizes, "--holes", 0.02, "--flux-jitter", 0.05)
    words = ["deconvolve", "cube.h5", "--normalize-flux", "--model"]
    expected = read_datasets(make_result(*words, output="whole.h5", device=device))
    in_short_attempts(*words, "-o", "out.fits", "--device", device, ranks=[2, 1])
    for name in ("residual", "model", "flux"):
        np.testing.assert_array_equal(fits.getdata("out.fits", name), expected[name])


def test_ringing_at_the_edge_does_not_outshine_a_companion(device):
    simulate("--companion", "82,33,0.002", "--noise", 1e-4, "--seed", 3)
    flagged, kept = (deconvolve("cube.h5", *w, device=device) for w in ([], ["--edge", 0]))
    assert np.nanargmax(abs(kept["collapsed"])) == 69 * 128 + 127
    assert np.nanargmax(abs(flagged["collapsed"])) == 82 * 128 + 33
    expected = np.full_like(kept["residual"], np.nan)
    expected[:, 2:-2, 2:-2] = kept["residual"][:, 2:-2, 2:-2]
    np.testing.assert_array_equal(flagged["residual"], expected)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--mask", "small.npy"], "is 5x6, but the cube's planes are 12x14"),
        (["--mask", "cube.npy"], "is 4x12x14"),
        (["--normalize-flux"], "no starlight in plane 2"),
        (["--normalize-flux", "--flux-annulus", "90,99"], "no valid pixel"),
        (["--normalize-flux", "--flux-annulus", "5,2"], "no ring"),
        (["--flux-annulus", "2,5"], "needs --normalize-flux"),
        (["--edge", 6], "--edge 6"),
    ],
)
def test_bad_request_is_refused(words, phrase):
    np.save("cube.npy", np.ones((4, 12, 14)) * np.array([1, 1, 0, 1])[:, None, None])
    np.save("small.npy", np.ones((5, 6)))
    refused(["deconvolve", "cube.npy", *RANGE, *words, "-o", "out.h5"], phrase)


def test_mask_is_an_input_and_an_inverted_one_gets_a_warning():
    simulate("--shape", "9x12", "--planes", 6)
    np.save("mask.npy", np.eye(9, 12))
    words = ["deconvolve", "cube.h5", "--mask", "mask.npy", "-o", "out.h5", "--resume"]
    assert "must be inverted" in halocorr(*words).stderr
    np.save("mask.npy", 1 - np.eye(9, 12))
    refused(words, "mask.npy")
    assert Path("out.h5").exists()
