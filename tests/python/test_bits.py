"""Each function against its command."""

import dataclasses
import glob
import re

import numpy as np
import pytest
from cases import (
    MAKERS,
    ONE_FOR_EACH_FUNCTION,
    WAVELENGTH,
    assert_same_bits,
    case_named,
    datasets_in,
    option_words,
)
from harness import halocorr as run
from harness import make_result, read_datasets

import halocorr


@pytest.mark.parametrize("name", MAKERS)
def test_function_gives_the_bits_of_its_command_however_it_is_cut_up(name, device):
    case = case_named(name)
    expected = case.run_command(device)
    assert_same_bits(case.call(device=device), expected)
    assert_same_bits(case.call_in_bands(device=device, threads=3), expected)


@pytest.mark.parametrize("name", ONE_FOR_EACH_FUNCTION)
def test_refusal_of_a_small_memory_gives_a_size_that_serves(name, device):
    case = case_named(name)
    arrays = {key: np.asfortranarray(array) for key, array in case.arrays.items()}
    with pytest.raises(ValueError, match="memory .* too small") as refusal:
        case.call(arrays, device=device, memory=64)
    size = re.search(r"Give (\S+) or more", str(refusal.value))[1]
    assert_same_bits(case.call(arrays, device=device, memory=size), case.call(device=device))


@pytest.mark.parametrize("dates", [5, 18])
def test_chain_gives_the_bits_of_displacement(device, dates):
    run("simulate", "stack", "-o", "slcs", "--shape", "120x240", "--dates", dates)
    files = sorted(glob.glob("slcs/20*.npy"))
    run("displacement", *files, "-o", "motion", "--wavelength", WAVELENGTH, "--device", device)

    linked = halocorr.link([np.load(file) for file in files], stride=(3, 6), device=device)
    assert_same_bits(datasets_in(linked), read_datasets("motion/linked.nc"))
    unwrapped, component = halocorr.unwrap(linked, device=device)
    assert_same_bits(
        {"unwrapped": unwrapped, "component": component}, read_datasets("motion/unwrapped.nc")
    )
    series = halocorr.timeseries(
        unwrapped,
        "sequential:3",
        [file[5:13] for file in files],
        WAVELENGTH,
        component=component,
        temporal_coherence=linked.temporal_coherence,
        device=device,
    )
    expected = read_datasets("motion/timeseries.nc")
    assert_same_bits(datasets_in(series), expected)
    np.testing.assert_array_equal(series.time.astype(int), expected["time"])


def test_planes_of_a_stack_give_the_bits_of_the_commands(device):
    run("simulate", "stack", "-o", "slcs", "--shape", "120x240", "--dates", 4)
    layers = ["--layers", "coherence,interferogram", "--looks", "2x4", "--pairs", "all"]
    stack = read_datasets(make_result("stack", *glob.glob("slcs/20*.npy"), *layers, output="s.h5"))
    smooth = halocorr.goldstein(stack["interferogram"], device=device)
    filtered = make_result("filter", "s.h5", output="f.h5", device=device)
    assert_same_bits({"interferogram": smooth}, read_datasets(filtered))
    unwrapped, component = halocorr.unwrap(smooth, stack["coherence"], 8, device=device)
    expected = read_datasets(make_result("unwrap", filtered, device=device))
    assert_same_bits({"unwrapped": unwrapped, "component": component}, expected)


@pytest.mark.parametrize("rule", ["sequential:1", "sequential:9", "reference:2", "all"])
def test_rules_choose_the_pairs_of_the_commands(rule):
    run("simulate", "stack", "-o", "slcs", "--shape", "8x8", "--dates", 5)
    stored = read_datasets(make_result("stack", *glob.glob("slcs/20*.npy"), "--pairs", rule))
    assert halocorr.pairs(5, rule) == [tuple(pair) for pair in stored["pairs"]]


def test_void_pair_is_dropped_with_a_warning_as_the_command_does():
    case = MAKERS["timeseries"]()
    case.arrays["unwrapped"][0] = np.nan
    with pytest.warns(UserWarning, match="20230109_20230121 is all void") as said:
        found = case.call(device="cpu")
    assert said[0].filename.endswith("cases.py")
    assert_same_bits(found, case.run_command("cpu"))


def test_dates_of_pairs_can_be_given_in_every_form():
    case = case_named("timeseries")
    texts = np.array(case.options["dates"])
    days = np.datetime64("2023-01-09") + 12 * np.arange(7)
    indices = np.array(case.options["pairs"])
    expected = case.call()
    for pairs, dates in [
        (["_".join(pair) for pair in texts[indices]], None),
        (texts[indices].astype("S8"), None),
        (days[indices].astype("datetime64[ns]"), None),
        (indices, days.tolist()),
        (6 - indices, texts[::-1].astype(int)),
    ]:
        assert_same_bits(case.call(pairs=pairs, dates=dates), expected)


