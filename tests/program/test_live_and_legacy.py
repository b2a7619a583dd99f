"""Live streams, and the two files that existing lab scripts read."""

import contextlib
import ctypes
import fcntl
import mmap
import os
import re
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from harness import (
    ENVIRONMENT,
    assert_same_bits,
    command,
    halocorr,
    last_report,
    read_datasets,
    refused,
)
from records import correlate, demodulate, exact_mean, make_record, timeless

RECORD = make_record(4 * 2500 + 3)
WORDS = ["--period", 2, "--block-segments", 1000, "--sample-rate", 1.6]
LEGACY = [*WORDS, "--legacy", "lab"]
HEADER = "//////\nBuffer size (Samples)\n8000\nSampling Rate (Hz)\n1.6\n///\n"
TIMES = ["00:00:00.000", "00:41:40.000", "01:23:20.000"]


@pytest.fixture(autouse=True)
def plain_record(empty_folder):
    RECORD.tofile("x.bin")


def blocks_of(record):
    a, b = demodulate(record, 2)
    return [(a[start : start + 1000], b[start : start + 1000]) for start in (0, 1000, 2000)]


def assert_legacy_files(entries, runs=1):
    lines = [
        f"{number + 1}\t{TIMES[number]}\t" + "".join(f"{value:.10f}\t" for value in entry) + "\n"
        for number, entry in enumerate(entries)
    ]
    assert Path("lab/analysis.txt").read_bytes() == (HEADER + "".join(lines)).encode() * runs
    assert Path("lab/cm.bin").read_bytes() == np.array(entries, "<f8").tobytes() * runs
    assert sorted(os.listdir("lab")) == ["analysis.txt", "cm.bin"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_legacy_files_hold_mean_cross_matrices_in_counts(device, ranks):
    correlate("x.bin", *LEGACY, "--volts-per-count", 0.1, device=device, ranks=ranks)
    assert_legacy_files([exact_mean(a, b).ravel() for a, b in blocks_of(RECORD)])


def test_legacy_files_hold_fourth_order_sums_with_a_running_fastest(device):
    (RECORD >> 6).tofile("x.bin")  # So small that float64 holds the sums exactly.
    correlate("x.bin", *LEGACY, "--g2", device=device, ranks=3)
    sums = [np.einsum("si,sj,sm,sn->mnij", a, a, b, b) for a, b in blocks_of(RECORD >> 6)]
    assert_legacy_files([each.ravel() for each in sums])


def test_existing_legacy_files_need_append_or_overwrite():
    entries = [exact_mean(a, b).ravel() for a, b in blocks_of(RECORD)]
    halocorr("correlate", "x.bin", *LEGACY, "-o", "first.h5", "--append")
    job = ["correlate", "x.bin", *LEGACY, "-o", "second.h5"]
    refused(job, "cm.bin exists", "--append", "--overwrite")
    refused([*job, "--append", "--g2"], "not whole entries")
    refused([*job, "--append", "--period", 1], "not whole entries")
    halocorr(*job, "--append", ranks=2)
    assert_legacy_files(entries, runs=2)
    halocorr(*job, "--overwrite")
    assert_legacy_files(entries)


@contextlib.contextmanager
def live_run(device, *words):
    """A run on a FIFO that has had all of the record, and has flushed its two whole blocks."""
    os.mkfifo("feed")
    words = [*LEGACY, *words, "--checkpoint-every", 0.05, "--device", device]
    line = command("correlate", "feed", "-o", "live.h5", *words)
    with subprocess.Popen(line, env=ENVIRONMENT) as process, open("feed", "wb", 0) as feed:
        try:
            feed.write(RECORD.tobytes())
            deadline, text = time.monotonic() + 60, Path("lab/analysis.txt")
            while not (text.exists() and text.read_text().count("\n") == 8):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP])
def test_stop_signal_ends_a_live_stream_with_a_complete_result(device, stop):
    began = time.time()
    with live_run(device, "--g2", "--lags", 4) as process:
        process.send_signal(stop)
        process.send_signal(signal.SIGTERM)  # At once, as `timeout` does.
        assert process.wait(timeout=30) == 0
    live = read_datasets("live.h5")
    from_file = correlate("x.bin", *WORDS, "--g2", "--lags", 4, device=device)
    assert_same_bits(timeless(live), timeless(from_file))
    assert all(began < start < time.time() for start in live["blocks/start_time"])
    first_line = Path("lab/analysis.txt").read_text().splitlines()[6]
    clock = time.strftime("%H:%M:%S", time.localtime(live["blocks/start_time"][0] + 0.0005))
    assert re.match(rf"1\t{clock}\.\d\d\d\t", first_line)
    assert Path("lab/cm.bin").stat().st_size == 3 * 16 * 8


