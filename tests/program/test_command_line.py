"""Help, messages and config files."""

import os
import pty
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import pytest
from harness import ENVIRONMENT, PROGRAM, command, execute, halocorr, refused

JOB = ["coherence", "a.npy", "b.npy", "-o", "out.h5"]
CONFIG = """\
# Für die Küste
looks = "2x3"

window = [3, 4]
min-valid = 0.25
layers = ["coherence", "amplitude"]
"""


def parameters():
    with h5py.File("out.h5") as file:
        found = [file.attrs[name].tolist() for name in ("looks", "window", "min_valid")]
        return [*found, "amplitude_reference" in file]


def test_version_and_help_are_printed_once():
    assert re.fullmatch(r"halocorr \d+\.\d+\.\d+ .*\n", halocorr("--version", ranks=2).stdout)
    for words in ([], ["coherence"], ["info"], ["simulate"], ["simulate", "scene"]):
        assert halocorr(*words, "--help").stdout.count("Examples:") == 1


def test_examples_in_the_help_run():
    lines = re.findall(r"^  halocorr (.*)", halocorr("--help").stdout, re.MULTILINE)
    assert len(lines) == 3
    for line in lines:
        halocorr(*shlex.split(line))


def test_many_lone_runs_at_once_do_not_disturb_one_another():
    with ThreadPoolExecutor(16) as pool:
        runs = pool.map(lambda _: execute(command("--version")), range(150))
        assert [run.stderr for run in runs if run.returncode != 0] == []


def test_incomplete_command_lines():
    refused([], "no command")
    refused(["coherense"], "'coherense' is not a command", "coherence")
    refused(JOB[:2], "needs SEC")
    refused(JOB[:3], "needs -o FILE", ranks=2)
    refused([*JOB, "c.npy"], "c.npy")


def test_quiet_silences_all_but_warnings(pair):
    assert halocorr(*JOB, "--quiet", "--window", "3x3").stderr == ""
    done = halocorr(*JOB, "--quiet", "--overwrite", "--window", "2x4", ranks=2)
    assert done.stderr.count("warning: window and looks span only 8") == 1
    assert done.stdout == ""


def test_summary_is_printed_once(pair):
    assert halocorr(*JOB, ranks=3).stderr.count("wrote out.h5") == 1


def test_terminal_gets_a_bar():
    ours, theirs = pty.openpty()
    line = command("simulate", "scene", "-o", "scene", "--shape", "4000x3000", "--threads", 1)
    subprocess.run(line, env=ENVIRONMENT, stderr=theirs, check=True, timeout=120)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\r\[#* *\] +\d+%, \d+ rows/s, \d:\d\d:\d\d left", shown)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_binding_that_leaves_cores_idle_gets_a_warning(pair):
    done = execute(["mpirun", "--bind-to", "hwthread", "-n", 1, PROGRAM, *JOB])
    assert done.returncode == 0
    assert "--bind-to none" in done.stderr


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode(),
        CONFIG.split("\n", 1)[1].replace("\n", "\r\n").encode("utf-8-sig"),
        CONFIG.replace("\n", "\r").encode("utf-16"),
        CONFIG.encode("cp1252"),
        CONFIG.replace("min-valid", " Min_Valid").replace("2x3", "2X3").encode(),
        f'looks = "9x9"\n[simulate.scene]\nseed = 1\n[Coherence]\n{CONFIG}'.encode(),
    ],
    ids=["plain", "BOM and CRLF", "UTF-16", "Windows-1252", "letter case", "tables"],
)
def test_config_as_people_save_it(pair, saved):
    Path("job.toml").write_bytes(saved)
    halocorr(*JOB, "--config", "job.toml")
    assert parameters() == [[2, 3], [3, 4], 0.25, True]


def test_command_line_wins_and_config_can_hold_everything(pair):
    files = 'reference = "a.npy"\nsecondary = "b.npy"\noutput = "out.h5"\nquiet = true\n'
    Path("job.toml").write_text(CONFIG + files)
    assert halocorr("coherence", "--config", "job.toml", "--window", "7x7").stderr == ""
    assert parameters() == [[2, 3], [7, 7], 0.25, True]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('\nwindwo = "5x5"', "line 2: 'windwo'"),
        ("window = 5x5", "line 1"),
        ('[coherense]\nwindow = "5x5"', "[coherense]"),
        ('quiet = "no"', "true or false"),
        ("min-valid = 0.1\nmin_valid = 0.2", "twice"),
        ('config = "job.toml"', "'config'"),
        ("window = [[5], [5]]", "window"),
        ("window = " + "[" * 20000, "line 1"),
        ("a." * 20000 + "a = 1", "dots"),
        ("#" * 70000, "64KiB"),
        ('looks = "2x2"\nwindow = "5"', "line 2: --window '5' is not understood"),
        ('[coherence]\n\nlooks = "99x1"', "line 3: --looks 99x1 is larger"),
        ('mask = ""', "line 1: --mask RASTER is empty"),
    ],
    ids=range(13),
)
def test_bad_config_is_refused_with_its_place(pair, text, phrase):
    Path("job.toml").write_text(text)
    refused([*JOB, "--config", "job.toml"], "job.toml", phrase)


def test_config_is_not_blamed_for_a_value_that_was_typed(pair):
    Path("job.toml").write_text('window = "5x5"')
    refused([*JOB, "--config", "job.toml", "--window", "5"], "halocorr: --window '5'")
