#!/usr/bin/env python3
"""From a stack of SLCs in memory to a map of velocity, which it saves as velocity.png."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import halocorr

WAVELENGTH = 0.05546576  # Sentinel-1's, in metres.
STRIDE = (3, 6)


def simulate(years: NDArray[np.float64], velocity: NDArray[np.float64]) -> NDArray[np.complex64]:
    """Images of ground that moves toward the satellite by so many metres a year."""
    random = np.random.default_rng(0)
    speckle = random.normal(size=(len(years) + 1, *velocity.shape, 2)).view(complex)[..., 0]
    phase = 4 * np.pi / WAVELENGTH * years[:, None, None] * velocity
    return np.asarray((speckle[0] + 0.8 * speckle[1:]) * np.exp(1j * phase), np.complex64)


# A bowl sinks by 80 mm/yr. Put your own coregistered, flattened images and their dates here.
days = 12 * np.arange(20)
dates = np.datetime64("2023-01-09") + days
rows, cols = np.indices((300, 600))
truth = -0.08 * np.exp(-(((rows - 150) / 70) ** 2) - ((cols - 300) / 140) ** 2)
stack = simulate(days / 365.25, truth)

linked = halocorr.link(stack, window=(11, 21), stride=STRIDE)
pairs = halocorr.pairs(len(dates), "sequential:3")
unwrapped, component = halocorr.unwrap(linked, pairs=pairs)
series = halocorr.timeseries(
    unwrapped,
    pairs,
    dates,
    WAVELENGTH,
    component=component,
    temporal_coherence=linked.temporal_coherence,
    reference=(5, 5),
)

centre = (150 // STRIDE[0], 300 // STRIDE[1])
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
halocorr.plot(series, ax=left)
halocorr.plot(series, at=centre, ax=right)
figure.savefig("velocity.png")
print(f"The centre moves by {1000 * series.velocity[centre]:.1f} mm/yr.", end=" ")
print(f"The truth is {1000 * truth.min():.1f} mm/yr.")
