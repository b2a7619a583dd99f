"""Exports of results that have dates: planes by name, bands, points, pictures and MintPy."""

import contextlib
import csv
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import rioxarray
import sar_files as sar
import xarray
from harness import ENVIRONMENT, command, execute, halocorr, info, read_layers, refused
from PIL import Image
from series import WAVELENGTH

DATES = ["20200101", "20200113", "20200125", "20200206", "20200218"]


def run_chain(on_map=False, *words):
    model = ["--shape", "90x180", "--dates", 5, "--water", 0]
    halocorr("simulate", "stack", "-o", "s", *model)
    images = sorted(Path("s").glob("20*.npy"))
    if on_map:
        images = [sar.envi(np.load(path), path.stem, sar.MAP_INFO) for path in images]
    halocorr("displacement", *images, "-o", ".", "--wavelength", WAVELENGTH, *words)
    return read_layers("timeseries.nc")


def test_planes_are_picked_and_named_by_pair_and_date():
    displacement = run_chain()["displacement"]
    halocorr("export", "timeseries.nc:/displacement", "--date", "2020-01-25", "-o", "one.npy")
    np.testing.assert_array_equal(np.load("one.npy"), displacement[2])
    halocorr("export", "timeseries.nc:/displacement", "-o", "d/{date}.npy")
    assert sorted(path.stem for path in Path("d").iterdir()) == DATES
    halocorr("export", "unwrapped.nc:/unwrapped", "--pair", "20200113_20200125", "-o", "pair.npy")
    np.testing.assert_array_equal(np.load("pair.npy"), read_layers("unwrapped.nc")["unwrapped"][3])
    job = ["export", "timeseries.nc:/displacement", "-o", "x.npy"]
    refused([*job, "--date", "20200102"], "--date 20200102 is not in", "20200101 to 20200218")
    refused([*job, "--pair", "20200113_20200125"], "no pairs")
    refused([*job, "--date", DATES[0], "--index", 0], "Give one")
    refused([*job, "--index", 0, "--cog"], "--cog", ".tif")


@pytest.mark.parametrize("extension", ["img", pytest.param("tif", marks=sar.needs_gdal)])
def test_exported_pairs_keep_their_dates_and_give_the_same_series(extension):
    expected = run_chain(False, "--reference", "3,4")["displacement"]
    halocorr("export", "unwrapped.nc:/unwrapped", "-o", f"first/{{index}}.{extension}")
    halocorr("export", f"first/3.{extension}", "-o", f"{{pair}}.{extension}")
    assert Path(f"20200113_20200125.{extension}").exists()
    halocorr(
        "timeseries", *Path("first").glob(f"*.{extension}"), "--reference", "3,4", "-o", "t.h5"
    )
    np.testing.assert_allclose(read_layers("t.h5")["displacement"], expected, atol=1e-8)


@sar.needs_gdal
@pytest.mark.parametrize("words", [[], ["--compress", "lzw"], ["--cog"]])
def test_geotiff_has_a_band_for_each_date(words):
    displacement = run_chain(True)["displacement"]
    halocorr("export", "timeseries.nc:/displacement", "-o", "all.tif", "--memory", "8K", *words)
    with rioxarray.open_rasterio("all.tif") as bands:
        np.testing.assert_array_equal(bands, displacement)
        assert bands.long_name == tuple(DATES)
        assert bands.rio.crs.to_epsg() == 32632
    structure = json.loads(sar.gdal("gdalinfo", "-json", "all.tif"))["metadata"]["IMAGE_STRUCTURE"]
    assert structure.get("COMPRESSION") == [None, "DEFLATE", "LZW"][len(words)]
    # GDAL 3.13 calls any small tiled file a COG, but only its COG driver writes this mark.
    assert (b"LAYOUT=IFDS_BEFORE_DATA" in Path("all.tif").read_bytes()) == ("--cog" in words)
    assert not list(Path().glob("*partial*"))
    halocorr("export", "all.tif", "-o", "again.tif")
    halocorr("export", "again.tif", "--date", DATES[3], "-o", "one.npy")
    np.testing.assert_array_equal(np.load("one.npy"), displacement[3])


def table(*words):
    halocorr("export", *words, "-o", "x.csv", "--overwrite")
    with open("x.csv") as file:
        return list(csv.reader(file))


def test_points_give_their_history():
    displacement = run_chain()["displacement"]
    heading, *rows = table("timeseries.nc:/displacement", "--at", "3,4", "--at", "29,0")
    assert heading == ["date", "r3c4", "r29c0"]
    assert [row[0] for row in rows] == DATES
    np.testing.assert_array_equal(np.float32(rows)[:, 1:], displacement[:, [3, 29], [4, 0]])
    assert table("unwrapped.nc:/component", "--at", "1,1")[:2] == [
        ["pair", "r1c1"],
        ["20200101_20200113", "1"],
    ]
    assert table("s/20200101.npy", "--at", "1,1")[0] == ["index", "r1c1_real", "r1c1_imag"]
    refused(["export", "timeseries.nc:/velocity", "--at", "30,0", "-o", "y.csv"], "30,0 is outside")
    refused(["export", "timeseries.nc:/velocity", "-o", "y.csv"], "--at")


