"""Every form in which a caller may hold an array gives the bits of the plain one."""

import tempfile

import h5py
import numpy as np
import pytest
import xarray
from astropy.nddata import CCDData
from astropy.utils.masked import Masked
from cases import ONE_FOR_EACH_FUNCTION, assert_same_bits, case_named
from harness import as_parts

import halocorr


def inside_larger(array, steps=1):
    """A view that has other values all around it, and between its own."""
    larger = np.full([side * steps + 3 for side in array.shape], 77, array.dtype)
    view = larger[tuple(slice(1, 1 + side * steps, steps) for side in array.shape)]
    view[...] = array
    return view


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def memory_mapped(array):
    """A write to it would end the process."""
    name = tempfile.mkdtemp(dir=".") + "/array.npy"
    np.save(name, array)
    return np.load(name, mmap_mode="r")


def widened(array, types=("f8", "c16")):
    return array.astype({"f": types[0], "c": types[1]}.get(array.dtype.kind, array.dtype))


def in_hdf5(array):
    return h5py.File(tempfile.mkdtemp(dir=".") + "/array.h5", "w").create_dataset("a", data=array)


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


FORMS = {
    "slice": inside_larger,
    "steps": lambda array: inside_larger(array, 2),
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "fortran": np.asfortranarray,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "big-endian-fortran": lambda array: array.astype(array.dtype.newbyteorder(">"), order="F"),
    "unaligned": unaligned,
    "field": field_of_records,
    "memory-mapped": memory_mapped,
    "double": widened,
    "long-double": lambda array: widened(array, (np.longdouble, np.clongdouble)),
    "nothing-masked": np.ma.array,
    "xarray": xarray.DataArray,
    "h5py": in_hdf5,
    "memoryview": memoryview,
    "dlpack": OnlyDlpack,
}


@pytest.mark.parametrize("name", ONE_FOR_EACH_FUNCTION)
def test_form_of_the_arrays_changes_no_bit_and_no_input(name, device):
    case = case_named(name)
    before = {key: array.copy() for key, array in case.arrays.items()}
    expected = case.call(device=device)
    assert all(type(array) is np.ndarray for array in expected.values())
    for form, convert in FORMS.items():
        print(form)
        arrays = {key: convert(array) for key, array in case.arrays.items()}
        assert_same_bits(case.call(arrays, device=device), expected)
    assert_same_bits(case.arrays, before)


@pytest.mark.parametrize("name", [n for n in ONE_FOR_EACH_FUNCTION if n != "correlate"])
def test_masked_entries_are_void(name):
    case = case_named(name)
    key, array = next(iter(case.arrays.items()))
    hidden = np.zeros(array.shape, bool)
    hidden[..., 20:26, 31:40] = True
    masked = np.ma.array(np.where(hidden, 99, array), mask=hidden)
    found = case.call({key: masked})
    assert_same_bits(found, case.call({key: np.where(hidden, np.nan, array)}))
    assert any(own.tobytes() != case.call()[layer].tobytes() for layer, own in found.items())
    assert (masked.data[hidden] == 99).all()


@pytest.mark.parametrize(
    "holder",
    [
        Masked,
        lambda values, mask: CCDData(values, mask=mask, unit="adu"),
        lambda values, mask: list(np.ma.array(values, mask=mask)),
    ],
    ids=["Masked", "CCDData", "list"],
)
def test_mask_of_any_holder_counts(holder):
    case = case_named("deconvolve-exposures")
    cube = case.arrays["cube"]
    hidden = np.random.default_rng(0).random(cube.shape) < 0.02
    found = case.call({"cube": holder(np.where(hidden, 99, cube), hidden)})
    assert_same_bits(found, case.call({"cube": np.where(hidden, np.nan, cube)}))


def test_masked_channel_in_a_list_is_refused():
    channel = np.ma.array(np.ones(800, np.int16), mask=np.arange(800) == 5)
    with pytest.raises(TypeError, match="record .* masked samples"):
        halocorr.correlate([channel, channel])


def test_masks_of_every_type_exclude_the_same_samples():
    case = case_named("coherence")
    kept = case.arrays["mask"] != 0
    for mask in (kept, np.where(kept, -0.5, np.nan), np.ma.array(np.ones_like(kept), mask=~kept)):
        assert_same_bits(case.call({"mask": mask}), case.call())


def test_broadcast_array_counts_as_its_copy():
    case = case_named("coherence")
    ramp = np.broadcast_to(np.arange(83) / 7, (131, 83))
    assert_same_bits(case.call({"flatten": ramp}), case.call({"flatten": ramp.copy()}))


