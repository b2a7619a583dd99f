"""Runs the commands that the README and the docs show, on small inputs of the names they use."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import sar_files as sar
from harness import PROGRAM, ROOT, execute, halocorr, speckle_pair
from records import make_record

STARTS = ("halocorr ", "mpirun ", "digitizer | ")
# Stand-ins for a digitizer, and for snaphu, whose result has the form of a .cor file.
OTHER_PROGRAMS = "digitizer() { cat record.bin; }; snaphu() { cp pair.cor pair.unw; }"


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


def make_others():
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
    for job, name in (("coherence", "out.h5"), ("stack", "stack.h5")):
        if name in script and f"-o {name}" not in script:
            halocorr(job, "ref.npy", "sec.npy", *layers, "-o", name)


@sar.needs_gdal
@pytest.mark.parametrize("lines", list(examples()))
def test_commands_of_a_page_work_in_their_order(lines):
    make_scenes()
    make_others()
    make_results_read_by("\n".join(lines))
    script = [OTHER_PROGRAMS]
    for line in lines:
        # A page may show several ways to one name.
        if (output := re.search(r" -o ([\w.]+)", line)) and "--resume" not in line:
            script.append(f"rm -f {output[1]}")
        script.append(line)
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    done = execute(["bash", "-exc", "\n".join(script)], env={"PATH": path})
    assert done.returncode == 0, done.stderr
