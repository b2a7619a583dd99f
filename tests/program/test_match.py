from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import command, execute, halocorr, info, last_report, refused
from matching import METRICS, assert_map, match, parse, places, save, scores, stored
from PIL import Image

MAPS = ["-o", "out.h5", "--overwrite", "--map"]


def noise(shape, seed=0):
    return np.random.default_rng(seed).uniform(1, 200, shape).astype("f4")


@pytest.mark.parametrize("metric", METRICS)
def test_maps_and_best_hits_follow_the_definitions(device, metric):
    picture = noise((131, 157)) - 40
    picture[:20, :30], picture[100:, 120:], picture[70, 70] = 0, 7, np.nan
    shapes = [(1, 1), (3, 5), (17, 9), (6, 70), (128, 150)]
    objects = [noise(shape, 1) for shape in shapes] + [picture[15:25, 25:36], picture[:5, :6]]
    hits = match(*save(picture, *objects), "--metric", metric, "--best", 4, *MAPS, device=device)
    table, maps = stored()
    assert table == hits
    best = []
    for i, chip in enumerate(objects):
        expected = scores(picture, chip, metric)
        assert_map(maps[i], expected)
        order = np.argsort(-expected if metric == "zncc" else expected, None, kind="stable")[:4]
        best += [(i, *divmod(at, expected.shape[1]), expected.flat[at]) for at in order]
    np.testing.assert_allclose(hits, [hit for hit in best if not np.isnan(hit[3])], rtol=1e-12)


def test_zncc_agrees_with_scikit_image_and_ignores_an_offset(device):
    """The values are those of match_template in scikit-image 0.26.0."""
    picture = np.random.default_rng(5).integers(0, 256, (90, 120)).astype(float)
    chip = picture[30:46, 50:74] + np.random.default_rng(6).integers(-60, 60, (16, 24))
    for offset in (0, 1e9):
        match(*save(picture + offset, chip), "--metric", "zncc", *MAPS, device=device)
        found = stored()[1][0][[0, 30, 74, 41], [0, 50, 96, 7]]
        np.testing.assert_allclose(
            found, [-0.011706862, 0.90200161, 0.052532601, 0.02973169], rtol=1e-5
        )


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f2", ">f8", "i8", "c8", ">c16"])
def test_every_type_of_sample_is_read(device, dtype):
    picture = (noise((40, 50)) * (0.6 + 0.8j if "c" in dtype else 1)).astype(dtype)
    chip = np.asfortranarray(picture[11:16, 20:27])
    assert match(*save(picture, chip), *MAPS, device=device) == [(0, 11, 20, 0)]
    assert_map(stored()[1][0], scores(picture, chip, "reldiff"))


def test_zncc_ignores_any_gain_between_the_sides(device):
    picture, chip = noise((60, 70)).astype(float), noise((6, 7), 1).astype(float)
    words = ["--metric", "zncc", "--best", 3]
    plain = match(*save(picture, chip), *words, device=device)
    for gain in (1e100, 1e-100):
        hits = match(*save(picture * gain, chip / gain), *words, device=device)
        np.testing.assert_allclose(hits, plain, rtol=1e-12)


@pytest.mark.parametrize("gain", [1e-170, 1e160])
def test_amplitudes_are_right_where_their_squares_leave_float64(device, gain):
    picture = (noise((30, 40)) + 1j * noise((30, 40), 1)).astype(complex) * gain
    picture[2, 3], picture[5, 30] = 0, complex(np.nan, gain)
    chip = picture[11:16, 20:27]
    assert match(*save(picture, chip), *MAPS, device=device) == [(0, 11, 20, 0)]
    assert_map(stored()[1][0], scores(picture, chip, "reldiff"))


@pytest.mark.parametrize("metric", METRICS)
def test_flat_areas_with_specks_are_scored_at_every_position(device, metric):
    picture = np.repeat(noise((40, 3)), 30, axis=1)
    picture.flat[np.random.default_rng(2).integers(0, picture.size, 25)] = 7
    chip = noise((4, 6), 1)
    hits = match(*save(picture, chip), "--metric", metric, "--best", 10**6, device=device)
    expected = scores(picture, chip, metric)
    assert len(hits) == expected.size
    np.testing.assert_allclose(
        [hit[3] for hit in hits], [expected[hit[1:3]] for hit in hits], rtol=1e-12, atol=1e-14
    )


def test_a_chip_of_frankfurt_is_found_in_the_later_image(device, real_data):
    folder = real_data("sentinel1_frankfurt")
    np.save("chip.npy", np.load(folder / "reference.npy")[200:264, 300:348])
    hits = match(folder / "secondary.npy", "chip.npy", "--metric", "zncc", device=device)
    assert places(hits) == [(0, 200, 300)]


