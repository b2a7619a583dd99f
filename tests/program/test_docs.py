"""Runs the commands that the README and the docs show, on small inputs of the names they use."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import rioxarray
import sar_files as sar
import snaphu
from frames import make_frame, save_on_map
from harness import PROGRAM, ROOT, execute, halocorr, speckle_pair
from records import make_record

STARTS = ("halocorr ", "mpirun ", "digitizer | ")
DIGITIZER = "digitizer() { cat record.bin; }"


def run_script(text):
    path = f"{PROGRAM.parent}:{Path(snaphu.__file__).parent}:{os.environ['PATH']}"
    done = execute(["bash", "-exc", text], env={"PATH": path})
    assert done.returncode == 0, done.stderr


def last_block(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)[-1]


def is_runnable(line):
    """Those that need Slurm are tried in test_slurm.py."""
    return not line.startswith(("jobs/", "srun ", "export PATH")) and "..." not in line


def examples():
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
        scripts = [list(filter(is_runnable, b.replace("\\\n", "").splitlines())) for b in blocks]
        scripts = [lines for lines in scripts if any(line.startswith(STARTS) for line in lines)]
        if scripts:
            yield pytest.param([line for lines in scripts for line in lines], id=page.stem)


def make_scenes():
    pair = speckle_pair((60, 90))
    for folder in ("cslc", "stack.data", "merged/SLC/20180813", "merged/SLC/20180819"):
        os.makedirs(folder)
    for image, role, day in zip(pair, ("ref", "sec"), (13, 19), strict=True):
        date = f"201808{day}"
        np.save(role, image)
        sar.gamma(image, date, date=f"2018 8 {day}")
        sar.mosaic(image, f"merged/SLC/{date}/{date}")
        shutil.copy(sar.opera(image, f"OPERA_L2_CSLC-S1_T087-185683-IW2_{date}T161651Z"), "cslc")
    for image, stem in zip(pair, ("IW1_VV_mst_31Mar2023", "IW1_VV_slv1_12Apr2023"), strict=True):
        sar.snap(image, stem)
        for path in Path().glob(f"?_{stem}.*"):
            shutil.move(path, "stack.data")
    np.zeros(pair[0].shape, ">f4").tofile("20180813_20180819.sim_unw")
    Path("dates.txt").write_text("20180813.rslc\n20180819.rslc\n")
    with open("ref.slc", "wb") as swath:
        swath.truncate(13509 * 21632 * 4)


def make_geometry_and_frame():
    os.mkdir("merged/geom_reference")
    for name, degrees in zip(("lat", "lon"), 34 + 1e-4 * np.indices((60, 90)), strict=True):
        header = Path(sar.envi(degrees, name)).with_suffix(".hdr")
        header.rename(f"merged/geom_reference/{name}.rdr.full.hdr")
        os.rename(f"{name}.img", f"merged/geom_reference/{name}.rdr.full")
    make_frame(17, shape=(40, 60), first_date="2020-07-01", folder="frame")
    sar.gdal("gdal_translate", save_on_map(np.ones((90, 90), np.uint8), "land"), "land.tif")


def make_others():
    halocorr("simulate", "stack", "-o", "slcs", "--shape", "30x60", "--dates", 5)
    for name in ("record.bin", "board1.bin", "board2.bin", "cell.abf"):
        make_record(530_000).tofile(name)
    cube = np.random.default_rng(0).random((120, 100, 80), np.float32)
    np.save("cube", cube)
    np.save("ship", cube[0, 20:28, 30:39])
    cards = {"EXTNAME": "'DATA'", "CRVAL3": 1.5, "CRPIX3": 1, "CDELT3": 0.005}
    sar.fits("cube.fits", [(cube, cards)])
    for name in ("picture", "i", "q"):
        sar.translated(".tif")(cube[0], name)


def make_results_read_by(script):
    layers = ["--layers", "coherence,interferogram"]
    for name in ("out.h5", "old.h5", "new.h5", "stack.h5"):
        job = "stack" if name == "stack.h5" else "coherence"
        if name in script and f"-o {name}" not in script:
            halocorr(job, "ref.npy", "sec.npy", *layers, "-o", name)


@sar.needs_gdal
@pytest.mark.parametrize("lines", list(examples()))
def test_commands_of_a_page_work_in_their_order(lines):
    make_scenes()
    make_others()
    if any("frame/" in line or "--lat" in line for line in lines):
        make_geometry_and_frame()
    make_results_read_by("\n".join(lines))
    script = [DIGITIZER]
    for line in lines:
        # A page may show several ways to one name.
        if (output := re.search(r" -o ([\w.]+)", line)) and "--resume" not in line:
            script.append(f"rm -rf {output[1]}")
        script.append(line)
    run_script("\n".join(script))


@sar.needs_gdal
def test_snaphu_recipe_unwraps_a_ramp_and_leaves_void_pixels_void():
    ramp = 0.7 * np.arange(60) + 0.4 * np.arange(40)[:, None]
    lake = np.zeros(ramp.shape, bool)
    lake[10:20, 25:40] = True
    np.save("flat.npy", np.ones(ramp.shape, np.complex64))
    image = sar.opera(np.where(lake, 0, np.exp(1j * ramp)).astype(np.complex64), "ramp")
    halocorr("coherence", image, "flat.npy", "-o", "pair.nc", "--layers", "coherence,interferogram")
    run_script(last_block("workflows.md", "sh"))
    with rioxarray.open_rasterio("unwrapped.tif") as unwrapped:
        assert unwrapped.rio.crs.to_epsg() == 32632
        assert unwrapped.rio.transform().to_gdal() == sar.UTM_GRID
        error = unwrapped.values[0] - ramp
    np.testing.assert_array_equal(np.isnan(error), lake)
    assert np.ptp(error[~lake]) < 1e-3


def test_xarray_example_keeps_the_coordinate_system():
    image = sar.opera(speckle_pair((20, 40))[0], "a")
    halocorr("coherence", image, image, "-o", "out.h5")
    names = {}
    exec(last_block("results.md", "python"), names)
    assert names["dataset"]["coherence"].rio.crs.to_epsg() == 32632
