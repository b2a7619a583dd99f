"""The whole program on a scene in gzip chunks, against the same scene uncompressed."""

import itertools
import os
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from coherence_program import checked_run, simulate
from measuring import Bench, Figures, machine_of, median, peak_mebibytes
from results import Section

CHUNK = 512


def compress(
    source: Path,
    target: Path,
    shuffle: bool,
    chunk: int = CHUNK,
    mantissa: int = 23,
    level: int = 4,
) -> None:
    """Writes the file that h5py would, on every core, with so many bits of each mantissa."""
    import h5py

    image = np.load(source, mmap_mode="r")

    def encode(corner: tuple[int, ...]) -> bytes:
        part = image[corner[0] : corner[0] + chunk, corner[1] : corner[1] + chunk]
        whole = np.zeros((chunk, chunk), image.dtype)
        whole[: len(part), : part.shape[1]] = part
        whole.view(np.int32)[...] &= -1 << (23 - mantissa)
        stored = whole.view(np.uint8).reshape(-1, image.itemsize)
        return zlib.compress(np.ascontiguousarray(stored.T if shuffle else stored).data, level)

    corners = list(itertools.product(*(range(0, side, chunk) for side in image.shape)))
    with h5py.File(target, "w") as file, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        filters = {"chunks": (chunk, chunk), "compression": "gzip", "shuffle": shuffle}
        dataset = file.create_dataset("slc", image.shape, image.dtype, **filters)
        for corner, encoded in zip(corners, pool.map(encode, corners), strict=True):
            dataset.id.write_direct_chunk(corner, encoded)


def h5py_seconds(path: Path) -> float:
    import h5py

    start = time.perf_counter()
    with h5py.File(path) as file:
        file["slc"][()]
    return time.perf_counter() - start


def measure(bench: Bench) -> tuple[Figures, Section]:
    scene = simulate(bench, "scene", bench.shape)
    inputs = {"uncompressed": scene}
    for name, shuffle in (("gzip", False), ("gzip and shuffle", True)):
        inputs[name] = [bench.folder / f"{name} {path.stem}.h5" for path in scene]
        for source, target in zip(scene, inputs[name], strict=True):
            compress(source, target, shuffle)

    checked_run(bench, scene, scene)
    rounds = [
        {name: checked_run(bench, scene, pair) for name, pair in inputs.items()}
        for _ in range(bench.repeats)
    ]
    ours = {name: median([each[name] for each in rounds], "seconds") for name in inputs}
    report = rounds[-1]["gzip"]["report"]
    section = Section(f"Chunked scene, the same in {CHUNK}x{CHUNK} chunks", machine_of(report))
    for name in list(inputs)[1:]:
        row = section.add(name, ours[name], "s")
        row.exceeds("uncompressed", ours["uncompressed"], bench.on_gpu(1.5))
        row.beats("h5py reading one of the two images", h5py_seconds(inputs[name][0]))
    section.add("peak memory", peak_mebibytes(report), "MiB")
    return {"rounds": rounds}, section
