"""Noise against the shot level, the Allan deviation, and the running figures of a live stream."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import ENVIRONMENT, assert_same_bits, command, halocorr, read_datasets, refused
from PIL import Image
from records import (
    assert_all_close,
    correlate,
    make_record,
    simulate,
    timeless,
)
from scipy import signal

TIMING = ["--period", 8.21875, "--block-segments", 1000, "--sample-rate", 657.5e6]
AGAINST = ["--shot", "shot.h5", "--dark", "dark.h5"]


def make_runs(*more, samples=1_000_000, device="cpu"):
    """The twin beams are left in twin.bin."""
    runs = []
    for seed, light in enumerate(("shot", "dark", "twin")):
        made = ["--light", light, "--period", 8.21875, "--seed", seed, "--samples", samples]
        simulate(f"{light}.bin", *made, "--noise", 600, *more)
        words = [*TIMING, "--reject-clipped", 0, *(AGAINST if light == "twin" else [])]
        runs.append(correlate(f"{light}.bin", *words, output=f"{light}.h5", device=device))
    return runs


def allan_of(series):
    allantools = pytest.importorskip("allantools")
    return allantools.oadev(series, data_type="freq", taus="octave")[:2]


def test_twin_beams_are_measured_within_their_stated_error(device):
    shot, dark, twin = make_runs("--bursts", 3, device=device)
    light = shot["auto_a"] + shot["auto_b"] - dark["auto_a"] - dark["auto_b"]
    w = abs(np.linalg.eigh(light)[1][:, -1])

    def variances(run, group=""):
        both, cross = run[f"{group}auto_a"] + run[f"{group}auto_b"], run[f"{group}cross"]
        return np.stack([w @ (both + 2 * sign * cross) @ w for sign in (1, -1)], -1)

    def full_blocks(run):
        return variances(run, "blocks/")[
            (run["blocks/used"] == 1) & (run["blocks/segments"] == 1000)
        ]

    def ratio(v):
        return (v - variances(dark)) / (variances(shot) - variances(dark))

    r = ratio(variances(twin))
    dv, ds, de = (x.std(0, ddof=1) / len(x) ** 0.5 for x in map(full_blocks, (twin, shot, dark)))
    error = np.sqrt(dv**2 + (r * ds) ** 2 + ((1 - r) * de) ** 2) / (
        variances(shot) - variances(dark)
    )
    expected = {
        "sign": [1, -1],
        "squeezing/mode": w,
        "squeezing/db": 10 * np.log10(r),
        "squeezing/db_stderr": 10 / np.log(10) * error / r,
        "squeezing/block_db": 10 * np.log10(ratio(variances(twin, "blocks/"))),
    }
    assert_all_close(twin, expected, 1e-9)
    assert (abs(twin["squeezing/db"] - [4.34, -4.34]) < 2 * twin["squeezing/db_stderr"]).all()
    assert twin["squeezing/db_stderr"].max() < 0.07

    for sign, series in enumerate(ratio(full_blocks(twin)).T):
        blocks, deviation = allan_of(series)
        np.testing.assert_array_equal(twin["allan/blocks"], blocks)
        np.testing.assert_allclose(twin["allan/deviation"][:, sign], deviation, rtol=1e-8)
    np.testing.assert_allclose(twin["allan/tau"], twin["allan/blocks"] * 2000 / 80e6)


@pytest.mark.parametrize("blocks", [1, 3, 32, 33])
def test_allan_deviation_of_the_trace_shows_drift(blocks):
    simulate("x.bin", "--samples", 16 * (900 * blocks + 77), "--drift", 0.5)
    found = correlate("x.bin", "--block-segments", 900, "--quicklook", "x.png", ranks=2)
    plots = (Image.open("x.png").height - 370) / 240
    if blocks == 1:
        assert np.isnan(found["allan/deviation"]).tolist() == [True]
        assert plots == 0
        return
    spans, deviation = allan_of(np.einsum("kii->k", found["blocks/cross"][:-1]))
    assert_all_close(found, {"allan/blocks": spans, "allan/deviation": deviation}, 1e-10)
    assert plots == 2
    assert blocks == 3 or deviation[-1] > 3 * deviation[0]


def test_reference_runs_must_suit_and_are_inputs():
    make_runs(samples=60000)
    job = ["correlate", "twin.bin", *TIMING, "-o", "out.h5", "--quiet"]
    refused([*job, "--dark", "dark.h5"], "--shot")
    refused([*job, "--shot", "shot.bin"], "not a result of correlate")
    refused([*job, "--shot", "absent.h5"], "absent.h5")
    refused([*job, "--shot", "dark.h5", "--dark", "shot.h5"], "the right way round")
    refused([*job, *AGAINST, "--volts-per-count", 0.001], "--volts-per-count")
    refused(["correlate", "twin.bin", "-o", "out.h5", *AGAINST], "period of 8.21875")
    refused(["correlate", "twin.bin", *TIMING, *AGAINST, "-o", "shot.h5", "--overwrite"], "shot.h5")
    assert halocorr(*job, "--shot", "shot.h5", "--resume").stderr == ""
    assert not read_datasets("out.h5")["squeezing/dark_variance"].any()
    correlate("shot.bin", *TIMING[:2], output="shot.h5")
    refused([*job, "--shot", "shot.h5", "--resume"], "shot.h5")
    assert "fewer than two full blocks" in halocorr(*job, *AGAINST, "--overwrite").stderr
    assert "no clear pulse shape" in halocorr(*job, "--shot", "dark.h5", "--overwrite").stderr


def test_pulses_that_lie_elsewhere_than_in_the_shot_run_get_a_warning():
    make_runs()
    job = ["correlate", "shot.bin", *TIMING, *AGAINST, "-o", "out.h5", "--overwrite"]
    assert "warning" not in halocorr(*job).stderr
    assert "same place in the window" in halocorr(*job, "--first-pulse", 1, ranks=2).stderr
    assert read_datasets("out.h5")["squeezing/db"].max() < -0.2
    for light in ("twin", "dark"):
        assert "same place" not in halocorr("correlate", f"{light}.bin", *job[2:]).stderr


def test_result_from_before_the_allan_deviation_counts_as_complete():
    make_record(1000).tofile("x.bin")
    correlate("x.bin")
    with h5py.File("out.h5", "a") as file:
        del file["allan"]
    assert "already complete" in halocorr("correlate", "x.bin", "-o", "out.h5", "--resume").stderr


def test_live_run_shows_its_totals_at_each_flush(device):
    make_runs(samples=400000)
    record = np.fromfile("twin.bin", "<i2").reshape(-1, 2)
    words = [*TIMING, *AGAINST, "--g2", "--lags", 50, "--spectrum", 64]
    line = command("correlate", "-", *words, "--device", device, "-o", "live.h5")
    line += ["--quicklook", "live.png", "--checkpoint-every", "0.1"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, env=ENVIRONMENT, **pipes) as process:
        pictures, sent = [], 0
        for blocks in (5, 11):
            summed = int(8.21875 * 2 * (1000 * blocks + 1))
            process.stdin.write(record[sent : summed + 200].tobytes())
            process.stdin.flush()
            sent = summed + 200
            said = next(text for text in process.stderr if b": %d blocks so far" % blocks in text)
            watched = read_datasets(shutil.copy("live.h5.partial", "copy.h5"))
            pictures.append(Path("live.png").read_bytes())
            assert b"A - B at %.3f" % watched["squeezing/db"][1] in said
            so_far = correlate("twin.bin", *words, "--samples", summed + 9, device=device)
            for name in ("cross", "g2", "cross_stderr", "squeezing/db_stderr", "allan/deviation"):
                np.testing.assert_array_equal(watched[name], so_far[name], name)
            # Lag products and windows count once they start in the whole blocks.
            a, b = (record - record[:summed].mean(0)).T
            lags = [a[:summed] @ b[k : summed + k] / summed for k in range(51)]
            np.testing.assert_allclose(watched["lags/cross"][50:], lags, atol=1e-3)
            density = signal.welch(a[: summed + 63], 657.5e6, nperseg=64)[1]
            np.testing.assert_allclose(watched["spectrum/psd_a"], density, rtol=1e-8)
        assert pictures[0] != pictures[1]
        process.communicate(record[sent:].tobytes(), timeout=60)
    assert process.returncode == 0
    whole = correlate("twin.bin", *words, device=device)
    assert_same_bits(timeless(read_datasets("live.h5")), timeless(whole))
