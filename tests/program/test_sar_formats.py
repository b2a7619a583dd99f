"""The files of SAR processors: the same bits from each, and a cause for each refusal."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
from harness import ALL_LAYERS, assert_same_bits, coherence, halocorr, info, read_layers, refused
from PIL import Image
from sar_files import needs_gdal


@pytest.mark.parametrize(
    "writers", [sar.WRITERS, pytest.param(sar.GDAL_WRITERS, marks=needs_gdal)], ids=["own", "gdal"]
)
@pytest.mark.parametrize("scene", ["speckle", "frankfurt"])
def test_every_format_gives_the_bits_of_npy(pair, real_data, device, writers, scene):
    """Each format is one date of a stack, and is paired with the same secondary."""
    first, second = "a.npy", "b.npy"
    if scene == "frankfurt":
        first, second = (
            real_data("sentinel1_frankfurt") / f"{name}.npy" for name in ("reference", "secondary")
        )
    names = [save(np.load(first), f"é {name}") for name, save in writers.items()]
    Path("pairs.txt").write_text("".join(f"{i + 1} 0\n" for i in range(len(names))))
    common = [*ALL_LAYERS, "--region", "3:,5:", "--memory", "4MiB"]
    expected = coherence(first, second, *common, device=device)
    common += ["--pairs", "pairs.txt", "--dates", "none", "--device", device, "--overwrite"]
    bands = ["--band", 2] if "bil" in writers else []
    for ranks in (1, 3):
        halocorr(
            "stack",
            second,
            *names,
            *common,
            *bands,
            "--memory",
            "16MiB",
            "-o",
            "stack.h5",
            ranks=ranks,
        )
        layers = read_layers("stack.h5")
        for i, name in enumerate(names):
            for layer, plane in expected.items():
                assert layers[layer][i].tobytes() == plane.tobytes(), (name, layer)


def test_declared_no_data_must_match_the_whole_sample(pair, device):
    a = pair[0]
    a[5, 5], a[6, 6] = -9999, -9999 + 1j
    name = sar.envi(a, "x", "data ignore value = -9999\n")
    assert np.argwhere(
        np.isnan(coherence(name, "b.npy", device=device)["coherence"][5:7, 5:7])
    ).tolist() == [[0, 0]]


def test_masks_and_phases_in_other_formats(pair):
    mask, phase = abs(pair[0]) > 80, pair[1].real.astype(np.int16)
    np.save("mask.npy", mask)
    np.save("phase.npy", np.where(phase == 5, np.nan, phase * 0.25 + 1))
    expected = coherence("a.npy", "b.npy", "--mask", "mask.npy", "--flatten", "phase.npy")
    scaled = {"EXTNAME": "'PHASE'", "BSCALE": "2.5D-1", "BZERO": 1, "BLANK": 5}
    sar.fits("x.fits", [(mask.astype(np.uint8), {}), (phase, scaled)])
    assert_same_bits(
        coherence("a.npy", "b.npy", "--mask", "x.fits", "--flatten", "x.fits[phase]"), expected
    )
    refused(["info", "x.fits[DATA]"], "no image [DATA]", "[PHASE]")
    if sar.HAS_GDAL:
        Image.fromarray(mask).save("mask.png")
        words = ["--mask", "mask.png", "--flatten", "phase.npy", "--memory", "100KiB"]
        assert_same_bits(coherence("a.npy", "b.npy", *words), expected)


def test_default_polarization_is_one_that_all_inputs_hold(pair):
    a, b = pair
    sar.nisar(b, "a")
    sar.nisar(a, "a", polarization="VV")
    sar.nisar(b, "a", frequency="B")
    sar.nisar(b, "b", polarization="VV")
    expected = coherence("a.npy", "b.npy", *ALL_LAYERS)
    done = halocorr("coherence", "a.h5", "b.h5", "-o", "x.h5", "--device", "cpu", *ALL_LAYERS)
    assert "VV polarization of frequency A" in done.stderr
    assert_same_bits(read_layers("x.h5"), expected)
    choice = ["--polarization", "vv,HH", "--frequency", "A,b"]
    assert_same_bits(coherence("a.h5", "a.h5", *choice, *ALL_LAYERS), expected)
    refused(
        ["coherence", "a.h5", "b.h5", "-o", "y.h5", "--polarization", "HH"],
        "b.h5 holds A/VV, but not HH",
    )


def test_radar_geometry_follows_looks_and_region(pair):
    images = sar.gamma(pair[0], "a"), sar.gamma(pair[1], "b", date="2018 08 19")
    coherence(*images, "--looks", "3x4", "--region", "1:,10:")
    with h5py.File("out.h5") as file:
        assert file.attrs["wavelength"] == pytest.approx(0.0554657646)
        assert (file.attrs["range_spacing"], file.attrs["azimuth_spacing"]) == (10, 42)
        assert file.attrs["near_range"] == 800000 + 11.5 * 2.5
        assert (file.attrs["reference_date"], file.attrs["secondary_date"]) == (
            "20180813",
            "20180819",
        )


def edited(save, header, old, new):
    def spoil(image):
        name = save(image, "x")
        Path(header).write_text(Path(header).read_text().replace(old, new))
        return name

    return spoil


def without(save, path):
    def spoil(image):
        name = save(image, "x")
        os.remove(path)
        return name

    return spoil


def scrambled(save):
    def spoil(image):
        name = save(image, "x")
        with open(name, "r+b") as file:
            file.seek(os.path.getsize(name) // 3)
            file.write(b"\xff" * 3000)
        return name

    return spoil


def truncated_tiff(image):
    name = sar.translated(".tif")(image, "x")
    os.truncate(name, 30000)
    return name


@pytest.mark.parametrize(
    ("spoil", "phrases"),
    [
        (
            edited(sar.gamma, "x.rslc.par", "FCOMPLEX", "SCOMPLEX"),
            ["holds 40504 bytes", "61x83 SCOMPLEX (20252"],
        ),
        (edited(sar.gamma, "x.rslc.par", " 83", " 99999999999"), ["x.rslc.par", "limits"]),
        (edited(sar.gamma, "x.rslc.par", "azimuth_lines", "nlines"), ["lacks 'azimuth_lines'"]),
        (
            edited(sar.isce, "x.slc.xml", ">83<", ">80<"),
            ["holds 40504 bytes", "x.slc.xml describes 61x80"],
        ),
        (edited(sar.isce, "x.slc.xml", "</imageFile>", ""), ["damaged XML"]),
        (edited(sar.envi, "x.hdr", "bands = 1", "bands = 1e15"), ["limits"]),
        (edited(sar.raw_vrt, "x.slc.vrt", '"61"', '"2000000000"'), ["holds 42656 bytes"]),
        (edited(sar.mosaic, "x.slc.full.vrt", "x_0.slc", "x.slc.full"), ["nested more than 8"]),
        (without(sar.mosaic, "x_26.slc"), ["x_26.slc", "No such file"]),
        (
            edited(sar.mosaic, "x.slc.full.vrt", "<NODATA>", "<ScaleRatio>2</ScaleRatio><NODATA>"),
            ["GDAL would drop"],
        ),
        (
            edited(
                sar.mosaic,
                "x.slc.full.vrt",
                "<NODATA>",
                '<SourceProperties RasterXSize="90"/><NODATA>',
            ),
            ["as 30x90"],
        ),
        (without(sar.snap, "q_x.img"), ["q_x.img is missing"]),
        (lambda image: sar.envi(image, "x", interleave="bil"), ["2 bands", "--band"]),
        (
            lambda image: sar.opera(image, "x", (470002.5, *sar.UTM_GRID[1:])),
            ["(470002.5, 5550000)", "(470000, 5550000)"],
        ),
        (
            lambda image: sar.envi(image, "x", sar.MAP_INFO.replace("32,", "33,")),
            ["EPSG:32633", "EPSG:32632"],
        ),
        (scrambled(sar.translated(".tif", "-co", "COMPRESS=DEFLATE")), ["x.tif", "corrupt"]),
        (truncated_tiff, ["x.tif"]),
    ],
)
def test_bad_input_is_refused_with_its_cause(pair, spoil, phrases):
    if phrases[0] in ("x.tif", "GDAL would drop") and not sar.HAS_GDAL:
        pytest.skip("GDAL is not installed")
    refused(["coherence", spoil(pair[0]), sar.opera(pair[1], "b"), "-o", "out.h5"], *phrases)


def test_headers_and_parts_are_never_overwritten(pair):
    job = ["coherence", sar.snap(pair[0], "x"), sar.mosaic(pair[1], "y"), "--overwrite", "-o"]
    for path in ("q_x.hdr", "y_0.slc"):
        refused([*job, path], "would overwrite the input")


def test_without_gdal_only_its_formats_are_refused(pair):
    absent = {"HALOCORR_GDAL_MODULE": "/absent.so"}
    coherence(sar.mosaic(pair[0], "x"), sar.opera(pair[1], "y"), env=absent)
    halocorr("export", "out.h5:/coherence", "-o", "x.cor", env=absent)
    refused(["export", "out.h5:/coherence", "-o", "x.tif"], "needs GDAL", env=absent)


@pytest.mark.parametrize(
    ("folder", "pattern", "expected"),
    [
        ("nisar", "winnipeg.h5", {"format": "nisar", "shape": [250, 250], "date": "20120717"}),
        ("nisar", "calib*.h5", {"dtype": "complex32", "range_spacing": 8.922394583350979}),
        ("isce2", "*.slc.xml", {"format": "isce", "shape": [250, 250], "georeferencing": None}),
        ("gamma", "output*.par", {"shape": [29475, 20748], "dtype": "cint16", "date": "20170411"}),
        ("muse", "subcub*.fits", {"shape": [500, 30, 30], "dtype": "float32"}),
        pytest.param(
            "sentinel1_tiff",
            "*.tiff",
            {"shape": [13500, 21169], "dtype": "cint16", "georeferencing": None},
            marks=needs_gdal,
        ),
    ],
)
def test_real_files_are_described(real_data, folder, pattern, expected):
    facts = info(*real_data(folder).glob(pattern))
    assert {key: facts[key] for key in expected} == expected


def test_real_grids(real_data):
    grid = info(*real_data("opera").glob("*.h5"))["georeferencing"]
    assert (grid["epsg"], grid["first_centre"], grid["spacing"]) == (
        32605,
        [157322.5, 2172295],
        [5, -10],
    )
    # As gdalinfo has it.
    grid = info(real_data("snap") / "C12_real.img")["georeferencing"]
    assert grid["corner"] == pytest.approx([-10.870966607239186, 59.494962423247017], abs=1e-12)


def test_real_fits_image(real_data):
    halocorr("export", real_data("muse") / "HST-HDFS.fits", "-o", "x.npy")
    image = np.load("x.npy")
    assert image[333, 16] == np.nanmax(image) == pytest.approx(0.0654582381)
    assert np.nanmean(image, dtype=float) == pytest.approx(1.99149848e-05)
