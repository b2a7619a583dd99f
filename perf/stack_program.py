"""A whole stack, from cached files to a synced result, against its floor."""

from pathlib import Path

import numpy as np
from coherence_peers import coherence, shifted_sum
from coherence_program import against_floor, floor_of
from measuring import Bench, Figures, after_startup, machine_of, median, peak_mebibytes, timed_run
from results import Section

DATES = 20
LOOKS = (3, 9)
OPTIONS = ["--pairs", "sequential:3", "--looks", "{}x{}".format(*LOOKS)]


def shape_of_dates(bench: Bench) -> str:
    """Each has about a third of the scene's rows."""
    return f"{max(bench.rows // 3 // 300, 1) * 300}x{bench.cols}"


def simulate(bench: Bench, name: str, shape: str) -> list[Path]:
    options = ["-o", bench.folder / name, "--shape", shape, "--dates", DATES, "--no-truth"]
    bench.simulate("scene", *options, "--border", 0)
    return sorted((bench.folder / name).glob("*.npy"))


def check_result(images: list[Path], result: Path) -> None:
    """The last rows of every pair, against float64."""
    import h5py

    with h5py.File(result) as file:
        last = file["coherence"].shape[1]
        rows = slice((last - 2) * LOOKS[0], last * LOOKS[0])
        bands = [np.load(path, mmap_mode="r")[rows].astype(complex) for path in images]
        for plane, (first, second) in zip(file["coherence"][:, -2:], file["pairs"], strict=True):
            expected = coherence(
                np,
                lambda part, size: shifted_sum(np, part, size),
                LOOKS,
                (1, 1),
                bands[first],
                bands[second],
            )
            np.testing.assert_allclose(plane, expected, atol=1e-5, rtol=0)


def measure_long(bench: Bench) -> tuple[Figures, Section]:
    """A tall window on a long stack, where reading the halos again would cost the most."""
    sizes = ["--shape", f"300x{bench.cols}", "--dates", 200, "--no-truth", "--border", 0]
    bench.simulate("scene", "-o", bench.folder / "long", *sizes)
    images = sorted((bench.folder / "long").glob("*.npy"))
    run = timed_run(bench, bench.folder / "result.h5", "stack", *images, "--window", "31x31")
    report = run["report"]
    section = Section(f"Long stack, 200 dates of 300x{bench.cols}, 31x31", machine_of(report))
    row = section.add("bytes read", report["bytes_read"] / 1e9, "GB")
    row.exceeds("the files", sum(path.stat().st_size for path in images) / 1e9, 1.2)
    row = section.add("after start-up", after_startup(report), "s")
    row.exceeds("the sum of its stages", sum(report["per_rank"][0]["busy_s"].values()))
    return run, section


def measure(bench: Bench) -> tuple[Figures, Section]:
    shape = shape_of_dates(bench)
    stack, tiny = simulate(bench, "stack", shape), simulate(bench, "tiny", "64x64")
    result = bench.folder / "result.h5"

    def halocorr(images: list[Path]) -> Figures:
        figures = timed_run(bench, result, "stack", *images, *OPTIONS)
        check_result(images, result)
        result.unlink()
        return figures

    def one_round() -> Figures:
        # A program starts slowly on a GPU that has been idle, which would raise the floor.
        halocorr(tiny)
        return against_floor(bench, stack, halocorr(tiny), halocorr(stack))

    halocorr(stack)
    rounds = [one_round() for _ in range(bench.repeats)]
    report = rounds[-1]["report"]
    section = Section(f"Stack, {DATES} dates of {shape} complex64", machine_of(report))
    row = section.add("`sequential:3`, looks 3x9", median(rounds, "halocorr_s"), "s")
    row.exceeds(*floor_of(rounds), bench.on_gpu(1.3))
    row = section.add("bytes read", report["bytes_read"] / 1e9, "GB")
    row.exceeds("the files", sum(path.stat().st_size for path in stack) / 1e9, 1)
    section.add("peak memory", peak_mebibytes(report), "MiB")
    return {"rounds": rounds}, section
