"""A run that cannot succeed ends on every rank, says why once, and destroys nothing."""

import contextlib
import os
import re
import resource
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    ENVIRONMENT,
    MPIRUN,
    PROGRAM,
    assert_refusal,
    command,
    execute,
    halocorr,
    read_layers,
    refused,
    save_hdf5,
    save_pair,
)
from interrupting import outcome
from sar_files import needs_gdal

JOB = ["coherence", "a.npy", "b.npy", "-o", "out.h5"]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

on_one_and_three_ranks = pytest.mark.parametrize("ranks", [1, 3])


@on_one_and_three_ranks
def test_unequal_shapes(pair, ranks):
    np.save("b.npy", pair[1][:60])
    refused(JOB, "a.npy is 61x83", "b.npy is 60x83", ranks=ranks)


@on_one_and_three_ranks
def test_truncated_files(pair, ranks):
    save_hdf5("a.h5", pair[0])
    os.truncate("a.h5", 30000)
    refused(["coherence", "a.h5", *JOB[2:]], "a.h5", "truncated", ranks=ranks)
    os.truncate("b.npy", 30000)
    refused(JOB, "b.npy holds 30000 bytes", "40632", ranks=ranks)


@on_one_and_three_ranks
def test_real_valued_input(pair, ranks):
    np.save("b.npy", abs(pair[1]))
    refused(JOB, "b.npy is real-valued", ranks=ranks)


@on_one_and_three_ranks
def test_zero_window(pair, ranks):
    refused([*JOB, "--window", "0x5"], "--window 0x5", "1 to 255", ranks=ranks)


@on_one_and_three_ranks
@pytest.mark.parametrize("output", ["absent/out.h5", "a.npy/out.h5", "/proc/out.h5"])
def test_unwritable_output(pair, ranks, output):
    refused([*JOB, "-o", output], output, ranks=ranks)


@pytest.mark.parametrize(
    "words",
    [
        ["--window", "256x1"],
        ["--window", "5"],
        ["--looks", "62x1"],
        ["--looks", "0x0"],
        ["--min-valid", "1.5"],
        ["--min-valid", "nan"],
        ["--layers", "phase"],
        ["--region", "0:62,0:5"],
        ["--region", "5:5,0:5"],
        ["--threads", "0"],
        ["--memory", "lots"],
        ["--device", "tpu"],
        ["--dtype", "cint16,cint16,cint16"],
        ["--quicklook", "x.png", "--layers", "amplitude"],
        ["--windwo", "5x5"],
        ["--window"],
    ],
    ids=" ".join,
)
def test_bad_option_is_named(pair, words):
    refused([*JOB, *words], words[0])


def test_tiff_result_points_to_export(pair):
    refused([*JOB, "-o", "x.TIF"], "export")


def test_memory_too_small_gives_a_size_that_works(pair, device):
    words = [*JOB, "--device", device, "--memory"]
    done = execute(command(*words, "1KiB", ranks=2))
    assert_refusal(done, 2, "--memory 1KiB")
    halocorr(*words, re.search(r"needs (\S+)\. ", done.stderr)[1], ranks=2)


@on_one_and_three_ranks
def test_gpu_never_falls_back(pair, ranks):
    refused([*JOB, "--device", "gpu"], "--device gpu", ranks=ranks, env=NO_GPU)


def test_auto_says_why_it_takes_the_cpu(pair):
    assert halocorr(*JOB, ranks=2, env=NO_GPU).stderr.count("using the CPU, because") == 1


def with_odd_rank(words, odd_words, prefix=()):
    """Two ranks with `words` and a third with `odd_words`."""
    usual = ["-n", 2, PROGRAM, *words]
    return execute([*MPIRUN, *usual, ":", "-n", 1, *prefix, PROGRAM, *odd_words], timeout=30)


def test_one_rank_without_a_gpu_takes_all_to_the_cpu(pair, gpu):
    done = with_odd_rank(JOB, JOB, ["env", "CUDA_VISIBLE_DEVICES="])
    assert done.returncode == 0
    assert re.search(r"using the CPU, because .*\(rank 2", done.stderr)


def test_input_missing_on_one_rank(pair):
    done = with_odd_rank(JOB, ["coherence", "absent.npy", *JOB[2:]])
    assert_refusal(done, 2, "absent.npy", "rank 2")
    assert sorted(os.listdir()) == ["a.npy", "b.npy"]


def test_ranks_with_different_parameters(pair):
    assert_refusal(with_odd_rank(JOB, [*JOB, "--window", "7x7"]), 2, "window [7, 7]", "[5, 5]")


def test_corrupt_chunk_that_only_the_last_rank_reads(pair, device):
    save_hdf5("a.h5", pair[0], chunks=(8, 83), compression="gzip")
    with h5py.File("a.h5") as file:
        offset = file["slc"].id.get_chunk_info(7).byte_offset
    with open("a.h5", "r+b") as file:
        os.pwrite(file.fileno(), b"damage", offset + 200)
    words = ["coherence", "a.h5", *JOB[2:], "--device", device]
    refused(words, "corrupt chunk at 56,0", "rank 2", ranks=3)


def test_file_size_limit_from_the_start(device):
    save_pair((600, 600))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))  # noqa: E731
    refused([*JOB, "--device", device], "out.h5", "ulimit -f", status=1, preexec_fn=limit)


