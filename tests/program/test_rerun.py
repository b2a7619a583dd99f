"""--resume on the complete outputs of the commands that record no progress."""

import os
from pathlib import Path

import numpy as np
import pytest
import sar_files as sar
from harness import halocorr, refused

CUBE = ["simulate", "cube", "--shape", "9x12", "--planes", 6]
SCENE = ["simulate", "scene", "--shape", "20x30"]
PICTURE = ["simulate", "picture", "--shape", "100x200"]
DECONVOLVE = ["deconvolve", "cube.npy", "--wavelengths", "1:2", "--device", "cpu"]
EXPORT = ["export", "cube.npy", "--index"]


@pytest.fixture(autouse=True)
def cube(empty_folder):
    np.save("cube.npy", np.random.default_rng(0).random((6, 9, 12), np.float32))


def state():
    files = [path for path in Path().rglob("*") if path.is_file()]
    return {path: (path.stat().st_ino, path.read_bytes()) for path in files}


@pytest.mark.parametrize(
    ("output", "job", "other"),
    [
        ("scene", SCENE, [*SCENE, "--seed", 1]),
        ("scene.h5", SCENE, [*SCENE, "--no-truth"]),
        ("picture", PICTURE, [*PICTURE, "--noise", 1]),
        ("picture.h5", PICTURE, [*PICTURE, "--objects", 2]),
        ("cube.h5", CUBE, [*CUBE, "--wavelengths", "1.5:2.5"]),
        ("cube.fits", CUBE, [*CUBE, "--wavelengths", "3:4.8"]),
        ("x.bin", ["simulate", "record"], ["simulate", "record", "--samples", 2**22 - 1]),
        ("clean.fits", DECONVOLVE, [*DECONVOLVE, "--order", 1]),
        ("model.fits", [*DECONVOLVE, "--model"], DECONVOLVE),
        ("figures.json", ["stats", "cube.npy"], ["stats", "cube.npy", "--band", 1]),
        ("plane.img", [*EXPORT, 0], [*EXPORT, 1]),
        ("plane.png", [*EXPORT, 0], [*EXPORT, 1]),
        pytest.param("plane.tif", [*EXPORT, 0], [*EXPORT, 1], marks=sar.needs_gdal),
    ],
)
def test_same_output_stays_and_any_other_is_refused(output, job, other):
    halocorr(*job, "-o", output)
    made = state()
    halocorr(*job, "-o", output, "--resume", ranks=2)
    refused([*other, "-o", output, "--resume"], "is not this run's result", "--overwrite")
    assert state() == made
    halocorr(*other, "-o", output, "--resume", "--overwrite")
    assert state() != made


def test_export_adds_the_planes_that_are_missing():
    job = ["export", "cube.npy", "-o", "{index}.npy"]
    halocorr(*job)
    os.remove("4.npy")
    Path("0.npy.aux.xml").write_text("statistics")
    halocorr(*job, "--resume")
    np.testing.assert_array_equal(np.load("4.npy"), np.load("cube.npy")[4])
    assert os.path.exists("0.npy.aux.xml")


@pytest.mark.parametrize(
    ("job", "notes"),
    [
        ([*SCENE, "-o", "."], "true_phase.npy"),
        ([*EXPORT, 0, "-o", "plane.img"], "plane.hdr"),
        ([*CUBE, "-o", "cube.fits"], "cube.fits"),
    ],
)
def test_stranger_under_one_of_the_names_stops_all_the_files(job, notes):
    Path(notes).write_text("notes")
    refused([*job, "--resume"], f"{notes} exists")
    assert Path(notes).read_text() == "notes"


def test_live_stream_never_takes_an_earlier_result_for_its_own():
    Path("out.h5").write_text("notes")
    refused(["correlate", "-", "-o", "out.h5", "--resume"], "out.h5 exists", input="x" * 640)
