"""What `unwrap` takes and gives, and the ways in which a run must not change its bits."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
import xarray
from harness import (
    assert_same_bits,
    command,
    execute,
    halocorr,
    last_report,
    make_result,
    read_datasets,
    refused,
)
from linking import wrapped
from phase_scenes import make_scene, share_off_the_mode, unwrap
from PIL import Image

LAYERS = ["--layers", "coherence,interferogram"]


def assert_is_truth(unwrapped, truth, tolerance=1e-3):
    """But for one whole number of cycles."""
    error = unwrapped - truth
    cycles = np.round(np.nanmean(error) / (2 * np.pi))
    assert np.nanmax(abs(error - 2 * np.pi * cycles)) < tolerance


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (1, 2), (2, 1), (3, 3), (1, 4099), (4099, 1), (17, 1009), (331, 23), (97, 101)],
)
def test_clean_phase_of_any_shape_comes_back_under_one_label(device, shape):
    rows, cols = np.indices(shape)
    truth = 0.6 * rows - 0.8 * cols + 9 * np.sin(rows / 11) + 9 * np.cos(cols / 13)
    result = unwrap(np.exp(1j * truth), np.full(shape, 0.9), 4, device=device)
    assert_is_truth(result["unwrapped"], truth)
    assert (result["component"] == 1).all()


@pytest.mark.parametrize("shape", [(1, 200_003), (200_003, 1)])
def test_very_long_line_keeps_every_cycle(device, shape):
    truth = np.cumsum(np.random.default_rng(0).uniform(-1, 1.04, max(shape))).reshape(shape)
    result = unwrap(wrapped(truth), np.full(shape, 0.9), 4, device=device)
    assert_is_truth(result["unwrapped"], truth)


def test_result_is_congruent_and_void_exactly_where_the_input_is(device):
    scene = make_scene((120, 150), (0.55, 8), 0)
    samples, coherence = scene.interferogram, scene.coherence
    samples[5, 5], samples[9, 9], samples[50:55, 60:90] = np.nan, 0, 0
    coherence[70:72, 70:72] = np.nan
    mask = np.random.default_rng(0).random(samples.shape) > 0.02
    np.save("mask.npy", mask)
    result = unwrap(samples, coherence, 8, "--mask", "mask.npy", device=device)
    void = ~mask
    void[5, 5] = void[50:55, 60:90] = True
    np.testing.assert_array_equal(np.isnan(result["unwrapped"]), void)
    assert abs(wrapped(result["unwrapped"] - np.angle(samples))[~void]).max() < 1e-3
    assert result["component"].dtype == np.uint16
    assert not result["component"][void].any()
    np.testing.assert_array_equal(result["coherence"], coherence)
    assert scene.wrong_share(result["unwrapped"]) < 0.005


def test_radians_in_any_range_and_amplitudes_of_any_size_give_one_result(device):
    scene = make_scene((60, 80), (0.8, 16), 0)
    phase = np.angle(scene.interferogram).astype(float)
    expected = unwrap(scene.interferogram, scene.coherence, 16, device=device)["unwrapped"]
    for samples in (phase, phase % (2 * np.pi), *(np.exp(1j * phase) * a for a in (1e-24, 1e24))):
        found = unwrap(samples, scene.coherence, 16, device=device)["unwrapped"]
        assert share_off_the_mode(np.round((found - expected) / (2 * np.pi))) < 0.002


@pytest.fixture
def pairs(empty_folder):
    size = ["--shape", "150x240", "--dates", 5, "--fringes", 2, "--no-truth"]
    halocorr("simulate", "scene", "-o", "s", *size)
    options = ["--looks", "2x3", "--pairs", "all", *LAYERS]
    return make_result("stack", *Path("s").iterdir(), *options, output="pairs.h5")


def test_stack_has_the_same_bits_on_any_ranks_and_keeps_its_tables(device, pairs):
    given = read_datasets(pairs)
    result = read_datasets(make_result("unwrap", pairs, device=device))
    assert [plane["name"] for plane in last_report()["planes"]][-1] == "20200206_20200218"
    for name in ("coherence", "row", "col", "pairs", "dates", "time", "pair_name"):
        np.testing.assert_array_equal(result[name], given[name])
    with h5py.File("out.h5") as file:
        assert file.attrs["nlooks"] == 6
    for ranks, words in ((2, []), (3, ["--memory", "1M", "--threads", 1]), (7, [])):
        again = make_result("unwrap", pairs, *words, device=device, ranks=ranks)
        assert_same_bits(read_datasets(again), result)
    alone = unwrap(given["interferogram"][7], given["coherence"][7], 6, device=device)
    assert alone["unwrapped"].tobytes() == result["unwrapped"][7].tobytes()


def test_resume_redoes_no_finished_plane(device, pairs):
    expected = read_datasets(make_result("unwrap", pairs, device=device, output="whole.h5"))
    planes = last_report()["planes"]
    words = ["unwrap", pairs, "-o", "out.h5", "--device", device, "--memory", "1M", "--resume"]
    words += ["--report", "report.json"]
    assert execute(command(*words, "--time-limit", 0)).returncode == 75
    done = last_report()["work_computed"]
    halocorr(*words, ranks=2)
    assert 0 < done == last_report()["work_resumed"] == 10 - last_report()["work_computed"]
    assert last_report()["planes"] == planes
    assert_same_bits(read_datasets("out.h5"), expected)


def test_linked_phases_give_their_pairs_with_the_later_ministacks_coherence(device):
    model = ["--shape", "120x240", "--dates", 8, "--atmosphere", 0, "--velocity", -0.2]
    halocorr("simulate", "stack", "-o", "s", *model, "--water", 0)
    options = ["--stride", "2x4", "--window", "7x13", "--ministack", 5, "--wavelength", 0.055]
    linked = read_datasets(
        make_result("link", *Path("s").glob("20*"), *options, output="linked.h5")
    )
    result = read_datasets(make_result("unwrap", "linked.h5", device=device))
    assert len(result["pairs"]) == 18
    np.testing.assert_array_equal(result["temporal_coherence"], linked["temporal_coherence"])
    velocity = np.load("s/true_velocity.npy")[1::2, 2::4]
    for plane, (i, j) in enumerate(result["pairs"]):
        truth = 4 * np.pi / 0.05546576 * velocity * (i - j) * 12 / 365.25
        assert_is_truth(result["unwrapped"][plane], truth, 1)
    with xarray.open_dataset("out.h5", engine="h5netcdf") as opened:
        assert opened.attrs["wavelength"] == 0.055
        assert opened.unwrapped.secondary_time[1] == np.datetime64("2020-01-25")

    with h5py.File("linked.h5", "a") as file:
        file["ministack_coherence"][1] = 0.05
    Path("pairs.txt").write_text("0 4\n5 4\n")
    chosen = make_result("unwrap", "linked.h5", "--pairs", "pairs.txt", device=device)
    assert read_datasets(chosen)["component"].max((1, 2)).tolist() == [1, 0]


def test_smooth_noise_of_linked_water_does_not_keep_the_steps_going(device):
    halocorr("simulate", "stack", "-o", "s", "--shape", "200x300", "--dates", 4, "--water", 0.5)
    make_result("link", *Path("s").glob("20*"), "--window", "5x7", output="linked.h5")
    make_result("unwrap", "linked.h5", "--pairs", "sequential:1", device=device)
    assert all(plane["converged"] and plane["steps"] < 300 for plane in last_report()["planes"])


@pytest.mark.parametrize(("dates", "ministack"), [(4, 15), (5, 15), (6, 15), (9, 4)])
def test_noise_between_two_banks_does_not_join_them_in_a_short_stack(device, dates, ministack):
    random = np.random.default_rng(dates)
    noise = random.standard_normal((dates + 1, 240, 1200), np.float32).view(np.complex64)
    cols = np.arange(600)
    turns = np.exp(1j * (0.004 * cols + 4 * (cols > 300)) * np.arange(dates)[:, None, None])
    images = np.where(abs(cols - 300) > 70, (noise[0] + 0.4 * noise[1:]) * turns, noise[1:])
    names = [f"2020010{day + 1}.npy" for day in range(dates)]
    for name, image in zip(names, images.astype(np.complex64), strict=True):
        np.save(name, image)
    make_result("link", *names, "--stride", "3x6", "--ministack", ministack, output="linked.h5")
    labels = read_datasets(make_result("unwrap", "linked.h5", device=device))["component"]
    left, right = labels[:, :, :35], labels[:, :, 65:]
    assert min((left > 0).mean(), (right > 0).mean()) > 0.99
    assert (left.max((1, 2)) != right.max((1, 2))).all()


def test_filtered_pair_on_a_map_is_unwrapped_and_drawn():
    truth = 0.5 * np.indices((40, 60)).sum(0)
    image = sar.opera(np.exp(1j * truth).astype(np.complex64), "a")
    np.save("flat.npy", np.ones(truth.shape, np.complex64))
    halocorr("coherence", image, "flat.npy", "-o", "pair.h5", "--window", "1x1", *LAYERS)
    halocorr("filter", "pair.h5", "-o", "filtered.h5")
    make_result("unwrap", "filtered.h5", "--quicklook", "look.png")
    with xarray.open_dataset("out.h5", engine="h5netcdf") as result:
        assert result.unwrapped.dims == ("y", "x")
        assert result.spatial_ref.epsg_code == 32632
        assert_is_truth(result.unwrapped.values, truth, 0.3)
    width, height = Image.open("look.png").size
    assert width > 3 * height


@pytest.mark.parametrize(
    ("words", "phrases"),
    [
        (["z.npy"], ["--coherence"]),
        (["z.npy", "--coherence", "small.npy"], ["is 20x30", "small.npy is 10x30"]),
        (["z.npy", "--coherence", "z.npy"], ["z.npy", "complex"]),
        (["z.npy", "--coherence", "bytes.npy"], ["bytes.npy", "outside 0 to 1"]),
        (["z.npy", "--coherence", "c.npy", "--nlooks", 0.5], ["--nlooks"]),
        (["z.npy", "--coherence", "c.npy", "--pairs", "all"], ["--pairs", "link"]),
        (["z.npy", "--coherence", "c.npy", "--memory", "9K"], ["as a whole", "one tile needs"]),
        (["long.npy", "--coherence", "long.npy"], ["1x1048577", "2^20"]),
        (["plain.h5"], ["has no /interferogram", "--layers"]),
    ],
)
def test_bad_input_is_refused_by_name(words, phrases):
    np.save("z.npy", np.ones((20, 30), np.complex64))
    np.save("c.npy", np.ones((20, 30)))
    np.save("small.npy", np.ones((10, 30)))
    np.save("bytes.npy", np.full((20, 30), 200, np.uint8))
    np.save("long.npy", np.ones((1, 2**20 + 1), np.uint8))
    halocorr("coherence", "z.npy", "z.npy", "-o", "plain.h5")
    refused(["unwrap", *words, "-o", "out.h5"], *phrases)
