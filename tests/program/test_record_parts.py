"""Records in many files, and records of triggered captures."""

from pathlib import Path

import numpy as np
import pytest
from harness import assert_same_bits, halocorr, read_datasets, refused, save_hdf5
from records import (
    EVERYTHING,
    assert_all_close,
    attributes,
    correlate,
    expected_moments,
    expected_series,
    make_record,
    pulses_of,
    simulate,
    timeless,
)

RECORD = make_record(90 * 1004)
CAPTURES = RECORD.reshape(90, 1004, 2)
CUTS = [0, 7, 8, 30011, 30011, 41000, 50000, 60001, 70000, 80000, 90000, len(RECORD)]
OUT = ["-o", "out.h5"]


@pytest.fixture(autouse=True)
def plain_record(empty_folder):
    RECORD.tofile("x.bin")


def in_parts(save, suffix, cuts=CUTS, values=RECORD):
    """The names, in the order of the alphabet."""
    for number, part in enumerate(np.split(values, cuts[1:-1]), 1):
        save(f"run_{number}{suffix}", part)
    return sorted(path.name for path in Path().glob(f"run_*{suffix}"))


def listed():
    Path("parts").mkdir()
    RECORD[:5001].tofile("parts/z first.bin")
    RECORD[5001:].tofile("parts/a.bin")
    Path("parts/list.txt").write_text("# the run\r\nz first.bin\r\n\r\na.bin", "utf-8-sig")
    return ["@parts/list.txt"]


def a_list_for_each_channel():
    for name, channel in zip("ab", RECORD.T, strict=True):
        save_hdf5(f"{name}1.h5", channel[:777], "ch")
        save_hdf5(f"{name}1.h5", np.arange(777.0), "time")
        save_hdf5(f"{name}2.h5", channel[777:], "ch", chunks=(5000,), compression="gzip")
        Path(name).write_text(f"{name}1.h5\n{name}2.h5:/ch\n")
    return ["@a", "@b"]


def two_datasets():
    save_hdf5("y.h5", RECORD[:, 0].astype(">i2"), "A", chunks=(9,))
    save_hdf5("y.h5", RECORD[:, 1], "scope/B", chunks=(999,), fletcher32=True)
    return ["y.h5:/A", "y.h5:/scope/B"]


def with_header(name, part):
    Path(name).write_bytes(b"GS V.1" + part.tobytes())


def in_rows(name, part):
    np.save(name, part.T.copy())


JOINS = {
    "headerless": lambda: [*in_parts(lambda name, x: x.tofile(name), ".bin"), "--join"],
    "cut within samples": lambda: [
        *in_parts(lambda name, x: x.tofile(name), ".bin", values=RECORD.ravel().view("u1")),
        "--join",
    ],
    "headers": lambda: [*in_parts(with_header, ".sig"), "--join", "--offset", 6],
    "npy": lambda: ["--join", *in_parts(np.save, ".npy", [0, *CUTS[4:]])],
    "npy in rows": lambda: [*in_parts(in_rows, ".npy", [0, *CUTS[4:]]), "--join"],
    "list": listed,
    "a list for each channel": a_list_for_each_channel,
    "two datasets": two_datasets,
}


@pytest.mark.parametrize("store", JOINS.values(), ids=JOINS.keys())
def test_parts_give_the_bits_of_the_whole(device, store):
    assert_same_bits(
        correlate(*store(), *EVERYTHING, device=device),
        correlate("x.bin", *EVERYTHING, device=device),
    )