@pytest.mark.parametrize(("metric", "threshold"), [("reldiff", 0), ("zncc", 1)])
def test_copies_across_every_boundary_are_found_once_on_any_ranks(device, metric, threshold):
    picture, tall, wide = noise((700, 150)), noise((31, 6), 1), noise((5, 21), 2)
    planted = [(0, row, row % 20 * 7) for row in range(0, 660, 12)]
    planted += [(0, 669, 0), (1, 0, 129), (1, 695, 129)]
    for index, row, col in planted:
        chip = (tall, wide)[index]
        picture[row : row + chip.shape[0], col : col + chip.shape[1]] = chip
    words = [*save(picture, tall, wide), "--metric", metric, "--threshold", threshold, *MAPS]
    alone = match(*words, device=device)
    maps = stored()[1]
    assert places(alone) == planted
    for ranks, more in ((2, ["--threads", 3]), (3, ["--memory", "6MiB"]), (7, [])):
        assert match(*words, *more, device=device, ranks=ranks) == alone
        assert all(layer.tobytes() == maps[i].tobytes() for i, layer in stored()[1].items())


@pytest.mark.parametrize("metric", METRICS)
def test_thresholds_next_to_a_score_decide_as_float64_does(device, metric):
    picture = noise((90, 140))
    chip = picture[40:60, 70:100] + noise((20, 30), 1) / 20
    words = [*save(picture, chip), "--metric", metric, "--threshold"]
    score = scores(picture, chip, metric)[40, 70]
    looser = -1e-9 if metric == "zncc" else 1e-9
    (hit,) = match(*words, score + looser, device=device)
    assert hit == (0, 40, 70, pytest.approx(score, rel=1e-13))
    assert match(*words, score - looser, device=device) == []
    assert match(*words, hit[3], device=device) == []


def test_ties_go_to_the_earlier_position(device):
    picture = np.tile(noise((10, 12)), (30, 9))
    files = save(picture, picture[3:12, 5:14])
    first = [(0, 3, col, 0) for col in (5, 17, 29)]
    assert match(*files, "--best", 3, device=device, ranks=3) == first
    assert match(*files, "--threshold", 0, "--first", device=device, ranks=2) == first[:1]


def test_infinite_scores_come_after_those_that_only_overflow_float32(device):
    picture = np.zeros((300, 200))
    picture[250:252, 100:102] = 1e-45
    hits = match(*save(picture, np.ones((2, 2))), "--best", 3, "--memory", "2MiB", device=device)
    assert hits == [(0, 250, 100, pytest.approx(1e45)), (0, 0, 0, np.inf), (0, 0, 1, np.inf)]


def test_a_tight_cap_on_memory_changes_no_hit(device):
    words = [*save(noise((600, 500)), noise((40, 30), 1)), "--metric", "zncc", "--best", 20]
    assert match(*words, "--memory", "5MiB", device=device) == match(*words, device=device)


def test_maps_of_a_wide_picture_fit_a_modest_cap_with_the_same_bits(device):
    words = [*save(noise((760, 2100)), noise((64, 64), 1)), "--metric", "zncc", *MAPS]
    hits = match(*words, device=device)
    ample = stored()[1][0]
    assert (
        match(*words, "--memory", "64MiB" if device == "cpu" else "160MiB", device=device) == hits
    )
    assert stored()[1][0].tobytes() == ample.tobytes()


def test_a_threshold_that_matches_everything_stays_within_the_memory(device):
    files = save(noise((400, 300)), noise((2, 2)), noise((3, 1)))
    words = ["--threshold", 1e9, "--memory", "4MiB", "--report", "report.json", "-o", "out.h5"]
    done = halocorr("match", *files, *words, "--device", device, ranks=2)
    assert done.stdout.count("\n") == 1 + 399 * 299 + 398 * 300
    with h5py.File("out.h5") as file:
        hits = file["hits"][()]
    assert (np.diff((hits["object"] * 400 + hits["row"]) * 300 + hits["col"]) > 0).all()
    expected = scores(noise((400, 300)), noise((3, 1)), "reldiff")
    np.testing.assert_allclose(hits["score"][399 * 299 :], expected.ravel(), rtol=1e-13)
    assert all(rank["host_buffer_bytes"] <= 4 << 20 for rank in last_report()["per_rank"])
    assert not list(Path().glob(".halocorr*"))


def test_objects_that_cannot_be_found_are_warned_of_and_keep_their_numbers():
    picture = noise((20, 30))
    files = save(picture, noise((21, 2)), np.full((2, 2), np.nan), picture)
    done = halocorr("match", *files, *MAPS, "--quiet")
    assert parse(done.stdout) == [(2, 0, 0, 0)]
    assert "object 0, object_0.npy, is 21x2: larger than the picture" in done.stderr
    assert "object 1, object_1.npy, holds NaN" in done.stderr
    assert stored()[1].keys() == {1, 2}
    assert match(*files[:2], *MAPS, ranks=2) == []
    assert stored() == ([], {})


