"""`stack --event`: how far the coherence drops across a date."""

import warnings

import numpy as np
import pytest
from frames import dates_of, random_stack
from harness import assert_same_bits, halocorr, make_result, read_layers, refused
from linking import decaying_coherence, save_stack, speckle_stack
from PIL import Image

CHANGE = ("coherence_before", "coherence_across", "coherence_drop", "drop_score")


def change_of(*words, **options):
    layers = read_layers(make_result("stack", *words, **options))
    return {name: layers[name] for name in CHANGE}


@pytest.mark.parametrize(("event", "after"), [("2020-03-01", 5), ("20200302", 6)])
def test_layers_follow_their_definition_whatever_the_pairs(device, event, after):
    stack = random_stack((40, 50), 8)
    stack[1, :20], stack[3, 10:30], stack[after, :, :9] = 0, 0, 0
    names = save_stack(stack)
    layers = read_layers(make_result("stack", *names, "--event", event, device=device))
    earlier, across = layers["coherence"][: after - 1].astype(float), layers["coherence"][after - 1]
    with warnings.catch_warnings(action="ignore"):
        before, spread = np.nanmean(earlier, 0), np.nanstd(earlier, 0, ddof=1)
    spread[np.isfinite(earlier).sum(0) < 3] = np.nan
    expected = (before, across, before - across, (before - across) / spread)
    for name, values in zip(CHANGE, expected, strict=True):
        np.testing.assert_allclose(layers[name], values, 1e-6, 1e-7)
    assert 0.2 < np.isnan(layers["drop_score"]).mean() < 0.9
    for words in (["--pairs", "all", "--memory", "200K"], ["--pairs", "reference:2"]):
        others = change_of(*names, "--event", event, *words, device=device, ranks=2)
        assert_same_bits(others, {name: layers[name] for name in CHANGE})


def test_damage_stands_out_and_steep_fringes_do_not(device):
    random = np.random.default_rng(0)
    stack = speckle_stack((120, 200), decaying_coherence(10, 0.9, 0.7), random)
    damaged, fringed = np.s_[40:80, 20:60], np.s_[40:80, 130:170]
    stack[8:, 40:80, 20:60] = speckle_stack((40, 40), decaying_coherence(2), random)
    stack[8:, :, 100:] *= np.exp(2j * np.pi * 0.15 * np.arange(100))
    words = [*save_stack(stack), "--event", dates_of(10)[8], "--window", "11x11"]
    plain = change_of(*words, device=device)["drop_score"]
    assert min(np.median(plain[damaged]), np.median(plain[fringed])) > 20
    words += ["--remove-fringes", "--quicklook", "change.png"]
    score = change_of(*words, device=device)["drop_score"]
    assert np.median(score[damaged]) > 20
    assert abs(np.median(score[fringed])) < 1
    assert np.mean(score[:, 110:] > 5) < 0.01

    picture = np.array(Image.open("change.png").convert("RGB"), int)
    right = picture[:, picture.shape[1] // 2 :]
    is_yellow = (right[..., 0] > 220) & (right[..., 1] > 200) & (right[..., 2] < 80)
    rows, cols = np.nonzero(is_yellow)
    assert 0.03 < is_yellow.mean() < 0.1
    assert 0.1 < np.median(cols) / right.shape[1] < 0.3
    assert 0.3 < np.median(rows) / len(right) < 0.6


def test_event_can_be_added_with_the_date_that_follows_it():
    names = save_stack(random_stack((30, 40), 7))
    event = ["--event", dates_of(7)[6]]
    fresh = read_layers(make_result("stack", *names, *event))
    make_result("stack", *names[:6], output="old.h5")
    extended = make_result("stack", *names[5:], "--extend", "old.h5", *event)
    assert_same_bits(read_layers(extended), fresh)


def test_event_needs_dates_on_both_sides():
    words = ["stack", *save_stack(random_stack((9, 9), 4)), "-o", "x.h5", "--event"]
    for date in ("20200101", "20200207"):
        refused([*words, date], f"--event {date}", "from 20200101 to 20200206")
    refused([*words, "yesterday"], "--event", "such as 20180813")
    refused([*words, "20200113", "--dates", "none"], "--dates")
    refused([*words, "20200113", "--layers", "interferogram"], "--layers")
    assert "needs 3 pairs before --event" in halocorr(*words, "20200206").stderr
