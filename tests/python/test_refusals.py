"""Bad arguments raise ValueError or TypeError, and the message names them as Python does."""

import inspect
import re

import numpy as np
import pytest
from cases import ONE_FOR_EACH_FUNCTION, case_named

import halocorr

NO_ARRAYS = [
    "image.npy",
    object(),
    {"a": 1},
    3,
    [],
    [[1, 2], [3]],
    np.zeros((0, 5), np.complex64),
    np.zeros((2, 2, 2, 2, 2), np.float32),
    np.full((4, 4), "text"),
    np.full((4, 4), None),
    np.zeros((4, 4), "datetime64[s]"),
    np.broadcast_to(np.complex64(1), (2**28, 2**28)),
]
NO_OPTIONS = [
    object(),
    b"3",
    1j,
    float("nan"),
    -(10**30),
    10**400,
    (1, 2, 3, 4),
    {1, 2},
    "\0\udc80",
]


def assert_refused(case, name, value, error=(TypeError, ValueError)):
    given = case.arrays | case.options | {name: value}
    with pytest.raises(error) as refusal:
        case.function(**given)
    message = str(refusal.value)
    assert re.search(rf"\b{name}\b", message), (name, value, message)
    assert "--" not in message
    assert "incompatible function arguments" not in message


@pytest.mark.parametrize("name", ONE_FOR_EACH_FUNCTION)
def test_nonsense_is_refused_in_every_argument(name):
    case = case_named(name)
    for parameter in inspect.signature(case.function).parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            is_array = parameter.name in case.arrays
            for value in NO_ARRAYS if is_array else NO_OPTIONS:
                assert_refused(case, parameter.name, value)


@pytest.mark.parametrize("name", ["coherence", "interferogram", "link", "unwrap", "timeseries"])
def test_arrays_of_another_shape_or_kind_are_refused(name):
    case = case_named(name)
    for key, array in list(case.arrays.items())[1:]:
        assert_refused(case, key, array[..., 1:, :], ValueError)
        assert_refused(case, key, array[..., 1:], ValueError)
        assert_refused(case, key, array.real if np.iscomplexobj(array) else 1j * array, TypeError)
        if array.ndim == 3:
            assert_refused(case, key, array[1:], ValueError)


OUT_OF_RANGE = {
    "coherence": {
        "window": [(0, 5), (5, 256), (5,)],
        "looks": [(-1, 1), (132, 1)],
        "min_valid": [1.1],
        "device": ["cuda"],
        "threads": [0, 1025],
        "memory": [0, -1, "plenty"],
    },
    "link": {
        "stack": [np.ones((2, 9, 9), complex), np.ones((9, 9), complex)],
        "window": [(4, 5), (65, 5)],
        "stride": [(0, 1), (500, 1)],
        "neighbours": ["some"],
        "alpha": [0, 1],
        "estimator": ["EVD"],
        "ministack": [2, 127],
        "compressed": [0],
        "ps_threshold": [-0.1],
    },
    "match": {
        "metric": ["ncc"],
        "best": [0],
        "threshold": [1],
        "first": [True],
        "min_distance": [-1],
    },
    "deconvolve": {
        "wavelengths": [(1, 2, 3), (0, 1), (1, 1)],
        "wavelength_axis": [1],
        "order": [8, -1],
        "center": [(1e6, 0)],
        "protect": [(1, 2), (1, 2, -3)],
        "flux_annulus": [(1, 5)],
        "edge": [24],
        "mask": [np.ones((48, 65))],
    },
    "correlate": {
        "record": [np.ones(900, "i2")],
        "record_b": [np.ones(900, "i2")],
        "period": [0, 33, 65],
        "first_pulse": [1e6, "auto"],
        "block_segments": [0],
        "lags": [-1, 4097],
        "spectrum": [1, 10**5],
        "volts_per_count": [0],
        "sample_rate": [-1],
        "pick": [(0, 2), (-1, 0)],
        "capture_samples": [0, 1000],
        "capture_skip": [5],
        "clip_levels": [(5, 5), (0, 40000)],
        "reject_clipped": [-1],
    },
    "goldstein": {"alpha": [1.5], "patch": [0, 48]},
    "unwrap": {
        "nlooks": [0.5],
        "coherence": [np.full((90, 123), 200.0)],
        "cost": ["topo"],
        "pairs": ["all"],
        "unw": [np.zeros((3, 3))],
    },
    "timeseries": {
        "pairs": ["sequential:2", "sequential:0", "reference:7", [(0, 1)] * 15, [(0, 7)] * 15],
        "dates": [["20230230"] * 7, ["20230109"] * 7],
        "wavelength": [0, 5000],
        "reference": [(-1, 0), (70, 0), (35, 30)],
        "min_coherence": [2],
        "label_share": [1],
    },
}


@pytest.mark.parametrize("name", OUT_OF_RANGE)
def test_values_out_of_range_are_refused(name):
    for key, values in OUT_OF_RANGE[name].items():
        for value in values:
            assert_refused(case_named(name), key, value, ValueError)


def test_fractions_and_booleans_are_not_taken_for_integers():
    for window in [(5.5, 5), (5.0, 5), (True, True), 5, "5x5"]:
        assert_refused(case_named("coherence"), "window", window, TypeError)


def test_disconnected_network_is_refused_naming_the_gap():
    pairs = ["20230109_20230121", "20230202_20230214"]
    with pytest.raises(ValueError, match="pairs is disconnected.* 20230121 to 20230202"):
        halocorr.timeseries(np.zeros((2, 3, 3)), pairs, wavelength=0.05)


def test_gpu_never_falls_back():
    if halocorr.default_device() == "gpu":
        pytest.skip("there is a GPU")
    assert_refused(case_named("coherence"), "device", "gpu", ValueError)


def test_result_that_no_machine_can_hold_is_a_memory_error():
    image = np.broadcast_to(np.complex64(1), (2**23, 2**24))
    with pytest.raises(MemoryError):
        halocorr.interferogram(image, image)


def test_records_of_other_types_with_gaps_or_without_a_segment_are_refused():
    record = case_named("correlate").arrays["record"]
    with pytest.raises(TypeError, match="record must be int16.* not float32"):
        halocorr.correlate(record.astype(np.float32))
    with pytest.raises(TypeError, match="record .* masked"):
        halocorr.correlate(np.ma.masked_equal(record, 0))
    with pytest.raises(ValueError, match="record is shorter than one segment"):
        halocorr.correlate(record[:15])


def test_coherence_in_bytes_is_refused_by_timeseries():
    scaled = np.full((3, 4, 5), [[[0.8]], [[0.8]], [[204]]])
    dates = ["20230109", "20230121", "20230202"]
    with pytest.raises(ValueError, match="coherence is above 1 in 5 of the 5 cells"):
        halocorr.timeseries(np.zeros((3, 4, 5)), "all", dates, 0.05, coherence=scaled)
