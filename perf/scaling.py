#!/usr/bin/env python3
"""Runs a scaling study, or submits it to Slurm. scaling_plots.py reads the folder that it fills.

A strong study gives every count of ranks the same input. A weak one gives each rank that much.
Words after -- go to halocorr, such as: -- --window 21x21 --threads 1
"""

import argparse
import datetime
import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import HERE, default_bin, output_of

Words = list[object]
FIRST_DATE = datetime.date(2020, 1, 1)
"""Of a simulated stack."""


def counts(text: str) -> list[int]:
    numbers = sorted({int(item) for item in text.split(",")})
    if numbers[0] < 1:
        raise ValueError(text)
    return numbers


def shape(text: str) -> tuple[int, int]:
    rows, cols = (int(side) for side in text.lower().split("x"))
    return rows, cols


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("kind", choices=["scene", "record", "displacement"])
    add("mode", choices=["strong", "weak"])
    add("-o", "--output", type=Path, required=True, help="a new folder for the reports")
    add("--ranks", type=counts, default="1,2,4", help="such as 1,2,4,8 (%(default)s)")
    add("--launcher", choices=["mpirun", "slurm"], default="mpirun")
    add("--sbatch", default="", help="more options for it, such as --sbatch='--exclusive'")
    add("--device", choices=["gpu", "cpu"], default="gpu")
    add("--shape", type=shape, default="13509x21632", help="of each image (%(default)s)")
    add("--dates", type=int, default=30, help="for displacement (%(default)s)")
    add("--samples", type=int, default=1 << 30, help="in each channel of the record (%(default)s)")
    add("--repeats", type=int, default=3, help="of each run (%(default)s)")
    add("--scratch", type=Path, help="for inputs and results (default: the output)")
    add(
        "--bin", type=Path, default=default_bin(), help="for mpirun; Slurm takes the site's program"
    )
    options = parser.parse_args(words)
    if any(options.output.glob("ranks-*.json")):
        parser.error(f"{options.output} holds an earlier study. Name a new folder.")
    if options.scratch and not options.scratch.is_dir():
        parser.error(f"--scratch {options.scratch} is no folder. Make it, or name another.")
    return options


def steps(options: argparse.Namespace, data: Path, more: list[str]) -> list[tuple[int, Words]]:
    """Each run's ranks and words. The first makes the largest input, and the others crop it."""

    def size(ranks: int) -> int:
        one: int = options.samples if options.kind == "record" else options.shape[0]
        return one * ranks if options.mode == "weak" else one

    def job(ranks: int) -> Words:
        if options.kind == "record":
            return ["correlate", data / "record.bin", "--samples", size(ranks)]
        region = ["--region", f":{size(ranks)},:"]
        if options.kind == "scene":
            return ["coherence", data / "reference.npy", data / "secondary.npy", *region]
        days = (FIRST_DATE + datetime.timedelta(12 * i) for i in range(options.dates))
        images = [data / f"{day:%Y%m%d}.npy" for day in days]
        return ["displacement", *images, *region, "--window", "17x33", "--wavelength", 0.05546576]

    most = options.ranks[-1]
    if options.kind == "record":
        making: Words = ["record", "-o", data / "record.bin", "--samples", size(most)]
    else:
        making = ["scene", "--no-truth"]
        if options.kind == "displacement":
            making = ["stack", "--dates", options.dates, "--velocity", -0.02]
        making += ["-o", data, "--shape", f"{size(most)}x{options.shape[1]}"]
    runs = [(most, ["simulate", *making])]
    # The counts take turns, so that a slow spell of the file system does not fall on one.
    for run in range(1, options.repeats + 1):
        for ranks in options.ranks:
            report = options.output.resolve() / f"ranks-{ranks}-run-{run}.json"
            common = ["-o", data / "result.h5", "--report", report]
            runs.append((ranks, [*job(ranks), *common, "--device", options.device, *more]))
    return runs


def run_here(options: argparse.Namespace, data: Path, runs: list[tuple[int, Words]]) -> None:
    try:
        for ranks, words in runs:
            output_of("mpirun", "--bind-to", "none", "-n", ranks, options.bin / "halocorr", *words)
            output_of("rm", "-rf", data / "result.h5")
    finally:
        shutil.rmtree(data)


def submit(options: argparse.Namespace, data: Path, runs: list[tuple[int, Words]]) -> None:
    """One job at a time, since they would compete for the file system."""
    line = [HERE.parent / "jobs/submit.sh", "--parsable", *shlex.split(options.sbatch)]
    after: list[str] = []
    for index, (ranks, words) in enumerate(runs):
        spent = data if index == len(runs) - 1 else data / "result.h5"
        job = output_of(*line, *after, f"--ntasks={ranks}", HERE / "scaling.sbatch", spent, *words)
        job = job.strip().split(";")[0]
        after = [f"--dependency=afterany:{job}"]
    print(f"The study is complete after job {job}")


def main() -> None:
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    options, more = parse_arguments(words[:cut]), words[cut + 1 :]
    options.output.mkdir(parents=True, exist_ok=True)
    study = {"kind": options.kind, "mode": options.mode, "options": shlex.join(more)}
    (options.output / "study.json").write_text(json.dumps(study) + "\n")
    data = Path(tempfile.mkdtemp(prefix="data-", dir=options.scratch or options.output)).resolve()
    (submit if options.launcher == "slurm" else run_here)(options, data, steps(options, data, more))


if __name__ == "__main__":
    main()
