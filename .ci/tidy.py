#!/usr/bin/env python3
"""Runs clang-tidy on the files given, and prints only its findings.

Most of its time on a short source goes into the standard headers, so the sources of a target are
joined end to end and checked together. Only a file that is checked alone can fail: a complaint
about a joined one may be no more than two sources that use the same private name.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_JOINED = 18  # More gain little, and clash more often.


@dataclass(frozen=True)
class Recipe:
    """How a file is compiled. Those of one target can be joined."""

    target: str
    flags: tuple[str, ...]


def read_recipes(build: Path) -> dict[Path, Recipe]:
    """Of the C++ sources that are not compiled as CUDA."""
    recipes = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        file = Path(entry["file"]).resolve()
        if file.suffix == ".cpp" and Path(words[0]).name != "nvcc":
            end = words.index("-o")
            target = words[end + 1].partition(".dir/")[0]
            recipes[file] = Recipe(target, tuple(words[1:end]))
    return recipes


def cuda_flags(build: Path, scratch: Path) -> tuple[str, ...] | None:
    cache = (build / "CMakeCache.txt").read_text()
    found = re.search(r"^CUDAToolkit_BIN_DIR:PATH=(.*)/bin$", cache, re.MULTILINE)
    if not found:
        return None
    # Clang does not take nvcc's options, and includes a header that CUDA 13 no longer has.
    (scratch / "texture_fetch_functions.h").touch()
    toolkit = found[1]
    headers = (f"-I{ROOT}", "-isystem", str(scratch), "-isystem", f"{toolkit}/include/cccl")
    cuda = (f"--cuda-path={toolkit}", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version")
    return ("-std=c++20", *headers, *cuda)


def group(files: list[Path], build: Path, scratch: Path) -> dict[Recipe, list[Path]]:
    recipes, cuda = read_recipes(build), cuda_flags(build, scratch)
    groups = defaultdict(list)
    for file in files:
        if file in recipes:
            groups[recipes[file]].append(file)
        elif file.suffix != ".cu":
            # A header, or a source that this build leaves out, borrows its neighbour's flags.
            # Among equally near ones, the first of those with MPI serves the most headers.
            with_mpi = sorted(recipes, key=lambda other: "mpi" not in str(recipes[other].flags))
            nearest = max(with_mpi, key=lambda other: len(os.path.commonpath([file, other])))
            flags = (*recipes[nearest].flags, "-xc++-header" if file.suffix == ".hpp" else "-xc++")
            groups[Recipe(str(file), flags)].append(file)
        elif cuda:
            groups[Recipe(str(file.parent), cuda)].append(file)
        else:
            print(f"{file} is not checked: there is no CUDA toolkit")
    return groups


def complaints(file: Path, flags: tuple[str, ...]) -> str:
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(file), "--"]
    done = subprocess.run([*command, *flags], capture_output=True, text=True, errors="replace")
    return f"{done.stdout}{done.stderr}{file} failed.\n" if done.returncode else ""


def suspects(files: list[Path], flags: tuple[str, ...], scratch: Path) -> list[Path]:
    """Those that clang-tidy points at when they are joined; all, if it fails and points at none."""
    texts = {file: file.read_bytes() + b"\n" for file in files}
    owners = [file for file, text in texts.items() for _ in range(text.count(b"\n"))]
    joined = Path(tempfile.mkdtemp(dir=scratch)) / f"joined{files[0].suffix}"
    joined.write_bytes(b"".join(texts.values()))
    said = complaints(joined, flags)
    if not said:
        return []
    lines = re.findall(rf"^{re.escape(str(joined))}:(\d+):", said, re.MULTILINE)
    return sorted({owners[min(int(line), len(owners)) - 1] for line in lines}) or files


def passes(files: list[Path], flags: tuple[str, ...], scratch: Path) -> bool:
    if len(files) == 1:
        said = complaints(files[0], flags)
        print(said, end="", flush=True)
        return not said
    alone = suspects(files, flags, scratch)
    if not alone:
        return True
    # An error can hide the findings that follow it, so the others are checked again.
    parts = [*([file] for file in alone), [file for file in files if file not in alone]]
    verdicts = [passes(part, flags, scratch) for part in parts if part]
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument(
        "--build", type=Path, default=ROOT / "build/lint", help="as .ci/lint makes it"
    )
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--alone", action="store_true", help="join nothing: slower, and finds a missing #include"
    )
    arguments = parser.parse_args()
    size = 1 if arguments.alone else MOST_JOINED

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        scratch = Path(folder)
        groups = group(sorted(file.resolve() for file in arguments.files), arguments.build, scratch)
        batches = [
            (files[start : start + size], recipe.flags)
            for recipe, files in groups.items()
            for start in range(0, len(files), size)
        ]
        batches.sort(key=lambda batch: -len(batch[0]))
        verdicts = [pool.submit(passes, *batch, scratch) for batch in batches]
        return 0 if all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
