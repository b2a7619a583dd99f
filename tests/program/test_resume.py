"""What --resume continues, what it refuses, and what a stop or a failure leaves."""

import os
import resource
import shutil
import signal
import time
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
    last_report,
    read_datasets,
    refused,
    save_pair,
)
from interrupting import PROGRESS, make_job, outcome, send, started, take_outputs, wait_until
from records import make_record

JOB = ["coherence", "a.npy", "b.npy", "-o", "out.h5", "--report", "report.json"]
ON_CPU = [*JOB, "--device", "cpu"]
RESUME = [*ON_CPU, "--resume"]


def stop(*words, memory="100KiB", **options):
    """The time is up at once, but each rank does a tile."""
    done = execute(command(*words, "--time-limit", 0, "--memory", memory, **options))
    assert done.returncode == 75, done.stderr
    assert not os.path.exists("out.h5") or "--overwrite" in words
    return done


@pytest.fixture
def stopped(empty_folder):
    """Half-way through JOB. Gives the datasets of an unbroken run."""
    save_pair((400, 83))
    halocorr(*ON_CPU)
    expected = take_outputs()
    stop(*ON_CPU)
    return expected


def test_each_attempt_gets_further_however_short_its_time(stopped):
    done = last_report()["work_computed"]
    assert done > 0
    message = stop(*RESUME, ranks=3).stderr
    assert "resuming with" in message
    assert last_report()["work_resumed"] == done
    halocorr(*RESUME, "--time-limit", "1-02:00:00")
    assert last_report()["status"] == "complete"
    assert_same_bits(take_outputs(), stopped)
    assert sorted(os.listdir()) == ["a.npy", "b.npy", "report.json"]


def test_run_continues_after_its_files_have_moved(stopped):
    os.mkdir("new")
    for name in ["a.npy", "b.npy", "out.h5.partial", PROGRESS]:
        os.rename(name, Path("new", name))
    halocorr("coherence", "new/a.npy", "./new/b.npy", "-o", "new/out.h5", *RESUME[5:])
    assert last_report()["work_resumed"] > 0
    assert_same_bits(read_datasets("new/out.h5"), stopped)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--window", "7x5"], "window was [5, 5], and is now [7, 5]"),
        (["--min-valid", "0.25"], "min_valid"),
        (["--region", "1:,:"], "region"),
        (["--layers", "coherence,amplitude"], "layers did not include amplitude_reference"),
        (["--mask", "mask.npy"], "mask was absent"),
    ],
)
def test_changed_parameter_is_refused_by_name_and_harms_nothing(stopped, words, phrase):
    np.save("mask.npy", np.ones((400, 83), np.uint8))
    refused([*RESUME, *words], phrase, "--overwrite")
    halocorr(*RESUME)
    assert last_report()["work_resumed"] > 0
    assert_same_bits(take_outputs(), stopped)


def test_changed_input_is_refused_even_with_its_old_size_and_time(stopped):
    refused(["coherence", "b.npy", "a.npy", *RESUME[3:]], "b.npy is not the a.npy")
    status = os.stat("b.npy")
    np.save("b.npy", np.load("b.npy").conj())
    os.utime("b.npy", ns=(status.st_atime_ns, status.st_mtime_ns))
    refused(RESUME, "the input b.npy has changed", ranks=2)

    assert "starting afresh" in halocorr(*RESUME, "--overwrite").stderr
    assert last_report()["work_computed"] == 400
    assert take_outputs()["coherence"].tobytes() != stopped["coherence"].tobytes()


def test_other_kind_of_device_is_refused(stopped):
    with h5py.File("out.h5.partial", "a") as file:
        file.attrs["device"] = "gpu"
    refused(RESUME, "device was gpu, and is now cpu")


def test_run_from_the_cpu_does_not_continue_on_the_gpu(stopped, gpu):
    refused([*JOB, "--resume", "--device", gpu], "device was cpu, and is now gpu")


