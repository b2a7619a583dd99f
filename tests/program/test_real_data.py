"""Public SAR data, against figures that were computed without halocorr."""

import h5py
import numpy as np
import pytest
from harness import ALL_LAYERS, as_parts, assert_same_bits, coherence
from reference import assert_agrees, expected_layers


@pytest.fixture
def frankfurt(real_data):
    folder = real_data("sentinel1_frankfurt")
    return folder / "reference.npy", folder / "secondary.npy"


@pytest.mark.parametrize(
    ("window", "looks", "shape", "figures"),
    [
        ("5x5", "1x1", (512, 512), (0.577807, 0.879675, 0.611147, 0.962617)),
        ("6x24", "1x1", (512, 512), (0.554583, 0.924638, 0.855944, 0.768151)),
        ("21x21", "1x1", (512, 512), (0.561578, 0.935610, 0.630602, 0.816550)),
        ("1x1", "3x9", (170, 56), (0.572664, 0.913211, 0.392037, 0.870782)),
        ("3x3", "2x8", (256, 64), (0.554736, 0.912978, 0.871696, 0.763070)),
    ],
)
def test_frankfurt_has_its_known_coherence(frankfurt, device, window, looks, shape, figures):
    layer = coherence(*frankfurt, "--window", window, "--looks", looks, device=device)["coherence"]
    assert layer.shape == shape
    found = (layer.mean(dtype=float), layer[0, 0], layer[100, 40], layer[-1, -1])
    assert found == pytest.approx(figures, abs=1e-5)


def test_frankfurt_matches_isce3(frankfurt, device):
    layers = coherence(*frankfurt, "--looks", "3x9", *ALL_LAYERS, device=device, ranks=3)
    folder = frankfurt[0].parent
    assert abs(layers["coherence"] - np.load(folder / "isce3_coherence_3x9.npy")).max() < 1e-5
    theirs = np.load(folder / "isce3_interferogram_3x9.npy")
    assert (abs(layers["interferogram"] - theirs) / abs(theirs)).max() < 1e-5


def test_frankfurt_reference_as_cint16_has_the_same_bits(frankfurt, device):
    as_parts(np.load(frankfurt[0]), ">i2").tofile("reference.slc")
    layout = ["--shape", "512x512", "--dtype", "cint16", "--byte-order", "big"]
    assert_same_bits(
        coherence("reference.slc", frankfurt[1], *layout, *ALL_LAYERS, device=device),
        coherence(*frankfurt, *ALL_LAYERS, device=device),
    )


def test_nisar_float16_polarisations(real_data, device):
    path = real_data("nisar") / "calib_RSLC_ALPSRP025826990_RIO_BRANCO_CR.h5"
    layer = coherence(path, path, "--polarization", "HH,VV", device=device)["coherence"]
    assert layer.mean(dtype=float) == pytest.approx(0.589327, abs=1e-5)


def test_nisar_gzip_chunks_read_as_h5py_reads_them(real_data, device):
    path, dataset = real_data("nisar") / "SanAnd_129.h5", "/science/LSAR/SLC/swaths/frequencyA/HH"
    with h5py.File(path) as file:
        image = file[dataset][()]
    np.save("b.npy", image[::-1])
    layers = coherence(f"{path}:{dataset}", "b.npy", *ALL_LAYERS, device=device)
    assert_agrees(layers, expected_layers(image, image[::-1]))


def test_winnipeg_against_its_copy_with_a_zero_border(real_data, device):
    original, copy = real_data("nisar") / "winnipeg.h5", real_data("isce2") / "warped_winnipeg.slc"
    layer = coherence(original, copy, device=device)["coherence"]
    assert np.isnan(layer).sum() == 3936
    assert 1 - 1e-5 < np.nanmin(layer) <= np.nanmax(layer) <= 1
