import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import sar_files as sar
from cases import DATES, WAVELENGTH, assert_same_bits, case_named, sinking_stack
from harness import ROOT, make_result, read_datasets
from harness import halocorr as run
from matplotlib.figure import Figure

import halocorr

pytest.importorskip("h5netcdf")

# rioxarray's own use of the package affine draws this warning.
pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul:PendingDeprecationWarning")

RELEASED = ROOT / "tests/program/data"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The folder of a displacement on a map, with stack.nc too."""
    folder = tmp_path_factory.mktemp("results")
    images = [
        sar.opera(image, str(folder / date))
        for date, image in zip(DATES, sinking_stack(5, (90, 180)), strict=False)
    ]
    layers = ["--layers", "coherence,interferogram", "--pairs", "sequential:2"]
    run("displacement", *images, "-o", folder / "out", "--wavelength", WAVELENGTH, "--device=cpu")
    run("stack", *images, "-o", folder / "out/stack.nc", *layers)
    return folder / "out"


def test_pairs_are_selected_by_name_with_complex_values_and_the_map(results):
    stored = read_datasets(results / "stack.nc")
    with halocorr.open(results / "stack.nc") as dataset:
        pair = dataset.sel(pair="20230109_20230202")
        assert_same_bits({"z": pair.interferogram.values}, {"z": stored["interferogram"][1]})
        assert pair.secondary_time == np.datetime64("2023-02-02")
        assert dataset.rio.crs.to_epsg() == pair.coherence.rio.crs.to_epsg() == 32632
        assert pair.coherence.rio.transform().to_gdal() == sar.UTM_GRID


def test_dates_are_selected_by_time(results):
    stored = read_datasets(results / "timeseries.nc")["displacement"]
    with halocorr.open(results) as dataset:
        np.testing.assert_array_equal(dataset.displacement.sel(time="2023-01-21"), stored[1])
        np.testing.assert_array_equal(
            dataset.sel(time=slice("2023-02", None)).displacement, stored[2:]
        )
        assert dataset.displacement.rio.crs.to_epsg() == 32632


def test_opening_reads_no_layer_and_closing_lets_go_of_the_file():
    run("simulate", "scene", "-o", ".", "--shape", "1500x2000", "--no-truth")
    make_result("coherence", "reference.npy", "secondary.npy")
    halocorr.open("out.h5").close()
    tracemalloc.start()
    with halocorr.open("out.h5") as dataset:
        row = dataset.coherence[700].values
        peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    np.testing.assert_array_equal(row, read_datasets("out.h5")["coherence"][700])
    assert not [fd for fd in Path("/proc/self/fd").iterdir() if "out.h5" in os.path.realpath(fd)]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.h5")), ids=lambda path: path.stem)
def test_results_of_every_release_open_with_their_values(path):
    layers = {name: own for name, own in read_datasets(path).items() if own.ndim > 1}
    layers.pop("pair_dates", None)
    for name, stored in layers.items():
        group, _, layer = name.rpartition("/")
        with halocorr.open(path, group or None) as dataset:
            assert_same_bits({name: dataset[layer].values}, {name: stored})


def test_stack_of_the_first_release_gets_names_and_times():
    stored = read_datasets(RELEASED / "format_version_1_stack.h5")
    first, second = stored["pair_dates"][-1].astype(str)
    with halocorr.open(RELEASED / "format_version_1_stack.h5") as dataset:
        pair = dataset.sel(pair=f"{first}_{second}")
        np.testing.assert_array_equal(pair.coherence, stored["coherence"][-1])
        assert pair.sel(time=second).dates == second


def test_opened_layers_go_straight_into_the_functions(results):
    with halocorr.open(results / "unwrapped.nc") as own:
        series = halocorr.timeseries(
            own.unwrapped,
            own.pair,
            wavelength=own.wavelength,
            component=own.component,
            temporal_coherence=own.temporal_coherence,
            device="cpu",
        )
    assert_same_bits({"velocity": series.velocity}, read_datasets(results / "timeseries.nc"))


def test_other_files_are_refused():
    np.save("image", np.ones(3))
    with pytest.raises(ValueError, match="image.npy is not an HDF5 file"):
        halocorr.open("image.npy")
    with pytest.raises(FileNotFoundError, match="absent.nc"):
        halocorr.open("absent.nc")
    with pytest.raises(TypeError, match="path"):
        halocorr.open(3)


def drawn(result, *layer, **options):
    axes = halocorr.plot(result, *layer, ax=Figure().subplots(), **options)
    axes.figure.savefig("picture.png", dpi=20)
    return axes


def shown(axes):
    return axes.images[0].get_array().filled(np.nan)


def test_velocity_is_drawn_on_its_map_in_millimetres_with_the_reference(results):
    axes = drawn(results)
    with halocorr.open(results) as dataset:
        np.testing.assert_allclose(shown(axes), 1000 * dataset.velocity, rtol=1e-6)
        left, bottom, right, top = dataset.rio.bounds()
        assert axes.axis() == pytest.approx((left, right, bottom, top))
        assert axes.lines[0].get_xydata()[0] == pytest.approx(dataset.reference_xy)
        assert not drawn(dataset.isel(x=slice(3, 9))).lines
    assert axes.images[0].colorbar.ax.get_ylabel() == "velocity (mm/yr)"


def test_reference_stays_on_its_cell_in_any_selection(results):
    case = case_named("timeseries")
    off_map = make_result(*case.words(**case.arrays), "--wavelength=0.05", "--reference=4,9")
    for path in (results, off_map):
        with halocorr.open(path) as dataset:
            down, across = dataset.velocity.dims
            marked = drawn(dataset).lines[0].get_xydata()
            for part in ({down: slice(None, None, -1)}, {across: slice(1, None)}):
                np.testing.assert_array_equal(drawn(dataset[part]).lines[0].get_xydata(), marked)
            np.testing.assert_array_equal(
                drawn(dataset.transpose()).lines[0].get_xydata(), marked[:, ::-1]
            )


def test_dates_may_be_the_last_dimension(results):
    with halocorr.open(results) as dataset:
        turned = dataset.displacement.transpose("y", "x", "time")
        np.testing.assert_array_equal(shown(drawn(turned)), shown(drawn(dataset.displacement)))


def test_result_of_unwrap_is_drawn_by_its_phase():
    result = halocorr.unwrap(np.exp(0.5j * np.indices((30, 41))[0]), np.ones((30, 41)))
    np.testing.assert_array_equal(shown(drawn(result)), result.unwrapped)
    np.testing.assert_array_equal(shown(drawn(result, "component")), result.component)


def test_text_is_not_taken_for_a_layer():
    layers = {"pair_dates": np.array([["20230109", "20230121"]]), "sum": np.eye(3)}
    np.testing.assert_array_equal(shown(drawn(layers)), np.eye(3))


def test_scores_of_match_keep_the_map(results):
    np.save("object", read_datasets(results / "timeseries.nc")["velocity"][5:9, 5:9])
    picture = f"{results}/timeseries.nc:/velocity"
    path = make_result("match", picture, "object.npy", "--metric=zncc", "--map")
    with halocorr.open(path, "score") as scores:
        assert scores["0"].rio.crs.to_epsg() == 32632
        np.testing.assert_array_equal(shown(drawn(scores)), scores["0"])
    with pytest.raises(ValueError, match="no layer to draw"):
        drawn(path)


def test_history_of_a_point_is_drawn_against_its_dates(results):
    case = case_named("timeseries")
    with halocorr.open(results) as dataset:
        for series in (dataset, halocorr.timeseries(**case.arrays, **case.options)):
            time, millimetres = drawn(series, at=(15, 12)).lines[0].get_data()
            np.testing.assert_array_equal(time, series.time)
            np.testing.assert_allclose(millimetres, 1000 * series.displacement[:, 15, 12], 1e-6)


def test_complex_planes_are_drawn_by_their_phase(results):
    stored = read_datasets(results / "stack.nc")["interferogram"]
    axes = drawn(results / "stack.nc", "interferogram", index=1)
    assert axes.get_title() == "pair 20230109_20230202"
    np.testing.assert_array_equal(shown(axes), np.angle(stored[1]))
    np.testing.assert_array_equal(shown(drawn(stored)), np.angle(stored[-1]))


def test_large_layer_is_thinned_and_unreliable_cells_are_greyed():
    velocity = np.arange(4500.0 * 30).reshape(4500, 30)
    reliable = velocity % 2 == 0
    axes = drawn({"velocity": velocity, "reliable": reliable})
    np.testing.assert_array_equal(shown(axes), 1000 * velocity[::3, ::3])
    np.testing.assert_array_equal(axes.images[1].get_array()[..., 3] == 0, reliable[::3, ::3])


def test_what_cannot_be_drawn_is_refused_by_name(results):
    for options in [{"layer": "speed"}, {"at": (500, 0)}, {"index": 5, "layer": "displacement"}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            drawn(results, **options)
    with pytest.raises(ValueError, match="at needs"):
        drawn(np.ones((3, 3)), at=(0, 0))
    with pytest.raises(TypeError, match="result"):
        drawn(None)
