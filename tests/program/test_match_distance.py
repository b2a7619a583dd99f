"""`match --min-distance`."""

import csv

import numpy as np
import pytest
from harness import halocorr, refused
from matching import METRICS, match, places, save, scores, stored
from scipy import ndimage


def local_optima(score, metric, distance):
    """The positions, the best first."""
    cost = (-score if metric == "zncc" else score).ravel()
    order = np.argsort(cost, kind="stable")
    rank = np.argsort(order).reshape(score.shape)
    leads = rank == ndimage.minimum_filter(rank, 2 * distance + 1, mode="nearest")
    leads &= ~np.isnan(score)
    return [(0, *map(int, np.unravel_index(i, score.shape))) for i in order if leads.flat[i]]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("side", "distance"), [(3, 1), (9, 5), (12, 40)])
def test_hits_are_the_local_optima(device, metric, side, distance):
    """With a slope on which each position beats the next, exact ties, a flat area and a hole."""
    random = np.random.default_rng(side)
    picture = ndimage.gaussian_filter(random.normal(5, 9, (190, 110)), 1.5) + 9
    picture[60:90] = np.tile(picture[60:90, :5], 22)
    picture[120:150, 20:70] = 14
    picture[160:] += np.arange(110) / 5
    picture[30, 30] = np.nan
    chip = picture[5 : 5 + side, 50 : 50 + side] + random.normal(0, 0.1, (side, side))
    words = [*save(picture, chip), "--metric", metric, "--min-distance", distance]
    score = scores(picture, chip, metric)
    expected = local_optima(score, metric, distance)
    assert places(match(*words, "--best", 100000, device=device)) == expected
    small = ["--memory", "1500KiB"] if device == "cpu" else []
    assert places(match(*words, "--best", 3, *small, ranks=3, device=device)) == expected[:3]

    values = np.unique([score[place[1:]] for place in expected])
    threshold = values[len(values) // 2 - 1 :][:2].mean()
    sign = -1 if metric == "zncc" else 1
    passing = sorted(place for place in expected if sign * score[place[1:]] < sign * threshold)
    words += [f"--threshold={threshold}"]
    assert places(match(*words, ranks=2, device=device)) == passing
    assert places(match(*words, "--first", device=device)) == passing[:1]


@pytest.mark.parametrize("metric", ["zncc", "reldiff"])
def test_each_copy_is_reported_once_and_maps_are_unchanged(device, metric):
    sizes = ["--shape", "700x300", "--object-shape", "16x16", "--objects", 2, "--copies", 5]
    halocorr("simulate", "picture", "-o", ".", *sizes)
    with open("truth.csv") as file:
        truth = sorted(tuple(map(int, row)) for row in list(csv.reader(file))[1:])
    words = ["picture.npy", "object_0.npy", "object_1.npy", "--metric", metric, "--best", 5]
    match(*words, "--map", "-o", "plain.h5", device=device)
    hits = match(*words, "--map", "-o", "out.h5", "--min-distance", 8, ranks=2, device=device)
    assert sorted(places(hits)) == truth
    for index, layer in stored()[1].items():
        assert layer.tobytes() == stored("plain.h5")[1][index].tobytes()
    again = ["match", *words, "--map", "-o", "out.h5", "--resume", "--min-distance", 9]
    refused(again, "min_distance was 8")


def test_distance_beyond_the_picture_leaves_the_best_and_bad_ones_are_refused():
    picture = np.random.default_rng(0).random((40, 50))
    words = [*save(picture, picture[7:10, 20:24]), "--best", 9, "--min-distance"]
    assert places(match(*words, 10**9)) == [(0, 7, 20)]
    assert len(match(*words, 0)) == 9
    refused(["match", *words, "1.5"], "--min-distance")
    refused(["match", "--cases", "picture.npy", "--min-distance", 2], "does not go with --cases")
