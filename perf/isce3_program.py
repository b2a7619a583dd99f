"""The whole program on the CPU alone, beside ISCE3's Crossmul on the same cores.

Run on its own with REFERENCE SECONDARY FOLDER, this times Crossmul and prints JSON.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from measuring import Bench, Figures, is_installed, machine_of, median, output_of, timed_run
from results import Section

ROWS, COLS = 6144, 20480
LOOKS = (3, 9)
CELLS = (ROWS // LOOKS[0], COLS // LOOKS[1])
LAYERS = {"interferogram": "complex64", "coherence": "float32"}

# Crossmul's default is 1024. Smaller blocks stay in the cache.
BLOCK_LINES = (24, 96, 1024)


def time_crossmul(reference: str, secondary: str, folder: str) -> dict[str, float]:
    """From opening the files to closing them, for each size of block."""
    from isce3.io import Raster
    from isce3.signal import Crossmul
    from osgeo import gdal

    def run(lines: int) -> float:
        start = time.perf_counter()
        crossmul = Crossmul(range_looks=LOOKS[1], az_looks=LOOKS[0])
        crossmul.oversample_factor, crossmul.lines_per_block = 1, lines
        outputs = [
            Raster(f"{folder}/{layer}.bin", CELLS[1], CELLS[0], 1, kind, "ENVI")
            for layer, kind in zip(LAYERS, (gdal.GDT_CFloat32, gdal.GDT_Float32), strict=True)
        ]
        crossmul.crossmul(Raster(reference), Raster(secondary), *outputs)
        outputs.clear()
        return time.perf_counter() - start

    run(BLOCK_LINES[0])
    return {str(lines): run(lines) for lines in BLOCK_LINES}


def with_header(image: Path) -> Path:
    """Lets GDAL read a .npy file in place."""
    fields = {"samples": COLS, "lines": ROWS, "bands": 1, "data type": 6, "byte order": 0}
    fields["header offset"] = image.stat().st_size - 8 * ROWS * COLS
    lines = ["ENVI", *(f"{key} = {value}" for key, value in fields.items())]
    link = image.with_suffix(".slc")
    link.with_suffix(".slc.hdr").write_text("\n".join(lines) + "\n")
    link.symlink_to(image.name)
    return link


def check_agreement(result: Path, folder: Path) -> None:
    import h5py

    with h5py.File(result) as file:
        for layer, dtype in LAYERS.items():
            theirs = np.fromfile(folder / f"{layer}.bin", dtype).reshape(CELLS)
            np.testing.assert_allclose(file[layer][()], theirs, atol=1e-5 * abs(theirs).max())


def measure(bench: Bench) -> tuple[Figures, Section]:
    folder, result = bench.folder, bench.folder / "result.h5"
    bench.simulate("scene", "-o", folder, "--shape", f"{ROWS}x{COLS}", "--no-truth", "--border", 0)
    pair = [with_header(folder / name) for name in ("reference.npy", "secondary.npy")]
    job = ["coherence", *pair, "--looks", "{}x{}".format(*LOOKS), "--layers", ",".join(LAYERS)]
    python = os.environ.get("ISCE3_PYTHON", sys.executable if is_installed("isce3") else None)

    def one_round() -> Figures:
        figures = timed_run(bench, result, *job, device="cpu")
        if python:
            # ISCE3 prints its progress before that.
            last_line = output_of(python, __file__, *pair, folder).splitlines()[-1]
            figures["isce3_s"] = json.loads(last_line)
            check_agreement(result, folder)
        return figures

    timed_run(bench, result, *job, device="cpu")
    rounds = [one_round() for _ in range(bench.repeats)]
    section = Section(f"CPU alone, {ROWS}x{COLS} complex64", machine_of(rounds[0]["report"]))
    row = section.add("looks 3x9, two layers", median(rounds, "seconds"), "s")
    times = [each["isce3_s"] for each in rounds] if python else []
    peer = {lines: median(times, str(lines)) for lines in BLOCK_LINES if times}
    row.beats("ISCE3 at its best", min(peer.values(), default=None), 10)
    row.beats("ISCE3 with its default blocks", peer.get(1024))
    return {"rounds": rounds}, section


if __name__ == "__main__":
    print(f"\n{json.dumps(time_crossmul(*sys.argv[1:]))}")
