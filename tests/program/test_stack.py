import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
import xarray
from harness import (
    ALL_LAYERS,
    coherence,
    halocorr,
    last_report,
    make_result,
    read_layers,
    refused,
    speckle_pair,
)
from reference import assert_agrees, expected_layers

DATES = ["20180813", "20180819", "20180831", "20181006"]
FILES = [f"{date}.npy" for date in DATES]


@pytest.fixture
def images(empty_folder):
    images = [*speckle_pair((61, 83), 1), *speckle_pair((61, 83), 2)]
    for name, image in zip(FILES, images, strict=True):
        image[:6, :9] = 0
        np.save(name, image)
    return images


def stack(*words, **options):
    return read_layers(make_result("stack", *words, output="stack.h5", **options))


@pytest.mark.parametrize(
    "words", [["--window", "6x7"], ["--looks", "3x2", "--window", "3x3", "--region", "1:,2:80"]]
)
def test_each_plane_has_the_bits_of_its_pair(images, device, words):
    np.save("mask.npy", abs(images[0]) > 60)
    words = [*words, *ALL_LAYERS, "--mask", "mask.npy"]
    layers = stack(
        *FILES[::-1], *words, "--pairs", "reference:1", "--memory", "300KiB", device=device, ranks=3
    )
    assert layers["pairs"].tolist() == [[1, 0], [1, 2], [1, 3]]
    for plane, (first, second) in enumerate(layers["pairs"]):
        for name, layer in coherence(FILES[first], FILES[second], *words, device=device).items():
            assert layers[name][plane].tobytes() == layer.tobytes(), name


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_phases_mean_and_dispersion(images, device):
    phases = np.random.default_rng(0).uniform(0, 1e4, (4, 61, 83)).astype(np.float32)
    phases[1] = 0
    phases[2, 30:40, 30:40] = np.nan
    words = ["--looks", "2x3", "--window", "3x3", "--pairs", "all"]
    for i in (3, 0, 1, 2):
        np.save(f"phase{i}.npy", phases[i].astype(">f4"))
        words += ["--flatten", "none" if i == 1 else f"phase{i}.npy", FILES[i]]
    layers = stack(
        *words,
        "--layers",
        "coherence,interferogram,dispersion",
        "--memory",
        "400KiB",
        device=device,
    )
    for plane, (i, j) in enumerate(layers["pairs"]):
        expected = expected_layers(
            images[i], images[j], (2, 3), (3, 3), phase=np.float64(phases[i]) - phases[j]
        )
        assert_agrees(
            {name: layers[name][plane] for name in ("coherence", "interferogram")}, expected
        )
    np.testing.assert_allclose(
        layers["mean_coherence"], np.nanmean(layers["coherence"], 0), atol=1e-6
    )
    amplitudes = [
        expected_layers(image, image, (2, 3), phase=phase)["amplitude_reference"]
        for image, phase in zip(images, phases, strict=True)
    ]
    dispersion = np.nanstd(amplitudes, 0) / np.nanmean(amplitudes, 0)
    np.testing.assert_allclose(layers["amplitude_dispersion"], dispersion, atol=1e-5)


@pytest.mark.parametrize(
    ("words", "pairs", "dates_read"),
    [
        ([], [[0, 1], [1, 2], [2, 3]], 4),
        (["--pairs", "Sequential:2"], [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]], 4),
        (["--pairs", "all", "--max-days", 18], [[0, 1], [0, 2], [1, 2]], 3),
        (["--pairs", "reference:2018-08-31"], [[2, 0], [2, 1], [2, 3]], 4),
    ],
)
def test_rules_choose_pairs_and_each_image_is_read_once(images, device, words, pairs, dates_read):
    layers = stack(*FILES, *words, "--looks", "1x9", "--memory", "80KiB", device=device)
    assert layers["pairs"].tolist() == pairs
    assert last_report()["per_rank"][0]["tiles"] > 1
    assert last_report()["bytes_read"] == dates_read * images[0].nbytes