def test_doubtful_joins_are_refused_or_remarked_on():
    np.save("a.npy", RECORD)
    np.save("b.npy", RECORD.astype("u2"))
    np.save("c.npy", RECORD)
    Path("odd.bin").write_bytes(RECORD.tobytes()[:-1])
    Path("list").write_text("x.bin\nmissing.bin\n")
    refused(["correlate", "x.bin", "odd.bin", *OUT], "--join", "--channels")
    refused(["correlate", "a.npy", "b.npy", "c.npy", *OUT], "3 files", "--join")
    refused(["correlate", "a.npy", "b.npy", "--join", *OUT], "a.npy", "b.npy has", "uint16")
    refused(["correlate", "@list", *OUT], "line 2")
    Path("list").write_text("odd.bin\na.npy\n")
    refused(["correlate", "@list", *OUT], "odd.bin ends in the middle of a sample")
    Path("list").write_text("a.npy\nc.npy\n")
    refused(["correlate", "@list", "-o", "list", "--overwrite"], "list")
    for words, phrase in (
        (["a.npy", "c.npy"], "--join"),
        (["odd.bin", "x.bin", "--join"], "odd.bin ends in the middle of a sample"),
        (["x.bin", "x.bin", "--join"], "more than once"),
    ):
        assert phrase in halocorr("correlate", *words, *OUT, "--overwrite").stderr
    save_hdf5("y.h5", RECORD[:, 0], "A")
    save_hdf5("y.h5", RECORD[:, 1], "B")
    refused(["correlate", "y.h5", "-o", "other.h5"], "several datasets", "/A", "/B")


def test_changed_order_of_a_list_does_not_pass_for_the_same_run():
    words = ["correlate", *listed(), *OUT, "--resume"]
    halocorr(*words)
    assert "already complete" in halocorr(*words).stderr
    Path("parts/list.txt").write_text("a.bin\nz first.bin")
    refused(words, "not this run's result")


@pytest.mark.parametrize(
    ("skip", "period", "lags", "length"),
    [(0, 8, 60, 256), (37, 5, 3, 967), (100, 8.21875, 903, 99)],
)
def test_nothing_crosses_captures(device, skip, period, lags, length):
    captures = CAPTURES + np.random.default_rng(1).integers(-9000, 9000, (90, 1, 1), np.int16)
    captures[:, :skip] = 32767
    captures.tofile("y.bin")
    words = ["--capture-samples", 1004, "--capture-skip", skip, "--period", period, "--g2"]
    words += ["--lags", lags, "--spectrum", length, "--block-segments", 700]
    found = correlate("y.bin", *words, device=device, ranks=3)
    a, b, starts = zip(*(pulses_of(capture[skip:], period) for capture in captures), strict=True)
    if period % 1 == 0:
        assert len(a[0]) == (1004 - skip) // (2 * period)
    assert found["blocks/segments"].sum() == attributes()["segments"] == 90 * len(a[0])
    assert not found["blocks/clipped"].any()
    starts = (np.array(starts)[:, :-1] + skip + 1004 * np.arange(90)[:, None]).ravel()
    np.testing.assert_array_equal(np.floor(found["blocks/start_time"]), starts[::700])
    moments = expected_moments(np.concatenate(a), np.concatenate(b))
    assert_all_close(found, moments, 1e-5 if period % 1 else 1e-12)
    assert_all_close(found, expected_series(captures[:, skip:], lags, length), 1e-9)


def raw(values, *words):
    values.tofile("y.bin")
    return ["y.bin", "--capture-samples", 1004, *words]


def npy(values, name="y.npy"):
    np.save(name, np.ascontiguousarray(values))
    return [name]


def hdf5(values, **options):
    save_hdf5("y.h5", values, "captures", **options)
    return ["y.h5"]