def test_headerless_inputs_and_a_config_file():
    picture = noise((20, 30))
    picture.tofile("picture.bin")
    picture[4:7, 8:13].tofile("chip.bin")
    Path("run.toml").write_text('[match]\npicture = "picture.bin"\nobjects = ["chip.bin"]\n')
    words = ["--shape", "20x30", "--object-shape", "3x5", "--dtype", "float32"]
    assert match("--config", "run.toml", *words) == [(0, 4, 8, 0)]
    refused(["match", "--config", "run.toml", *words[:2], *words[4:]], "Check --object-shape")


def test_quicklook_outlines_the_hit():
    picture = noise((400, 600))
    match(*save(picture, picture[100:140, 200:260]), "--quicklook", "look.png")
    pixels = np.asarray(Image.open("look.png").convert("RGB")).astype(int)
    rows, cols = np.nonzero(np.ptp(pixels, 2) > 100)
    assert (rows.min(), rows.max(), cols.min()) == (36 + 98, 36 + 141, 16 + 198)


def test_result_stands_when_nobody_reads_the_hits():
    files = save(noise((9, 9)), noise((2, 2)))
    done = execute(["sh", "-c", '"$@" > /dev/full', "-", *command("match", *files, *MAPS)])
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr
    assert len(stored()[0]) == 1


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--first"], "--first needs --threshold"),
        (["--map"], "Add -o"),
        (["--best", 0], "--best 0"),
        (["--best", 2, "--threshold", 1], "Give one of them"),
        (["--threshold", "nan"], "--threshold 'nan'"),
        (["--metric", "sad"], "reldiff, ssd or zncc"),
        (["--rule", "single"], "--rule needs --cases"),
        (["--cases", "x.txt"], "Name no others"),
        (["-o", "out.tif"], "results are HDF5"),
        (["--quicklook", "object_0.npy", "--overwrite"], "would overwrite the input"),
        (["--memory", "1K"], "one tile needs"),
        (["cube.h5:/cube"], "Pick one with --band"),
    ],
)
def test_bad_usage_is_refused(words, phrase):
    with h5py.File("cube.h5", "w") as file:
        file["cube"] = noise((2, 3, 3))
    refused(["match", *save(noise((9, 9)), noise((2, 2))), *words], phrase)


def test_simulated_copies_are_where_the_truth_says():
    words = ["--shape", "150x210", "--object-shape", "12x20", "--copies", 4, "--seed", 3]
    halocorr("simulate", "picture", "-o", "hunt", *words)
    halocorr("simulate", "picture", "-o", "hunt.h5", *words, ranks=3)
    truth = np.loadtxt("hunt/truth.csv", int, delimiter=",", skiprows=1)
    files = ["hunt/picture.npy", *(f"hunt/object_{i}.npy" for i in range(3))]
    assert truth.shape == (12, 3)
    np.testing.assert_array_equal(places(match(*files, "--threshold", 0)), truth)
    with h5py.File("hunt.h5") as file:
        np.testing.assert_array_equal(file["truth"][()].tolist(), truth)
        for name in files:
            np.testing.assert_array_equal(file[Path(name).stem], np.load(name))
    halocorr("simulate", "picture", "-o", "hunt", *words, "--noise", 5, "--overwrite")
    hits = match(*files, "--metric", "ssd", "--threshold", 100)
    assert np.mean([hit[3] for hit in hits]) == pytest.approx(25, rel=0.1)
    refused(["simulate", "picture", "-o", "full", "--shape", "40x100"], "has room for 2 objects")


def test_result_of_format_version_1_opens_whole():
    """data/README.md says how it was made."""
    path = Path(__file__).parent / "data/format_version_1_match.h5"
    described = info(path)
    assert described["parameters"]["format_version"] == 1
    assert described["layers"].keys() == {"hits", "score/0"}
    assert described["layers"]["hits"]["dtype"] == "object:int64,row:int64,col:int64,score:float64"
    hits, maps = stored(path)
    words = ["--shape", "20x30", "--object-shape", "4x6", "--objects", 1, "--seed", 1]
    halocorr("simulate", "picture", "-o", "hunt.h5", *words)
    assert match("hunt.h5:/picture", "hunt.h5:/object_0", "--best", 2, *MAPS) == hits
    assert_map(stored()[1][0], maps[0])
    pytest.importorskip("h5netcdf")
    with pytest.importorskip("xarray").open_dataset("out.h5", engine="h5netcdf") as dataset:
        assert dataset["hits"].dims == ("hit",)