def test_dates_come_from_metadata_names_and_folders(images):
    os.makedirs("20170101/20180831/merged")
    names = [
        sar.isce(images[2], "20170101/20180831/merged/x"),
        sar.gamma(images[0], "20190101"),
        sar.snap(images[1], "IW1_VV_slv1_19Aug2018"),
        sar.opera(images[3], "T087-185683_20181006T161651Z_20240504T181714Z"),
    ]
    layers = stack(*names, "--quicklook", "x.png")
    with xarray.open_dataset("stack.h5", engine="h5netcdf") as dataset:
        assert dataset.coherence.dims == ("pair", "y", "x")
        assert dataset.dates.values.astype(str).tolist() == DATES
        assert dataset.pair_dates.values.astype(str).tolist()[2] == DATES[2:]
    assert layers["coherence"].tobytes() == stack(*FILES)["coherence"].tobytes()
    stack(*FILES[:2], "--dates", "2020-05-01,20200401")
    with h5py.File("stack.h5") as file:
        assert file.attrs["inputs"].tolist() == [FILES[1], FILES[0]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_work_as_people_save_them(images, encoding):
    os.mkdir("Zürich 2")
    for name in FILES:
        os.rename(name, f"Zürich 2/é {name}")
    listed = f'# SLCs\n\n  é {FILES[0]}  \n"Zürich 2/é {FILES[1]}"\né {FILES[2]} # wet\n'
    pairs = "Reference,Secondary\n20180819  20180831\n\n# long\n20180813_20180819\n"
    pairs += "2018-10-06,2018-08-13\n0\t2"
    config = (
        f'inputs = ["@Zürich 2/all.txt", "Zürich 2/é {FILES[3]}"]\n[Stack]\nPAIRS = "pairs.txt"\n'
    )
    for path, text in {"Zürich 2/all.txt": listed, "pairs.txt": pairs, "x.toml": config}.items():
        Path(path).write_text(text, encoding, newline="\r\n")
    assert stack("--config", "x.toml")["pairs"].tolist() == [[1, 2], [0, 1], [3, 0], [0, 2]]


def test_heading_of_a_pair_list_says_which_is_the_reference(images):
    Path("pairs.csv").write_text("secondary;reference;baseline\n2018-08-31;2018-08-13;-41.5\n")
    assert stack(*FILES, "--pairs", "pairs.csv")["pairs"].tolist() == [[0, 2]]


@pytest.mark.parametrize(
    ("words", "text", "phrases"),
    [
        (
            ["--pairs", "x.txt"],
            "0 1\n20180813 20180825",
            ["line 2", "20180825 is not in the stack"],
        ),
        (["--pairs", "x.txt"], "0 4", ["0 to 3"]),
        (["--pairs", "x.txt"], "0 1 2", ["not a pair"]),
        (["--pairs", "x.txt"], "1 20180819", ["with itself"]),
        (["--pairs", "x.txt", "-o", "x.txt", "--overwrite"], "0 1", ["would overwrite"]),
        (["--pairs", "sequential:0"], "", ["sequential:N"]),
        (["--max-days", 5], "", ["leaves no pairs"]),
        (["--max-days", 50, "--dates", "none"], "", ["needs the date"]),
        (["--dates", "@x.txt"], "20180813\n20180819", ["2 dates for 4 inputs"]),
        (["--flatten", "none"], "", ["1 phases for 4 inputs"]),
        (["@x.txt"], FILES[0], ["20180813 occurs twice"]),
        (["@x.txt"], "\nabsent.slc", ["x.txt, line 2", "absent.slc"]),
    ],
)
def test_bad_stack_is_refused_with_its_cause(images, words, text, phrases):
    Path("x.txt").write_text(text)
    refused(["stack", *FILES, "-o", "out.h5", *words], *phrases)


def test_two_hundred_dates_keep_within_the_cap(device):
    model = [
        "--dates",
        200,
        "--shape",
        "96x1024",
        "--coherence",
        0.8,
        "--fringes",
        0,
        "--targets",
        0,
    ]
    halocorr("simulate", "scene", "-o", "s", *model, "--no-truth")
    names = sorted(Path("s").iterdir())
    words = ["--looks", "4x64", "--memory", "16MiB", "--threads", 2]
    stack(*names[:2], *words, "--region", ":4,:", device=device)
    least = last_report()["per_rank"][0]["peak_memory_bytes"]
    layers = stack(*names, *words, "--pairs", "sequential:2", device=device)
    assert last_report()["per_rank"][0]["peak_memory_bytes"] - least < 20 * 2**20
    steps = np.diff(layers["pairs"])[:, 0]
    for step in (1, 2):
        assert np.nanmean(layers["coherence"][steps == step]) == pytest.approx(0.8**step, abs=0.005)


def test_pair_list_headed_slc1_slc2_keeps_its_order(pair):
    Path("pairs.csv").write_text("slc1,slc2\n0,1\n")
    halocorr("stack", "a.npy", "b.npy", "--pairs", "pairs.csv", "-o", "out.h5")
    with h5py.File("out.h5") as file:
        assert file["pairs"][()].tolist() == [[0, 1]]


def test_stack_of_format_version_1_opens_whole():
    """data/README.md says how it was made."""
    path = Path(__file__).parent / "data/format_version_1_stack.h5"
    stored = read_layers(path)
    halocorr("export", f"{path}:/coherence", "-o", "{pair}.npy")
    np.testing.assert_array_equal(np.load("20200113_20200125.npy"), stored["coherence"][2])
    halocorr("simulate", "scene", "-o", "s", "--shape", "12x20", "--dates", 3, "--no-truth")
    words = ["--pairs", "all", "--looks", "3x4", "--layers", "coherence,dispersion"]
    again = stack(*sorted(Path("s").iterdir()), *words)
    assert again.keys() == stored.keys()
    for name in ("coherence", "mean_coherence", "amplitude_dispersion", "pairs"):
        np.testing.assert_allclose(again[name], stored[name], atol=1e-5)
