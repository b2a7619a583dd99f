"""The options of every command, where `match` makes them harder."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import assert_refusal, command, execute, halocorr, refused
from PIL import Image
from sar_files import needs_gdal

JOB = ["match", "picture.npy", "chip.npy"]


@pytest.fixture(autouse=True)
def picture(empty_folder):
    picture = np.random.default_rng(0).integers(1, 255, (30, 40), np.uint8)
    np.save("picture.npy", picture)
    np.save("chip.npy", picture[5:9, 7:13])
    return picture


def test_resume_leaves_a_complete_result_and_prints_its_hits_again():
    Path("cases.txt").write_text("0.1 1 7 2 1 2 3 4 1 9 1 3")
    for job in ([*JOB, "--map", "--best", 3], ["match", "--cases", "cases.txt"]):
        first = halocorr(*job, "-o", "out.h5", "--resume", "--overwrite")
        made = os.stat("out.h5").st_mtime_ns
        assert halocorr(*job, "-o", "out.h5", "--resume", ranks=2).stdout == first.stdout != ""
        assert os.stat("out.h5").st_mtime_ns == made
    refused([*JOB, "-o", "out.h5", "--resume"], "not this run's result")


def test_command_line_wins_over_a_rival_option_in_the_config_file():
    Path("job.toml").write_text("threshold = 0\nfirst = true\n")
    assert len(halocorr(*JOB, "--config", "job.toml").stdout.splitlines()) == 2
    assert len(halocorr(*JOB, "--config", "job.toml", "--best", 4).stdout.splitlines()) == 5


def test_hits_are_not_lost_in_a_closed_standard_output():
    done = execute(["bash", "-c", '"$@" <&- >&-', "bash", *command(*JOB)])
    assert_refusal(done, 1, "standard output")


@needs_gdal
def test_palette_is_warned_of(picture):
    Image.fromarray(picture).quantize(16).save("picture.png")
    assert "picture.png has a palette" in halocorr("match", "picture.png", "chip.npy").stderr
