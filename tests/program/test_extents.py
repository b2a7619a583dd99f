"""Inputs that cover different parts of one map, bounds, and masks on other grids."""

import h5py
import numpy as np
import pytest
import sar_files as sar
from frames import bounds_of, dates_of, grid_at, random_stack, save_on_map
from harness import assert_same_bits, halocorr, make_result, read_datasets, refused

FOOTPRINTS = [(3, 50, 0, 70), (0, 47, 5, 80), (6, 52, 2, 77), (2, 49, 1, 75)]
COMMON = (6, 47, 5, 70)
JOBS = {
    "stack": ["--looks", "2x3", "--window", "3x3", "--layers", "coherence,interferogram"],
    "link": ["--stride", "2x3", "--window", "5x7"],
}


def save_parts(stack, boxes, prefix="", save=save_on_map):
    return [
        save(image[top:bottom, left:right], prefix + date, top, left)
        for image, date, (top, bottom, left, right) in zip(stack, dates_of(4), boxes, strict=True)
    ]


def as_opera(image, stem, row, col):
    return sar.opera(image, stem, grid_at(row, col))


def run(job, names, *words, **options):
    return read_datasets(make_result(job, *names, *JOBS[job], *words, **options))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("save", [save_on_map, as_opera])
def test_shifted_dates_give_the_bits_of_cropped_ones(device, job, save):
    stack = random_stack((52, 80), 4)
    expected = run(job, save_parts(stack, [COMMON] * 4, "cropped_", save), device=device)
    names = save_parts(stack, FOOTPRINTS, save=save)
    assert_same_bits(run(job, names, device=device, ranks=2), expected)
    assert (expected["x"][0], expected["y"][0]) == (470032.5, 5549930)
    assert bounds_of(*COMMON) in halocorr(job, *names, "-o", "again.h5").stderr


def test_union_is_void_exactly_where_a_date_has_nothing(device):
    names = save_parts(random_stack((52, 80), 4), FOOTPRINTS)
    has = np.zeros((4, 52, 80), bool)
    for plane, (top, bottom, left, right) in zip(has, FOOTPRINTS, strict=True):
        plane[top:bottom, left:right] = True
    words = [*names, "--extent", "union", "--window", "5x5"]
    linked = read_datasets(make_result("link", *words, device=device))
    np.testing.assert_array_equal(np.isfinite(linked["phase"]), has)
    layers = ["--min-valid", 0, "--layers", "coherence,interferogram"]
    pairs = read_datasets(make_result("stack", *words, *layers, device=device))
    for name in ("coherence", "interferogram"):
        np.testing.assert_array_equal(np.isfinite(pairs[name]), has[:-1] & has[1:])


def test_union_of_whole_numbers_is_void_in_a_margin_of_one_column():
    image = np.round(random_stack((20, 31), 1)[0])
    names = []
    for col in (0, 1):
        own = image[:, col : col + 30]
        save_on_map(own.imag.astype(">i2"), f"q_{col}", 0, col)
        names.append(save_on_map(own.real.astype(">i2"), f"i_{col}", 0, col))
    words = [*names, "--extent", "union", "--layers", "interferogram"]
    is_void = np.isnan(read_datasets(make_result("coherence", *words))["interferogram"])
    assert is_void[:, [0, 30]].all()
    assert not is_void[:, 1:30].any()


@pytest.mark.parametrize("job", JOBS)
def test_bounds_crop_images_phases_and_masks_alike(job):
    stack = random_stack((52, 80), 4)
    random = np.random.default_rng(1)
    mask, phase = random.random((52, 80)) > 0.1, random.random((52, 80), np.float32)

    def words(prefix, box):
        np.save(f"{prefix}mask", mask[box[0] : box[1], box[2] : box[3]])
        np.save(f"{prefix}phase", phase[box[0] : box[1], box[2] : box[3]])
        phases = [f"--flatten={name}" for name in ("none", f"{prefix}phase.npy", "none", "none")]
        return [*save_parts(stack, [box] * 4, prefix), "--mask", f"{prefix}mask.npy", *phases]

    expected = run(job, words("cropped_", (7, 52, 11, 60)))
    whole = words("", (0, 52, 0, 80))
    assert_same_bits(run(job, whole, "--bounds", bounds_of(7, 52, 11, 60)), expected)
    # Bounds may reach beyond the data, and take every pixel that they touch.
    assert_same_bits(run(job, whole, "--bounds", bounds_of(7.6, 99, 11.8, 59.2)), expected)
    refused([job, *whole, *JOBS[job], "-o", "out.h5", "--resume"], "is not this run's result")


@sar.needs_gdal
def test_bounds_in_degrees_hold_all_that_lies_within_them():
    names = save_parts(random_stack((52, 80), 4), [(0, 52, 0, 80)] * 4)
    degrees = (8.582, 50.099, 8.585, 50.101)
    result = make_result("stack", *names, "--bounds-lonlat", ",".join(map(str, degrees)))
    warp = pytest.importorskip("rasterio.warp")
    west, south, east, north = warp.transform_bounds(4326, 32632, *degrees)
    with h5py.File(result) as file:
        x, y = file["x"][()], file["y"][()]
    assert 0 < len(x) < 80
    assert max(abs(x[0] - west), abs(x[-1] - east)) <= 2.5
    assert max(abs(y[0] - north), abs(y[-1] - south)) <= 5
    far = ["--bounds-lonlat=-118.5,33,-118,34", "-o", "x.h5"]
    refused(["stack", *names, *far], "outside the data", "8.58", bounds_of(0, 52, 0, 80))