@pytest.mark.parametrize("name", ["cube.fits", "cube.h5:/cube"])
def test_spaxel_gives_its_spectrum(name):
    size = ["--shape", "8x9", "--planes", 4, "--wavelengths", "1.5:2.25"]
    halocorr("simulate", "cube", "-o", name.split(":")[0], *size)
    heading, *rows = table(name, "--at", "4,4")
    assert heading == ["wavelength", "r4c4"]
    np.testing.assert_allclose(np.float64(rows)[:, 0], [1.5, 1.75, 2, 2.25])


def test_picture_takes_a_scale_a_range_and_a_bar():
    np.save("x.npy", np.tile([-5, -1, 0, 1, np.nan], (7, 1)))
    halocorr("export", "x.npy", "-o", "x.png", "--colormap", "diverging", "--range", "-1,1")
    low, also_low, middle, high, void = np.array(Image.open("x.png").convert("RGBA"))[0].tolist()
    assert low == also_low
    assert low[0] > 2 * low[2]
    assert high[2] > 2 * high[0]
    assert min(middle) > 240
    assert void[3] == 0
    halocorr("export", "x.npy", "-o", "bar.png", "--colorbar")
    width, height = Image.open("bar.png").size
    assert width > 200
    assert height > 40
    refused(["export", "x.npy", "-o", "y.png", "--range", "1,1"], "--range")
    refused(["export", "x.npy", "-o", "y.png", "--colormap", "jet"], "sequential, diverging")


def test_time_is_declared_and_info_fits_a_terminal():
    halocorr("simulate", "stack", "-o", "s", "--shape", "12x24", "--dates", 40)
    halocorr("stack", *Path("s").glob("20*"), "-o", "out.h5", "--pairs", "sequential:3")
    with xarray.open_dataset("out.h5", engine="h5netcdf") as result:
        assert {"time", "pair_name", "reference_time", "secondary_time"} <= set(result.coords)
        assert result.coherence.secondary_time[2] == np.datetime64("2020-02-06")
    assert info("out.h5")["pairs"][2] == "20200101_20200206"

    def on_terminal(*words):
        ours, theirs = pty.openpty()
        with subprocess.Popen(command("info", "out.h5", *words), stdout=theirs, env=ENVIRONMENT):
            os.close(theirs)
            text = b""
            with contextlib.suppress(OSError):
                while more := os.read(ours, 4096):
                    text += more
        os.close(ours)
        return text.decode().splitlines()

    brief = on_terminal()
    assert len(brief) <= 24
    assert max(map(len, brief)) <= 80
    assert any("114, from 20200101_20200113" in line for line in brief)
    assert on_terminal("--verbose") == halocorr("info", "out.h5").stdout.splitlines()


def mintpy(program, *words):
    done = execute([program, *words], env={"MPLBACKEND": "agg"})
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("ifgram_inversion.py"), reason="MintPy is not installed")
@pytest.mark.parametrize("on_map", [False, True])
def test_mintpy_gets_our_velocity_from_the_exports(on_map):
    Path("pairs.txt").write_text("1 0\n1 2\n0 2\n3 1\n2 3\n2 4\n3 4\n")
    ours = run_chain(on_map, "--no-repair", "--pairs", "pairs.txt")
    halocorr("export", "unwrapped.nc", "--to", "mintpy", "-o", "stack")
    halocorr("export", "timeseries.nc", "--to", "mintpy", "-o", "series")
    mintpy("ifgram_inversion.py", "stack/inputs/ifgramStack.h5", "-w", "no")
    for series in ("timeseries.h5", "series/timeseries.h5"):
        mintpy("timeseries2velocity.py", series, "-o", "velocity.h5")
        with h5py.File("velocity.h5") as file:
            np.testing.assert_allclose(file["velocity"], ours["velocity"], atol=2e-5)
            assert file.attrs.get("UTM_ZONE") == ("32N" if on_map else None)
    for name in ("series/velocity.h5", "series/timeseries.h5", "stack/inputs/ifgramStack.h5"):
        mintpy("view.py", name, "--nodisplay", "--dpi", 30)


def test_mintpy_files_have_its_datasets_and_swap_reversed_pairs():
    Path("pairs.txt").write_text("1 2\n1 0\n2 3\n3 4\n")
    ours = run_chain(True, "--pairs", "pairs.txt")
    for name in ("unwrapped.nc", "timeseries.nc"):
        halocorr("export", name, "--to", "mintpy", "-o", "m")
    with h5py.File("m/inputs/ifgramStack.h5") as file:
        assert file["date"][0].tolist() == [b"20200101", b"20200113"]
        assert file["dropIfgram"].dtype == bool
        unwrapped = read_layers("unwrapped.nc")["unwrapped"]
        np.testing.assert_array_equal(file["unwrapPhase"][:2], [-unwrapped[1], unwrapped[0]])
    with h5py.File("m/velocity.h5") as file:
        np.testing.assert_array_equal(file["velocity"], ours["velocity"])
        assert float(file.attrs["X_STEP"]) == 30
    refused(["export", "linked.nc", "--to", "mintpy", "-o", "n"], "unwrap or timeseries")
    refused(["export", "timeseries.nc", "--to", "mintpy", "-o", "m"], "--overwrite")