@needs_gdal
def test_limit_just_below_the_need_does_not_read_the_same():
    np.save("a.npy", np.ones((2048, 2048), np.float32))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**24 - 1, 2**24 - 1))  # noqa: E731
    words = ["export", "a.npy", "-o", "x.tif"]
    refused(words, "needs 16MiB", "limited to 16777215B", status=1, preexec_fn=limit)


@contextlib.contextmanager
def long_run(device, *words):
    """A run of 1.6 GB, from when it has laid out its result."""
    with open("zeros.slc", "wb") as file:
        file.truncate(20000 * 20000 * 4)
    layout = ["--shape", "20000x20000", "--dtype", "cint16", "--device", device, "--threads", 1]
    line = command("coherence", "zeros.slc", "zeros.slc", "-o", "out.h5", *layout, *words)
    partial = Path("out.h5.partial")
    with subprocess.Popen(line, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (partial.exists() and partial.stat().st_blocks > 40000):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            yield process
        finally:
            process.kill()


def test_write_that_fails_part_way_leaves_the_earlier_result(device):
    Path("out.h5").write_text("earlier")
    with long_run(device, "--overwrite") as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        assert_refusal(outcome(process), 1, "out.h5", "File too large")
    assert sorted(os.listdir()) == ["out.h5", "out.h5.partial", "out.h5.partial.ckpt", "zeros.slc"]
    assert Path("out.h5").read_text() == "earlier"


def test_input_that_shrinks_during_the_run(device):
    with long_run(device) as process:
        os.truncate("zeros.slc", 0)
        assert_refusal(outcome(process), 1, "zeros.slc", "changed during the run")
    assert not os.path.exists("out.h5")


def test_killed_run_leaves_no_result_and_does_not_block_the_next(pair):
    with long_run("cpu"):
        pass
    assert not Path("out.h5").exists()
    halocorr(*JOB)
    assert sorted(os.listdir()) == ["a.npy", "b.npy", "out.h5", "zeros.slc"]


def test_existing_result_needs_overwrite(pair):
    Path("out.h5").write_text("earlier")
    refused(JOB, "out.h5 exists", "--overwrite", ranks=2)
    refused([*JOB, "-o", "new.h5", "--report", "out.h5"], "out.h5 exists")
    assert Path("out.h5").read_text() == "earlier"
    halocorr(*JOB, "--overwrite")
    assert "coherence" in read_layers("out.h5")


@pytest.mark.parametrize("option", ["-o", "--report", "--quicklook"])
def test_input_is_never_overwritten_under_any_name(pair, option):
    os.symlink("b.npy", "soft.h5")
    os.link("b.npy", "hard.h5")
    for name in ("soft.h5", "./hard.h5"):
        refused([*JOB, "--overwrite", option, name], "would overwrite the input")
    assert np.array_equal(np.load("b.npy"), pair[1])


@pytest.mark.parametrize("option", ["--report", "--quicklook"])
@pytest.mark.parametrize("target", ["out.h5", "here/onward", "out.h5.partial"])
def test_side_file_that_is_a_link_to_the_coming_result_is_refused(pair, option, target):
    os.symlink(".", "here")
    os.symlink("out.h5", "onward")
    os.symlink(target, "side")
    refused([*JOB, option, "side"], option, "already an output")


def test_result_and_report_that_meet_through_links_are_refused(pair):
    os.symlink("report.json", "out.h5")
    refused([*JOB, "--report", "report.json"], "already an output")
    os.symlink("plane.hdr", "side")
    refused(["export", "a.npy", "-o", "plane.img", "--report", "side"], "already an output")


def test_input_named_like_the_partial_file_is_safe(pair):
    os.rename("a.npy", "out.h5.partial")
    refused(["coherence", "out.h5.partial", *JOB[2:]], "would overwrite the input")


@pytest.mark.parametrize("option", ["--report", "--quicklook"])
def test_side_file_replaces_only_an_earlier_one(pair, option):
    Path("mine").write_bytes(b'{"version": 1}' if option == "--report" else b"\x89PNG\r\n")
    refused([*JOB, option, "mine"], "mine exists")
    for result in ("one.h5", "two.h5"):
        halocorr(*JOB, "-o", result, option, "ours")


@on_one_and_three_ranks
def test_long_output_path_is_no_failure(pair, ranks):
    folder = Path("f" * 200)
    folder.mkdir()
    assert halocorr(*JOB[:-1], folder / ("o" * 235), "--quiet", ranks=ranks).stderr == ""
    assert os.listdir(folder) == ["o" * 235]


def test_side_files_are_checked_before_the_work(pair):
    refused([*JOB, "--report", "out.h5"], "already an output")
    refused([*JOB, "--quicklook", "absent/x.png"], "absent/x.png")


def test_side_file_that_fails_does_not_lose_the_result(pair):
    assert_refusal(execute(command(*JOB, "--report", "/dev/full")), 1, "out.h5 is complete")
    assert "coherence" in read_layers("out.h5")


def test_slurm_tasks_that_are_alone_in_mpi(pair):
    batch_script = {"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}
    refused(JOB, "--mpi=pmix", env={**batch_script, "SLURM_STEP_NUM_TASKS": "4"})
    halocorr(*JOB, env=batch_script)


def test_shell_of_srun_pty_may_run_a_command_but_not_lone_tasks(pair):
    shell = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_PTY_PORT": "1"}
    refused(JOB, "--mpi=pmix", env={**shell, "SLURM_PROCID": "1"})
    halocorr(*JOB, env=shell)