def test_changed_pairs_of_a_stack_are_refused(stopped):
    shutil.copy("a.npy", "c.npy")
    words = ["stack", "a.npy", "b.npy", "c.npy", "--pairs", "pairs.txt", *RESUME[3:]]
    refused([*words[:4], *words[6:]], "cannot resume")
    Path("pairs.txt").write_text("0 1\n1 2\n")
    stop(*words, "--overwrite")
    Path("pairs.txt").write_text("0 1\n0 2\n")
    refused(words, "the pairs have changed")
    Path("same.txt").write_text("0,1\n1,2\n")
    halocorr(*words, "--pairs", "same.txt")
    assert last_report()["work_resumed"] > 0


def test_damaged_record_is_refused_and_without_it_its_work_is_redone(stopped):
    stop(*RESUME, ranks=2)
    record = sorted(PROGRESS.glob("*/rank-1"))[0]
    name = str(record).replace(".live", "")
    whole = record.read_bytes()
    flipped = bytearray(whole)
    flipped[np.random.default_rng(0).integers(len(whole))] ^= 4
    for damaged in (flipped, whole[:-16], b"", whole + b"x"):
        next(PROGRESS.glob("*/rank-1")).write_bytes(damaged)
        refused(RESUME, name, "is damaged")
    Path(name).write_bytes(whole)
    shutil.copy(name, name + "0")
    refused(RESUME, name + "0", "covers work that another does")
    os.remove(name)
    os.remove(name + "0")
    halocorr(*RESUME)
    assert_same_bits(take_outputs(), stopped)