PLANAR = CAPTURES.transpose(0, 2, 1)
LAYOUTS = {
    "planar": lambda: raw(PLANAR, "--layout", "planar"),
    "planar of three": lambda: raw(
        PLANAR[:, [1, 1, 0]], "--layout=planar", "--channels=3", "--pick=2,0"
    ),
    "planar in parts": lambda: [
        *in_parts(lambda name, x: x.tofile(name), ".bin", values=PLANAR.ravel()),
        *("--join", "--capture-samples", 1004, "--layout", "planar"),
    ],
    "3-D": lambda: npy(CAPTURES),
    "3-D planar": lambda: npy(PLANAR),
    "3-D by channel": lambda: npy(CAPTURES.transpose(2, 0, 1)),
    "3-D in parts": lambda: [*in_parts(np.save, ".npy", [0, 1, 40, 90], PLANAR.copy()), "--join"],
    "hdf5": lambda: hdf5(CAPTURES, chunks=(1, 1004, 2), compression="gzip"),
    "hdf5 planar": lambda: hdf5(PLANAR, chunks=(7, 1, 500)),
    "a 2-D array for each channel": lambda: [
        *npy(PLANAR[:, 0], "a.npy"),
        *npy(PLANAR[:, 1], "b.npy"),
        "--capture-samples=1004",
    ],
}


@pytest.mark.parametrize("store", LAYOUTS.values(), ids=LAYOUTS.keys())
def test_layout_of_captures_does_not_change_the_bits(device, store):
    words = [*EVERYTHING, "--capture-skip", 9]
    assert_same_bits(
        correlate(*store(), *words, device=device),
        correlate("x.bin", "--capture-samples", 1004, *words, device=device),
    )


def test_a_few_rows_of_captures_are_not_taken_for_channels():
    files = [*npy(PLANAR[:9, 0], "a.npy"), *npy(PLANAR[:9, 1], "b.npy")]
    assert_same_bits(correlate(*files, "--capture-samples", 1004), correlate(*npy(CAPTURES[:9])))


@pytest.mark.parametrize("layout", ["interleaved", "planar"])
def test_simulated_captures_have_a_g2_of_one_from_a_file_or_a_stream(device, layout):
    shape = ["--capture-samples", 1004, "--capture-skip", 20, "--layout", layout]
    made = [*shape, "--samples", 1004 * 900, "--correlation", 0]
    words = ["--g2", "--lags", 9, "--block-segments", 5000]
    found = correlate(simulate("y.npy", *made), "--capture-skip", 20, *words, device=device)
    assert (abs(found["g2"] - 1) < 5 * found["g2_stderr"]).all()
    assert correlate(simulate("y.bin", *made), "--g2")["g2"].max() > 2
    with open("y.bin", "ab") as file:
        file.write(bytes(400))
    with open("y.bin", "rb") as stream:
        job = ["correlate", "-", *shape, *words, "-o", "live.h5", "--device", device]
        assert "100 samples that make no whole capture" in halocorr(*job, stdin=stream).stderr
    assert_same_bits(timeless(read_datasets("live.h5")), timeless(found))


def test_simulated_parts_are_the_whole_record():
    words = ["--samples", 5000, "--light", "twin", "--period", 7.3]
    simulate("run.bin", *words, "--files", 11)
    parts = b"".join(Path(f"run_{number}.bin").read_bytes() for number in range(1, 12))
    assert parts == Path(simulate("whole.bin", *words)).read_bytes()


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("x.bin --capture-skip 4", "--capture-samples"),
        ("x.bin --layout planar", "--capture-samples"),
        ("x.bin --layout sideways", "interleaved or planar"),
        ("x.bin --capture-samples 0", "--capture-samples 0"),
        ("x.bin --capture-samples 999999", "more than the 90360 samples"),
        ("x.bin --capture-samples 1004 --capture-skip 1004", "leaves nothing"),
        ("x.bin --capture-samples 1004 --capture-skip 990", "shorter than one segment"),
        ("x.bin --capture-samples 1004 --lags 1004", "--lags 1004"),
        ("x.bin --capture-samples 1004 --spectrum 1024", "--spectrum 1024"),
        ("x.bin --capture-samples 1004 --start 5", "multiple of 1004"),
        ("y.npy --capture-samples 502", "contradicts"),
        ("y.npy --layout planar", "too many channels"),
    ],
)
def test_bad_captures_are_refused(words, phrase):
    npy(CAPTURES)
    refused(["correlate", *words.split(), *OUT, "--quiet"], phrase)
