"""The options of `coherence`, and the same bits however the work is shared out."""

import os

import numpy as np
import pytest
from harness import (
    ALL_LAYERS,
    as_parts,
    assert_same_bits,
    coherence,
    last_report,
    save_pair,
)
from reference import assert_agrees, expected_layers

PAIR = ["a.npy", "b.npy"]


def size(pair):
    return f"{pair[0]}x{pair[1]}"


@pytest.mark.parametrize("seed", range(12))
def test_random_problems_match_float64(device, seed):
    random = np.random.default_rng(seed)
    looks = random.integers(1, 7, 2) if seed % 2 else (1, 1)
    window = random.integers(1, random.choice([4, 12, 256]), 2)
    shape = tuple(random.integers(7, (120, 700)))
    a, b = save_pair(shape, seed)
    options = {"min_valid": random.choice([0, 0.5, 0.8])}
    words = ["--looks", size(looks), "--window", size(window), "--min-valid", options["min_valid"]]
    if seed % 3 == 0:
        options["mask"] = random.choice([0, 10, 80, 255], shape).astype(np.uint8)
        options["mask"].tofile("mask.bin")
        words += ["--mask", "mask.bin"]
    if seed % 4 < 2:
        options["phase"] = random.uniform(-1e5, 1e5, shape).astype("f4" if seed % 4 else "f8")
        options["phase"][3, 3] = np.nan
        np.save("phase.npy", options["phase"])
        words += ["--flatten", "phase.npy"]
    layers = coherence(*PAIR, *words, *ALL_LAYERS, device=device, ranks=1 + seed % 3)
    assert_agrees(layers, expected_layers(a, b, looks, window, **options))


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((5, 300), []),
        ((301, 2500), []),
        ((601, 2500), ["--looks", "3x4", "--window", "12x3"]),
        ((140, 4000), ["--window", "101x21"]),
    ],
    ids=["more ranks than rows", "default", "looks and window", "halo taller than a tile"],
)
def test_bits_do_not_depend_on_ranks_threads_or_memory(device, shape, words):
    save_pair(shape)
    words = [*PAIR, *words, *ALL_LAYERS]
    alone = coherence(*words, device=device)
    for ranks, more in [(2, ["--threads", 3]), (3, []), (7, []), (2, ["--memory", "8MiB"])]:
        assert_same_bits(coherence(*words, *more, device=device, ranks=ranks), alone)
    for rank in last_report()["per_rank"]:
        assert max(rank["host_buffer_bytes"], rank["gpu_buffer_bytes"]) <= 8 << 20
        assert rank["tiles"] > 1 or shape[0] == 5


def test_bits_do_not_depend_on_avx2(pair):
    np.save("phase.npy", np.linspace(-900, 900, 61 * 83).reshape(61, 83))
    words = [*PAIR, *ALL_LAYERS, "--flatten", "phase.npy", "--looks", "2x2", "--window", "5x7"]
    assert_same_bits(coherence(*words, env={"HALOCORR_NO_AVX2": "1"}), coherence(*words))


@pytest.mark.parametrize("looks", ["1x1", "2x3"])
def test_a_layer_does_not_depend_on_the_others(pair, device, looks):
    words = [*PAIR, "--looks", looks, "--window", "3x3"]
    apart = {}
    for name in ("coherence", "interferogram", "amplitude"):
        apart |= coherence(*words, "--layers", name, device=device)
    assert_same_bits(apart, coherence(*words, *ALL_LAYERS, device=device))


def test_window_defaults_to_5x5_without_looks_and_1x1_with_them(pair):
    assert_agrees(coherence(*PAIR), expected_layers(*pair))
    assert_agrees(coherence(*PAIR, "--looks", "1x1"), expected_layers(*pair))
    assert_agrees(coherence(*PAIR, "--looks", "3x9"), expected_layers(*pair, (3, 9), (1, 1)))


def test_region_is_as_if_the_inputs_had_been_cropped(pair, device):
    # A run of zeros that the crop cuts down to a lone zero, which is data.
    pair[0][20, 8:13] = [0, 0, 0, 0, 7]
    rasters = {"a": pair[0], "b": pair[1], "mask": abs(pair[1]) > 50, "phase": pair[1].real}
    for name, raster in rasters.items():
        np.save(f"{name}.npy", raster)
        np.save(f"cropped_{name}.npy", raster[7:50, 11:])

    def run(prefix, *words):
        a, b, mask, phase = (f"{prefix}{name}.npy" for name in rasters)
        words = [a, b, "--mask", mask, "--flatten", phase, *ALL_LAYERS, *words]
        return coherence(*words, "--looks", "2x3", "--window", "3x3", device=device, ranks=2)

    assert_same_bits(run("", "--region", "7:50,11:83"), run("cropped_"))


def test_scene_of_more_than_two_to_the_31_pixels(device):
    rows, cols = 46400, 46400
    marker = as_parts(np.full((16, 16), 300 + 400j), "<i2")
    with open("huge.slc", "wb") as file:
        file.truncate(rows * cols * 4)
        for i, row in enumerate(marker):
            os.pwrite(file.fileno(), row.tobytes(), ((rows - 15 + i) * cols - 16) * 4)
    layout = ["--shape", f"{rows}x{cols}", "--dtype", "cint16", "--looks", "16x16"]
    words = ["huge.slc", "huge.slc", *layout, "--layers", "coherence,amplitude"]
    layers = coherence(*words, device=device, timeout=600)
    assert np.argwhere(np.isfinite(layers["coherence"])).tolist() == [[2899, 2899]]
    assert layers["amplitude_reference"][-1, -1] == 500


def test_gpu_agrees_with_cpu_and_is_the_default(pair, gpu):
    on_gpu = coherence(*PAIR, device="auto")["coherence"]
    assert last_report()["device"] == gpu
    assert last_report()["per_rank"][0]["busy_s"]["upload"] > 0
    np.testing.assert_allclose(on_gpu, coherence(*PAIR)["coherence"], atol=1e-5, rtol=0)
