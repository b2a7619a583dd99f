"""The definition in docs/deconvolve.md, in plain float64, for cubes without holes."""

import numpy as np
from harness import make_result, read_datasets


def deconvolve(*words, **options):
    return read_datasets(make_result("deconvolve", *words, **options))


def interpolation(positions, size, held):
    """The matrix that samples `size` pixels. Beyond those that are `held`, the edge repeats."""
    matrix = np.zeros((len(positions), size))
    for row, position in zip(matrix, positions, strict=True):
        taps = np.floor(position) + np.arange(-15, 17)
        distance = taps - position
        weights = np.sinc(distance) * np.i0(8 * np.sqrt(1 - (distance / 16) ** 2))
        np.add.at(row, np.clip(taps, held[0], held[-1]).astype(int), weights / weights.sum())
    return matrix


class Direction:
    def __init__(self, length, centre, ratio, largest):
        ends = centre + (np.array([-1, length]) - centre) * largest
        grid = np.arange(min(np.floor(ends[0]), 0), max(ends[1], length))
        source = centre + (grid - centre) / ratio
        self.nearest = np.floor(source + 0.5)
        self.inside = (self.nearest >= 0) & (self.nearest < length)
        self.forward = interpolation(source, length, [0, length - 1]) / ratio
        places = centre + (np.arange(length) - centre) * ratio - grid[0]
        held = np.flatnonzero(self.inside)
        self.back = interpolation(places, len(grid), held) * ratio
        self.spaxel = np.clip(np.floor(places + 0.5), held[0], held[-1]).astype(int)


def expected_residual(cube, wavelengths, centre, order=2, basis="inverse", protect=None):
    ratios = max(wavelengths) / np.asarray(wavelengths)
    planes = [
        [Direction(*axis, ratio, max(ratios)) for axis in zip(cube.shape[1:], centre, strict=True)]
        for ratio in ratios
    ]
    rescaled = np.array(
        [r.forward @ p @ c.forward.T for (r, c), p in zip(planes, cube, strict=True)]
    )
    inside = np.array([np.outer(r.inside, c.inside) for r, c in planes])
    valid = inside.copy()
    for mask, (r, c) in zip(valid, planes if protect else [], strict=False):
        mask &= np.hypot(r.nearest[:, None] - protect[0], c.nearest - protect[1]) > protect[2]
    fitted = valid.sum(0) > order

    x = ratios if basis == "inverse" else 1 / ratios
    model = np.zeros_like(rescaled)
    masks = np.where(fitted, valid, inside).reshape(len(x), -1)
    patterns, members = np.unique(masks, axis=1, return_inverse=True)
    for index, used in enumerate(patterns.T):
        if used.any():
            spaxels = members.reshape(fitted.shape) == index
            powers = ((x - x[used].mean()) / (np.ptp(x[used]) or 1))[:, None] ** np.arange(
                min(order + 1, used.sum())
            )
            model[:, spaxels] = powers @ np.linalg.pinv(powers[used]) @ rescaled[used][:, spaxels]
    return np.array(
        [
            np.where(fitted[np.ix_(r.spaxel, c.spaxel)], plane - r.back @ light @ c.back.T, np.nan)
            for (r, c), plane, light in zip(planes, cube, model, strict=True)
        ]
    )


def ring(shape, centre, inner, outer):
    rows, cols = np.indices(shape)
    distance = np.hypot(rows - centre[0], cols - centre[1])
    return (distance >= inner) & (distance <= outer)
