"""The shipped job scripts, on a real Slurm that jobs/local-slurm.sh starts."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import sar_files as sar
from harness import (
    PROGRAM,
    ROOT,
    assert_same_bits,
    execute,
    halocorr,
    last_report,
    read_datasets,
    read_layers,
    save_hdf5,
)
from interrupting import make_job, ranks_here, send, take_outputs, wait_until
from records import make_record

JOBS = ROOT / "jobs"
ODD_NAME = "it's $(touch made) `touch made`; *.npy"


class Cluster:
    def __init__(self, folder):
        listing = execute(["bash", "-c", 'source "$0" && env -0', folder / "environment.sh"]).stdout
        self.environment = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        self.site = Path(self.environment["HALOCORR_SITE"]).read_text()

    def run(self, *line, settings="", status=0):
        # As a Windows editor saves it.
        site = Path(f"site-{abs(hash(settings))}.sh").resolve()
        text = f"{self.site}program=('{PROGRAM}')\n{settings}\n"
        if not site.exists():
            site.write_text(text, encoding="utf-8-sig", newline="\r\n")
        done = execute(line, env={**self.environment, "HALOCORR_SITE": str(site)})
        assert done.returncode == status, done.stderr + logs()
        return done

    def submit(self, *words, **options):
        return self.run(JOBS / "submit.sh", "--parsable", *words, **options).stdout.strip()

    def ask(self, job, field):
        line = ["squeue", "--noheader", "--states=all", "--jobs", job, "--Format", field]
        return self.run(*line).stdout.split()

    def states_at_the_end(self, job):
        wait_until(lambda: not self.run("squeue", "--noheader", "--jobs", job).stdout, pause=0.2)
        return self.ask(job, "State")


def logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def is_pending(number, pid):
    mask = Path(f"/proc/{pid}/status").read_text().split("ShdPnd:")[1].split()[0]
    return int(mask, 16) >> (number - 1) & 1


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("sbatch"):
        pytest.skip("Slurm is not installed")
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        done = execute([JOBS / "local-slurm.sh", "start", folder])
        if "not a loopback address" in done.stderr:
            pytest.skip(done.stderr)
        assert done.returncode == 0, done.stderr
        try:
            yield Cluster(Path(folder))
        finally:
            assert execute([JOBS / "local-slurm.sh", "stop", folder]).returncode == 0


def test_each_script_gives_the_bits_of_a_plain_run(cluster, pair):
    shutil.copy("a.npy", ODD_NAME)
    make_record(100_000).tofile("a record.bin")
    cases = {
        "scene": ["coherence", ODD_NAME, "b.npy", "--window", "7x3"],
        "stack": ["stack", "b.npy", ODD_NAME, "a.npy", "--pairs", "all"],
        "record": ["correlate", "a record.bin", "--g2", "--lags", 9, "--block-segments", 999],
    }
    jobs = []
    for script, (_, *words) in cases.items():
        words += ["-o", f"{script} $HOME.h5", "--report", f"{script}.json"]
        if script == "stack":
            line = ["sbatch", "--parsable", "--ntasks=3", JOBS / "stack.sbatch", *words]
            jobs.append(cluster.run(*line).stdout.strip())
        else:
            jobs.append(cluster.submit("--ntasks-per-node=3", script, *words))
    for job, (script, words) in zip(jobs, cases.items(), strict=True):
        assert cluster.states_at_the_end(job) == ["COMPLETED"], logs()
        assert json.loads(Path(f"{script}.json").read_text())["ranks"] == 3
        halocorr(*words, "-o", "plain.h5", "--overwrite")
        assert_same_bits(read_datasets(f"{script} $HOME.h5"), read_datasets("plain.h5"))
    assert not os.path.exists("made")


def test_displacement_gives_the_bits_of_a_plain_run(cluster):
    halocorr("simulate", "stack", "-o", "s", "--shape", "60x120", "--dates", 6)
    words = ["displacement", *sorted(Path("s").glob("20*")), "--wavelength", 0.055]
    job = cluster.submit("--ntasks-per-node=3", *words, "-o", "by slurm", "--report", "report.json")
    assert cluster.states_at_the_end(job) == ["COMPLETED"], logs()
    assert last_report()["ranks"] == 3
    halocorr(*words, "-o", "plain")
    assert_same_bits(read_datasets("by slurm/timeseries.nc"), read_datasets("plain/timeseries.nc"))


def test_array_has_a_task_for_each_pair(cluster, pair):
    shutil.copy("a.npy", ODD_NAME)
    shutil.copy("b.npy", "-b 2.npy")
    lines = [
        "# pairs",
        "a.npy  b.npy",
        "",
        f"{ODD_NAME}\t-b 2.npy\ttwo.h5 ",
        '"-b 2.npy" a.npy 3.h5',
    ]
    Path("my pairs").write_text("\r\n".join(lines), encoding="utf-8-sig")
    job = cluster.submit("pairs", "my pairs", "--looks", "3x3", "--layers", "interferogram")
    assert cluster.states_at_the_end(job) == ["COMPLETED"] * 3, logs()
    halocorr(
        "coherence", "a.npy", "b.npy", "-o", "x.h5", "--looks", "3x3", "--layers", "interferogram"
    )
    expected = read_layers("x.h5")
    assert_same_bits(read_layers("a_b.h5"), expected)
    assert_same_bits(read_layers("two.h5"), expected)
    np.testing.assert_allclose(
        read_layers("3.h5")["interferogram"].conj(), expected["interferogram"], 1e-5
    )
    assert not os.path.exists("made")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("a b\t# fine\n\nc\n", "line 3"),
        ("a b x.h5\nb a ./x.h5\n", "output of line 1"),
        ("a b c.h5\nc.h5:/slc a\n", "an input of line 2"),
        ("a a b.slc\n", "not named .h5"),
        ("a, b, x.h5\n", "no file a,"),
        ("# none\n", "no pair"),
    ],
)
def test_bad_list_is_refused_before_submission(cluster, text, phrase):
    for name in ("a", "b", "c.h5", "list"):
        Path(name).write_text(text)
    assert phrase in cluster.run(JOBS / "submit.sh", "pairs", "list", status=2).stderr


def test_list_may_name_whatever_halocorr_reads(cluster, pair):
    os.rename(sar.raw_vrt(pair[0], "full"), "x.slc.vrt")
    Path("x.slc.xml").write_text("<imageFile/>")
    save_hdf5("b.h5", pair[1])
    Path("list").write_text("x.slc b.h5:slc\nx.slc.xml b.h5:/slc 2.h5\n")
    job = cluster.submit("pairs", "list")
    assert cluster.states_at_the_end(job) == ["COMPLETED"] * 2, logs()
    halocorr("coherence", "a.npy", "b.npy", "-o", "plain.h5")
    for output in ("x_b.h5", "2.h5"):
        assert_same_bits(read_layers(output), read_layers("plain.h5"))


def test_list_may_name_the_units_of_a_fits_file(cluster):
    Path("c.fits").touch()
    Path("list").write_text("c.fits[A] c.fits[B]\nc.fits[A] c.fits[2]\n")
    cluster.run(JOBS / "submit.sh", "--test-only", "pairs", "list")


def test_list_beyond_the_limit_on_arrays_is_refused_with_the_limit(cluster):
    Path("a").touch()
    Path("list").write_text("".join(f"a a {i}.h5\n" for i in range(1001)))
    assert "at most 1000" in cluster.run(JOBS / "submit.sh", "pairs", "list", status=2).stderr


def test_shell_of_srun_pty_runs_halocorr_once(cluster, pair):
    typed = f"'{PROGRAM}' coherence a.npy b.npy -o out.h5 --report report.json"
    # srun wants a terminal of its own.
    keyboard, terminal = os.openpty()
    line = ["srun", "--pty", "--ntasks=2", "bash", "-c", f"[ ! -t 0 ] || {typed} 2>said"]
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    done = subprocess.run(line, env=cluster.environment, timeout=60, check=False, **streams)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0, Path("said").read_text()
    assert last_report()["ranks"] == 1


def test_signalled_job_requeues_itself_and_finishes(cluster):
    job = make_job("coherence", "cpu")
    halocorr(*job.words)
    expected = take_outputs()
    slowly = ["--memory", job.memories[0], "--threads", 1]
    number = cluster.submit("scene", *job.words[1:], *slowly)
    # The ranks are held until the signal has come through the script and srun.
    wait_until(Path("out.h5.partial.lock").exists)
    ranks = ranks_here()
    send(ranks, signal.SIGSTOP)
    cluster.run("scancel", "--batch", "--signal=USR1", number)
    wait_until(lambda: all(is_pending(signal.SIGUSR1, pid) for pid in ranks))
    send(ranks, signal.SIGCONT)

    assert cluster.states_at_the_end(number) == ["COMPLETED"], logs()
    assert cluster.ask(number, "RestartCnt") == ["1"]
    assert logs().count("stopped with") == logs().count("resuming with") == 1
    assert last_report()["work_computed"] < last_report()["work_total"]
    assert_same_bits(take_outputs(), expected)


def test_requeues_are_bounded_and_errors_are_not_retried(cluster, pair):
    words = ["a.npy", "b.npy", "--time-limit", 0, "--memory", "40KiB", "--device", "cpu"]
    endless = cluster.submit("scene", *words, "-o", "x.h5", settings="most_requeues=1")
    wrong = cluster.submit("scene", "a.npy", "absent.npy", "-o", "y.h5")
    lone = cluster.submit("command", "doctor", settings="launcher=(srun --mpi=none)")
    for job, restarts, status in ((wrong, 0, 2), (lone, 0, 2), (endless, 1, 75)):
        assert cluster.states_at_the_end(job) == ["FAILED"], logs()
        assert cluster.ask(job, "RestartCnt,exit_code") == [str(restarts), str(status << 8)]
    for phrase in ("not finished after 1 requeues", "absent.npy", "--mpi=pmix"):
        assert logs().count(phrase) == 1


@pytest.mark.parametrize(
    ("launcher", "kind", "mode"), [("slurm", "scene", "weak"), ("mpirun", "record", "strong")]
)
def test_scaling_sweep_becomes_a_table_and_plots(cluster, launcher, kind, mode):
    sizes = ["--shape", "60x90", "--samples", 50000, "--ranks", "1,2", "--repeats", 1]
    study = [kind, mode, "-o", "sweep", *sizes, "--launcher", launcher, "--bin", PROGRAM.parent]
    last = cluster.run(sys.executable, ROOT / "perf/scaling.py", *study, "--device", "cpu").stdout
    if launcher == "slurm":
        assert cluster.states_at_the_end(last.split()[-1]) == ["COMPLETED"], logs()
    cluster.run(sys.executable, ROOT / "perf/scaling_plots.py", "sweep", "-o", "study")

    with open("study.csv") as file:
        one, two = csv.DictReader(file)
    assert [int(row["work"]) for row in (one, two)] == (
        [60, 120] if mode == "weak" else [50000] * 2
    )
    report = json.loads(Path("sweep/ranks-2-run-1.json").read_text())
    assert float(two["seconds"]) == pytest.approx(report["wall_s"] - report["startup_s"])
    ratio = float(one["seconds"]) / float(two["seconds"])
    assert float(two["efficiency"]) == pytest.approx(ratio if mode == "weak" else ratio / 2)
    assert Path("study.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(os.listdir("sweep")) == ["ranks-1-run-1.json", "ranks-2-run-1.json", "study.json"]


def test_study_of_displacement_has_each_step_and_feeds_the_model(cluster):
    sizes = ["--shape", "60x120", "--dates", 4, "--ranks", "1,2", "--repeats", 1, "--device", "cpu"]
    study = ["displacement", "strong", "-o", "sweep", *sizes, "--bin", PROGRAM.parent]
    cluster.run(sys.executable, ROOT / "perf/scaling.py", *study)
    cluster.run(sys.executable, ROOT / "perf/scaling_plots.py", "sweep", "-o", "study")
    with open("study.csv") as file:
        kinds = [row["kind"] for row in csv.DictReader(file)]
    assert kinds[::2] == kinds[1::2] == ["displacement", "link", "unwrap", "timeseries"]
    words = ["sweep/ranks-1-run-1.json", "--file-system", 1e9]
    table = cluster.run(sys.executable, ROOT / "perf/scaling_model.py", *words).stdout
    (unwrap,) = [line.split(" | ") for line in table.splitlines() if line.startswith("| unwrap")]
    # Six pairs keep six GPUs busy, and no more.
    assert unwrap[4] == "6"
    assert float(unwrap[5]) == pytest.approx(6 * float(unwrap[8]), rel=0.02)
