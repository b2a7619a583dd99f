"""`mosaic`, and `displacement` on frames of several bursts."""

import h5py
import numpy as np
import pytest
from frames import BURSTS, bounds_of, dates_of, make_frame, random_stack, results_in, save_on_map
from harness import (
    assert_same_bits,
    halocorr,
    last_report,
    make_result,
    read_datasets,
    read_layers,
    refused,
)
from PIL import Image

PARTS = [(6, 0, (30, 48)), (24, 12, (28, 42)), (0, 30, (16, 60))]
"""Corners and shapes, in samples."""
JOBS = {
    "coherence": ["--looks", "2x3", "--layers", "coherence,interferogram,amplitude"],
    "stack": ["--looks", "2x3", "--layers", "coherence,interferogram,dispersion"],
    "link": ["--stride", "2x3", "--window", "5x7", "--ministack", 3, "--keep-state"],
}
LINKING = ["--window", "9x15", "--ministack", 5]


def make_part(job, number, *words, dates=4, shift=0):
    row, col, shape = PARTS[number]
    stack = random_stack(shape, dates, number)
    stack[:, 20:26, 14:30] = 0
    stack[1, 18:, 33:] = 0
    names = [
        save_on_map(image, f"{number}_{date}", row + shift, col)
        for image, date in zip(stack, dates_of(dates), strict=True)
    ]
    names = names[:2] if job == "coherence" else names
    return make_result(job, *names, *JOBS[job], *words, output=f"{job}{number}.h5")


