"""Jobs that last long enough to be interrupted, and ways to watch and signal them."""

import contextlib
import itertools
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from harness import ALL_LAYERS, ENVIRONMENT, PROGRAM, command, execute, halocorr, read_datasets

PROGRESS = Path("out.h5.partial.ckpt")
PERIOD = 4
BLOCK_SEGMENTS = 5000


@dataclass
class Job:
    words: list
    memories: list
    """Caps that make many small tiles."""
    samples: int = 0
    has_stages: bool = False
    """Then the report does not count the units that the checkpoints do."""

    def recorded(self):
        """The work that the progress records cover, counted as in the report."""
        total = 0
        for record in PROGRESS.glob("*/rank-*"):
            numbers = np.fromfile(record, np.int64)[::2].tolist()
            ends = [self.position(unit) for unit in numbers[3 : 3 + 2 * numbers[2]]]
            total += sum(ends[1::2]) - sum(ends[::2])
        return total

    def position(self, unit):
        if not self.samples:
            return unit
        # A block is three units: two of 2048 segments, and the rest.
        return min(2 * PERIOD * (unit // 3 * BLOCK_SEGMENTS + unit % 3 * 2048), self.samples)


def make_job(name, device):
    samples = 0
    if name == "correlate":
        samples = 4_000_007 if device == "cpu" else 100_000_007
        halocorr("simulate", "record", "-o", "record.bin", "--samples", samples, "--delay", 2)
        words = ["record.bin", "--g2", "--lags", 60, "--spectrum", 256, "--sample-rate", "1e6"]
        words += [
            "--period",
            PERIOD,
            "--block-segments",
            BLOCK_SEGMENTS,
            "--legacy",
            "lab",
            "--append",
        ]
        memories = ["2MiB", "3MiB"] if device == "cpu" else ["16MiB", "20MiB"]
    elif name == "stack":
        halocorr("simulate", "scene", "-o", "s", "--shape", "4000x200", "--dates", 4, "--no-truth")
        words = [*sorted(Path("s").iterdir()), "--pairs", "all", "--looks", "2x2"]
        words += ["--window", "9x9", "--layers", "coherence,interferogram,dispersion"]
        memories = ["300KiB", "500KiB"]
    elif name == "link":
        halocorr("simulate", "stack", "-o", "s", "--shape", "900x60", "--dates", 20)
        words = [*sorted(Path("s").glob("20*")), "--window", "7x9", "--stride", "2x2"]
        words += ["--ministack", 3, "--compressed", 3]
        memories = ["400KiB", "600KiB"]
    elif name in ("filter", "unwrap"):
        shape, dates = ("1500x200", 4) if name == "filter" else ("90x120", 16)
        halocorr("simulate", "scene", "-o", "s", "--shape", shape, "--dates", dates, "--no-truth")
        layers = ["--pairs", "all", "--layers", "coherence,interferogram"]
        halocorr("stack", *Path("s").iterdir(), *layers, "-o", "pairs.h5")
        words = ["pairs.h5"]
        memories = ["600KiB", "900KiB"] if name == "filter" else ["2MiB", "3MiB"]
    elif name in ("calc", "stats"):
        shape = "6000x600" if device == "cpu" else "60000x600"
        halocorr("simulate", "scene", "-o", ".", "--shape", shape, "--no-truth")
        words = ["reference.npy"]
        if name == "calc":
            words = ["(a - mean(a)) / amax(abs(b - a))", "a=reference.npy", "b=secondary.npy"]
        memories = ["300KiB", "400KiB"] if device == "cpu" else ["8MiB", "10MiB"]
    elif name == "match":
        halocorr("simulate", "picture", "-o", ".", "--shape", "5000x300", "--object-shape", "9x9")
        words = ["picture.npy", "object_0.npy", "object_1.npy", "--threshold", 0.2, "--map"]
        memories = ["300KiB", "400KiB"] if device == "cpu" else ["1MiB", "2MiB"]
    elif name == "deconvolve":
        cube = ["--shape", "150x37", "--planes", 12, "--holes", 0.02, "--exposures", 2]
        halocorr("simulate", "cube", "-o", "cube.h5", *cube)
        words = ["cube.h5", "--model"]
        memories = ["1500KiB", "1800KiB"]
    else:
        halocorr("simulate", "scene", "-o", ".", "--shape", "4000x300", "--no-truth")
        words = ["reference.npy", "secondary.npy", "--window", "21x21", *ALL_LAYERS]
        memories = ["300KiB", "400KiB"]
    return Job(
        [name, *words, "-o", "out.h5", "--device", device, "--report", "report.json"],
        memories,
        samples,
        name in ("link", "calc", "stats", "match", "deconvolve"),
    )


def take_outputs():
    """Reads and removes all that a job writes."""
    is_hdf5 = h5py.is_hdf5("out.h5")
    outputs = read_datasets("out.h5") if is_hdf5 else {"text": np.fromfile("out.h5", np.uint8)}
    os.remove("out.h5")
    for path in Path("lab").glob("*"):
        outputs[path.name] = np.fromfile(path, np.uint8)
        path.unlink()
    return outputs


def wait_until(condition, process=None, pause=0.001):
    """Returns early if the process ends."""
    deadline = time.monotonic() + 90
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(pause)


def live_records(progress=PROGRESS):
    return set(progress.glob("*.live/rank-*"))


@contextlib.contextmanager
def started(*words, ranks=1, until_recorded=True, stoppable=True):
    earlier = live_records()
    often = ["--checkpoint-every", 0] if stoppable else []
    line = command(*words, *often, "--threads", 1, ranks=ranks)
    with subprocess.Popen(line, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            if until_recorded:
                wait_until(lambda: has_new_record(earlier), process)
            yield process
        finally:
            process.kill()


def has_new_record(earlier, progress=PROGRESS):
    try:
        return bool(live_records(progress) - earlier)
    except FileNotFoundError:
        return False


def ranks_here():
    """The ids of the processes of halocorr in this test's own folder."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cwd").samefile(".") and (entry / "exe").samefile(PROGRAM):
                found.append(int(entry.name))
    return sorted(found)


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def outcome(process):
    stderr = process.communicate(timeout=60)[1]
    return subprocess.CompletedProcess(process.args, process.returncode, stderr=stderr)


def in_short_attempts(*words, ranks):
    """Every attempt is out of time at once. Returns the last one, and how many there were."""
    for attempts, count in zip(range(1, 40), itertools.cycle(ranks)):
        done = execute(command(*words, "--resume", "--time-limit", 0, "--threads", 1, ranks=count))
        assert done.returncode in (0, 75), done.stderr
        if done.returncode == 0:
            assert not list(Path().glob("*.partial*"))
            return done, attempts
    raise AssertionError("the attempts make no progress")