def test_live_blocks_can_be_watched_and_survive_a_kill(device):
    expected = [exact_mean(a, b) for a, b in blocks_of(RECORD)[:2]]
    with live_run(device):
        watched = read_datasets("live.h5.partial")
        np.testing.assert_array_equal(watched["blocks/cross"], expected)
        np.testing.assert_allclose(watched["cross"], np.mean(expected, 0), rtol=1e-12)
    np.testing.assert_array_equal(read_datasets("live.h5.partial")["blocks/cross"], expected)
    assert Path("lab/cm.bin").read_bytes() == np.array(expected).tobytes()
    refused(["correlate", "-", "-o", "live.h5"], "live.h5.partial exists", input="")
    refused(["correlate", "x.bin", "-o", "live.h5"], "live.h5.partial exists")


def test_live_blocks_survive_running_out_of_room():
    with live_run("cpu", "--g2") as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        with contextlib.suppress(BrokenPipeError), open("feed", "wb", 0) as feed:
            while process.poll() is None:
                feed.write(RECORD.tobytes())
        assert process.wait(timeout=30) == 1
    assert read_datasets("live.h5.partial")["blocks/segments"].tolist() == [1000, 1000]


def test_log_whose_reader_has_gone_does_not_cost_the_result():
    reader, writer = os.pipe()
    os.close(reader)
    line = command("correlate", "x.bin", "-o", "out.h5")
    assert subprocess.run(line, env=ENVIRONMENT, stderr=writer, check=False).returncode == 0
    os.close(writer)


def test_stream_takes_the_options_of_a_headerless_file():
    Path("y.bin").write_bytes(b"ABF2x" + RECORD[:, [1, 1, 0]].tobytes() + b"x")
    words = ["--offset", 5, "--channels", 3, "--pick", "2,1", "--start", 10, "--samples", 5000]
    with open("y.bin", "rb") as stream:
        live = correlate("-", *words, stdin=stream)
    assert last_report()["work_total"] == 5000
    assert_same_bits(timeless(live), timeless(correlate("x.bin", "--start", 10, "--samples", 5000)))


def test_bytes_keep_their_order_when_two_threads_take_turns_at_a_fast_stream(device):
    Path("y.bin").write_bytes(b"odd" + make_record(6_000_000).tobytes())
    words = ["--offset", 3, "--lags", 20, "--threads", 4, "--memory", "16MiB"]
    with subprocess.Popen(["cat", "y.bin"], stdout=subprocess.PIPE) as feeder:
        live = correlate("-", *words, stdin=feeder.stdout, device=device)
    assert_same_bits(timeless(live), timeless(correlate("y.bin", *words, device=device)))


def test_feeder_may_overwrite_lent_pages_once_they_have_left_the_pipe():
    record = make_record(16 << 20)
    record.tofile("y.bin")
    reading, writing = os.pipe()
    size = fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
    vmsplice = ctypes.CDLL(None).vmsplice
    vmsplice.restype = ctypes.c_ssize_t

    def feed():
        # Each of these fills the pipe, so the other has left it by the time that it is in.
        buffers = np.frombuffer(mmap.mmap(-1, 2 * size), np.uint8).reshape(2, size)
        for number, part in enumerate(record.view(np.uint8).reshape(-1, size)):
            rest = buffers[number % 2]
            rest[:] = part
            while len(rest):
                span = (ctypes.c_size_t * 2)(rest.ctypes.data, len(rest))
                lent = vmsplice(writing, span, ctypes.c_size_t(1), 0)
                assert lent > 0
                rest = rest[lent:]
            buffers[1 - number % 2, ::-4096] = 0
        os.close(writing)

    with ThreadPoolExecutor(1) as feeder, open(reading, "rb") as stream:
        fed = feeder.submit(feed)
        live = correlate("-", stdin=stream)
    fed.result()
    assert_same_bits(timeless(live), timeless(correlate("y.bin")))


def test_stream_too_short_for_the_spectrum_keeps_the_rest():
    done = halocorr("correlate", "-", "-o", "out.h5", "--spectrum", 99, input="0123456789abc" * 5)
    assert "--spectrum 99" in done.stderr
    assert "1 trailing byte" in done.stderr
    found = read_datasets("out.h5")
    assert np.isnan(found["spectrum/psd_a"]).all()
    assert found["auto_a"].trace() > 0


def test_unusable_streams_are_refused():
    job = ["correlate", "-", "-o", "out.h5"]
    refused(job, "standard input is empty", input="")
    refused(job, "shorter than one segment", input="12345678")
    refused(job, "ABF", "--offset", input="ABF2" * 100)
    refused(job, "one rank", input="", ranks=2)
