"""`export --lat --lon`: layers in radar geometry, on a map."""

import numpy as np
import pytest
import sar_files as sar
from frames import random_stack
from harness import halocorr, make_result, read_layers, refused
from linking import save_stack

rasterio = pytest.importorskip("rasterio")
warp = pytest.importorskip("rasterio.warp")
pytestmark = sar.needs_gdal
SHAPE = (90, 260)
GEOMETRY = ["--lat", "lat.img", "--lon", "lon.img"]


def position(row, col, west=-118.2):
    """Longitude and latitude of a descending pass with samples of 14 m by 4 m, over hills."""
    along, across = 14.0 * row, 4.0 * col + 25 * np.sin(row / 15) * np.cos(col / 60)
    east, north = -0.21 * along - 0.978 * across, -0.978 * along + 0.21 * across
    return (west + east / 92300 + 180) % 360 - 180, 34.1 + north / 110900


def save_geometry(**options):
    for name, values in zip(("lon", "lat"), position(*np.indices(SHAPE), **options), strict=True):
        sar.envi(values, name)


def save_marked_pair(rows, cols):
    image = np.ones(SHAPE, np.complex64)
    image[rows, cols] = 10
    np.save("a.npy", image)


@pytest.mark.parametrize("crs", [4326, 32611])
@pytest.mark.parametrize(
    ("looks", "corner"), [((1, 1), (0, 0)), ((3, 9), (0, 0)), ((2, 8), (0, 0)), ((4, 5), (7, 30))]
)
def test_marked_cell_lands_on_its_true_position(looks, corner, crs):
    save_geometry()
    top, left = corner[0] + 11 * looks[0], corner[1] + 17 * looks[1]
    save_marked_pair(slice(top, top + looks[0]), slice(left, left + looks[1]))
    words = ["--looks", "{}x{}".format(*looks), "--region", "{}:,{}:".format(*corner)]
    make_result("coherence", "a.npy", "a.npy", *words, "--layers", "amplitude")
    centre = position(top + (looks[0] - 1) / 2, left + (looks[1] - 1) / 2)
    (x,), (y,) = warp.transform(4326, crs, [centre[0]], [centre[1]])
    # With fine pixels, an error of half a sample would show too.
    fine = ["--spacing", 2 if crs == 32611 else 2e-5]
    for spacing in ([], fine):
        on_map = [*GEOMETRY, "--crs", f"EPSG:{crs}", *spacing, "-o", "map.tif", "--overwrite"]
        halocorr("export", "out.h5:/amplitude_reference", *on_map)
        with rasterio.open("map.tif") as file:
            assert file.crs.to_epsg() == crs
            values, (col, row) = file.read(1), ~file.transform * (x, y)
        assert set(np.unique(values[np.isfinite(values)])) == {1, 10}
        assert abs(np.argwhere(values == 10).mean(0) + 0.5 - (row, col)).max() <= 0.5


@pytest.mark.parametrize("west", [-118.2, -179.995])
def test_every_pixel_of_the_footprint_has_the_cell_that_holds_it(west):
    save_geometry(west=west)
    np.save("numbers.npy", 1 + np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE))
    halocorr("export", "numbers.npy", *GEOMETRY, "-o", "map.tif")
    with rasterio.open("map.tif") as file:
        numbers, grid = file.read(1), file.transform
    assert numbers.dtype == np.int32
    assert len(np.unique(numbers)) > 0.999 * np.prod(SHAPE)
    rows, cols = np.indices(numbers.shape) + 0.5
    x, y = grid * (cols, rows)
    east, north = ((x - west + 180) % 360 - 180) * 92300, (y - 34.1) * 110900
    row = (-0.21 * east - 0.978 * north) / 14 / (0.21**2 + 0.978**2)
    across = (-0.978 * east + 0.21 * north) / (0.21**2 + 0.978**2)
    col = across / 4
    for _ in range(20):
        col = (across - 25 * np.sin(row / 15) * np.cos(col / 60)) / 4
    margin = np.minimum.reduce([row + 0.5, SHAPE[0] - 0.5 - row, col + 0.5, SHAPE[1] - 0.5 - col])
    assert (numbers[margin < -0.05] == 0).all()
    inside = margin > 0.05
    assert numbers[inside].min() > 0
    found = np.divmod(numbers[inside] - 1, SHAPE[1])
    assert max(abs(found[0] - row[inside]).max(), abs(found[1] - col[inside]).max()) < 0.55


def test_phases_labels_and_all_planes_keep_their_values():
    save_geometry()
    layers = ["--looks", "3x9", "--layers", "coherence,interferogram"]
    pairs = make_result("stack", *save_stack(random_stack(SHAPE, 3)), *layers, output="pairs.h5")
    for result, name in ((pairs, "interferogram"), (make_result("unwrap", pairs), "component")):
        halocorr("export", f"{result}:/{name}", *GEOMETRY, "-o", f"{name}.tif")
        with rasterio.open(f"{name}.tif") as file:
            assert file.descriptions == ("20200101_20200113", "20200113_20200125")
            for band, plane in zip(file.read(), read_layers(result)[name], strict=True):
                assert set(band[np.isfinite(band)]) - {0} == set(plane.flat) - {0}


def test_samples_without_a_position_are_left_out():
    longitude, latitude = position(*np.indices(SHAPE))
    for name, values in (("lon", longitude), ("lat", latitude)):
        values[:10], values[:, 250:] = 0, 0
        sar.envi(values, name)
    np.save("rows.npy", np.indices(SHAPE, np.float32)[0])
    halocorr("export", "rows.npy", *GEOMETRY, "-o", "map.tif")
    with rasterio.open("map.tif") as file:
        assert file.bounds.right - file.bounds.left < 0.02
        assert np.nanmin(file.read(1)) in (10, 11)


def test_wrong_geometry_is_refused():
    save_geometry()
    save_marked_pair(0, 0)
    make_result("coherence", "a.npy", "a.npy", "--looks", "3x9")
    np.save("small.npy", np.ones((30, 29)))
    np.save("flat.npy", np.ones(SHAPE))
    words = ["export", "out.h5:/coherence", "-o", "map.tif"]
    refused([*words, "--lat", "lat.img"], "both --lat and --lon")
    refused([*words, "--lat", "small.npy", "--lon", "lon.img"], "30x29", "30x28", "90x260")
    refused([*words, "--lat", "lon.img", "--lon", "lat.img"], "--lat lon.img", "no latitude")
    refused([*words, "--lat", "flat.npy", "--lon", "flat.npy"], "no area")
    refused([*words, *GEOMETRY, "--crs", "EPSG:1"], "--crs")
    refused([*words, *GEOMETRY, "--spacing", 1e-9], "--spacing", "degrees")
    refused([*words, *GEOMETRY, "--spacing", 30], "--spacing", "degrees")
    refused([*words[:3], "lat.img", *GEOMETRY, "--overwrite"], "lat.img")
    halocorr(*words, *GEOMETRY)
    refused(["export", "map.tif", *GEOMETRY, "-o", "again.tif"], "on a map already")
