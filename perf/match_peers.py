"""Times the `zncc` map by CuPy and by NPP, and prints JSON.

match_peers.py PICTURE_SIDE OBJECT_SIDE
"""

import ctypes
import ctypes.util
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import median_ms

Array = Any


def by_transforms(xp: Any, picture: Array, chip: Array) -> Array:
    """All in float32, with the windows' sums by transforms too."""

    def correlate(spectrum: Array, kernel: Array) -> Array:
        rows, cols = np.subtract(picture.shape, chip.shape) + 1
        return xp.fft.irfft2(spectrum * kernel, picture.shape)[:rows, :cols]

    picture, chip = picture - picture.mean(), chip - chip.mean()
    spectrum, box = xp.fft.rfft2(picture), xp.fft.rfft2(xp.ones_like(chip), picture.shape).conj()
    sums, squares = correlate(spectrum, box), correlate(xp.fft.rfft2(picture * picture), box)
    cross = correlate(spectrum, xp.fft.rfft2(chip, picture.shape).conj())
    return cross / xp.sqrt((squares - sums * sums / chip.size) * (chip * chip).sum())


def by_summed_areas(xp: Any, picture: Array, chip: Array) -> Array:
    """As OpenCV does it: float32 transforms, and float64 tables for the windows' sums."""
    rows, cols = chip.shape

    def window_sums(values: Array) -> Array:
        table = xp.pad(values, (1, 0)).cumsum(0, dtype="f8").cumsum(1)
        down = table[rows:] - table[:-rows]
        return down[:, cols:] - down[:, :-cols]

    chip = chip - chip.mean()
    sums, squares = window_sums(picture), window_sums(picture * picture)
    product = xp.fft.rfft2(picture) * xp.fft.rfft2(chip, picture.shape).conj()
    cross = xp.fft.irfft2(product, picture.shape)[: sums.shape[0], : sums.shape[1]]
    return cross / xp.sqrt((squares - sums * sums / chip.size) * (chip * chip).sum())


class NppSize(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


class NppStreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int) for name in ("gpu", "processors", "per_processor", "per_block")),
        ("shared_bytes", ctypes.c_size_t),
        *((name, ctypes.c_int) for name in ("major", "minor", "flags", "reserved")),
    )


def by_npp(cupy: Any, picture: Array, chip: Array) -> Callable[[], Array]:
    npp = ctypes.CDLL(ctypes.util.find_library("nppist") or "/usr/local/cuda/lib64/libnppist.so")
    card = cupy.cuda.runtime.getDeviceProperties(0)
    facts = ["multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock"]
    facts += ["sharedMemPerBlock", "major", "minor"]
    context = NppStreamContext(None, 0, *(card[fact] for fact in facts))

    def call(function: str, *arguments: object) -> None:
        if status := getattr(npp, f"nppi{function}_32f_C1R_Ctx")(*arguments, context):
            sys.exit(f"NPP's {function} failed with {status}")

    def image(array: Array) -> tuple[object, ...]:
        return ctypes.c_void_p(array.data.ptr), array.strides[0], NppSize(*array.shape[::-1])

    size = ctypes.c_size_t()
    call("ValidNormLevelGetBufferHostSize", image(picture)[2], ctypes.byref(size))
    work = cupy.empty((1, size.value), "u1")
    out = cupy.empty(tuple(np.subtract(picture.shape, chip.shape) + 1), "f4")

    def run() -> Array:
        buffer = ctypes.c_void_p(work.data.ptr)
        call("CrossCorrValid_NormLevel", *image(picture), *image(chip), *image(out)[:2], buffer)
        return out

    return run


def main(side: int, chip_side: int) -> dict[str, float]:
    import cupy

    on_host = np.random.default_rng(1).uniform(1, 256, (side, side)).astype("f4")
    picture = cupy.asarray(on_host)
    chip = picture[:chip_side, :chip_side].copy()
    corner = on_host[: 2 * chip_side, : 2 * chip_side].astype(float)
    expected = by_summed_areas(np, corner, corner[:chip_side, :chip_side])

    def time_checked(run: Callable[[], Array]) -> float:
        found = run()[: chip_side + 1, : chip_side + 1].get()
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)
        return median_ms(lambda: (run(), cupy.cuda.Device().synchronize()))

    return {
        "CuPy, all by FFT": time_checked(lambda: by_transforms(cupy, picture, chip)),
        "CuPy, FFT and summed areas": time_checked(lambda: by_summed_areas(cupy, picture, chip)),
        "NPP": time_checked(by_npp(cupy, picture, chip)),
    }


if __name__ == "__main__":
    print(json.dumps(main(*map(int, sys.argv[1:]))))