@pytest.mark.parametrize("job", JOBS)
def test_each_cell_has_all_layers_of_the_first_part_that_is_valid_there(job):
    parts = [make_part(job, number) for number in range(3)]
    words = ["mosaic", *parts, "--quicklook", "frame.png"]
    joined = read_datasets(make_result(*words))
    assert Image.open("frame.png").width > 30
    assert_same_bits(read_datasets(make_result(*words, "--memory", "60K", ranks=3)), joined)

    source = np.full((26, 30), -1)
    layers = [read_layers(part) for part in parts]
    for needs_value in (True, False):
        for number, (row, col, shape) in enumerate(PARTS):
            main = layers[number]["phase" if job == "link" else "coherence"]
            is_valid = np.isfinite(main).reshape(-1, shape[0] // 2, shape[1] // 3).any(0)
            own = source[row // 2 :, col // 3 :][: shape[0] // 2, : shape[1] // 3]
            own[(own < 0) & (is_valid | (not needs_value))] = number
    assert source[14, 6] == 1
    first = read_datasets(parts[0])
    for name, value in first.items():
        if name in ("x", "y") or name.startswith("state/"):
            continue
        if value.shape[-2:] != (15, 16):
            np.testing.assert_array_equal(joined[name], value)
            continue
        expected = np.zeros((*value.shape[:-2], 26, 30), value.dtype)
        if value.dtype.kind in "fc":
            expected[:] = np.nan
        for number, (row, col, shape) in enumerate(PARTS):
            box = np.s_[..., row // 2 : (row + shape[0]) // 2, col // 3 : (col + shape[1]) // 3]
            np.copyto(expected[box], layers[number][name], where=source[box] == number)
        np.testing.assert_array_equal(joined[name], expected)
    assert (joined["x"][0], joined["y"][0]) == (470007.5, 5549990)
    assert read_layers(make_result("unwrap", "out.h5", output="u.h5"))["unwrapped"].shape[-1] == 30


def test_parts_that_do_not_belong_together_are_refused():
    first = make_part("stack", 0)

    def check(other, *phrases):
        refused(["mosaic", first, other, "-o", "x.h5"], *phrases)

    check(make_part("link", 1), "command stack", "has link")
    check(make_part("stack", 1, dates=5), "date none", "20200218")
    check(make_part("stack", 1, "--pairs", "all"), "pair 20200113_20200125", "20200101_20200125")
    check(make_part("stack", 1, shift=1), "5549940", "5549750", "--region")
    check(make_result("unwrap", first, output="u.h5"), "cycles", "unwrap the mosaic")
    check("0_20200101.img", "not a result")
    check("absent.h5", "absent.h5")
    np.save("stack.npy", random_stack((20, 30), 4))
    dates = ["--dates", ",".join(dates_of(4))]
    check(make_result("stack", "stack.npy", *dates, *JOBS["stack"]), "does not lie on a map")
    refused(["mosaic", first, "-o", first, "--overwrite"], first)


def velocity_error(frame, folder):
    with h5py.File(f"{folder}/timeseries.nc") as file:
        velocity, reference = file["velocity"][()], tuple(file.attrs["reference_cell"])
    truth = frame.velocity[1::3, 3::6][: len(velocity), : velocity.shape[1]]
    return velocity - (truth - truth[reference])


@pytest.mark.parametrize("lacking", [0, 1])
def test_frame_of_three_bursts_has_no_seam(device, lacking):
    frame = make_frame(12, [(BURSTS[lacking], 8)], atmosphere=0.9)
    words = ["displacement", *frame.files.values(), *LINKING, "--device", device]
    done = halocorr(*words, "-o", "one", "--report", "report.json")
    assert f"the burst {BURSTS[lacking]} has no image of 20200406" in done.stderr
    steps = [step["command"] for step in last_report()["steps"]]
    assert steps == ["link"] * 3 + ["mosaic", "unwrap", "timeseries"]
    halocorr(*words, "-o", "three", ranks=3)
    assert_same_bits(results_in("three"), results_in("one"))

    error = velocity_error(frame, "one")
    assert np.isfinite(error[3:-3, 4:-4]).all()
    along_track = np.nanmean(error[3:-3], 1)
    assert np.ptp(along_track) < 0.003
    assert np.nanstd(error) < 0.002
    is_void = np.isnan(read_layers("one/timeseries.nc")["displacement"][:, 3:-3, 4:-4])
    assert np.flatnonzero(is_void.any((1, 2))).tolist() == [8]
    assert is_void[8, [5, 26, 45]].all(1).tolist() == [burst == lacking for burst in range(3)]


def test_no_window_mixes_the_samples_of_two_bursts(device):
    frame = make_frame(4)
    halocorr("displacement", *frame.files.values(), *LINKING, "-o", "frame", "--device", device)
    joined = read_layers("frame/linked.nc")["phase"]
    is_explained = np.isnan(joined[1])
    for burst, (top, left) in zip(BURSTS, frame.corners, strict=True):
        own = [name for key, name in frame.files.items() if key[0] == burst]
        region = ["--region", f"{-top % 3}:,{-left % 6}:", "--stride", "3x6"]
        alone = read_layers(make_result("link", *own, *LINKING, *region, device=device))["phase"]
        box = np.s_[..., -(-top // 3) :, -(-left // 6) :]
        part = joined[box][:, : alone.shape[1], : alone.shape[2]]
        is_explained[box][: alone.shape[1], : alone.shape[2]] |= (part == alone).all(0)
    assert is_explained.all()
    for job in ("stack", "link"):
        mixed = [frame.files[BURSTS[date % 2], date] for date in range(4)]
        refused([job, *mixed, "-o", "x.h5"], "different bursts", "displacement")


def test_frame_takes_bounds_and_a_mask_on_the_map():
    frame = make_frame(4)
    words = ["displacement", *frame.files.values(), *LINKING, "-o", "out"]
    np.save("plain", np.ones((70, 200), bool))
    refused([*words, "--mask", "plain.npy"], "does not lie on a map")
    refused([*words, "--region", "0:9,0:9"], "--bounds")
    refused([*words, "--bounds", "1,2,3,4"], bounds_of(0, 172, 0, 217))
    refused([*words, "--reference", "57,0"], "--reference")
    refused([*words, "plain.npy"], "plain.npy has no burst")
    land = np.ones((180, 220), np.uint8)
    land[61:67, 62:74] = 0
    area = ["--bounds", bounds_of(31, 91, 20, 140), "--mask", save_on_map(land, "land")]
    assert f"{BURSTS[2]} has no cell within" in halocorr(*words, *area).stderr
    series = read_datasets("out/timeseries.nc")
    assert (series["x"][0], series["y"][0]) == (470115, 5549675)
    expected = np.zeros((20, 20), bool)
    expected[10:12, 7:9] = True
    np.testing.assert_array_equal(np.isnan(series["velocity"]), expected)
