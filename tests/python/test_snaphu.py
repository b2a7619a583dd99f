"""A script that was written for snaphu gives the same answer with one line changed."""

import numpy as np
import pytest
from cases import bowl, noise

import halocorr

snaphu = pytest.importorskip("snaphu")

SHAPE = (120, 160)


def scene():
    truth = 40 * bowl(SHAPE)
    land = np.ones(SHAPE, bool)
    land[20:40, 100:140] = False
    igram = (np.exp(1j * truth) + 0.25 * noise(SHAPE)).astype(np.complex64)
    return truth, igram, np.full(SHAPE, 0.8, np.float32), land


def script(unwrap):
    _, igram, corr, land = scene()
    unw, conncomp = unwrap(igram, corr, nlooks=9.0, cost="smooth", init="mcf", mask=land)
    return np.where(conncomp == conncomp[0, 0], unw - unw[0, 0], np.nan)


def test_script_gives_the_phase_and_the_component_of_snaphu():
    truth, _, _, land = scene()
    ours, theirs = script(halocorr.unwrap), script(snaphu.unwrap)
    assert np.isnan(ours[~land]).all()
    assert np.isfinite(ours[land]).mean() > 0.99
    assert (abs(ours - theirs)[land] < 1e-3).mean() > 0.99
    assert np.nanmax(abs(ours - truth)) < np.pi


def test_snaphus_names_rasters_and_outputs_are_accepted():
    _, igram, corr, land = scene()
    expected = halocorr.unwrap(igram, corr, 9, mask=land)

    def raster(name, dtype):
        place = {"crs": "EPSG:32632", "transform": (30, 0, 5e5, 0, -30, 5e6)}
        return snaphu.io.Raster.create(name, SHAPE[1], SHAPE[0], dtype, driver="GTiff", **place)

    with raster("z.tif", "c8") as z, raster("unw.tif", "f4") as unw:
        z[:, :] = igram
        conncomp = np.zeros(SHAPE, np.uint32)
        found = halocorr.unwrap(
            igram=z, corr=corr, nlooks=9, mask=land, unw=unw, conncomp=conncomp, ntiles=(2, 2)
        )
        assert found[0] is unw
        assert found[1] is conncomp
        np.testing.assert_array_equal(unw[:, :], expected[0])
        np.testing.assert_array_equal(conncomp, expected[1])


def test_tuning_of_snaphu_draws_a_warning_and_unknown_options_are_refused():
    _, igram, corr, _ = scene()
    with pytest.warns(UserWarning, match="min_conncomp_frac .* no effect"):
        halocorr.unwrap(igram, corr, 9, min_conncomp_frac=0.1)
    with pytest.raises(TypeError, match="n_looks"):
        halocorr.unwrap(igram, corr, n_looks=9)
    with pytest.raises(TypeError, match="twice"):
        halocorr.unwrap(igram, corr, corr=corr)
