"""The scores of `match` by their definitions, and runs of it."""

import h5py
import numpy as np
from harness import halocorr
from numpy.lib.stride_tricks import sliding_window_view

METRICS = ["reldiff", "ssd", "zncc"]


def scores(picture, chip, metric):
    picture, chip = (
        abs(a.astype(complex)) if np.iscomplexobj(a) else a.astype(float) for a in (picture, chip)
    )
    rows = []
    o = chip.ravel()
    with np.errstate(all="ignore"):
        for windows in sliding_window_view(picture, chip.shape):
            p = windows.reshape(len(windows), -1)
            if metric == "reldiff":
                rows.append(np.where((p == 0) & (o == 0), 0, abs((p - o) / p)).mean(1))
            elif metric == "ssd":
                rows.append(((p - o) ** 2).mean(1))
            else:
                a, b = p - p.mean(1, keepdims=True), o - o.mean()
                flat = (np.ptp(p, 1) == 0) | (np.ptp(o) == 0)
                row = np.where(flat, 0, (a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum()))
                rows.append(np.where(np.isnan(p).any(1), np.nan, row))
    return np.array(rows)


def save(picture, *objects):
    """Returns the names of the files."""
    names = ["picture.npy", *(f"object_{i}.npy" for i in range(len(objects)))]
    for name, array in zip(names, [picture, *objects], strict=True):
        np.save(name, array)
    return names


def parse(text):
    header, *lines = text.splitlines()
    assert header == "object,row,col,score"
    rows = (line.split(",") for line in lines)
    return [(int(index), int(row), int(col), float(score)) for index, row, col, score in rows]


def match(*words, device="cpu", **options):
    return parse(halocorr("match", *words, "--device", device, **options).stdout)


def places(hits):
    return [hit[:3] for hit in hits]


def stored(path="out.h5"):
    """The hits, and the maps by object."""
    with h5py.File(path) as file:
        maps = {int(name): layer[()] for name, layer in file.get("score", {}).items()}
        return file["hits"][()].tolist(), maps


def assert_map(found, expected):
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-14)
