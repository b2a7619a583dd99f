"""Stacks on a map: dates with their own footprints, and frames of OPERA's bursts."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import sar_files as sar
from harness import read_datasets
from linking import decaying_coherence, speckle_stack
from series import WAVELENGTH

BURSTS = ("T087-185683-IW2", "T087-185684-IW2", "T087-185685-IW2")


def dates_of(count, first="2020-01-01"):
    days = np.datetime64(first) + 12 * np.arange(count)
    return [str(day).replace("-", "") for day in days]


def grid_at(row, col):
    west, across, _, north, _, down = sar.UTM_GRID
    return (west + col * across, across, 0.0, north + row * down, 0.0, down)


def bounds_of(top, bottom, left, right):
    west, _, _, north, _, _ = grid_at(top, left)
    east, _, _, south, _, _ = grid_at(bottom, right)
    return f"{west:.0f},{south:.0f},{east:.0f},{north:.0f}"


def save_on_map(image, stem, row=0, col=0, epsg=32632):
    """As ENVI, which is read without GDAL."""
    west, across, _, north, _, down = grid_at(row, col)
    zone = f"{epsg % 100}, North, WGS-84"
    return sar.envi(
        image, stem, f"map info = {{UTM, 1, 1, {west}, {north}, {across}, {-down}, {zone}}}\n"
    )


def random_stack(shape, dates, seed=0):
    random = np.random.default_rng(seed)
    history = random.uniform(-1, 1, dates)
    return speckle_stack(shape, decaying_coherence(dates), random, history).astype(np.complex64)


def save_burst(image, folder, burst, date, corner):
    Path(folder).mkdir(exist_ok=True)
    stem = f"{folder}/OPERA_L2_CSLC-S1_{burst}_{date}T161651Z_20240428T101010Z_S1A_VV_v1.1"
    name = sar.opera(image.astype(np.complex64), stem, grid_at(*corner))
    with h5py.File(name, "a") as file:
        file["metadata/processing_information/input_burst_metadata/wavelength"] = WAVELENGTH
        day = f"{date[:4]}-{date[4:6]}-{date[6:]} 16:16:51.000000"
        file["identification/zero_doppler_start_time"] = np.bytes_(day)
    return name


@dataclass
class Frame:
    files: dict
    """By burst and date."""
    velocity: np.ndarray
    """The true one, for each sample."""
    corners: list


def make_frame(
    dates, missing=(), shape=(70, 200), atmosphere=0.0, first_date="2020-01-01", folder="cslc"
):
    """Three bursts with slanted edges, whose corners are no whole cells apart."""
    random = np.random.default_rng(0)
    step = shape[0] - 20
    corners = [(0, 17), (step, 8), (2 * step + 2, 0)]
    rows, cols = np.indices((corners[2][0] + shape[0], shape[1] + 17))
    middle = np.hypot((rows - rows.mean()) / rows.max(), (cols - cols.mean()) / cols.max())
    velocity = -0.06 * np.exp(-((middle / 0.3) ** 2)) + 0.03 * rows / rows.max()
    years = 12 * np.arange(dates)[:, None, None] / 365.25
    history = 4 * np.pi / WAVELENGTH * velocity * years
    history += atmosphere * random.uniform(-np.pi, np.pi, years.shape)
    files = {}
    for burst, (top, left) in zip(BURSTS, corners, strict=True):
        own = np.s_[..., top : top + shape[0], left : left + shape[1]]
        images = speckle_stack(shape, decaying_coherence(dates, 0.9, 0.6), random, history[own])
        down, across = np.indices(shape)
        slant = down - 6 * across / shape[1]
        images[:, (slant < 0) | (slant > shape[0] - 7)] = complex(np.nan, np.nan)
        for index, date in enumerate(dates_of(dates, first_date)):
            if (burst, index) not in missing:
                files[burst, index] = save_burst(images[index], folder, burst, date, (top, left))
    return Frame(files, velocity, corners)


def results_in(folder):
    return {
        f"{path.relative_to(folder)}/{key}": value
        for path in Path(folder).rglob("*.nc")
        for key, value in read_datasets(path).items()
    }
