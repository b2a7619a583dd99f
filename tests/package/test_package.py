"""Installs the build, moves the installation, and uses it as its users do."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import MPIRUN, PROGRAM, ROOT, assert_same_bits, execute, read_layers
from PIL import Image
from reference import assert_agrees, expected_layers

BUILD = PROGRAM.parents[1]
HAS_GDAL = (BUILD / "lib/halocorr_gdal.so").exists()
TWO_RANKS = [*MPIRUN, "-n", 2]

needs_gdal = pytest.mark.skipif(not HAS_GDAL, reason="built without GDAL")


def run(*line, **options):
    done = execute(line, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def setting(name):
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found else ""


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "first-prefix")
    yield (folder / "first-prefix").rename(folder / "moved here")
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def program(prefix):
    return prefix / setting("CMAKE_INSTALL_BINDIR") / "halocorr"


@pytest.fixture(scope="module")
def scene(program, prefix):
    folder = prefix.parent / "scene"
    run(program, "simulate", "scene", "-o", folder, "--shape", "120x180", "--seed", 1)
    return [folder / "reference.npy", folder / "secondary.npy"]


@pytest.fixture(scope="module")
def outside(prefix):
    """The build folder of the project that is beside this file."""
    source = shutil.copytree(Path(__file__).parent, prefix.parent / "outside")
    options = [f"-DCMAKE_PREFIX_PATH={prefix};{setting('CMAKE_PREFIX_PATH')}"]
    for name in ("CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "HDF5_ROOT", "CUDAToolkit_ROOT"):
        if setting(name):
            options.append(f"-D{name}={setting(name)}")
    run("cmake", "-S", source, "-B", source / "build", *options)
    run("cmake", "--build", source / "build", "--parallel", 2)
    return source / "build"


def assert_is_coherence(result, scene, **parameters):
    assert_agrees(read_layers(result), expected_layers(*map(np.load, scene), **parameters))


def test_nothing_leads_back_to_the_checkout(prefix, program):
    texts = {
        path: run("readelf", "--dynamic", path) for path in [program, *prefix.rglob("*.so")]
    } | {
        path: path.read_text()
        for path in prefix.rglob("*")
        if path.suffix in {".cmake", ".sh", ".sbatch", ".hpp"}
    }
    for path, text in texts.items():
        for folder in (f"{ROOT}/", str(BUILD), "first-prefix"):
            assert folder not in text, path
    assert all(path.resolve(strict=True).is_relative_to(prefix) for path in prefix.rglob("*"))


def test_headers_keep_to_their_own_folder_and_the_docs_are_there(prefix):
    assert os.listdir(prefix / "include") == ["halocorr"]
    docs = files_in(prefix / "share/doc/halocorr")
    assert docs >= {Path("LICENSE"), Path("README.md"), Path("docs/licences.md")}


def test_the_job_script_runs_the_installed_program_on_two_ranks(prefix, program, scene):
    jobs = prefix / "share/halocorr/jobs"
    assert os.access(jobs / "submit.sh", os.X_OK)
    # The launcher notes which program it is given.
    Path("site.sh").write_text(
        f"""launcher=(bash -c 'realpath "$0" >started; exec {" ".join(MPIRUN)} -n 2 "$0" "$@"')"""
    )
    job = {"HALOCORR_JOBS": str(jobs), "HALOCORR_SITE": "site.sh", "SLURM_JOB_ID": "1"}
    run("bash", jobs / "scene.sbatch", *scene, "-o", "out.h5", env=job)
    assert Path("started").read_text() == f"{program}\n"
    assert_is_coherence("out.h5", scene)


@needs_gdal
def test_the_program_exports_a_geotiff_through_the_installed_module(prefix, program, scene):
    run(*TWO_RANKS, program, "coherence", *scene, "-o", "out.h5")
    assert_is_coherence("out.h5", scene)
    run(program, "export", "out.h5:/coherence", "-o", "out.tif")
    with Image.open("out.tif") as picture:
        assert_same_bits({"coherence": np.asarray(picture)}, read_layers("out.h5"))

    (module,) = prefix.rglob("halocorr_gdal.so")
    hidden = module.rename(module.with_suffix(".hidden"))
    done = execute([program, "export", "out.h5:/coherence", "-o", "again.tif"])
    hidden.rename(module)
    assert done.returncode == 2
    assert "needs GDAL" in done.stderr


def test_another_project_matches_and_correlates_arrays(outside):
    assert run(outside / "on_arrays").splitlines() == [f"hit at 20,30 among {53 * 72}", "cross -14"]


def test_another_project_computes_in_memory(outside):
    said = run(outside / "in_memory").splitlines()
    assert said[0] == "cpu: right"
    assert os.environ.get("HALOCORR_REQUIRE_GPU") != "1" or said[1:] == ["gpu: right"]


@pytest.mark.parametrize("form", ["program", "python"])
def test_another_project_runs_the_driver_and_finds_the_module(outside, program, scene, form):
    inputs = ["a.tif", "b.tif"] if HAS_GDAL else scene
    if HAS_GDAL:
        for image, name in zip(scene, inputs, strict=True):
            run(program, "export", image, "-o", name)
    call = (
        "import ctypes, os, sys; words = (ctypes.c_char_p * 4)(*map(os.fsencode, sys.argv[1:]));"
        "sys.exit(ctypes.CDLL(sys.argv[1]).main(4, words))"
    )
    starts = {
        "program": [*TWO_RANKS, outside / "from_files"],
        "python": [sys.executable, "-c", call, outside / "libfrom_files_module.so"],
    }
    run(*starts[form], *inputs, "out.h5")
    assert read_layers("out.h5").keys() == {"coherence", "interferogram"}
    assert_is_coherence("out.h5", scene, looks=(3, 9), window=(1, 1))


def test_the_archive_holds_the_installation(prefix, program):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (archive,) = Path().glob("halocorr-*.tar.gz")
    run("tar", "xf", archive)
    unpacked = Path(archive.name.removesuffix(".tar.gz"))
    assert files_in(unpacked) == files_in(prefix)
    assert run(unpacked / program.relative_to(prefix), "--version") == run(program, "--version")
