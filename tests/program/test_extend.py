"""Adding dates to a result gives the bits of one run over all of them."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
from frames import BURSTS, dates_of, make_frame, random_stack, results_in, save_on_map
from harness import (
    assert_same_bits,
    halocorr,
    last_report,
    make_result,
    read_datasets,
    refused,
)
from interrupting import outcome, ranks_here, send, started, wait_until
from linking import save_stack
from series import WAVELENGTH

PAIRS = ["--pairs", "sequential:2", "--looks", "2x3", "--window", "3x3"]
PAIRS += ["--layers", "coherence,interferogram,amplitude"]
LINKING = [
    "--window",
    "7x9",
    "--stride",
    "2x3",
    "--ministack",
    6,
    "--compressed",
    2,
    "--keep-state",
]


def stack_with_holes(dates, shape=(41, 62)):
    stack = random_stack(shape, dates)
    stack[:, 30, 40] = 2000 * np.exp(0.1j * np.arange(dates))
    stack[0, :9, :20] = 0
    stack[dates // 2, 12:20] = np.nan
    return save_stack(stack)


def attributes_of(path):
    own = ("history", "extends", "input_files", "input_stamps")
    with h5py.File(path) as file:
        return {name: str(value) for name, value in file.attrs.items() if name not in own}


def add_one_by_one(words, names, first, needed_from, device):
    """Each run is given every name so far, but the files that it can do without are gone."""
    earlier = make_result(*words, *names[:first], output=f"out{first}", device=device)
    reports = []
    for count in range(first + 1, len(names) + 1):
        for name in names[: needed_from(count - 1)]:
            Path(name).unlink(missing_ok=True)
        more = [*names[:count], "--extend", earlier]
        ranks = 3 if count % 7 == 0 else 1
        earlier = make_result(*words, *more, output=f"out{count}", device=device, ranks=ranks)
        reports.append(last_report())
    return earlier, reports


def test_stack_grows_by_twenty_dates(device):
    names = stack_with_holes(23)
    make_result("stack", *names, *PAIRS, output="fresh", device=device)
    fresh = last_report()
    last, reports = add_one_by_one(["stack", *PAIRS], names, 3, lambda count: count - 2, device)
    assert_same_bits(read_datasets(last), read_datasets("fresh"))
    assert attributes_of(last) == attributes_of("fresh")
    assert reports[-1]["planes_reused"] == 41
    assert reports[-1]["bytes_read"] * 23 == fresh["bytes_read"] * 3
    assert reports[-1]["pairs"] == fresh["pairs"]


def test_link_grows_by_twenty_dates(device):
    names = stack_with_holes(24)
    make_result("link", *names, *LINKING, output="fresh", device=device)
    fresh = last_report()
    last, reports = add_one_by_one(["link", *LINKING], names, 4, lambda n: n // 6 * 6, device)
    assert_same_bits(read_datasets(last), read_datasets("fresh"))
    assert attributes_of(last) == attributes_of("fresh")
    assert read_datasets(last)["ps"].any()
    assert [report["planes_reused"] for report in reports] == [n // 6 * 6 for n in range(4, 24)]
    assert reports[-1]["bytes_read"] * 4 == fresh["bytes_read"]
    assert reports[-1]["work_computed"] < fresh["work_computed"]


def test_displacement_grows_by_twenty_dates(device):
    names = stack_with_holes(23)
    words = ["displacement", *LINKING, "--wavelength", WAVELENGTH]
    make_result(*words, *names, output="fresh", device=device)
    last, reports = add_one_by_one(words, names, 3, lambda count: count // 6 * 6, device)
    assert_same_bits(results_in(last), results_in("fresh"))
    linking, unwrapping, _ = reports[-1]["steps"]
    assert (linking["planes_reused"], unwrapping["planes_reused"]) == (18, 48)
    assert unwrapping["work_computed"] == 63 - 48
    assert [plane["steps"] > 0 for plane in unwrapping["planes"]].count(True) == 63 - 48


def test_frame_grows_although_a_burst_lacks_some_dates(device):
    frame = make_frame(12, [(BURSTS[1], 6), (BURSTS[2], 10)], shape=(40, 60))
    words = ["displacement", "--window", "7x9", "--ministack", 5, "--keep-state"]
    make_result(*words, *frame.files.values(), output="fresh", device=device)
    earlier, needed_from = [], 0
    for count in (7, 8, 10, 11, 12):
        names = [name for (_, date), name in frame.files.items() if needed_from <= date < count]
        make_result(*words, *names, *earlier, output=f"out{count}", device=device)
        earlier, needed_from = ["--extend", f"out{count}"], count // 5 * 5
    assert_same_bits(results_in("out12"), results_in("fresh"))


@pytest.mark.parametrize(("job", "words"), [("stack", PAIRS), ("link", LINKING)])
def test_many_dates_at_once_with_phases_a_mask_and_larger_footprints(device, job, words):
    stack = random_stack((50, 70), 22)
    names = [
        save_on_map(image[:45, 3:] if i < 8 else image, date, 0, 3 if i < 8 else 0)
        for i, (image, date) in enumerate(zip(stack, dates_of(22), strict=True))
    ]
    random = np.random.default_rng(0)
    phases = [save_on_map(random.random((50, 70), np.float32), f"phase{i}") for i in range(22)]
    phases = [f"--flatten={name}" for name in phases]
    mask = save_on_map((random.random((50, 70)) > 0.1).astype(np.uint8), "mask")
    words = [job, *words, "--mask", mask, "--region", "1:44,2:60"]
    fresh = read_datasets(make_result(*words, *names, *phases, device=device))
    make_result(*words, *names[:8], *phases[:8], output="old.h5", device=device)
    more = [*names[6:], *phases[6:], "--extend", "old.h5", "--memory", "400K"]
    assert_same_bits(read_datasets(make_result(*words, *more, device=device, ranks=2)), fresh)
    refused([*words, *names[6:], "--extend", "old.h5", "-o", "x.h5"], "--flatten")
    save_on_map(np.ones((50, 70), np.uint8), "mask")
    refused([*words, *more, "-o", "x.h5"], "mask.img is not the mask.img from which old.h5")


def test_old_images_are_not_opened_however_they_are_listed():
    names = stack_with_holes(8)
    fresh = read_datasets(make_result("link", *names, *LINKING))
    make_result("link", *names[:7], *LINKING, output="old.h5")
    os.mkdir("archive")
    for name in names[:3]:
        Path("archive", name).write_text("no longer an image")
        os.remove(name)
    os.remove(names[3])
    Path(names[4]).write_text("no longer an image")
    Path("list.txt").write_text("\n".join([*(f"archive/{name}" for name in names[:3]), *names[3:]]))
    extended = make_result("link", "@list.txt", *LINKING, "--extend", "old.h5")
    assert_same_bits(read_datasets(extended), fresh)


def test_one_file_that_has_gained_dates_extends_its_own_result():
    stack = random_stack((30, 40), 9)
    for count, earlier in ((7, []), (9, ["--extend", "out7"]), (9, [])):
        with h5py.File("slcStack.h5", "w") as file:
            file["slc"], file["date"] = stack[:count], np.bytes_(dates_of(count))
        make_result("link", "slcStack.h5", *LINKING, *earlier, output=f"out{count + len(earlier)}")
    assert_same_bits(read_datasets("out11"), read_datasets("out9"))


def test_unwrap_copies_only_the_pairs_whose_inputs_are_the_same(device):
    names = stack_with_holes(6)
    make_result("stack", *names[:5], *PAIRS, output="old_pairs.h5")
    make_result("unwrap", "old_pairs.h5", output="old.h5", device=device)
    make_result("stack", *names, *PAIRS, output="pairs.h5")
    with h5py.File("pairs.h5", "r+") as file:
        file["coherence"][2, 10, 10] = 0.5
    fresh = read_datasets(make_result("unwrap", "pairs.h5", device=device))
    figures = last_report()["planes"]
    extended = make_result("unwrap", "pairs.h5", "--extend", "old.h5", device=device, ranks=2)
    assert_same_bits(read_datasets(extended), fresh)
    report = last_report()
    assert (report["planes_reused"], report["work_computed"]) == (6, 3)
    assert [{**plane, "steps": 0} for plane in report["planes"]] == [
        {**plane, "steps": 0} for plane in figures
    ]
    words = ["unwrap", "pairs.h5", "-o", "x.h5", "--extend"]
    refused([*words, "old.h5", "--nlooks", 3], "--nlooks is 3, but it was 6")
    refused([*words, "old_pairs.h5"], "not a result of unwrap")


def test_what_would_not_give_the_same_bits_is_refused_by_name():
    names = stack_with_holes(10)
    old = [*names[:3], *names[4:9]]
    make_result("link", *old, *LINKING, output="old.h5")
    make_result("link", *old, *LINKING[:-1], output="stateless.h5")
    make_result("stack", *old, *PAIRS, output="pairs.h5")
    np.save("20210101.npy", np.ones((41, 63), np.complex64))
    link = ["link", *LINKING, "--device", "cpu", "-o", "x.h5", "--extend"]
    stack = ["stack", *PAIRS, "--device", "cpu", "-o", "x.h5", "--extend", "pairs.h5"]

    def changed(words, option, value):
        at = words.index(option) + 1
        return [*words[:at], value, *words[at + 1 :], *names[7:]]

    refused([*link, "stateless.h5", *names[7:]], "stateless.h5", "--keep-state")
    refused([*link, "pairs.h5", *names[7:]], "not a result of link")
    refused([*link, "old.h5", names[9]], "20200325 (20200325.npy), 20200406 (20200406.npy)")
    refused([*link, "old.h5", *names], "20200206.npy is of 20200206", "earlier than 20200406")
    refused([*link, "old.h5", *old], "nothing to add")
    for option, value in [("--window", "7x7"), ("--ministack", 5), ("--stride", "2x2")]:
        refused(changed([*link, "old.h5"], option, value), f"{option} is", "old.h5")
    refused([*link, "old.h5", *names[7:], "--estimator", "emi"], "--estimator is emi", "weighted")
    refused([*link, "old.h5", *names[7:], "--region", "0:40,0:62"], "--region")
    refused([*stack, *names[8:]], "20200325")
    refused(changed(stack, "--pairs", "all"), "--pairs is all, but it was sequential:2")
    refused(changed(stack, "--layers", "coherence"), "has /interferogram", "--layers")
    refused([*stack, *names[7:], "--remove-fringes"], "--remove-fringes")
    refused([*stack, *names[7:9], "20210101.npy"], "41x63", "41x62")
    refused([*changed(stack, "-o", "pairs.h5"), "--overwrite"], "pairs.h5", "input")
    with h5py.File("old.h5", "r+") as file:
        file.attrs["device"] = np.bytes_("gpu")
    refused([*link, "old.h5", *names[7:]], "made on the GPU", "--device gpu")
    np.save(names[8], 2 * np.load(names[8]))
    refused([*stack, *names[7:]], f"{names[8]} is not the {names[8]} from which pairs.h5 was made")


def test_another_grid_or_polarization_is_refused():
    stack = random_stack((20, 36), 7)
    names = [sar.opera(image, date) for image, date in zip(stack, dates_of(7), strict=True)]
    make_result("link", *names[:6], *LINKING, output="old.h5")
    words = ["link", *LINKING, "--extend", "old.h5", "-o", "x.h5"]
    refused([*words, save_on_map(stack[6], "20210101", 1)], "same grid", "5550000", "5549990")
    with h5py.File(names[6], "r+") as file:
        file.move("data/VV", "data/VH")
    refused([*words, names[6]], "/data/VV", "/data/VH", "--polarization")


def test_displacement_refuses_before_it_links():
    names = stack_with_holes(8)
    words = ["displacement", "--wavelength", WAVELENGTH, *LINKING]
    halocorr(*words, *names[:7], "-o", "old")
    halocorr(*words[:-1], *names[:7], "-o", "stateless")
    words += [*names, "--extend"]
    refused([*words, "old", "-o", "new", "--pairs", "sequential:2"], "--pairs is sequential:2")
    refused([*words, "stateless", "-o", "new"], "--keep-state")
    refused([*words, "old/linked.nc", "-o", "new"], "is no folder")
    refused([*words, "old", "-o", "old", "--overwrite"], "linked.nc", "input")


def test_kill_leaves_the_earlier_result_whole_and_the_run_resumes(device):
    names = stack_with_holes(20, (1200, 62))
    fresh = read_datasets(make_result("link", *names, *LINKING, output="fresh.h5", device=device))
    make_result("link", *names[:7], *LINKING, output="old.h5", device=device)
    shutil.copy("old.h5", "copy.h5")
    words = ["link", *names[6:], *LINKING, "--extend", "old.h5", "-o", "out.h5", "--resume"]
    words += ["--device", device, "--memory", "1M", "--report", "report.json"]
    with started(*words, ranks=2) as process:
        send(ranks_here(), 9)
        wait_until(lambda: not ranks_here())
        outcome(process)
    assert not os.path.exists("out.h5")
    assert Path("old.h5").read_bytes() == Path("copy.h5").read_bytes()
    halocorr(*words)
    assert last_report()["work_resumed"] > 0
    assert_same_bits(read_datasets("out.h5"), fresh)