@pytest.mark.parametrize("part", ["<i2", ">i2", "<f2"])
def test_records_of_two_parts_count_as_complex(part):
    case = case_named("coherence")
    reference = as_parts(case.arrays["reference"], part)
    assert_same_bits(case.call({"reference": reference}), case.call())
    hidden = np.random.default_rng(0).random(reference.shape) < 0.02
    expected = case.call({"reference": np.where(hidden, np.nan, case.arrays["reference"])})
    with np.errstate(over="ignore"):  # NumPy's default fill value does not fit float16.
        masked = np.ma.array(reference, mask=hidden)
    assert_same_bits(case.call({"reference": masked}), expected)


def test_labelled_dimensions_are_matched_by_name():
    case = case_named("link")
    stack = xarray.DataArray(case.arrays["stack"], dims=("time", "y", "x"))
    mask = xarray.DataArray(case.arrays["mask"], dims=("y", "x"))
    arrays = {"stack": stack.transpose("y", "x", "time"), "mask": mask.T}
    assert_same_bits(case.call(arrays), case.call())


def test_labelled_objects_are_turned_like_their_picture():
    case = case_named("match")
    picture = xarray.DataArray(case.arrays["picture"], dims=("y", "x"))
    objects = xarray.DataArray(case.arrays["objects"], dims=("object", "y", "x"))
    for turned in (objects.T, [each.T for each in objects]):
        assert_same_bits(case.call({"picture": picture, "objects": turned}), case.call())


@pytest.mark.parametrize("shape", [(30, 30), (30, 41)])
def test_labelled_targets_are_filled_by_name(shape):
    ramp = xarray.DataArray(np.exp(0.5j * np.indices(shape)[0]), dims=("y", "x"))
    unw = xarray.zeros_like(ramp.real).T
    assert halocorr.unwrap(ramp, np.ones(shape), unw=unw).unwrapped is unw
    np.testing.assert_array_equal(unw.T, halocorr.unwrap(ramp, np.ones(shape)).unwrapped)


def test_axis_of_wavelength_follows_its_label():
    values = case_named("deconvolve").arrays["cube"]
    values = np.stack([values * (1 + k) for k in range(len(values))])
    cube = xarray.DataArray(values, dims=("exposure", "wavelength", "y", "x"))
    expected = halocorr.deconvolve(values, (1.5, 2.4), wavelength_axis=1).collapsed
    turned = cube.transpose("y", "x", "wavelength", "exposure")
    for given, axis in [(cube, None), (cube, 1), (turned, None), (turned, 2)]:
        found = halocorr.deconvolve(given, (1.5, 2.4), wavelength_axis=axis)
        np.testing.assert_array_equal(found.collapsed, expected)
    with pytest.raises(ValueError, match="wavelength_axis 0 does not fit"):
        halocorr.deconvolve(cube, (1.5, 2.4), wavelength_axis=0)
    with pytest.raises(ValueError, match="cube has the dimensions"):
        halocorr.deconvolve(turned.rename(exposure="night"), (1.5, 2.4))
    with pytest.warns(UserWarning, match="Give wavelength_axis"):
        halocorr.deconvolve(values, (1.5, 2.4))


def test_labelled_dates_must_be_in_order():
    case = case_named("link")
    stack = xarray.DataArray(case.arrays["stack"], dims=("time", "y", "x"))
    stack["time"] = np.datetime64("2020-01-01") + np.arange(len(stack))
    with pytest.raises(ValueError, match="stack is not in the order of its dates"):
        case.call({"stack": stack[::-1]})
    assert_same_bits(case.call({"stack": stack[::-1].sortby("time")}), case.call())


def test_lists_stand_for_stacks():
    case = case_named("link")
    flatten = [None, *case.arrays["flatten"][1:]]
    found = case.call({"stack": list(case.arrays["stack"]), "flatten": flatten})
    assert_same_bits(found, case.call())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (2, 2)])
@pytest.mark.parametrize("value", [1j, 0, np.nan, np.inf])
def test_degenerate_scenes_give_results_of_their_shape(shape, value, device):
    image = np.full(shape, value, np.complex64)
    planes = [
        halocorr.coherence(image, image, device=device),
        halocorr.goldstein(image, device=device),
        halocorr.unwrap(image, np.ones(shape), device=device)[0],
        halocorr.link([image] * 3, device=device).phase[0],
    ]
    assert [plane.shape for plane in planes] == [shape] * 4
    if value != 0:
        assert [np.isfinite(plane).all() for plane in planes] == [value == 1j] * 4
