"""The whole program on a scene in gzip chunks, against the same scene uncompressed."""

import itertools
import json
import os
import statistics
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from coherence_program import simulate, time_run
from measuring import Bench, Figures, Ratio, Table

CHUNK = 512


def compress(source: Path, target: Path, shuffle: bool) -> None:
    """Writes the file that h5py would at its default level, but on every core."""
    import h5py

    image = np.load(source, mmap_mode="r")

    def encode(corner: tuple[int, ...]) -> bytes:
        part = image[corner[0] : corner[0] + CHUNK, corner[1] : corner[1] + CHUNK]
        whole = np.pad(part, [(0, CHUNK - side) for side in part.shape])
        stored = whole.view(np.uint8).reshape(-1, image.itemsize)
        return zlib.compress(np.ascontiguousarray(stored.T if shuffle else stored).data, 4)

    corners = list(itertools.product(*(range(0, side, CHUNK) for side in image.shape)))
    with h5py.File(target, "w") as file, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        filters = {"chunks": (CHUNK, CHUNK), "compression": "gzip", "shuffle": shuffle}
        dataset = file.create_dataset("slc", image.shape, image.dtype, **filters)
        for corner, chunk in zip(corners, pool.map(encode, corners), strict=True):
            dataset.id.write_direct_chunk(corner, chunk)


def h5py_seconds(path: Path) -> float:
    import h5py

    start = time.perf_counter()
    with h5py.File(path) as file:
        file["slc"][()]
    return time.perf_counter() - start


def measure(bench: Bench) -> tuple[Figures, Table]:
    scene = simulate(bench, "scene", bench.shape)
    result, report = bench.folder / "result.h5", bench.folder / "report.json"
    inputs = {"uncompressed": scene}
    for name, shuffle in (("gzip", False), ("gzip and shuffle", True)):
        inputs[name] = [bench.folder / f"{name} {path.stem}.h5" for path in scene]
        for source, target in zip(scene, inputs[name], strict=True):
            compress(source, target, shuffle)

    def halocorr(pair: list[Path]) -> Figures:
        options = ["-o", result, "--device", bench.device, "--report", report]
        seconds = time_run(scene, result, bench.bin / "halocorr", "coherence", *pair, *options)
        return {"seconds": seconds, "report": json.loads(report.read_text())}

    halocorr(scene)
    rounds = [{name: halocorr(pair) for name, pair in inputs.items()} for _ in range(bench.repeats)]
    ours = {name: statistics.median(each[name]["seconds"] for each in rounds) for name in inputs}
    rank = rounds[-1]["gzip"]["report"]["per_rank"][0]
    table = Table(
        f"{bench.shape} complex64 in {CHUNK}x{CHUNK} chunks, 5x5, in s, on one rank with"
        f" {rank['threads']} threads and {rank['gpu'] or 'no GPU'}",
        ["filters", "halocorr", "uncompressed", "of that", "h5py reads one of the two images"],
    )
    for name in list(inputs)[1:]:
        bound = 1.5 if bench.device == "gpu" else None
        ratio = Ratio(ours[name] / ours["uncompressed"], at_most=bound)
        peer = h5py_seconds(inputs[name][0])
        table.rows.append([name, ours[name], ours["uncompressed"], ratio, peer])
    return {"rounds": rounds}, table
