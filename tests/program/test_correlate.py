"""The numbers of `correlate`, and the same bits however the work is shared out."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray
from harness import assert_same_bits, halocorr, info, last_report, read_datasets
from PIL import Image
from records import (
    EVERYTHING,
    assert_close,
    correlate,
    covariance,
    demodulate,
    exact_mean,
    fourth_moment,
    make_record,
    simulate,
    timeless,
)
from scipy import signal


def test_real_record_has_its_known_figures(real_data, device):
    path = real_data("digitizer") / "14o16001_vc_pair_step.abf"
    found = correlate(path, "--offset", 6144, "--samples", 520000, "--g2", device=device, ranks=2)
    assert found["blocks/segments"].tolist() == [32500]
    sums = {(0, 0): 3100604990, (0, 7): -465132742, (7, 0): -521037098}
    assert {at: found["cross"][at] for at in sums} == {at: n / 32500 for at, n in sums.items()}
    assert found["g2"][0, 0] == pytest.approx(1455.17437618, abs=1e-8)


@pytest.mark.parametrize("period", [1, 2, 8, 12, 16, 64])
def test_second_order_means_are_those_of_big_integers(device, period):
    record = np.random.default_rng(period).choice([-32768, 32767, 5], (period * 14001, 2))
    record.astype("<i2").tofile("x.bin")
    words = ["--period", period, "--block-segments", 3000, "--sample-rate", 1000]
    found = correlate("x.bin", *words, device=device, ranks=2)
    a, b = demodulate(record, period)
    blocks = [slice(start, start + 3000) for start in (0, 3000, 6000)]
    for name, (x, y) in {"cross": (a, b), "auto_a": (a, a), "auto_b": (b, b)}.items():
        assert np.array_equal(found[name], exact_mean(x, y))
        assert np.array_equal(found[f"blocks/{name}"], [exact_mean(x[s], y[s]) for s in blocks])
    assert found["blocks/segments"].tolist() == [3000, 3000, 1000]
    assert found["blocks/segments"].dtype == found["blocks/clipped"].dtype == np.int64
    assert found["blocks/start_time"].tolist() == [0, 6 * period, 12 * period]
    at_full_scale = (record[: period * 14000] != 5).reshape(7000, -1)
    assert found["blocks/clipped"].tolist() == [at_full_scale[s].sum() for s in blocks]
    assert_close(found["cross_stderr"], found["blocks/cross"][:2].std(0, ddof=1) / 2**0.5, 1e-12)


@pytest.mark.parametrize(("period", "segments"), [(3, 9000), (8, 9000), (11, 900), (32, 90)])
def test_fourth_moments_and_g2(device, period, segments):
    record = make_record(2 * period * segments)
    record.tofile("x.bin")
    block = segments * 3 // 10
    found = correlate("x.bin", "--g2", "--period", period, "--block-segments", block, device=device)
    a, b = demodulate(record, period)

    def g2(part):
        x, y = a[part].astype(float) ** 2, b[part].astype(float) ** 2
        return x.T @ y / len(x) / np.outer(x.mean(0), y.mean(0))

    assert_close(found["fourth_moment"], fourth_moment(a, b), 1e-12)
    assert_close(
        found["blocks/fourth_moment"][3], fourth_moment(a[3 * block :], b[3 * block :]), 1e-12
    )
    divisor = np.multiply.outer(found["auto_a"], found["auto_b"])
    np.testing.assert_allclose(found["g2_full"] * divisor, found["fourth_moment"], rtol=1e-14)
    assert_close(found["g2"], g2(slice(None)), 1e-12)
    full = np.arange(3 * block)
    without_one = [g2(full[full // block != i]) for i in range(3)]
    assert_close(found["g2_stderr"], np.std(without_one, axis=0) * 2**0.5, 1e-10)


@pytest.mark.parametrize(
    ("light", "correlation", "diagonal", "elsewhere"),
    [
        ("coherent", 0, 1, 1),
        ("coherent", 1, 3, 1),
        ("coherent", -0.5, 1.5, 1),
        ("thermal", 0, 2, 2),
    ],
)
def test_simulated_light_has_the_g2_of_theory(device, light, correlation, diagonal, elsewhere):
    halocorr("simulate", "record", "-o", "x.npy", "--light", light, "--correlation", correlation)
    found = correlate("x.npy", "--g2", "--block-segments", 4096, device=device)
    assert found["g2_stderr"].max() < 0.02 * diagonal
    assert (
        abs(found["g2"] - np.where(np.eye(8), diagonal, elsewhere)) < 4.5 * found["g2_stderr"]
    ).all()
    assert (abs(found["cross"] - 2e6 * correlation * np.eye(8)) < 4.5 * found["cross_stderr"]).all()


@pytest.mark.parametrize(("lags", "samples"), [(0, 100), (7, 70001), (500, 70001), (4096, 4097)])
def test_lags_keep_their_precision_on_a_large_offset(device, lags, samples):
    record = make_record(samples) // 2000 + np.int16([30000, -32000])
    record.tofile("x.bin")
    found = correlate("x.bin", "--lags", lags, "--period", 2, device=device, ranks=3)
    a, b = record.T
    assert found["lags/lag"].tolist() == list(range(-lags, lags + 1))
    for name, (x, y) in {"cross": (a, b), "auto_a": (a, a), "auto_b": (b, b)}.items():
        assert_close(found[f"lags/{name}"], covariance(x, y, lags), 1e-9)


@pytest.mark.parametrize("delay", [5, -70])
def test_delay_of_b_shows_at_its_lag(device, delay):
    halocorr("simulate", "record", "-o", "x.bin", "--samples", 100000, "--delay", delay, ranks=2)
    found = correlate("x.bin", "--lags", abs(delay) + 2, "--sample-rate", 10, device=device)
    peak = found["lags/cross"].argmax()
    assert (found["lags/lag"][peak], found["lags/time"][peak]) == (delay, delay / 10)
    assert found["lags/cross"][peak] == pytest.approx(0.5e6, rel=0.03)


@pytest.mark.parametrize("length", [2, 255, 1024, 30011, 90007])
def test_spectra_are_those_of_scipy(device, length):
    record = make_record(90007) // 1000
    record[:, 0] += (25000 * np.sin(0.7 * np.arange(90007))).astype(np.int16)
    record.tofile("x.bin")
    found = correlate("x.bin", "--spectrum", length, "--sample-rate", 2e6, device=device, ranks=2)
    a, b = record.T.astype(float)
    like = {"fs": 2e6, "nperseg": length}
    frequency, csd = signal.csd(a, b, **like)
    assert_close(found["spectrum/frequency"], frequency, 1e-14)
    assert_close(found["spectrum/csd"], csd, 1e-7)
    assert_close(found["spectrum/psd_a"], signal.welch(a, **like)[1], 1e-7)
    assert_close(found["spectrum/psd_b"], signal.welch(b, **like)[1], 1e-7)
    assert_close(found["spectrum/coherence"], signal.coherence(a, b, **like)[1], 1e-5)


def test_volts_scale_each_dataset_by_its_powers_of_a_and_b():
    make_record(90000).tofile("x.bin")
    counts = correlate("x.bin", *EVERYTHING)
    volts = correlate("x.bin", *EVERYTHING, "--volts-per-count", "0.5,0.125")
    factors = {"cross": 2**-4, "csd": 2**-4, "_a": 2**-2, "_b": 2**-6, "fourth": 2**-8}
    for name, values in counts.items():
        factor = next((factor for part, factor in factors.items() if part in name), 1)
        np.testing.assert_array_equal(volts[name], values * factor, name)


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        (700001, EVERYTHING),
        (700001, ["--g2", "--lags", 9, "--spectrum", 50001, "--period", 5]),
        (1000, ["--g2", "--lags", 999, "--spectrum", 64, "--period", 3, "--block-segments", 1]),
        (100, ["--g2", "--lags", 3]),
    ],
    ids=["many blocks", "one block", "halo longer than a rank's share", "one unit"],
)
def test_bits_do_not_depend_on_ranks_memory_or_a_pipe(device, samples, words):
    make_record(samples).tofile("x.bin")
    alone = correlate("x.bin", *words, device=device)
    assert last_report()["reduction"] == "none"
    for ranks, more in [(2, ["--threads", 3]), (3, ["--memory", "12MiB"]), (7, [])]:
        assert_same_bits(correlate("x.bin", *words, *more, device=device, ranks=ranks), alone)
    report = last_report()
    assert report["work_total"] == report["work_computed"] == samples
    assert report["reduction"] in (["mpi"] if device == "cpu" else ["mpi", "nccl"])
    with subprocess.Popen(
        ["dd", "if=x.bin", "bs=4099", "status=none"], stdout=subprocess.PIPE
    ) as feed:
        live = correlate("-", *words, "--memory", "12MiB", device=device, stdin=feed.stdout)
    assert_same_bits(timeless(live), timeless(alone))


@pytest.mark.parametrize("form", ["interleaved", "in rows", "joined"])
def test_record_that_is_relayed_to_the_gpu_keeps_its_bits_and_its_warning(gpu, form):
    made = ["--light", "shot", "--period", 8.21875, "--samples", 8000001]
    record = np.fromfile(simulate("x.bin", *made), "<i2").reshape(-1, 2)
    np.save("rows.npy", record.T.copy())
    record[:100001].tofile("part1.bin")
    record[100001:].tofile("part2.bin")
    names = {"interleaved": "x.bin", "in rows": "rows.npy", "joined": "part1.bin part2.bin --join"}
    job = ["correlate", *names[form].split(), "--g2", "--lags", 300, "--spectrum", 100]
    job += ["--device", gpu, "--overwrite", "--report", "report.json"]

    # The relay's buffers for 16 threads would be larger than this record, so it is not used.
    halocorr(*job, "-o", "whole.h5", "--threads", 16)
    assert last_report()["per_rank"][0]["host_buffer_bytes"] > record.nbytes
    for ranks in (1, 3):
        done = halocorr(*job, "-o", "out.h5", "--threads", 1, ranks=ranks)
        assert last_report()["per_rank"][0]["host_buffer_bytes"] < record.nbytes / ranks / 2
        assert "--period 8 disagrees with a clear line at a period of 8.2187" in done.stderr
        assert_same_bits(read_datasets("out.h5"), read_datasets("whole.h5"))


@pytest.mark.parametrize("ranks", [2, 4])
def test_nccl_gives_the_bits_of_mpi(gpu, ranks):
    make_record(700001).tofile("x.bin")
    shared = {"CUDA_VISIBLE_DEVICES": "0"}
    by_mpi = correlate("x.bin", *EVERYTHING, device=gpu, ranks=ranks, env=shared)
    assert last_report()["reduction"] == "mpi"
    # NCCL refuses ranks that share a GPU, unless each seems to be on a host of its own.
    apart = ["sh", "-c", 'NCCL_HOSTID=$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo exec "$@"', "sh"]
    by_nccl = correlate("x.bin", *EVERYTHING, device=gpu, ranks=ranks, env=shared, wrapper=apart)
    assert last_report()["reduction"] == "nccl"
    assert_same_bits(by_nccl, by_mpi)


def test_result_of_format_version_1_opens_whole():
    """data/README.md says how it was made."""
    path = Path(__file__).parent / "data/format_version_1_correlate.h5"
    stored = read_datasets(path)
    described = info(path)
    assert described["parameters"]["format_version"] == 1
    assert described["layers"]["blocks/fourth_moment"]["shape"] == [3, 2, 2, 2, 2]
    assert ["pick:", "0,1"] in [line.split() for line in halocorr("info", path).stdout.splitlines()]
    halocorr("simulate", "record", "-o", "x.bin", "--samples", 600, "--seed", 1, "--delay", 1)
    words = ["--period", 2, "--block-segments", 60, "--g2", "--lags", 3, "--spectrum", 8]
    again = correlate("x.bin", *words)
    assert len(stored) == 31
    for name, values in stored.items():
        assert_close(again[name], values, 1e-12)


def test_result_opens_in_xarray_and_has_a_quicklook():
    pytest.importorskip("h5netcdf")
    make_record(90000).tofile("x.bin")
    found = correlate("x.bin", *EVERYTHING, "--quicklook", "x.png")
    with xarray.open_dataset("out.h5", engine="h5netcdf", group="blocks") as blocks:
        assert blocks["fourth_moment"].dims == ("block", "i", "j", "m", "n")
        np.testing.assert_array_equal(blocks["cross"], found["blocks/cross"])
    # B follows A by three samples, so cross is red three places right of its diagonal.
    picture = np.asarray(Image.open("x.png")).astype(int)
    assert picture[50, 130, 0] - picture[50, 130, 2] > 100
    assert picture[50, 30].min() > 220
    assert picture.shape[0] > 1000