def test_objects_may_differ_in_size_and_one_that_does_not_fit_has_no_hits():
    picture = case_named("match").arrays["picture"]
    objects = [picture[3:9, 4:30], np.ones((2, 500)), picture[70:140, 8:11]]
    with pytest.warns(UserWarning, match="object 1 .* larger than the picture"):
        found = halocorr.match(picture, objects, map=True, memory="500KiB")
    assert found.hits.tolist() == [(0, 3, 4, 0), (2, 70, 8, 0)]
    assert found.score[1] is None
    for own, sought in zip(found.score[::2], objects[::2], strict=True):
        windows = np.lib.stride_tricks.sliding_window_view(picture.astype(float), sought.shape)
        np.testing.assert_allclose(own, abs(1 - sought / windows).mean((2, 3)), rtol=1e-5)


def test_list_of_wavelengths_chooses_the_axis_that_it_fits():
    cube = case_named("deconvolve-holes").arrays["cube"]
    lengths = np.geomspace(2.4, 1.5, 8)
    np.save("cube", cube)
    np.savetxt("lengths.txt", lengths)
    expected = read_datasets(make_result("deconvolve", "cube.npy", "--wavelengths", "lengths.txt"))
    assert_same_bits(datasets_in(halocorr.deconvolve(cube, lengths, device="cpu")), expected)


def test_correlate_gives_every_dataset_of_the_command_but_the_plain_indices():
    case = case_named("correlate-clipped")
    indices = {"i", "j", "m", "n", "block", "allan/octave"}
    assert set(case.call()) == set(case.run_command("cpu")) - indices


def test_channels_and_captures_can_be_given_in_every_form():
    case = case_named("correlate-captures")
    record = case.arrays["record"]
    a, b = record.reshape(-1, 2).T
    for arrays, options in [
        ({"record": record.transpose(0, 2, 1)}, {}),
        ({"record": record.transpose(2, 0, 1)}, {}),
        ({"record": record.reshape(-1, 2)}, {"capture_samples": 1004}),
        ({"record": a.copy(), "record_b": b}, {"capture_samples": 1004}),
        ({"record": record[..., 0], "record_b": record[..., 1]}, {"capture_samples": 1004}),
    ]:
        assert_same_bits(case.call(arrays, **options), case.call())
    few = halocorr.correlate(record[:9, :, 0], record[:9, :, 1], capture_samples=1004)
    assert_same_bits({"cross": few.cross}, {"cross": halocorr.correlate(record[:9]).cross})
    with pytest.raises(ValueError, match="give capture_samples"):
        halocorr.correlate(record[..., 0], record[..., 1])


def test_period_that_disagrees_with_the_laser_draws_a_warning():
    record = case_named("correlate-fitted").arrays["record"]
    assert halocorr.correlate(record, period="auto").period == pytest.approx(8.21875, abs=1e-5)
    with pytest.warns(UserWarning, match="period 8 disagrees with a clear line"):
        halocorr.correlate(record)


def test_squeezing_has_the_bits_of_the_command(device):
    options = {"period": 8.21875, "block_segments": 400, "volts_per_count": (1e-3, 2e-3)}
    options |= {"clip_levels": (-30_000, 30_000), "reject_clipped": 0}
    words = [word for name, value in options.items() for word in option_words(name, value)]
    runs = {}
    for seed, light in enumerate(["shot", "dark", "twin"]):
        making = ["--light", light, "--seed", seed, "--period", 8.21875, "--samples", 90_000]
        run("simulate", "record", "-o", f"{light}.npy", *making, *words[6:8], "--bursts", 1)
        against = runs.copy() if light == "twin" else {}
        files = [word for name in against for word in (f"--{name}", f"{name}.h5")]
        make_result(
            "correlate", f"{light}.npy", *words, *files, output=f"{light}.h5", device=device
        )
        record = np.load(f"{light}.npy")
        runs[light] = halocorr.correlate(record, **options, **against, device=device)
    assert not runs["shot"].blocks.used.all()
    assert runs["twin"].squeezing.block_db.shape == (14, 2)
    assert_same_bits(datasets_in(runs["twin"]), read_datasets("twin.h5"))

    shot, dark = runs["shot"], runs["dark"]
    for phrase, changes in {
        "dark needs shot": {"dark": dark},
        "the right way round": {"shot": dark, "dark": shot},
        "shot has a period of 8.21875": {"shot": shot, "period": 9},
        "the same volts_per_count": {"shot": shot, "volts_per_count": 1},
        "shot is not a whole result": {"shot": dataclasses.replace(shot, cross=shot.cross[1:])},
    }.items():
        with pytest.raises(ValueError, match=phrase):
            halocorr.correlate(record, **options | changes)
