"""The whole chain, from simulated images to their known velocity."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
from harness import (
    assert_same_bits,
    command,
    execute,
    halocorr,
    last_report,
    read_datasets,
    read_layers,
    refused,
)
from interrupting import has_new_record, ranks_here, send, started, wait_until
from PIL import Image
from series import WAVELENGTH

RESULTS = ("linked.nc", "unwrapped.nc", "timeseries.nc")
COMMON = ["--wavelength", WAVELENGTH, "--report", "report.json"]


def simulate(shape, dates, *model):
    halocorr("simulate", "stack", "-o", "s", "--shape", shape, "--dates", dates, *model)
    return sorted(Path("s").glob("20*.npy"))


def errors_and_cover(layers):
    """Of the velocity, against the truth less that at the reference."""
    truth = np.load("s/true_velocity.npy")[1::3, 3::6]
    with h5py.File("out/timeseries.nc") as file:
        truth = truth - truth[tuple(file.attrs["reference_cell"])]
    return layers["velocity"] - truth, np.load("s/true_cover.npy")[1::3, 3::6]


def test_fast_bowl_has_its_velocity_and_water_is_not_reliable(device):
    images = simulate("600x1200", 36, "--velocity", -0.25, "--atmosphere", 0)
    halocorr("displacement", *images, "-o", "out", *COMMON, "--device", device)
    layers = read_layers("out/timeseries.nc")
    error, cover = errors_and_cover(layers)
    assert (abs(error[cover > 0]) < 0.0025).mean() > 0.95
    assert -0.26 < np.nanmin(layers["velocity"][cover > 0]) < -0.24
    is_open_water = np.all([np.roll(cover, step, 1) == 0 for step in range(-2, 3)], 0)
    assert layers["reliable"][is_open_water].mean() < 0.01
    assert layers["reliable"][:, 70:].mean() > 0.95
    assert (abs(error[layers["reliable"] == 1]) < 0.01).mean() > 0.999


def test_standard_error_matches_the_scatter_under_an_atmosphere(device):
    ratios = []
    for seed in range(3):
        images = simulate("150x300", 24, "--velocity", -0.03, "--seed", seed, "--overwrite")
        halocorr("displacement", *images, "-o", "out", *COMMON, "--device", device, "--overwrite")
        layers = read_layers("out/timeseries.nc")
        good = layers["reliable"] == 1
        error = errors_and_cover(layers)[0]
        ratios.append(np.mean(error[good] ** 2) / np.mean(layers["velocity_stderr"][good] ** 2))
    assert 0.5 < np.sqrt(np.mean(ratios)) < 2


def results_in(folder):
    return {
        f"{name}/{key}": value
        for name in RESULTS
        for key, value in read_datasets(f"{folder}/{name}").items()
    }


def test_results_have_the_bits_of_the_three_commands(device):
    images = simulate("90x180", 8)
    mask = np.ones((90, 180), bool)
    mask[:, 60:] = False
    mask[:, 150:] = True
    np.save("mask.npy", mask)
    linking = ["--mask", "mask.npy", "--window", "9x15", "--ministack", 5]
    on = ["--device", device]
    words = [*images, *linking, "--pairs", "sequential:2", "--min-coherence", 0.5, *COMMON, *on]
    halocorr("displacement", *words, "-o", "out", ranks=2)
    report = last_report()
    assert [step["command"] for step in report["steps"]] == ["link", "unwrap", "timeseries"]
    assert (report["command"], report["status"]) == ("displacement", "complete")
    assert (
        report["work_computed"]
        == 30 + 13 + 30
        == sum(r["work_computed"] for r in report["per_rank"])
    )
    os.mkdir("by")
    halocorr("link", *images, *linking, "--stride", "3x6", *COMMON, *on, "-o", "by/linked.nc")
    halocorr("unwrap", "by/linked.nc", "--pairs", "sequential:2", *on, "-o", "by/unwrapped.nc")
    halocorr("timeseries", "by/unwrapped.nc", "--min-coherence", 0.5, *on, "-o", "by/timeseries.nc")
    assert_same_bits(results_in("out"), results_in("by"))
    with h5py.File("out/timeseries.nc") as file:
        assert mask[1::3, 3::6][tuple(file.attrs["reference_cell"])]
        assert file["col"][0] == 2.5
    colours = {
        colour for _, colour in Image.open("out/velocity.png").convert("RGB").getcolors(10**6)
    }
    assert {(165, 165, 165), (0, 0, 0)} <= colours

    made = {path: path.stat().st_mtime_ns for path in Path("out").glob("*.nc")}
    assert "already complete" in halocorr("displacement", *words, "-o", "out", "--resume").stderr
    assert made == {path: path.stat().st_mtime_ns for path in made}
    refused(["displacement", *words, "-o", "out"], "linked.nc", "--overwrite")


@sar.needs_gdal
def test_velocity_is_also_a_geotiff():
    halocorr("displacement", *simulate("30x60", 4), "-o", "out", *COMMON)
    assert sorted(os.listdir("out")) == sorted([*RESULTS, "velocity.png", "velocity.tif"])
    velocity = read_layers("out/timeseries.nc")["velocity"]
    np.testing.assert_array_equal(Image.open("out/velocity.tif"), velocity)


def test_killed_in_each_step_and_resumed_on_other_ranks(device):
    words = [
        "displacement",
        *simulate("500x60", 30, "--velocity", -0.02),
        *COMMON,
        "--device",
        device,
    ]
    words += ["--window", "5x5", "--stride", "1x1", "--ministack", 5, "--compressed", 2]
    halocorr(*words, "-o", "whole")
    words += ["-o", "out", "--resume", "--memory", "4M"]
    for ranks, name in zip((2, 1, 3), RESULTS, strict=True):
        progress = Path(f"out/{name}.partial.ckpt")
        with started(*words, ranks=ranks, until_recorded=False) as process:
            wait_until(lambda progress=progress: has_new_record(set(), progress), process)
            send(ranks_here(), 9)
            wait_until(lambda: not ranks_here())
        assert progress.exists()
    halocorr(*words, ranks=2)
    assert_same_bits(results_in("out"), results_in("whole"))
    assert not list(Path("out").glob("*.partial*"))


def test_time_limit_stops_it_and_every_attempt_gets_further():
    words = ["displacement", *simulate("300x60", 6), *COMMON, "-o", "out", "--resume"]
    words += ["--time-limit", 0, "--memory", "400K", "--window", "5x5", "--device", "cpu"]
    # More threads would leave less of that memory for a tile, and so need more attempts.
    words += ["--threads", 2]
    steps = []
    while (done := execute(command(*words))).returncode == 75 and len(steps) < 60:
        assert last_report()["status"] == "stopped"
        steps.append(len(last_report()["steps"]))
    assert done.returncode == 0, done.stderr
    assert steps[0] == 1
    assert 2 in steps


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ([], "--wavelength"),
        ([*COMMON, "--dates", "none"], "--dates"),
        ([*COMMON, "--reference", "10,0"], "outside the 10x10 cells"),
        ([*COMMON, "--pairs", "gap.txt"], "from 20200113 to 20200125"),
        ([*COMMON, "--nlooks", 0], "--nlooks"),
        ([*COMMON, "--label-share", 7], "--label-share"),
    ],
)
def test_mistakes_for_later_steps_are_refused_before_the_first(words, phrase):
    Path("gap.txt").write_text("0 1\n2 3\n")
    refused(["displacement", *simulate("30x60", 4), "-o", "out", *words], phrase)


@pytest.mark.parametrize("name", ["filter", "unwrap", "timeseries"])
def test_result_of_format_version_1_opens_whole(name):
    """data/README.md says how they were made."""
    data = Path(__file__).parent / "data"
    stored = data / f"format_version_1_{name}.h5"
    if name == "filter":
        halocorr("filter", stored, "--alpha", 0, "-o", "again.h5")
    else:
        earlier = "link" if name == "unwrap" else "unwrap"
        halocorr(
            name, data / f"format_version_1_{earlier}.h5", "--wavelength", 0.05, "-o", "again.h5"
        )
    again = read_datasets("again.h5")
    for key, values in read_datasets(stored).items():
        if values.dtype.kind == "S":
            np.testing.assert_array_equal(again[key], values)
        else:
            np.testing.assert_allclose(again[key], values, rtol=1e-4, atol=1e-5, err_msg=key)
