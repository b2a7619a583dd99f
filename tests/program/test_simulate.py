"""Simulated scenes have the statistics that they claim."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same_bits, coherence, halocorr, read_layers, refused

PLAIN = ["--fringes", 0, "--targets", 0, "--border", 0]
PAIR = ["scene/reference.npy", "scene/secondary.npy"]


def simulate(*words, shape="400x500", **options):
    halocorr("simulate", "scene", "-o", "scene", "--overwrite", "--shape", shape, *words, **options)
    return {path.stem: np.load(path) for path in Path("scene").iterdir()}


@pytest.mark.parametrize("truth", [0, 0.3, 0.9, 1])
@pytest.mark.parametrize("dtype", ["complex64", "cint16"])
def test_coherence_is_the_one_asked_for(truth, dtype):
    simulate("--coherence", truth, "--dtype", dtype, *PLAIN)
    # Four times the standard error of 200000 looks.
    assert coherence(*PAIR, "--looks", "400x500")["coherence"] == pytest.approx(truth, abs=0.007)


def test_speckle_is_white_and_its_power_exponential():
    image = simulate(*PLAIN)["reference"].astype(complex)
    power = abs(image) ** 2
    assert power.std() / power.mean() == pytest.approx(1, abs=0.02)
    for axis in (0, 1):
        assert abs(np.mean(image * np.roll(image, 1, axis).conj())) / power.mean() < 0.01


def test_fringes_hide_the_coherence_until_the_true_phase_is_removed(device):
    truth = simulate("--fringes", 50, "--targets", 0)["true_coherence"]
    blurred = coherence(*PAIR, "--window", "11x11", device=device)["coherence"]
    flattening = ["--flatten", "scene/true_phase.npy"]
    sharp = coherence(*PAIR, "--window", "11x11", *flattening, device=device)["coherence"]
    assert np.array_equal(np.isnan(sharp), np.isnan(truth))
    assert np.nanmedian(abs(sharp - truth)) < 0.04
    assert np.nanmean(blurred) < 0.5 * np.nanmean(truth)


def test_targets_and_border_are_there():
    scene = simulate("--targets", 7, "--target-db", 60, "--border", 0.1)
    assert np.isclose(abs(scene["reference"]), 100 * 1000).sum() == 7
    void = scene["secondary"] == 0
    assert void[0, -49:].all()
    assert void[-1, :49].all()
    assert void.mean() == pytest.approx(0.1, abs=0.005)


def test_scene_depends_on_the_seed_alone():
    scene = simulate("--seed", 5)
    assert_same_bits(simulate("--seed", 5, "--memory", "64KiB", ranks=3), scene)
    halocorr("simulate", "scene", "-o", "scene.h5", "--shape", "400x500", "--seed", 5, ranks=2)
    assert_same_bits(read_layers("scene.h5"), scene)
    assert not np.array_equal(simulate("--seed", 6)["reference"], scene["reference"])


def test_existing_scene_needs_overwrite():
    assert simulate("--no-truth", shape="1x1").keys() == {"reference", "secondary"}
    refused(["simulate", "scene", "-o", "scene"], "reference.npy exists")


def test_overwrite_warns_of_the_rest_of_the_earlier_simulation_and_keeps_it():
    hunt = ["simulate", "picture", "-o", "hunt", "--shape", "40x50", "--object-shape", "4x5"]
    halocorr(*hunt)
    np.save("hunt/object_07.npy", np.ones((4, 5)))
    np.save("hunt/object_8.npy", np.ones((9, 9)))
    before = set(os.listdir("hunt"))
    message = halocorr(*hunt, "--objects", 1, "--overwrite").stderr
    assert "warning: hunt/object_1.npy and 1 more may be left" in message
    assert set(os.listdir("hunt")) == before

    simulate("--dates", 3, shape="4x5")
    scene = ["simulate", "scene", "-o", "scene", "--shape", "3x3", "--overwrite", "--dates"]
    assert "warning" not in halocorr(*scene, 3).stderr
    assert "scene/20200125.npy may be left" in halocorr(*scene, 2, ranks=2).stderr


def test_clipped_record_gets_a_warning_with_the_count():
    words = ["simulate", "record", "-o", "x.npy", "--samples", 5000, "--overwrite", "--quiet"]
    assert halocorr(*words).stderr == ""
    message = halocorr(*words, "--amplitude", 20000, ranks=2).stderr
    clipped = np.isin(np.load("x.npy"), [-32768, 32767]).sum()
    assert f"warning: {clipped} of the 10000 samples are clipped" in message


@pytest.mark.parametrize(
    "words", [["--coherence", "1.1"], ["--shape", "0x5"], ["--dtype", "float32"], ["--seed", "-1"]]
)
def test_bad_parameter_is_named(words):
    refused(["simulate", "scene", "-o", "scene", *words], words[0])
