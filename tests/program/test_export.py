"""Georeferencing in results, and every format of export. GDAL is the judge of positions."""

import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest
import sar_files as sar
import xarray
from harness import ALL_LAYERS, coherence, halocorr, info, read_layers, refused
from PIL import Image
from sar_files import gdal, needs_gdal


def grid_of(name):
    """The transform, and the system as GDAL identifies it."""
    transform = json.loads(gdal("gdalinfo", "-json", name))["geoTransform"]
    return transform, gdal("gdalsrsinfo", "-o", "epsg", name).split()[-1]


def result_and_exports(layer):
    for path in ("x.tif", "x.img"):
        halocorr("export", f"out.h5:/{layer}", "-o", path, "--overwrite")
    return [f'NETCDF:"out.h5":{layer}', "x.tif", "x.img"]


@needs_gdal
@pytest.mark.parametrize("layer", ["coherence", "interferogram"])
def test_looks_keep_the_corner_and_multiply_the_pixel(pair, layer):
    coherence(
        sar.opera(pair[0], "a"), sar.opera(pair[1], "b"), "--looks", "3x6", *ALL_LAYERS, ranks=2
    )
    for name in result_and_exports(layer):
        assert grid_of(name) == ([470000, 30, 0, 5550000, 0, -30], "EPSG:32632"), name


@needs_gdal
@pytest.mark.parametrize(
    "words", [["--looks", "2x4"], ["--looks", "3x5", "--region", "7:50,11:70"]]
)
def test_marked_pixel_keeps_its_map_position(words):
    image = np.ones((61, 83), np.complex64)
    image[20, 33] = 1000
    name = sar.envi(image, "a", sar.MAP_INFO)
    brightest = coherence(name, name, *words, "--layers", "amplitude")["amplitude_reference"].max()
    for name in result_and_exports("amplitude_reference"):
        found = gdal("gdallocationinfo", "-valonly", "-geoloc", name, 470167.5, 5549795)
        assert float(found) == pytest.approx(brightest), name


@needs_gdal
@pytest.mark.parametrize(
    ("epsg", "corners"), [(4326, [8, 51, 8.83, 50.39]), (3031, [0, 0, 830, 610])]
)
def test_other_systems_and_northward_grids(pair, epsg, corners):
    name = sar.translated(".tif", "-a_srs", f"EPSG:{epsg}", "-a_ullr", *corners)(pair[0], "a")
    coherence(name, "b.npy")
    transform, system = grid_of(name)
    in_result, *exports = result_and_exports("coherence")
    assert grid_of(in_result)[1] == system
    for export in exports:
        assert grid_of(export) == (pytest.approx(transform), system), export


def test_xarray_has_map_coordinates(pair):
    coherence(sar.opera(pair[0], "a"), "b.npy", "--looks", "3x6", "--region", "2:,4:")
    with xarray.open_dataset("out.h5", engine="h5netcdf", decode_coords="all") as dataset:
        assert dataset.coherence.dims == ("y", "x")
        assert (dataset.x[0], dataset.y[1]) == (470020 + 15, 5549980 - 45)
        assert "UTM zone 32N" in dataset.coherence.spatial_ref.crs_wkt
    facts = info("out.h5")
    assert facts["georeferencing"]["geotransform"] == [470020, 30, 0, 5549980, 0, -30]


def test_plain_exports_hold_the_layer(pair):
    layers = coherence("a.npy", "b.npy", *ALL_LAYERS)
    assert np.isnan(layers["coherence"]).any()
    halocorr("export", "out.h5:/coherence", "-o", "x.npy", "--memory", "20KiB", ranks=2)
    assert np.load("x.npy").tobytes() == layers["coherence"].tobytes()
    halocorr("export", "out.h5:/coherence", "-o", "x.cor", "--nodata", -1)
    assert Path("x.cor").read_bytes() == np.nan_to_num(layers["coherence"], nan=-1).tobytes()
    halocorr("export", "out.h5:/interferogram", "-o", "x.int", "--nodata", 0)
    assert Path("x.int").read_bytes() == np.nan_to_num(layers["interferogram"]).tobytes()
    halocorr("export", "x.cor", "-o", "back.npy")
    np.testing.assert_array_equal(np.load("back.npy"), layers["coherence"])
    halocorr("export", "out.h5:/coherence", "-o", "x.png")
    assert abs(np.array(Image.open("x.png")) - 255 * np.nan_to_num(layers["coherence"])).max() <= 1


@needs_gdal
def test_geotiff_holds_the_layer_and_the_radar_facts(pair):
    layer = coherence(sar.gamma(pair[0], "a"), sar.gamma(pair[1], "b"))["coherence"]
    halocorr("export", "out.h5:/coherence", "-o", "x.tif", "--memory", "20KiB")
    np.testing.assert_array_equal(np.array(Image.open("x.tif")), layer)
    facts = json.loads(gdal("gdalinfo", "-json", "x.tif"))
    assert "geoTransform" not in facts
    assert facts["metadata"][""]["range_spacing"] == "2.5"


def test_planes_of_a_stack_are_named_by_their_dates():
    halocorr("simulate", "scene", "-o", "s", "--shape", "40x50", "--dates", 3, "--no-truth")
    halocorr("stack", *Path("s").iterdir(), "-o", "out.h5", *ALL_LAYERS)
    planes = read_layers("out.h5")["interferogram"]
    job = ["export", "out.h5:/interferogram", "-o"]
    halocorr(*job, "ifg/{pair}.int", "--memory", "64KiB")
    for plane, pair in zip(planes, ["20200101_20200113", "20200113_20200125"], strict=True):
        assert Path(f"ifg/{pair}.int").read_bytes() == plane.tobytes()
    assert len(os.listdir("ifg")) == 4
    halocorr(*job, "x.npy", "--index", 1)
    assert np.load("x.npy").tobytes() == planes[1].tobytes()
    refused([*job, "y.npy"], "2 planes", "--index", ranks=2)
    refused([*job, "y.npy", "--index", 2], "0 to 1")
    refused([*job, "x.npy", "--index", 0], "--overwrite")
    refused([*job, "y.cor", "--index", 0], "a .cor file is real")
    refused([*job, "y.jpg", "--index", 0], ".tif, .img")


def test_export_spares_the_header_of_its_input(pair):
    os.rename(sar.envi(pair[0], "x"), "x.slc")
    refused(["export", "x.slc", "-o", "x.img", "--overwrite"], "would overwrite the input x.hdr")


@needs_gdal
def test_failed_geotiff_leaves_the_earlier_file():
    """The limit lets the samples through, but not the TIFF's own bytes as well."""
    np.save("a.npy", np.ones((2048, 2048), np.float32))
    Path("x.tif").write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**24 + 100, 2**24 + 100))

    refused(
        ["export", "a.npy", "-o", "x.tif", "--overwrite"],
        "cannot write x.tif",
        status=1,
        preexec_fn=limit,
    )
    assert Path("x.tif").read_text() == "earlier"
