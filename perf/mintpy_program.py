"""`timeseries` on the CPU against MintPy's inversion and fit, on the same cores.

Run on its own, this is MintPy's ifgram_inversion.py for a local cluster.
"""

import shutil
import sys
from functools import partial

import numpy as np
from link_program import Stack
from measuring import HERE, Bench, Figures, machine_of, median, output_of, seconds_of, timed_run
from results import Section

CELLS = (1000, 1500)

# MintPy uses more than one core only through Dask.
WITH_DASK = [sys.executable, HERE / "mintpy_program.py", "--cluster", "local", "--num-worker"]
INVERSIONS: dict[str, list[object]] = {
    "one process": ["ifgram_inversion.py"],
    "workers on half of the cores": [*WITH_DASK, "50%"],
    "workers on all cores": [*WITH_DASK, "all"],
}


def invert_with_dask(words: list[str]) -> None:
    """By default Dask would serve its dashboard to the whole network."""
    from dask import distributed
    from mintpy.cli.ifgram_inversion import main

    distributed.LocalCluster = partial(distributed.LocalCluster, dashboard_address="127.0.0.1:0")
    main(words)


def measure(bench: Bench) -> tuple[Figures, Section]:
    import h5py

    folder, program = bench.folder, bench.bin / "halocorr"
    stack = Stack.simulate(bench, CELLS, 30)
    cheaply = ["--stride", "1x1", "--window", "9x9", "--wavelength", 0.05546576]
    output_of(
        program, "displacement", *stack.images, *cheaply, "-o", folder, "--device", bench.device
    )
    output_of(program, "export", folder / "unwrapped.nc", "--to", "mintpy", "-o", folder)
    result = folder / "result.h5"

    def ours(*words: str) -> list[Figures]:
        job = ["timeseries", folder / "unwrapped.nc", *words]
        return [timed_run(bench, result, *job, device="cpu") for _ in range(bench.repeats)]

    repairing, plain = ours(), ours("--no-repair")
    peer, inversions = None, {}
    if shutil.which("ifgram_inversion.py"):
        inside = ["env", "-C", folder]
        inversions = {
            way: seconds_of(*inside, *words, "inputs/ifgramStack.h5", "-w", "no")
            for way, words in INVERSIONS.items()
        }
        peer = min(inversions.values())
        peer += seconds_of(*inside, "timeseries2velocity.py", "timeseries.h5", "-o", "velocity.h5")
        with h5py.File(result) as file, h5py.File(folder / "velocity.h5") as other:
            error = abs(file["velocity"][()] - other["velocity"][()])
        np.testing.assert_array_less(np.median(error), 1e-4)
    title = "Time series on the CPU, 84 pairs of {}x{}".format(*CELLS)
    section = Section(title, machine_of(plain[0]["report"]))
    section.add("`--no-repair`", median(plain, "seconds"), "s").beats("MintPy", peer, 20)
    section.add("with repairs", median(repairing, "seconds"), "s").beats("MintPy", peer)
    return {"mintpy_inversion_s": inversions}, section


if __name__ == "__main__":
    invert_with_dask(sys.argv[1:])
