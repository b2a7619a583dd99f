"""What other programs see in a result, a report and a quicklook."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from harness import ALL_LAYERS, coherence, halocorr, info, last_report, read_layers, save_hdf5
from PIL import Image

PAIR = ["a.npy", "b.npy"]
FORMAT_1 = Path(__file__).parent / "data/format_version_1.h5"


def test_result_records_how_it_was_made(pair):
    words = ["--looks", "2x3", "--window", "3x4", "--region", "10:50,20:", "--min-valid", "0.25"]
    coherence(*PAIR, *words, *ALL_LAYERS, ranks=2)
    with h5py.File("out.h5") as file:
        attributes = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
        assert file["interferogram"].id.get_type().committed()
        assert file["interferogram"].dtype == np.complex64
        assert file["coherence"].dtype == file["amplitude_secondary"].dtype == np.float32
        assert [axis[0].name for axis in file["coherence"].dims] == ["/row", "/col"]
        assert file["row"][:2].tolist() == [10.5, 12.5]
        assert file["col"][:2].tolist() == [21, 24]
    assert "halocorr coherence a.npy b.npy --looks 2x3" in attributes.pop("history")
    assert attributes.pop("halocorr_version") in halocorr("--version").stdout
    assert attributes.pop("input_files") == PAIR
    size = f"{os.path.getsize('a.npy')} bytes"
    assert [stamp.split(",")[0] for stamp in attributes.pop("input_stamps")] == [size, size]
    assert attributes == {
        "format_version": 1,
        "command": "coherence",
        "device": "cpu",
        "reference": "a.npy",
        "secondary": "b.npy",
        "input_shape": [61, 83],
        "region": "10:50,20:83",
        "looks": [2, 3],
        "window": [3, 4],
        "nominal_looks": 72,
        "min_valid": 0.25,
    }


def test_xarray_opens_a_result_with_named_dimensions(pair):
    pytest.importorskip("h5netcdf")
    layers = coherence(*PAIR, *ALL_LAYERS)
    with xarray.open_dataset("out.h5", engine="h5netcdf") as dataset:
        assert dataset["coherence"].dims == ("row", "col")
        for name, layer in layers.items():
            np.testing.assert_array_equal(dataset[name], layer)


def test_result_of_format_version_1_opens_whole():
    """data/README.md says how it was made."""
    described = info(FORMAT_1)
    assert described["parameters"]["format_version"] == 1
    assert described["parameters"]["looks"] == [2, 2]
    stored = read_layers(FORMAT_1)
    assert described["layers"].keys() == stored.keys()
    assert len(stored) == 4
    # Through the program's own reader: the amplitude of a lone sample is its modulus.
    again = coherence(*[f"{FORMAT_1}:/interferogram"] * 2, "--layers", "amplitude")
    np.testing.assert_allclose(again["amplitude_reference"], abs(stored["interferogram"]), 1e-6)

    halocorr(
        "simulate", "scene", "-o", "scene.h5", "--shape", "24x60", "--seed", 1, "--border", 0.2
    )
    words = ["--looks", "2x2", "--window", "3x3", *ALL_LAYERS]
    for name, layer in coherence("scene.h5:/reference", "scene.h5:/secondary", *words).items():
        np.testing.assert_allclose(layer, stored[name], atol=1e-5 * np.nanmax(abs(layer)), rtol=0)


def test_output_that_is_a_link_is_written_where_it_points(pair):
    os.mkdir("scratch")
    os.symlink("scratch/real.h5", "out.h5")
    coherence(*PAIR)
    assert os.path.islink("out.h5")
    assert os.listdir("scratch") == ["real.h5"]


def test_report_adds_up(pair, device):
    coherence(*PAIR, "--threads", 2, device=device, ranks=3)
    report = last_report()
    halo_rows = 2 * 4
    assert report["bytes_read"] == (61 + halo_rows) * 83 * 16
    assert report["bytes_written"] == 61 * 83 * 4
    assert report["work_total"] == report["work_computed"] == 61
    assert [report[key] for key in ("device", "ranks", "threads", "reduction")] == [
        device,
        3,
        2,
        "none",
    ]
    assert 0 < report["startup_s"] < report["wall_s"]
    assert [rank["work_computed"] for rank in report["per_rank"]] == [21, 20, 20]
    for rank in report["per_rank"]:
        assert rank["host"]
        assert (rank["gpu"] is None) == (device == "cpu")
        assert rank["peak_memory_bytes"] > rank["host_buffer_bytes"] > 0
        assert min(rank["busy_s"][stage] for stage in ("read", "kernel", "write")) > 0
        assert {"upload", "download", "reduce", "wait"} < rank["busy_s"].keys()


@pytest.mark.parametrize("shape", [(60, 90), (1500, 2100)])
def test_quicklook_shows_coherence_no_data_and_phase_where_they_are(shape):
    a = np.ones(shape, np.complex64)
    b = a.copy()
    b[shape[0] // 2 :] = np.exp(2j * np.pi * np.arange(shape[1]) / 5)
    a[:, : shape[1] // 3] = 0
    np.save("a.npy", a)
    np.save("b.npy", b)
    coherence(*PAIR, "--quicklook", "one.png")
    coherence(*PAIR, "--quicklook", "two.png", *ALL_LAYERS, ranks=2)
    one, two = (np.asarray(Image.open(name)).astype(int) for name in ("one.png", "two.png"))

    def colour(picture, down, across):
        return picture[int(down * picture.shape[0]), int(across * picture.shape[1])]

    assert max(one.shape) < 1200
    assert two.shape[1] > 1.9 * one.shape[1]
    assert colour(one, 0.3, 0.7).min() > 250
    assert colour(one, 0.7, 0.7).max() < 5
    assert np.ptp(colour(one, 0.3, 0.2)) > 30
    assert np.ptp(colour(two, 0.3, 0.85)) > 100


def test_info_describes_rasters_results_and_other_files(pair):
    np.save("big.npy", pair[0].astype(">c16"))
    assert info("big.npy") == {
        "file": "big.npy",
        "format": "npy",
        "shape": [61, 83],
        "dtype": "complex128",
        "byte_order": "big",
        "georeferencing": None,
    }
    pair[0].tofile("a.slc")
    assert info("a.slc", "--shape", "61x166", "--dtype", "cint16")["format"] == "headerless"
    save_hdf5("x.h5", pair[0], "HH")
    assert info("x.h5")["dtype"] == "complex64"
    save_hdf5("x.h5", pair[1], "VV")
    assert list(info("x.h5")["datasets"]) == ["/HH", "/VV"]

    coherence(*PAIR, "--looks", "3x9")
    assert info("out.h5")["layers"] == {"coherence": {"shape": [20, 9], "dtype": "float32"}}
    assert info("out.h5")["shape"] == info("out.h5:/coherence")["shape"] == [20, 9]
    text = halocorr("info", "out.h5", ranks=2).stdout
    assert [line.split() for line in text.splitlines()].count(["looks:", "3x9"]) == 1
