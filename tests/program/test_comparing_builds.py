"""perf/compare.py, on a build and a wrapper of it."""

import shlex
import sys
from pathlib import Path

from harness import PROGRAM, ROOT, execute


def test_each_job_runs_on_the_other_build_and_is_listed_under_it():
    other = Path("other/halocorr").resolve()
    other.parent.mkdir()
    other.write_text(
        f'#!/bin/sh\necho "$1" >>calls\nsleep 0.3\nexec {shlex.quote(str(PROGRAM))} "$@"\n'
    )
    other.chmod(0o755)
    sizes = ["--shape", "60x90", "--record-gib", 0.001, "--repeats", 2, "--device", "cpu"]
    done = execute(
        [sys.executable, ROOT / "perf/compare.py", other.parent, "--bin", PROGRAM.parent, *sizes]
    )
    assert done.returncode == 0, done.stderr

    # The first run of each job only warms up.
    calls = Path("calls").read_text().split()
    assert calls == 3 * ["coherence"] + 3 * ["stack"] + 3 * ["correlate"]
    rows = [line.split(" | ") for line in done.stdout.splitlines() if "whole process" in line]
    assert [row[0] for row in rows] == ["| scene", "| stack", "| record"]
    assert all(float(row[2]) >= 0.3 for row in rows)
