"""`unwrap` against the truth and the real snaphu, and the honesty of its labels."""

import functools

import numpy as np
import pytest
import snaphu
from harness import halocorr, make_result, read_layers
from phase_scenes import (
    NOISE_LEVELS,
    make_scene,
    observe,
    rough_field,
    share_off_the_mode,
    true_phase,
    unwrap,
)
from PIL import Image


@functools.cache
def scene_and_snaphu(level, kind, seed):
    scene = make_scene((251, 331), level, seed, kind)
    return scene, *snaphu.unwrap(scene.interferogram, scene.coherence, float(scene.looks))


def solve(scene, device):
    result = unwrap(scene.interferogram, scene.coherence, scene.looks, device=device)
    return result["unwrapped"], result["component"]


@pytest.mark.parametrize("kind", ["bowl", "fault"])
@pytest.mark.parametrize("level", NOISE_LEVELS)
def test_errors_and_labels_are_on_a_par_with_snaphu(device, level, kind):
    """Where a rupture's cut falls is a matter of chance for both, so seeds are averaged."""
    errors = []
    for seed in (7, 8, 9) if kind == "fault" else (7,):
        scene, peer, peer_labels = scene_and_snaphu(level, kind, seed)
        unwrapped, labels = solve(scene, device)
        errors.append([scene.wrong_share(unwrapped), scene.wrong_share(peer)])
        assert max(scene.wrong_shares_by_label(unwrapped, labels), default=0) < 0.01
        assert (labels > 0).mean() >= 0.95 * (peer_labels > 0).mean()
    ours, theirs = np.mean(errors, 0)
    assert ours <= 1.1 * theirs + 1e-4


@pytest.mark.parametrize(("level", "seed"), [((0.65, 2), 14), ((0.45, 4), 13), ((0.45, 4), 119)])
def test_no_component_crosses_a_fault_where_it_slips_by_one_cycle(device, level, seed):
    scene = make_scene((307, 401), level, seed, "fault")
    unwrapped, labels = solve(scene, device)
    assert scene.wrong_share(unwrapped) > 0.01
    assert max(scene.wrong_shares_by_label(unwrapped, labels), default=0) < 0.01


def test_cuts_follow_a_rupture_and_do_not_run_to_the_edge(device):
    scene = make_scene((307, 401), (0.7, 4), 4, "fault")
    assert scene.wrong_share(solve(scene, device)[0]) < 0.005


def test_ground_between_cuts_around_an_unseen_rupture_gets_no_label(device):
    """For 200 cells the slip is exactly three cycles, so the wrapped phase shows no break."""
    random = np.random.default_rng(3)
    rows, cols = np.ogrid[-300:300, -400:400]
    across = rows + 0.5 - 0.1 * cols
    slip = 6 * np.pi * np.clip((150 - abs(cols)) / 50, 0, 1)
    truth = np.sign(across) * slip / 2 * np.exp(-abs(across) / 100)
    coherence = np.where(rough_field(truth.shape, random, 2.5, 60) > 1.6, 0.1, 0.55)
    scene = observe(truth, coherence, 8, random)
    unwrapped, labels = solve(scene, device)
    assert scene.wrong_share(unwrapped) > 0.01
    assert labels.max() == 1
    assert scene.wrong_shares_by_label(unwrapped, labels)[0] < 0.001
    assert labels.mean() > 0.9


def divided_scene(coherence):
    random = np.random.default_rng(0)
    return observe(true_phase(coherence.shape, random, "bowl"), coherence, 16, random)


@pytest.mark.parametrize("width", [5, 25])
@pytest.mark.parametrize("is_void", [False, True])
def test_river_that_cuts_the_scene_parts_the_labels(device, width, is_void):
    rows, cols = np.indices((300, 240))
    offset = cols - 80 - 25 * np.sin(rows / 30)
    river = abs(offset) < width / 2
    scene = divided_scene(np.where(river, 0, 0.8))
    if is_void:
        scene.interferogram[river] = np.nan
    unwrapped, labels = solve(scene, device)
    assert (labels[offset > width] == 1).mean() > 0.99
    assert (labels[offset < -width] == 2).mean() > 0.99
    assert max(scene.wrong_shares_by_label(unwrapped, labels)) < 0.001


