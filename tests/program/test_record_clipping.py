"""Clipped samples, and the blocks that they spoil."""

import numpy as np
import pytest
from harness import assert_same_bits, halocorr, read_datasets, refused
from interrupting import in_short_attempts
from records import (
    assert_all_close,
    assert_close,
    correlate,
    expected_moments,
    expected_series,
    make_record,
    pulses_of,
    simulate,
    timeless,
)

LEVELS = ["--clip-levels", "-2048,2047"]


def spoilt_record():
    """Of 12 bits, with bursts at the start, in the middle and at the end, and two lone samples."""
    record = np.clip(make_record(70 * 1004) // 12, -2047, 2046)
    for start in (100, 30200, 31000, len(record) - 50):
        record[start : start + 9] = [2047, -2048]
    record[50000:50002, 0] = 2047
    record.tofile("x.bin")
    return record


@pytest.mark.parametrize(
    ("period", "capture", "block", "lags", "length"),
    [(8, 0, 300, 70, 512), (4, 0, 7, 200, 100), (8.21875, 0, 90, 9, 33), (6, 1004, 100, 50, 256)],
)
def test_rejected_blocks_are_in_no_total(device, period, capture, block, lags, length):
    record = spoilt_record()
    words = ["--period", period, "--block-segments", block, "--lags", lags, "--spectrum", length]
    words += ["--capture-samples", capture] if capture else []
    found = correlate(
        "x.bin", *words, *LEVELS, "--reject-clipped", 2, "--g2", device=device, ranks=3
    )

    captures = record.reshape(-1, capture or len(record), 2)
    a, b, edges = zip(*(pulses_of(each, period) for each in captures), strict=True)
    a, b = np.concatenate(a), np.concatenate(b)
    edges = np.array(edges) + capture * np.arange(len(captures))[:, None]
    starts, ends = edges[:, :-1].ravel(), edges[:, 1:].ravel()
    taps = (7, 8) if period % 1 else (0, 0)
    reads = [
        np.arange(start - taps[0], end + taps[1]) for start, end in zip(starts, ends, strict=True)
    ]
    is_clipped = np.r_[(abs(record + 0.5) > 2047).sum(1), 0]
    clipped = np.array(
        [
            is_clipped[np.unique(np.concatenate(reads[k : k + block]))].sum()
            for k in range(0, len(a), block)
        ]
    )
    used = clipped <= 2
    np.testing.assert_array_equal(found["blocks/clipped"], clipped)
    np.testing.assert_array_equal(found["blocks/used"], used)
    assert 2 in clipped
    assert (~used).sum() >= 3

    kept = used[np.arange(len(a)) // block]
    assert_all_close(found, expected_moments(a[kept], b[kept]), 1e-5 if period % 1 else 1e-12)
    samples = record.astype(float)
    edges[:, 0] = capture * np.arange(len(captures))
    bounds = np.r_[edges[:, :-1].ravel()[::block], len(record) if capture else ends[-1]]
    for start, end in zip(bounds[:-1][~used], bounds[1:][~used], strict=True):
        samples[start:end] = np.nan
    assert_all_close(found, expected_series(samples.reshape(captures.shape), lags, length), 1e-9)

    full = np.flatnonzero(used[: len(a) // block])
    error = found["blocks/cross"][full].std(0, ddof=1) / len(full) ** 0.5
    fourth = np.einsum("kiimm->kim", found["blocks/fourth_moment"][full])
    of_a, of_b = (np.einsum("kii->ki", found[f"blocks/auto_{x}"][full]) for x in "ab")
    fourth, of_a, of_b = ((x.sum(0) - x) / (len(full) - 1) for x in (fourth, of_a, of_b))
    jackknife = (fourth / of_a[:, :, None] / of_b[:, None]).std(0) * (len(full) - 1) ** 0.5
    assert_all_close(found, {"cross_stderr": error, "g2_stderr": jackknife}, 1e-8)


@pytest.mark.parametrize(
    "more",
    [
        "--period 8.21875 --g2",
        "--period 8.21875 --g2 --lags 60 --spectrum 256",
        "--capture-samples 1000 --capture-skip 11 --layout planar --lags 60 --spectrum 100",
    ],
)
def test_bits_are_the_same_on_any_ranks_after_stops_and_live(device, more):
    simulate("x.bin", "--samples", 300000 if device == "cpu" else 2000000, "--bursts", 2)
    words = [*more.split(), "--block-segments", 2500, "--reject-clipped", 0, "--device", device]
    halocorr("correlate", "x.bin", *words, "-o", "whole.h5")
    expected = read_datasets("whole.h5")
    assert 0 < expected["blocks/used"].sum() < len(expected["blocks/used"])
    small = ["--memory", "2MiB" if device == "cpu" else "8MiB"]
    _, attempts = in_short_attempts(
        "correlate", "x.bin", *words, *small, "-o", "o.h5", ranks=[1, 2]
    )
    assert attempts > 1
    assert_same_bits(read_datasets("o.h5"), expected)
    with open("x.bin", "rb") as stream:
        halocorr("correlate", "-", *words, *small, "-o", "live.h5", stdin=stream)
    assert_same_bits(timeless(read_datasets("live.h5")), timeless(expected))


@pytest.mark.parametrize("captures", [[], ["--capture-samples", 200]])
def test_no_clipped_sample_reaches_the_moments_through_the_filter(device, captures):
    # Every place in a block and in a capture has one, with clean blocks between them.
    record = np.random.default_rng(0).normal(0, 30, (200 * 1001, 2)).astype(np.int16)
    record[::1001] = 32767
    record.tofile("x.bin")
    words = ["--period", 8.21875, "--block-segments", 11, "--reject-clipped", 0, *captures]
    found = correlate("x.bin", *words, "--g2", device=device, ranks=2)
    assert abs(found["g2"] - 1).max() < 0.2
    assert 0.7 < found["blocks/used"].mean() < 0.85


@pytest.mark.parametrize("lags", [0, 3])
def test_spike_at_a_trigger_leaves_the_lags_with_its_block(device, lags):
    record = np.random.default_rng(0).normal(0, 30, (21, 200, 2)).astype(np.int16)
    record[::7, :16] = 32767
    np.save("x.npy", record)
    words = ["--period", 8.21875, "--block-segments", 10, "--reject-clipped", 0, "--lags", lags]
    found = correlate("x.npy", *words, device=device, ranks=3)
    np.testing.assert_array_equal(found["blocks/used"], np.arange(21) % 7 > 0)
    kept = record[found["blocks/used"] == 1].astype(float)
    assert_close(found["lags/cross"], expected_series(kept, lags, 2)["lags/cross"], 1e-9)


def test_nothing_to_reject_changes_no_bit(device):
    make_record(90000).tofile("x.bin")
    words = ["x.bin", "--g2", "--lags", 60, "--spectrum", 256, "--block-segments", 500]
    found = correlate(*words, "--reject-clipped", 0, device=device)
    assert found.pop("blocks/used").all()
    assert_same_bits(found, correlate(*words, device=device))


def test_burst_on_a_twelve_bit_card_is_found_and_rejected(device):
    simulate("x.bin", "--samples", 800000, "--amplitude", 30, *LEVELS, "--bursts", 1)
    job = ["correlate", "x.bin", "--g2", "--block-segments", 2500, "--device", device]
    assert "full scale" not in halocorr(*job, "-o", "missed.h5").stderr
    assert read_datasets("missed.h5")["g2"].max() > 10
    said = halocorr(*job, *LEVELS, "--reject-clipped", 10, "-o", "out.h5").stderr
    assert "200 samples are at full scale" in said
    assert "kept 18 of 20 blocks, which is 90.0%" in said
    assert abs(read_datasets("out.h5")["g2"].diagonal() - 1.5).max() < 0.1


def test_levels_are_in_stored_counts_and_nothing_kept_gives_nan(device):
    np.uint16([[0, 16383], [1, 16382], [20000, 5], [7, 7]]).tofile("x.bin")
    job = ["correlate", "x.bin", "--dtype", "uint16", "--period", 2, "--lags", 1, "--spectrum", 2]
    job += ["-o", "out.h5", "--device", device]
    refused([*job, *LEVELS], "--clip-levels", "uint16")
    refused([*job, "--clip-levels", "9,9"], "LO < HI")
    refused([*job, "--clip-levels", "0.5,9"], "whole counts")
    done = halocorr(*job, "--clip-levels", "0,16383", "--reject-clipped", 2, "--quicklook", "x.png")
    assert "the totals are NaN" in done.stderr
    found = read_datasets("out.h5")
    assert found["blocks/clipped"].tolist() == [3]
    for name in ("cross", "lags/cross", "spectrum/psd_a", "allan/deviation"):
        assert np.isnan(found[name]).all()
