"""Periods that are not whole, and the repetition line."""

import os
import re

import numpy as np
import pytest
from harness import assert_same_bits, halocorr, info, last_report, refused
from records import (
    assert_all_close,
    attributes,
    correlate,
    expected_moments,
    expected_series,
    make_record,
    pulses_of,
    simulate,
)

PERIOD = 657.5 / 80
JOB = ["correlate", "x.bin", "-o", "out.h5", "--overwrite"]


@pytest.mark.parametrize(
    ("period", "first_pulse"),
    [(PERIOD, 0), (8, 3.5), (1.37, 40.2), (3.9999, 0), (12.3456789, -3e13 - 0.25), (32.5, 7)],
)
def test_moments_are_those_of_float64(device, period, first_pulse):
    """One train starts twelve hours before the record."""
    record = make_record(60001 if period < 20 else 9000)
    record[[100, 5000], 1] = -32768
    record.tofile("x.bin")
    words = ["--period", period, f"--first-pulse={first_pulse}", "--block-segments", 2100]
    found = correlate(
        "x.bin", *words, "--g2", "--lags", 5, "--spectrum", 64, device=device, ranks=2
    )
    a, b, starts = pulses_of(record, period, first_pulse)
    assert found["blocks/segments"].sum() == len(a)
    assert found["blocks/clipped"].sum() == 2
    assert info("out.h5")["shape"] == [int(period)] * 2
    np.testing.assert_array_equal(np.floor(found["blocks/start_time"]), starts[:-1:2100])
    assert_all_close(found, expected_moments(a, b), 1e-5)
    last = {name: found[f"blocks/{name}"][-1] for name in ("cross", "g2")}
    expected = expected_moments(*(x[(len(a) - 1) // 2100 * 2100 :] for x in (a, b)))
    assert_all_close(last, {name: expected[name] for name in last}, 1e-5)
    assert_all_close(found, expected_series(record[None], 5, 64), 1e-9)


def test_faint_noise_on_tall_pulses_hours_into_a_file(device):
    start = 2**36
    time = np.arange(40000)
    noise = np.random.default_rng(0).normal(0, 1, (40000, 2))
    record = np.round(30000 * np.cos(2 * np.pi * time / 8.2187503)[:, None] + noise).astype("<i2")
    with open("x.bin", "wb") as file:
        file.seek(4 * start, os.SEEK_SET)
        file.write(record.tobytes())
    words = ["--period", 8.2187503, "--first-pulse", start + 10.375, "--g2"]
    found = correlate("x.bin", *words, device=device)
    assert last_report()["work_computed"] == start + len(record)
    assert_all_close(found, expected_moments(*pulses_of(record, 8.2187503, 10.375)[:2]), 1e-4)


def test_whole_period_and_first_pulse_keep_the_exact_bits(device):
    make_record(50000).tofile("x.bin")
    shifted = correlate("x.bin", "--g2", "--period", "8.0", "--first-pulse", 5, device=device)
    assert attributes()["period"].dtype == np.int64
    shifted["blocks/start_time"] -= 5
    assert_same_bits(shifted, correlate("x.bin", "--g2", "--start", 5, device=device))


def test_wrong_period_gets_a_warning_and_the_right_one_cancels_the_pulses():
    simulate("x.bin", "--light", "shot", "--period", PERIOD, "--samples", 400000, "--amplitude", 99)
    warning = halocorr(*JOB, "--g2", "--quiet").stderr
    assert "--period 8 disagrees with a clear line at a period of 8.2187" in warning
    with open("x.bin", "rb") as stream:
        assert "disagrees" in halocorr("correlate", "-", "-o", "live.h5", stdin=stream).stderr
    assert correlate("x.bin", "--g2")["g2"].max() > 1.5
    for period in (PERIOD, 2 * PERIOD):
        assert halocorr(*JOB, "--period", period, "--quiet").stderr == ""
    assert abs(correlate("x.bin", "--g2", "--period", PERIOD)["g2"] - 1).max() < 0.07
    assert "disagrees" in halocorr(*JOB, "--period", 8.219).stderr


@pytest.mark.parametrize(
    ("period", "height", "captures"),
    [
        (PERIOD, 8000, 0),
        (8.2187613, 400, 0),
        (3.31, 9000, 0),
        (47.7, -8000, 0),
        (PERIOD, 8000, 1004),
    ],
)
def test_fitted_period_stays_in_step_to_the_end(period, height, captures):
    shape = ["--capture-samples", captures] if captures else []
    made = ["--period", period, f"--pulse-height={height}", "--first-pulse", 2.5]
    simulate("x.bin", *made, *shape, "--samples", 1004 * 600)
    found = correlate("x.bin", *shape, "--period", "auto", "--first-pulse", "auto", ranks=2)
    fitted = attributes()
    assert abs(fitted["period"] / period - 1) * (captures or 1004 * 600) < 0.4
    if height > 0:
        assert abs(fitted["first_pulse"] - 2.5) < 0.3
    given = [
        "--period",
        repr(float(fitted["period"])),
        "--first-pulse",
        float(fitted["first_pulse"]),
    ]
    assert_same_bits(correlate("x.bin", *shape, *given), found)


def test_fit_finds_the_fundamental_of_pulses_whose_fifth_harmonic_is_strongest():
    distance = (np.arange(100000) - 2.3 + 31.7 / 2) % 31.7 - 31.7 / 2
    pulses = 6000 * distance * np.exp(-(distance**2) / 2)
    (make_record(100000) // 10 + pulses[:, None]).astype("<i2").tofile("x.bin")
    correlate("x.bin", "--period", "auto")
    assert abs(attributes()["period"] - 31.7) < 1e-4
    assert "disagrees" in halocorr(*JOB, "--period", 31.7 / 5).stderr


@pytest.mark.parametrize("period", [66, 100, 125.3, 657.5])
def test_harmonic_of_a_period_that_is_too_long_is_not_taken_for_it(period):
    distance = (np.arange(300000) - 2.3 + period / 2) % period - period / 2
    pulses = 20000 * np.exp(-(distance**2) / 18)
    (make_record(300000) // 100 + pulses[:, None]).astype("<i2").tofile("x.bin")
    refused([*JOB, "--period", "auto"], "must be below 65")
    warning = halocorr(*JOB, "--period", period / np.ceil(period / 64)).stderr
    assert abs(float(re.search(r"line at a period of ([\d.]+)", warning)[1]) - period) < 1e-3


def test_modulated_beam_keeps_the_period_of_its_pulses():
    turns = 2 * np.pi * np.arange(300000) / PERIOD
    wave = 5000 * (1 + np.cos(turns)) * (1 + 0.9 * np.cos(turns / 40))
    (make_record(300000) // 10 + wave[:, None]).astype("<i2").tofile("x.bin")
    correlate("x.bin", "--period", "auto")
    assert abs(attributes()["period"] - PERIOD) < 1e-4


def test_faint_line_does_not_disagree_with_its_own_period():
    for seed in range(12):
        simulate(
            "x.bin", "--period", PERIOD, "--pulse-height", 180, "--seed", seed, "--samples", 270000
        )
        assert halocorr(*JOB, "--period", PERIOD, "--quiet").stderr == ""
    assert "disagrees" in halocorr(*JOB).stderr


def test_fit_finds_whole_periods_and_wandering_ones_and_refuses_noise():
    simulate("x.bin", "--light", "shot", "--period", 12, "--samples", 200000)
    assert_same_bits(correlate("x.bin", "--period", "auto"), correlate("x.bin", "--period", 12))
    time = np.arange(600000)
    wave = 5000 * np.cos(2 * np.pi * (time / PERIOD + 1.2 * (time / 600000) ** 2))
    (make_record(600000) // 8 + wave[:, None]).astype("<i2").tofile("x.bin")
    assert "stray" in halocorr(*JOB, "--period", "auto").stderr
    simulate("x.bin", "--samples", 200000)
    refused([*JOB, "--period", "auto"], "no clear repetition line")
    refused(["correlate", "-", "-o", "live.h5", "--period", "auto"], "needs a file", input="")


@pytest.mark.parametrize(
    "words", ["--period 0.9", "--period fast", "--period 33.1 --g2", "--first-pulse 1e30"]
)
def test_bad_timing_is_named(words):
    make_record(1000).tofile("x.bin")
    refused([*JOB, *words.split()], words.split()[0])
