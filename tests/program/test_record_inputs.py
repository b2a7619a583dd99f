"""Every way of storing a record gives the same bits, and a bad one is refused or remarked on."""

import json
import os
import struct
import wave
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    assert_refusal,
    assert_same_bits,
    command,
    execute,
    halocorr,
    read_datasets,
    refused,
    save_hdf5,
)
from records import EVERYTHING, correlate, make_record

RECORD = make_record(90005) >> 8
JOB = ["correlate", "x.bin", "-o", "out.h5"]


def raw(convert, *words, header=b""):
    def save():
        Path("y.bin").write_bytes(header + convert(RECORD).tobytes())
        return ["y.bin", *words]

    return save


def npy(convert):
    def save():
        np.save("y.npy", convert(RECORD))
        return ["y.npy"]

    return save


def hdf5(convert, **options):
    def save():
        save_hdf5("y.h5", convert(RECORD), "group/record", **options)
        return ["y.h5"]

    return save


def two_boards():
    RECORD[:, [0, 0]].tofile("one.bin")
    np.vstack([RECORD * [0, 1], RECORD[:9]]).astype("<i2").tofile("two.bin")
    return ["one.bin", "two.bin", "--channels", 2, "--pick", "1,3", "--samples", len(RECORD)]


def two_channels():
    np.save("a.npy", RECORD[:, 0])
    RECORD[:, 1].astype(np.int8).tofile("b.bin")
    return ["a.npy", "b.bin", "--channels", 1, "--dtype", "int8"]


def wav(width, rate=1):
    def save():
        with wave.open("y.wav", "wb") as file:
            file.setparams((2, width, rate, 0, "NONE", ""))
            file.writeframes((RECORD if width == 2 else (RECORD + 128).astype("u1")).tobytes())
        return ["y.wav"]

    return save


def rf64():
    def chunk(name, body):
        return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)

    extensible = struct.pack("<HHIIHHHHIH14x", 0xFFFE, 2, 1, 4, 4, 16, 22, 16, 3, 1)
    sizes = chunk(b"ds64", struct.pack("<QQQI", 0, RECORD.nbytes, len(RECORD), 0))
    head = b"RF64\xff\xff\xff\xffWAVE" + sizes + chunk(b"note", b"odd") + chunk(b"fmt ", extensible)
    data = b"data\xff\xff\xff\xff" + RECORD.tobytes()
    Path("y.wav").write_bytes(head + data + chunk(b"LIST", b"after the samples"))
    return ["y.wav"]


def sigmf(name, datatype, part, encoding="utf-8", **fields):
    def save():
        fields["datatype"] = datatype
        metadata = {
            "global": {f"core:{key}": value for key, value in fields.items()},
            "captures": [{"core:sample_start": 0, "core:header_bytes": 5}],
            "annotations": [{"core:sample_start": 0, "core:label": "Zürich"}],
        }
        text = json.dumps(metadata, indent=2, ensure_ascii=False)
        Path("y.sigmf-meta").write_text(text, encoding=encoding, newline="\r\n")
        Path("y.sigmf-data").write_bytes(b"12345" + RECORD.astype(part).tobytes())
        return [name]

    return save


STORES = {
    "uint16": raw(lambda x: (x.astype(int) + 32768).astype("<u2"), "--dtype", "uint16"),
    "int8": raw(lambda x: x.astype("i1"), "--dtype", "INT8", "--offset", 3, header=b"ABF"),
    "uint8": raw(lambda x: (x + 128).astype("u1"), "--dtype", "uint8"),
    "start": raw(lambda x: x[np.r_[-7:0, : len(x), :7]], "--start", 7, "--samples", len(RECORD)),
    "three channels": raw(lambda x: x[:, [1, 1, 0]], "--channels", 3, "--pick", "2,0"),
    "two boards": two_boards,
    "a file for each channel": two_channels,
    "npy": npy(lambda x: x),
    "npy in rows, big-endian": npy(lambda x: x.T.astype(">i2", order="C")),
    "npy Fortran": npy(np.asfortranarray),
    "npy Fortran in rows": npy(lambda x: x.T),
    "hdf5": hdf5(lambda x: x),
    "hdf5 gzip in rows": hdf5(lambda x: x.T, chunks=(1, 7000), compression="gzip", shuffle=True),
    "wav": wav(2),
    "wav 8-bit": wav(1),
    "rf64": rf64,
    "sigmf": sigmf("y.sigmf-meta", "ri16_be", ">i2", "utf-8-sig", num_channels=2),
    "sigmf complex": sigmf("y", "ci8", "i1"),
}


@pytest.fixture(autouse=True)
def plain_record(empty_folder):
    RECORD.tofile("x.bin")


@pytest.mark.parametrize("store", STORES.values(), ids=STORES.keys())
def test_format_does_not_change_the_bits(device, store):
    assert_same_bits(
        correlate(*store(), *EVERYTHING, device=device),
        correlate("x.bin", *EVERYTHING, device=device),
    )


@pytest.mark.parametrize(
    "store", [wav(2, 8000), sigmf("y.sigmf-data", "ci8", "i1", sample_rate=8e3)]
)
def test_sample_rate_is_the_files_own_unless_given(store):
    assert correlate(*store(), "--spectrum", 8)["spectrum/frequency"][-1] == 4000
    assert correlate(*store(), "--spectrum", 8, "--sample-rate", 6)["spectrum/frequency"][-1] == 3


def test_full_scale_is_that_of_the_stored_type(device):
    np.uint8([[0, 255], [1, 254], [128, 255], [127, 7]]).tofile("y.bin")
    found = correlate("y.bin", "--dtype", "uint8", "--period", 2, device=device)
    assert found["blocks/clipped"].tolist() == [3]