def test_unwrapped_rasters_are_placed_on_their_common_area():
    phases = np.random.default_rng(0).random((4, 52, 80), np.float32)
    first, second = np.array(dates_of(4))[[[0, 1, 2, 0], [1, 2, 3, 2]]]

    def velocity(prefix, boxes, *words):
        names = [
            save_on_map(phase[top:bottom, left:right], f"{prefix}{a}_{b}", top, left)
            for phase, a, b, (top, bottom, left, right) in zip(
                phases, first, second, boxes, strict=True
            )
        ]
        more = ["--coherence", *names, "--wavelength", 0.05, "--reference", "3,3", *words]
        return read_datasets(make_result("timeseries", *names, *more))

    expected = velocity("cropped_", [COMMON] * 4)
    assert_same_bits(velocity("", FOOTPRINTS), expected)
    within = ["--extent", "union", "--bounds", bounds_of(*COMMON)]
    assert_same_bits(velocity("", FOOTPRINTS, *within), expected)


def test_grids_that_do_not_line_up_are_refused_with_both_figures():
    a, b = random_stack((20, 30), 2)
    first = save_on_map(a, "a")
    for second, phrases in [
        (save_on_map(b[1:], "half", 0, 0.5), ["(470000, 5550000)", "(470002.5, 5550000)"]),
        (save_on_map(b, "zone", 2, 0, 32633), ["EPSG:32632", "EPSG:32633"]),
        (save_on_map(b, "apart", 20, 0), [bounds_of(0, 20, 0, 30), bounds_of(20, 40, 0, 30)]),
    ]:
        refused(["coherence", first, second, "-o", "x.h5"], *phrases)
    words = ["coherence", first, first, "-o", "x.h5"]
    refused([*words, "--bounds", "1,2,3,4"], "--bounds 1,2,3,4", bounds_of(0, 20, 0, 30))
    refused([*words, "--bounds", "3,2,1,4"], "--bounds", "W below E")
    refused([*words, "--bounds", "1,2,3,4", "--bounds-lonlat", "1,2,3,4"], "Give one")
    refused([*words, "--extent", "all"], "intersection or union")
    np.save("plain", a)
    refused(
        ["coherence", "plain.npy", "plain.npy", "-o", "x.h5", "--bounds", "1,2,3,4"], "--region"
    )


def test_mask_on_a_coarser_or_larger_grid_is_sampled_at_the_nearest_pixel(device):
    names = save_parts(random_stack((52, 80), 4), [(0, 52, 0, 80)] * 4)
    coarse = (np.random.default_rng(0).random((30, 30)) > 0.3).astype(np.uint8)
    grid = "map info = {UTM, 1, 1, 469957, 5550041, 30, 30, 32, North, WGS-84}\n"
    rows, cols = np.ogrid[:52, :80]
    fine = coarse[(10 * rows + 5 + 41) // 30, ((5 * cols + 2.5 + 43) // 30).astype(int)]
    np.save("fine", fine)
    for option in ("--mask", "--exclude"):
        expected = run("stack", names, option, "fine.npy", device=device)
        for mask in (sar.envi(coarse, "coarse", grid), save_on_map(np.pad(fine, 3), "m", -3, -3)):
            assert_same_bits(run("stack", names, option, mask, device=device), expected)

    partial = save_on_map(np.zeros((30, 90), np.uint8), "partial", -4, -4)
    done = halocorr("stack", *names, "--exclude", partial, "-o", "part.h5")
    assert "covers only a part" in done.stderr
    is_void = np.isnan(read_datasets("part.h5")["mean_coherence"])
    assert is_void[26:].all()
    assert not is_void[2:24, 2:-2].any()
    refused(["stack", *names, "--mask", save_on_map(fine, "far", 900), "-o", "x.h5"], "outside")


@sar.needs_gdal
def test_mask_in_degrees_is_sampled_as_gdalwarp_does():
    names = save_parts(random_stack((52, 80), 4), [(0, 52, 0, 80)] * 4)
    land = (np.random.default_rng(0).random((60, 60)) > 0.3).astype(np.uint8)
    grid = "map info = {Geographic Lat/Lon, 1, 1, 8.575, 50.105, 0.0003, 0.0002, WGS-84}\n"
    sar.gdal("gdal_translate", sar.envi(land, "land", grid), "land.tif")
    area = ["-te", *bounds_of(0, 52, 0, 80).split(","), "-tr", 5, 10]
    sar.gdal("gdalwarp", "-et", 0, "-t_srs", "EPSG:32632", *area, "land.tif", "warped.tif")
    expected = run("stack", names, "--mask", "warped.tif")
    assert 0.05 < np.isnan(expected["interferogram"]).mean() < 0.5
    assert_same_bits(run("stack", names, "--mask", "land.tif"), expected)
