"""The record kernels beside a device copy, the plain way and CuPy.

Run on its own, this times CuPy and prints JSON.
"""

import json
import sys
from typing import Any

import numpy as np
from measuring import Bench, Figures, figures_of, is_installed, median_ms
from results import Section

RECORD_BYTES = 1 << 30
PERIOD = 8
NAMES = {
    "cross": "cross and both autos, W =",
    "fourth": "fourth moments, W =",
    "lags": "lags, K =",
    "spectrum": "spectrum, NFFT =",
    "resample": "resampling, cross and both autos, period 7/32 over",
}
CASES = [
    *("cross/8", "fourth/8", "cross/1", "cross/12", "cross/64", "fourth/16", "fourth/32"),
    *("lags/16", "lags/4096", "spectrum/4096", "spectrum/8192", "resample/8"),
]
EVERY_PERIOD = [f"cross/{period}" for period in range(1, 65)]
LEAST_OF_PLAIN = {"fourth/8": 8, **dict.fromkeys(EVERY_PERIOD, 1)}
MOST_OF_UPLOAD = {"spectrum/4096": 1, "lags/4096": 2}


def moments(record: Any, fourth: bool) -> Any:
    """For a NumPy or a CuPy array. Without `fourth`, it is the cross matrix alone."""
    halves = record.reshape(-1, 2, PERIOD, 2)
    a, b = (halves[:, 0, :, channel].astype(float) - halves[:, 1, :, channel] for channel in (0, 1))
    if fourth:
        a, b = ((x[:, :, None] * x[:, None]).reshape(len(x), -1) for x in (a, b))
    return a.T @ b


def time_cupy() -> dict[str, float]:
    import cupy

    record = cupy.random.default_rng(1).integers(-32768, 32768, RECORD_BYTES // 2, dtype="int16")

    def time_checked(fourth: bool) -> float:
        expected = moments(record[:65536].get(), fourth)
        found = moments(record[:65536], fourth).get()
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12 * abs(expected).max())
        return median_ms(lambda: moments(record, fourth).get())

    return {"cross/8": time_checked(False), "fourth/8": time_checked(True)}


def measure(bench: Bench) -> tuple[Figures, Section]:
    figures = figures_of(
        bench.bin / "record_bench", RECORD_BYTES, *dict.fromkeys(CASES + EVERY_PERIOD)
    )
    figures["cupy"] = figures_of(sys.executable, __file__) if is_installed("cupy") else {}
    section = Section("Record kernels, 1 GiB of int16", figures["gpu"])
    for case in CASES:
        kernel, size = case.split("/")
        found = figures["cases"][case]
        row = section.add(f"{NAMES[kernel]} {size}", found["halocorr_ms"], "ms")
        row.beats("plain", found.get("plain_ms"), LEAST_OF_PLAIN.get(case))
        row.beats("CuPy", figures["cupy"].get(case))
        if case == "cross/8":
            row.approaches("copy", figures["copy_ms"], 0.75).beats("upload", figures["upload_ms"])
        elif kernel not in ("cross", "fourth"):
            row.exceeds("upload", figures["upload_ms"], MOST_OF_UPLOAD.get(case))

    def lead(case: str) -> float:
        return float(figures["cases"][case]["plain_ms"] / figures["cases"][case]["halocorr_ms"])

    worst = min(EVERY_PERIOD, key=lead)
    job = f"cross and both autos, the worst of W = 1 to 64, which is {worst.split('/')[1]}"
    row = section.add(job, figures["cases"][worst]["halocorr_ms"], "ms")
    row.beats("plain", figures["cases"][worst]["plain_ms"], 1)
    return figures, section


if __name__ == "__main__":
    print(json.dumps(time_cupy()))
