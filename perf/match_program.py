"""`match` as a whole program: on the chosen device, and on the CPU beside OpenCV."""

import json
import statistics

import numpy as np
from match_kernels import OBJECT, PICTURE
from measuring import Bench, Figures, Ratio, Table, is_installed, median_ms, output_of, quotient

SEARCHES = {
    "zncc, best": (["--metric", "zncc"], "TM_CCOEFF_NORMED"),
    "ssd, best": (["--metric", "ssd"], "TM_SQDIFF"),
    "reldiff, best": ([], None),
    "reldiff below 0.01": (["--threshold", "0.01"], None),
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


def measure(bench: Bench) -> tuple[Figures, Table]:
    program, folder = bench.bin / "halocorr", bench.folder
    shapes = ["--shape", f"{PICTURE}x{PICTURE}", "--object-shape", f"{OBJECT}x{OBJECT}"]
    output_of(program, "simulate", "picture", "-o", folder, *shapes, "--objects", 1, "--copies", 1)
    planted = (folder / "truth.csv").read_text().split()[1]

    def seconds(*words: object) -> float:
        files = [folder / "picture.npy", folder / "object_0.npy", "--report", folder / "run.json"]
        times = []
        for _ in range(bench.repeats):
            if not output_of(program, "match", *files, *words).split()[1].startswith(f"{planted},"):
                raise RuntimeError("halocorr did not find the object")
            report = json.loads((folder / "run.json").read_text())
            times.append(report["wall_s"] - report["startup_s"])
        return float(statistics.median(times))

    ways = {"CPU": ["--device", "cpu"]}
    if bench.device == "gpu":
        ways["GPU"] = ["--device", "gpu"]
    figures: Figures = {}
    table = Table(
        f"match, {OBJECT}x{OBJECT} in {PICTURE}x{PICTURE} float32, in seconds after start-up",
        ["search", *ways, "OpenCV", "CPU over OpenCV"],
    )
    place = tuple(map(int, planted.split(",")[1:]))
    for name, (words, method) in SEARCHES.items():
        row = {way: seconds(*words, *options) for way, options in ways.items()}
        peer = opencv_seconds(bench, method, place) if method and is_installed("cv2") else None
        figures[name] = {**row, "OpenCV": peer}
        ratio = Ratio(quotient(peer, row["CPU"])) if method else None
        table.rows.append([name, *row.values(), peer, ratio])
    return figures, table
