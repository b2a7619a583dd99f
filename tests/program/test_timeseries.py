"""`timeseries` against its definition, and against what MintPy made of real pairs."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
import xarray
from harness import assert_same_bits, halocorr, make_result, read_layers, refused
from PIL import Image
from series import WAVELENGTH, Network, assert_agrees


@pytest.mark.parametrize(("dates", "reach"), [(2, 1), (3, 2), (12, 1), (30, 3), (14, 14), (150, 2)])
def test_gaps_and_uneven_intervals_give_what_float64_gives(device, dates, reach):
    network = Network.random(dates, reach, (5, 19), dates)
    random = np.random.default_rng(dates)
    void = random.random(network.phases.shape) < np.linspace(-0.2, 0.7, 19)
    for plane, pair in enumerate(network.pairs):
        void[plane, 1] |= 0 in pair
        void[plane, 2] |= dates // 2 in pair
    void[:, 3, 5:] = True
    network.phases[void] = np.nan
    assert_agrees(network.solve("--no-repair", device=device), network.expected())


def test_reversed_pairs_and_a_star_in_any_order(device):
    network = Network.random(9, 9)
    kept = [plane for plane, pair in enumerate(network.pairs) if 4 in pair or pair == (0, 8)][::-1]
    network.phases, network.pairs = network.phases[kept], [network.pairs[i] for i in kept]
    network.phases[2, 4:] = np.nan
    expected = network.expected()
    for plane in (0, 2, 5):
        network.pairs[plane] = network.pairs[plane][::-1]
        network.phases[plane] *= -1
    assert_agrees(network.solve(device=device), expected)


def test_planted_cycles_are_repaired_exactly_and_counted(device):
    network = Network.random(20, 3, (12, 54))
    expected = network.expected()
    planted = np.zeros(network.phases.shape)
    for pair in range(54):
        for row, cycles in enumerate([1, -1, 2, -2], 1):
            planted[pair, [row, row + 4], pair] = cycles
            planted[(pair + 27) % 54, row + 4, pair] = 1
    network.phases += (2 * np.pi * planted).astype(np.float32)
    layers = network.solve(device=device)
    np.testing.assert_array_equal(layers["repaired"], (planted != 0).sum(0))
    assert_agrees(layers, expected)
    plain = network.solve("--no-repair", device=device)
    assert not plain["repaired"].any()
    assert_agrees(plain, network.expected())


def test_error_that_a_single_loop_cannot_place_is_left_and_not_recommended(device):
    network = Network.random(3, 2)
    network.phases[0, 4, 4] += 2 * np.pi
    layers = network.solve(device=device)
    assert not layers["repaired"].any()
    assert np.argwhere(layers["reliable"] == 0).tolist() == [[4, 4]]


def test_bits_do_not_depend_on_ranks_threads_or_memory(device):
    network = Network.random(10, 3, (70, 43), noise=0.8)
    network.phases[:, 1:][np.random.default_rng(0).random((24, 69, 43)) < 0.05] = np.nan
    expected = network.solve(device=device)
    assert expected["repaired"].any()
    for ranks, words in ((2, []), (3, ["--memory", "200K", "--threads", 1]), (7, [])):
        assert_same_bits(network.solve(*words, device=device, ranks=ranks), expected)


def test_void_pairs_are_dropped_and_their_date_is_nan():
    network = Network.random(6, 2)
    network.phases[[3 in pair for pair in network.pairs]] = np.nan
    done = halocorr("timeseries", *network.save(), "--wavelength", 0.05, "-o", "out.h5")
    assert "and 3 more are all void" in done.stderr
    displacement = read_layers("out.h5")["displacement"]
    assert np.isnan(displacement).all((1, 2)).tolist() == [0, 0, 0, 1, 0, 0]
    assert np.isfinite(displacement[[0, 1, 2, 4, 5]]).all()


def test_automatic_reference_is_coherent_valid_and_recorded():
    network = Network.random(5, 2, (100, 30))
    network.phases[3, np.arange(100) != 37] = np.nan
    coherence = np.full((100, 30), 0.99, np.float32)
    coherence[37] = np.where(abs(np.arange(30) - 20) < 2, 0.9, 0.4)
    np.save("coherence.npy", coherence)
    words = [*network.save(), "--coherence", "coherence.npy", "--wavelength", 0.05, "-o", "out.h5"]
    assert "the cell 37,20 as the reference" in halocorr("timeseries", *words).stderr
    with h5py.File("out.h5") as file:
        assert file.attrs["reference_cell"].tolist() == [37, 20]
        assert not file["displacement"][:, 37, 20].any()
        np.testing.assert_array_equal(file["mean_coherence"], coherence)


def test_coherences_find_their_pairs_by_date_and_decide_what_is_reliable():
    network = Network.random(4, 2)
    network.phases[0] = np.nan
    os.mkdir("c")
    for number, name in enumerate(network.save()):
        np.save(f"c/{name}", np.tile(np.linspace(0, 0.2 * number, 21), (9, 1)))
    layers = network.solve("--coherence", *sorted(Path("c").iterdir(), reverse=True))
    np.testing.assert_allclose(layers["mean_coherence"][0], np.linspace(0, 0.5, 21), atol=1e-6)
    np.testing.assert_array_equal(layers["reliable"], layers["mean_coherence"] >= 0.3)
    layers = network.solve("--coherence", *Path("c").iterdir(), "--min-coherence", 0.49)
    assert layers["reliable"].sum() == 9


@sar.needs_gdal
def test_mexico_city_gives_what_mintpy_gives(device, real_data):
    folder = real_data("mexico_city")
    words = [*folder.glob("*_unw.tif"), "--coherence", *folder.glob("*_cc.tif"), "--no-repair"]
    layers = read_layers(make_result("timeseries", *words, "--reference", "10,5", device=device))
    whole = np.all([np.array(Image.open(path)) != 0 for path in folder.glob("*_unw.tif")], 0)
    for name in ("displacement", "velocity"):
        theirs = np.load(folder / f"mintpy_{name}.npy")
        np.testing.assert_allclose(layers[name][..., whole], theirs[..., whole], atol=1e-5, rtol=0)
    found = [layers[name][30, 80] for name in ("velocity", "velocity_stderr", "network_coherence")]
    np.testing.assert_allclose(found, [-0.221474, 0.012089, 0.935119], atol=1e-5)
    assert np.nanargmin(layers["velocity"]) == 8 * 100 + 99
    assert layers["velocity"][8, 99] == pytest.approx(-0.303901, abs=1e-5)

    with xarray.open_dataset("out.h5", engine="h5netcdf") as result:
        assert result.displacement.time[0] == np.datetime64("2018-01-06")
        place = f"{float(result.x[5]) + 0.0006},{float(result.y[10]) - 0.0006}"
    again = make_result("timeseries", *words, "--reference-xy", place, device=device)
    assert_same_bits(read_layers(again), layers)
    refused(["timeseries", *words, "--reference-xy", "0,0", "-o", "x.h5"], "outside", "-99.19")


@pytest.mark.parametrize(
    ("words", "phrases"),
    [
        (["--reference", "9,0"], ["--reference 9,0 is outside the 9x21"]),
        (["--reference", "1.5,2"], ["--reference", "ROW,COL"]),
        (["--reference", "4,4"], ["4,4", "void in the pair 20191220_20200206"]),
        (["--reference-xy", "1,2"], ["--reference-xy", "on a map"]),
        (["--min-coherence", 2], ["--min-coherence"]),
        (["--coherence", "undated.npy", "undated.npy"], ["2 rasters for 7 pairs"]),
        (["--coherence", "bytes.npy"], ["coherence is above 1 in 21 of the 21 cells"]),
        (["--coherence", "bytes.npy", "--reference", "2,3"], ["above 1", "row 2", "unscaled"]),
        (["undated.npy"], ["undated.npy", "both dates"]),
        (["20300101_20300113.npy"], ["disconnected", "to 20300101"]),
        (["copy_20191220_20200113.npy"], ["20191220_20200113 is given twice"]),
    ],
)
def test_bad_input_is_refused_by_name(words, phrases):
    network = Network.random(5, 2)
    network.days = np.datetime64("2019-12-20") + 24 * np.arange(5)
    network.phases[1, 4, 4] = np.nan
    for name in ("undated", "20300101_20300113", "copy_20191220_20200113"):
        np.save(name, network.phases[0])
    np.save("bytes", np.full((9, 21), 200, np.uint8))
    job = ["timeseries", *network.save(), *words, "--wavelength", WAVELENGTH, "-o", "out.h5"]
    refused(job, *phrases)


def test_missing_wavelength_and_wrapped_results_are_refused(pair):
    refused(["timeseries", *Network.random(3, 2).save(), "-o", "out.h5"], "--wavelength")
    halocorr("coherence", "a.npy", "b.npy", "-o", "pair.h5")
    refused(["timeseries", "pair.h5", "-o", "out.h5"], "Run unwrap")