def test_record_of_more_than_two_to_the_31_samples():
    with open("y.npy", "wb") as file:
        header = {"descr": "<i2", "fortran_order": False, "shape": (2**32 + len(RECORD), 2)}
        np.lib.format.write_array_header_1_0(file, header)
        file.seek(2**34, os.SEEK_CUR)
        file.write(RECORD.tobytes())
    assert_same_bits(correlate("y.npy", "--start", 2**32), correlate("x.bin"))


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("size", "phrase"), [(0, "empty"), (60, "shorter than one segment")])
def test_too_short(ranks, size, phrase):
    os.truncate("x.bin", size)
    refused(JOB, "x.bin", phrase, ranks=ranks)


def test_two_files_need_channels_and_one_length():
    RECORD[:-1].tofile("y.bin")
    refused([*JOB, "y.bin"], "--channels")
    refused([*JOB, "y.bin", "--channels", 2], "90005", "90004", "--samples")


def test_real_record_needs_its_offset(real_data):
    path = real_data("digitizer") / "14o16001_vc_pair_step.abf"
    refused(["correlate", path, "-o", "out.h5"], "ABF", "--offset")


@pytest.mark.parametrize(
    ("store", "phrase"),
    [
        (raw(lambda x: x, header=b"GS V.3.5"), "GaGe"),
        (raw(lambda x: x, header=b"PK\3\4"), ".npz"),
        (lambda: [*wav(2)(), "--channels", 4], "2 channels of int16"),
        (lambda: [*sigmf("y.sigmf-meta", "ci8", "i1")(), "--offset", 0], "is text"),
        (raw(lambda x: x, header=b"/data/run_1.bin\r\n" * 100), "write @"),
        (npy(lambda x: x / 2), "float64"),
        (npy(lambda x: x[:, 0]), "one channel"),
        (npy(lambda x: x[:90000].reshape(600, 300)), "300 channels"),
        (sigmf("y", "rf32_le", "f4"), "float32"),
        (sigmf("y", "q", "i1"), "'q'"),
        (sigmf("y", "ri8", "i1", num_channels="two"), "core:num_channels"),
    ],
)
def test_unusable_record_is_refused_with_its_cause(store, phrase):
    refused(["correlate", *store(), "-o", "out.h5"], phrase)


@pytest.mark.parametrize("store", [rf64, STORES["sigmf complex"]], ids=["rf64", "sigmf"])
def test_damaged_header_is_read_or_refused_by_name(store):
    words = store()
    path = Path("y.wav" if store is rf64 else "y.sigmf-meta")
    sound, random, refusals = path.read_bytes(), np.random.default_rng(1), 0
    for trial in range(40):
        at = random.integers(12, 115)
        rest = sound[at + 1 :] if trial % 4 else b""
        path.write_bytes(sound[:at] + random.bytes(1) + rest)
        done = execute(command("correlate", *words, "-o", "o.h5", "--overwrite", "--device", "cpu"))
        if done.returncode != 0:
            assert_refusal(done, 2, "y.")
            refusals += 1
    assert refusals >= 10


def test_truncated_wav_is_refused_and_an_unfinished_one_remarked_on():
    wav(2)()
    os.truncate("y.wav", 44 + 4000)
    refused(["correlate", "y.wav", "-o", "out.h5"], "truncated", "--offset 44")
    with open("y.wav", "r+b") as file:
        os.pwrite(file.fileno(), struct.pack("<I", 400), 40)
        assert "3600 bytes after" in halocorr("correlate", "y.wav", "-o", "stale.h5").stderr
        os.pwrite(file.fileno(), struct.pack("<I", 0), 40)
    assert "read to its end" in halocorr("correlate", "y.wav", "-o", "out.h5").stderr
    with h5py.File("out.h5") as file:
        assert file.attrs["samples"] == 1000


@pytest.mark.parametrize(
    "words",
    [
        ["--period", "0"],
        ["--period", "65"],
        ["--g2", "--period", "33"],
        ["--block-segments", "0"],
        ["--lags", "4097"],
        ["--lags", "40", "--samples", "40"],
        ["--spectrum", "90006"],
        ["--pick", "0,2"],
        ["--pick", "1"],
        ["--start", "90005"],
        ["--samples", "90006"],
        ["--offset", "999999"],
        ["--sample-rate", "0"],
        ["--volts-per-count", "1,0"],
        ["--append"],
        ["--legacy", "lab"],
    ],
    ids=" ".join,
)
def test_bad_option_is_named(words):
    refused([*JOB, *words], words[0])


def test_trailing_byte_and_samples_are_dropped_with_a_note():
    whole = correlate("x.bin")
    with open("x.bin", "ab") as file:
        file.write(b"x")
    stderr = halocorr(*JOB, "--overwrite", "--device", "cpu", ranks=2).stderr
    assert stderr.count("1 trailing byte") == stderr.count("the last 5 samples") == 1
    assert_same_bits(read_datasets("out.h5"), whole)


def test_dead_channel_gets_a_warning_and_nan_where_it_divides(device):
    (RECORD * [1, 0] + [0, 77]).astype("<i2").tofile("x.bin")
    done = halocorr(*JOB, *EVERYTHING, "--quiet", "--quicklook", "x.png", "--device", device)
    assert "channel B is dead" in done.stderr
    assert "channel A" not in done.stderr
    found = read_datasets("out.h5")
    for name in ("g2", "g2_full", "g2_stderr", "spectrum/coherence"):
        assert np.isnan(found[name]).all(), name
    for name in ("cross", "lags/cross", "lags/auto_b", "spectrum/psd_b"):
        assert not found[name].any(), name