@pytest.mark.parametrize("is_void", [False, True])
def test_islands_are_numbered_by_size_and_each_is_right(device, is_void):
    rows, cols = np.indices((200, 400))
    islands = [
        np.hypot(rows - 50 - 100 * (i % 2), cols - 45 - 45 * i) < 40 - 4 * i for i in range(8)
    ]
    scene = divided_scene(0.8 * np.any(islands, 0))
    if is_void:
        scene.interferogram[~scene.is_coherent] = np.nan
    unwrapped, labels = solve(scene, device)
    for number, island in enumerate(islands, 1):
        assert (labels[island] == number).mean() > 0.85
    assert labels.max() == 8
    assert max(scene.wrong_shares_by_label(unwrapped, labels)) < 0.01


def test_slanted_void_borders_leave_one_whole_component(device):
    rows, cols = np.indices((200, 300))
    scene = divided_scene(np.full((200, 300), 0.8))
    inside = abs(cols - 100 - rows / 2) < 90
    scene.interferogram[~inside] = 0
    unwrapped, labels = solve(scene, device)
    assert scene.wrong_share(unwrapped) == 0
    np.testing.assert_array_equal(labels, inside)


@pytest.mark.parametrize("claimed", [0.1, 0.9])
def test_pure_noise_gets_no_label_whatever_its_coherence_claims(device, claimed):
    noise = np.random.default_rng(0).uniform(-np.pi, np.pi, (200, 300))
    assert not unwrap(noise, np.full(noise.shape, claimed), 9, device=device)["component"].any()
    words = ["phase.npy", "--coherence", "coherence.npy", "-o", "again.h5"]
    assert "no reliable cell" in halocorr("unwrap", *words).stderr


def test_void_plane_is_void_with_a_warning(device):
    result = unwrap(np.full((30, 40), np.nan), np.ones((30, 40)), 1, device=device)
    assert np.isnan(result["unwrapped"]).all()
    assert not result["component"].any()
    words = ["phase.npy", "--coherence", "coherence.npy", "-o", "again.h5"]
    assert "phase.npy has no valid cell" in halocorr("unwrap", *words).stderr


def test_mexico_city_comes_back_after_it_is_wrapped(device, real_data):
    folder = real_data("mexico_city")
    given, coherence = (
        np.array([Image.open(path) for path in sorted(folder.glob(f"*_{kind}.tif"))])
        for kind in ("unw", "cc")
    )
    given[given == 0] = np.nan
    found = unwrap(np.exp(1j * given), coherence, 8, device=device)["unwrapped"]
    changed = [share_off_the_mode(plane) for plane in np.round((found - given) / (2 * np.pi))]
    assert len(changed) == 30
    assert np.mean(changed) < 0.001


@pytest.mark.parametrize("window", ["1x1", "3x3"])
def test_frankfurt_agrees_with_snaphu_inside_its_components(device, real_data, window):
    images = [
        real_data("sentinel1_frankfurt") / f"{name}.npy" for name in ("reference", "secondary")
    ]
    options = ["--looks", "2x2", "--window", window, "--layers", "coherence,interferogram"]
    pair = read_layers(make_result("coherence", *images, *options, output="pair.h5"))
    peer, labels = snaphu.unwrap(pair["interferogram"], pair["coherence"], 4.0)
    result = read_layers(make_result("unwrap", "pair.h5", device=device))
    cycles = np.round((result["unwrapped"] - peer) / (2 * np.pi))
    parts = [cycles[labels == label] for label in range(1, labels.max() + 1)]
    assert sum(share_off_the_mode(part) * part.size for part in parts) < 0.005 * (labels > 0).sum()
    assert (result["component"] > 0).mean() > 0.9 * (labels > 0).mean()
