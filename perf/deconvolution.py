"""`deconvolve` against the same steps in CuPy: on the GPU alone, and from file to file."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from measuring import Bench, Figures, figures_of, is_installed, median, median_ms, seconds_of
from results import Section

PLANES, SIDE = 256, 512
# No plane has an edge exactly between two pixels, where rounding would decide which is valid.
FIRST, LAST = 1.5, 2.401237


def interpolation(xp: Any, positions: Any, first: Any, last: Any, size: int) -> Any:
    """For each plane, the matrix that samples `size` pixels, of which it has `first` to `last`."""
    taps = xp.floor(positions)[..., None] + xp.arange(-15, 17)
    distance = taps - positions[..., None]
    weights = xp.sinc(distance) * xp.i0(8 * xp.sqrt(1 - (distance / 16) ** 2))
    weights /= weights.sum(-1, keepdims=True)
    columns = xp.clip(taps, first[..., None], last[..., None]).astype(int).reshape(-1, 32)
    matrix = xp.zeros((positions.size, size), "float32")
    rows = xp.arange(positions.size)[:, None]
    xp.add.at(matrix, (rows, columns), weights.reshape(-1, 32).astype("float32"))
    return matrix.reshape(*positions.shape, size)


class Peer:
    """Matrix products for a square cube without holes. All that the geometry fixes is made first,
    and is not timed on the GPU alone: the resampling matrices, and each spaxel's factorisation."""

    def __init__(self, xp: Any, planes: int, side: int) -> None:
        ratios = LAST / xp.linspace(FIRST, LAST, planes)[:, None]
        centre = side // 2
        first, end = (xp.ceil(centre + (edge - 0.5 - centre) * ratios) for edge in (0, side))
        grid = xp.arange(int(first.min()), int(end.max()))
        inside = (grid >= first) & (grid < end)
        zeros = xp.zeros_like(first)
        forward = interpolation(
            xp, centre + (grid - centre) / ratios, zeros, zeros + side - 1, side
        )
        pixels = centre + (xp.arange(side) - centre) * ratios - grid[0]
        back = interpolation(xp, pixels, first - grid[0], end - 1 - grid[0], len(grid))
        # Rows outside the field are zero, which keeps those planes out of the sums.
        self.forward = (forward * (inside / ratios)[..., None]).astype("float32")
        self.back = (back * ratios[..., None]).astype("float32")
        # A spaxel's valid planes are the first so many. Counted from there, the powers stay small.
        powers = (ratios[0] - ratios) ** xp.arange(3)
        solvers = xp.linalg.pinv(xp.cumsum(powers[:, :, None] * powers[:, None], axis=0))
        counts = xp.minimum(inside.sum(0)[:, None], inside.sum(0)).ravel()
        self.solvers = xp.ascontiguousarray(solvers[counts - 1].transpose(1, 2, 0))
        self.powers = powers.astype("float32")

    def __call__(self, cube: Any) -> tuple[Any, Any]:
        rescaled = self.forward @ cube @ self.forward.transpose(0, 2, 1)
        sums = self.powers.T @ rescaled.reshape(len(cube), -1)
        coefficients = (self.solvers * sums).sum(1).astype("float32")
        model = (self.powers @ coefficients).reshape(rescaled.shape)
        residual = cube - self.back @ model @ self.back.transpose(0, 2, 1)
        return residual, residual.mean(0)


def run_peer(source: str, target: str) -> None:
    import cupy
    import h5py

    with h5py.File(source) as file:
        cube = cupy.asarray(file["cube"][()])
    residual, collapsed = Peer(cupy, *cube.shape[:2])(cube)
    with h5py.File(target, "w") as file:
        file["residual"], file["collapsed"] = residual.get(), collapsed.get()
    with open(target, "rb") as written:
        os.fsync(written.fileno())


def measure(bench: Bench) -> tuple[Figures, Section]:
    import h5py

    source, result = bench.folder / "cube.h5", bench.folder / "result.h5"
    raw, residual = bench.folder / "cube.bin", bench.folder / "residual.bin"
    sizes = ["--shape", f"{SIDE}x{SIDE}", "--planes", PLANES, "--noise", 0.01]
    sizes += ["--wavelengths", f"{FIRST}:{LAST}"]
    bench.simulate("cube", "-o", source, *sizes)
    with h5py.File(source) as file:
        cube = file["cube"][()]
    cube.tofile(raw)
    figures = figures_of(
        bench.bin / "deconvolution_bench", raw, PLANES, SIDE, residual, FIRST, LAST
    )
    ours = np.fromfile(residual, np.float32).reshape(cube.shape)

    def whole(*line: object) -> float:
        result.unlink(missing_ok=True)
        return seconds_of(*line, result)

    program = [bench.bin / "halocorr", "deconvolve", source, "--device", bench.device, "-o"]
    rounds = [{"halocorr_s": whole(*program)} for _ in range(bench.repeats)]
    figures["halocorr_s"] = median(rounds, "halocorr_s")
    with h5py.File(result) as file:
        np.testing.assert_array_equal(file["residual"][()], ours)
    if is_installed("cupy"):
        import cupy

        peer, on_gpu = Peer(cupy, PLANES, SIDE), cupy.asarray(cube)
        figures["cupy_ms"] = median_ms(lambda: (peer(on_gpu), cupy.cuda.Device().synchronize()))
        inner = np.s_[:, 32:-32, 32:-32]
        np.testing.assert_allclose(ours[inner], peer(on_gpu)[0].get()[inner], atol=1e-4)
        rounds = [
            {"s": whole(sys.executable, Path(__file__), source)} for _ in range(bench.repeats)
        ]
        figures["cupy_s"] = median(rounds, "s")

    section = Section(f"Deconvolution, {SIDE}x{SIDE}x{PLANES} float32, order 2", figures["gpu"])
    for job, unit, target in (("kernels", "ms", 3), ("file to synced file", "s", None)):
        row = section.add(job, figures[f"halocorr_{unit}"], unit)
        row.beats("CuPy", figures.get(f"cupy_{unit}"), target)
    return figures, section


if __name__ == "__main__":
    run_peer(*sys.argv[1:])
