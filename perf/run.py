#!/usr/bin/env python3
"""Runs the benchmarks, writes every figure as JSON and prints the tables.

Exits with status 1 if a target is missed or could not be measured.
"""

import argparse
import dataclasses
import json
import sys
import tempfile
from pathlib import Path

import coherence_kernels
import coherence_program
import deconvolution
import displacement_program
import filter_kernels
import gzip_program
import image_kernels
import isce3_program
import link_program
import match_kernels
import match_program
import mintpy_program
import python_kernels
import record_kernels
import record_program
import scipy_program
import stack_program
import unwrap_program
from measuring import Bench, Figures, default_bin, output_of
from results import table_of

PARTS = {
    "coherence-program": coherence_program.measure,
    "gzip-program": gzip_program.measure,
    "stack-program": stack_program.measure,
    "long-stack-program": stack_program.measure_long,
    "link-kernels-and-program": link_program.measure,
    "wide-link-kernels": link_program.measure_wide,
    "cpu-link-program": link_program.measure_on_cpu,
    "unwrap-program": unwrap_program.measure,
    "displacement-program": displacement_program.measure,
    "mintpy-program": mintpy_program.measure,
    "filter-kernels": filter_kernels.measure,
    "record-program": record_program.measure,
    "isce3-program": isce3_program.measure,
    "scipy-program": scipy_program.measure,
    "match-program": match_program.measure,
    "coherence-kernels": coherence_kernels.measure,
    "python-kernels": python_kernels.measure,
    "record-kernels": record_kernels.measure,
    "match-kernels": match_kernels.measure,
    "image-kernels": image_kernels.measure,
    "deconvolution-kernels": deconvolution.measure,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    add("--json", type=Path, default="perf.json", help="where the figures go (%(default)s)")
    add("--folder", type=Path, default=".", help="on the file system to measure (%(default)s)")
    add("--keep", type=Path, help="a folder in which stacks are simulated once, for later runs too")
    add("--shape", default="13509x21632", help="of the scene (%(default)s)")
    add("--record-gib", type=float, default=16, help="size of the long record (%(default)s)")
    add("--repeats", type=int, default=3, help="of each whole run (%(default)s)")
    add("--device", choices=["gpu", "cpu"], default="gpu", help="cpu leaves out the kernels")
    add("--bin", type=Path, default=default_bin())
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    parts = options.only or [
        name for name in PARTS if options.device == "gpu" or "kernels" not in name
    ]
    results: Figures = {"version": output_of(options.bin / "halocorr", "--version").strip()}
    missed = 0
    scratch = tempfile.TemporaryDirectory(prefix="halocorr-perf-", dir=options.folder)
    kept = options.keep or Path(scratch.name)
    kept.mkdir(exist_ok=True)
    peers: Figures = {}
    for name in parts:
        with tempfile.TemporaryDirectory(dir=scratch.name) as folder:
            sizes = options.shape, options.repeats, options.device, options.record_gib
            bench = Bench(options.bin, Path(folder), *sizes, kept, peers)
            figures, section = PARTS[name](bench)
        results |= {name: {**figures, "table": dataclasses.asdict(section)}}
        options.json.write_text(json.dumps(results, indent=2) + "\n")
        print(table_of([section]), end="\n\n", flush=True)
        missed += section.missed()
    scratch.cleanup()
    print(f"Targets missed: {missed}. The figures are in {options.json}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
