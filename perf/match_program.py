"""`match` as a whole program: on the chosen device, and on the CPU beside OpenCV."""

import json
import statistics

import numpy as np
from match_kernels import OBJECT, PICTURE, SIZES
from measuring import Bench, Figures, after_startup, is_installed, machine_of, median_ms, output_of
from results import Section

SEARCHES = {
    "`zncc`, the best": (["--metric", "zncc"], "TM_CCOEFF_NORMED"),
    "`ssd`, the best": (["--metric", "ssd"], "TM_SQDIFF"),
    "`reldiff`, the best": ([], None),
    "`reldiff` below 0.01": (["--threshold", "0.01"], None),
}


def opencv_seconds(bench: Bench, method: str, place: tuple[int, ...]) -> float:
    """From the same files to the best position."""
    import cv2

    def search() -> None:
        picture, chip = (np.load(bench.folder / f"{name}.npy") for name in ("picture", "object_0"))
        extremes = cv2.minMaxLoc(cv2.matchTemplate(picture, chip, getattr(cv2, method)))
        if extremes[2 if method == "TM_SQDIFF" else 3][::-1] != place:
            raise RuntimeError("OpenCV did not find the object")

    return median_ms(search) / 1e3


def measure(bench: Bench) -> tuple[Figures, Section]:
    program, folder = bench.bin / "halocorr", bench.folder
    shapes = ["--shape", f"{PICTURE}x{PICTURE}", "--object-shape", f"{OBJECT}x{OBJECT}"]
    bench.simulate("picture", "-o", folder, *shapes, "--objects", 1, "--copies", 1)
    planted = (folder / "truth.csv").read_text().split()[1]

    def seconds(*words: object) -> float:
        files = [folder / "picture.npy", folder / "object_0.npy", "--report", folder / "run.json"]
        times = []
        for _ in range(bench.repeats):
            if not output_of(program, "match", *files, *words).split()[1].startswith(f"{planted},"):
                raise RuntimeError("halocorr did not find the object")
            times.append(after_startup(json.loads((folder / "run.json").read_text())))
        return float(statistics.median(times))

    figures: Figures = {}
    section = Section(f"Match, {SIZES}, from files, after start-up", "")
    place = tuple(map(int, planted.split(",")[1:]))
    for name, (words, method) in SEARCHES.items():
        peer = opencv_seconds(bench, method, place) if method and is_installed("cv2") else None
        figures[name] = {"OpenCV": peer}
        for device in sorted({"cpu", bench.device}):
            figures[name][device.upper()] = ours = seconds(*words, "--device", device)
            section.add(f"{name}, {device.upper()}", ours, "s").beats("OpenCV", peer)
    section.machine = machine_of(json.loads((folder / "run.json").read_text()))
    return figures, section
