#!/usr/bin/env python3
"""Runs the benchmarks, writes every figure as JSON and prints the tables.

Exits with status 1 if a target is missed or could not be measured.
"""

import argparse
import dataclasses
import json
import pkgutil
import sys
import tempfile
from pathlib import Path

from measuring import Bench, Figures, add_bench_options, output_of
from parts import PARTS
from results import table_of


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    add("--json", type=Path, default="perf.json", help="where the figures go (%(default)s)")
    add("--keep", type=Path, help="a folder in which stacks are simulated once, for later runs too")
    add_bench_options(parser, repeats=3)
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
            bench = Bench.of(options, Path(folder), kept, peers)
            figures, section = pkgutil.resolve_name(PARTS[name])(bench)
        results |= {name: {**figures, "table": dataclasses.asdict(section)}}
        options.json.write_text(json.dumps(results, indent=2) + "\n")
        print(table_of([section]), end="\n\n", flush=True)
        missed += section.missed()
    scratch.cleanup()
    print(f"Targets missed: {missed}. The figures are in {options.json}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