def test_records_are_trusted_only_with_their_own_whole_partial_file(stopped):
    shutil.move(PROGRESS, "kept")
    stop(*ON_CPU, "--threads", 1)
    shutil.rmtree(PROGRESS)
    shutil.move("kept", PROGRESS)
    refused(RESUME, "is of another run")
    os.truncate("out.h5.partial", os.path.getsize("out.h5.partial") // 2)
    refused(RESUME, "out.h5.partial is damaged")
    os.remove("out.h5.partial")
    halocorr(*RESUME)
    assert_same_bits(take_outputs(), stopped)


def test_without_resume_a_run_starts_afresh_and_says_so(stopped):
    assert "--resume could have continued" in halocorr(*ON_CPU).stderr
    assert last_report()["work_computed"] == 400


def test_complete_result_is_left_alone_and_another_is_not_taken_for_it(pair):
    halocorr(*RESUME)
    made = os.stat("out.h5")
    done = halocorr(*RESUME, "--overwrite", "--quicklook", "look.png", ranks=2)
    assert "already complete" in done.stderr
    assert last_report()["work_computed"] == 0
    assert os.path.exists("look.png")
    refused([*RESUME, "--window", "3x3"], "out.h5 exists", "window")
    refused([*RESUME, "--quicklook", "out.h5", "--overwrite"], "out.h5")
    assert (os.stat("out.h5").st_ino, os.stat("out.h5").st_mtime_ns) == (
        made.st_ino,
        made.st_mtime_ns,
    )
    Path("out.h5").write_text("notes")
    refused(RESUME, "out.h5 exists", "no result")


def test_stopped_overwrite_leaves_the_earlier_result(stopped):
    halocorr(*RESUME)
    earlier = Path("out.h5").read_bytes()
    stop(*RESUME, "--overwrite", "--window", "3x3")
    assert Path("out.h5").read_bytes() == earlier
    halocorr(*RESUME, "--overwrite", "--window", "3x3")
    assert last_report()["work_resumed"] > 0


def test_legacy_files_are_written_once_by_the_attempt_that_finishes():
    make_record(300_000).tofile("x.bin")
    job = ["correlate", "x.bin", *RESUME[3:], "--block-segments", 3000, "--sample-rate", 1]
    legacy = [*job, "--legacy", "lab", "--append"]
    halocorr(*legacy)
    expected = take_outputs()
    stop(*legacy, memory="2MiB")
    assert os.listdir("lab") == []
    refused(job, "legacy was lab, and is now absent")
    spool = (PROGRESS / "legacy").read_bytes()
    for damaged in (spool[:-8], bytes(8) + spool[8:]):
        (PROGRESS / "legacy").write_bytes(damaged)
        refused(legacy, "legacy is damaged")
    (PROGRESS / "legacy").write_bytes(spool)

    halocorr(*legacy)
    assert "already complete" in halocorr(*legacy).stderr
    refused([*job, "--legacy", "other", "--append"], "legacy was lab, and is now other")
    assert_same_bits(take_outputs(), expected)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize("name", ["cm.bin", "analysis.txt"])
@pytest.mark.parametrize("fault", ["error=ENOSPC", "signal=KILL"])
def test_legacy_files_are_appended_once_after_a_fault_at_the_very_end(name, fault):
    make_record(30_000).tofile("x.bin")
    job = ["correlate", "x.bin", *RESUME[3:], "--sample-rate", 1, "--legacy", "lab", "--append"]
    halocorr(*job)
    once = {path: path.read_bytes() for path in Path("lab").iterdir()}
    os.remove("out.h5")
    calls = "rename,renameat,renameat2"
    strace = [
        "strace",
        "-o",
        os.devnull,
        "-P",
        f"lab/{name}.partial",
        "-e",
        f"inject={calls}:{fault}",
    ]
    assert execute(command(*job, wrapper=strace)).returncode != 0
    assert Path("lab", name).read_bytes() == once[Path("lab", name)]
    assert "already complete" in halocorr(*job, ranks=2).stderr
    assert {path: path.read_bytes() for path in Path("lab").iterdir()} == {
        path: 2 * contents for path, contents in once.items()
    }
    assert not PROGRESS.exists()


@pytest.mark.parametrize("name", ["coherence", "correlate"])
def test_write_that_fails_part_way_resumes_once_there_is_room(name, device):
    job = make_job(name, device)
    halocorr(*job.words)
    expected = take_outputs()
    with started(*job.words, "--memory", job.memories[0]) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
        assert_refusal(outcome(process), 1, "cannot write", "File too large")
    recorded = job.recorded()
    halocorr(*job.words, "--resume", ranks=2)
    assert last_report()["work_resumed"] == recorded > 0
    assert_same_bits(take_outputs(), expected)


def test_second_live_run_is_refused_and_the_first_goes_on():
    job = make_job("coherence", "cpu")
    with started(*job.words, "--memory", job.memories[0]) as process:
        process.send_signal(signal.SIGSTOP)
        for words in (["--resume"], ["--overwrite"]):
            refused([*job.words, *words], "another run is writing out.h5")
        process.send_signal(signal.SIGCONT)
        assert outcome(process).returncode == 0


def test_second_signal_stops_at_once():
    """The run is held up by a report that nobody reads."""
    job = make_job("coherence", "cpu")
    os.mkfifo("report.json")
    with started(*job.words, "--memory", job.memories[0]) as process:
        process.terminate()
        time.sleep(0.5)
        assert process.poll() is None
        process.terminate()
        assert outcome(process).returncode == -signal.SIGTERM


def test_rank_that_outlives_its_run_cannot_add_to_the_records(stopped):
    (attempt,) = PROGRESS.iterdir()
    stop(*RESUME)
    assert not attempt.exists()


def test_signal_ends_a_command_that_cannot_be_continued():
    line = ["simulate", "record", "-o", "x.bin", "--samples", 10**9]
    with started(*line, until_recorded=False, stoppable=False) as process:
        wait_until(Path("x.bin.partial").exists, process)
        send([process.pid], signal.SIGTERM)
        assert outcome(process).returncode not in (0, 75)
    assert not os.path.exists("x.bin")


@pytest.mark.parametrize("limit", ["-1", "1:60", "1:2:3:4", "soon", "1-2", ""])
def test_time_limit_that_is_no_time_is_refused(pair, limit):
    refused([*JOB, "--time-limit", limit], "--time-limit")


def test_doctor_shows_every_rank_and_leaves_nothing(device):
    lines = halocorr("doctor", "--device", device, ranks=3).stdout.splitlines()
    assert [line.split(":")[0] for line in lines[1:4]] == ["rank 0", "rank 1", "rank 2"]
    assert all(("no GPU" in line) == (device == "cpu") for line in lines[1:4])
    assert [line.split(",")[0] for line in lines[4:]] == [
        "kernel: ok",
        "reduction: ok",
        "parallel write: ok",
    ]
    assert os.listdir() == []
    refused(["doctor", "--folder", "absent", "--device", device], "absent", ranks=2)
