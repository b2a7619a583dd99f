"""Turns a caller's arrays into those that the library reads, and checks their types and shapes."""

import enum
import math
import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Borrowed
from ._libraries import Library, exportable, gpu_of, is_instance, library_class

MOST_PLANES = 10**6
LONGEST_SIDE = 2**31 - 1
PART_NAMES = [("r", "i"), ("re", "im"), ("real", "imag")]
COMPLEX_OF = {"int16": "cint16", "float16": "complex32", "float32": "complex64"}
PLANE_DIMENSIONS = ("time", "date", "pair", "wavelength", "exposure")


class Kind(enum.Enum):
    """The values that an argument takes."""

    COMPLEX = "complex"
    REAL = "real"
    ANY = "real or complex"
    MASK = "real or boolean"
    COUNTS = "int16, uint16, int8 or uint8"

    def admits(self, sample_type: str) -> bool:
        if self is Kind.COUNTS:
            return sample_type in ("int16", "uint16", "int8", "uint8")
        return self is Kind.ANY or sample_type.startswith("c") == (self is Kind.COMPLEX)


class Naming:
    """A context in which another library's refusal to hand over an array names the argument."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if kind and isinstance(error, BufferError | RuntimeError | TypeError | ValueError):
            raise TypeError(f"{self.name} cannot be used as an array: {error}") from error


def is_list_of_arrays(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(
        each is None or len(getattr(each, "shape", ())) == 2 for each in value
    )


def arrays_in(value: Any) -> list[Any]:
    """Those of an argument, without the labels of any that xarray has in memory."""
    given = value if is_list_of_arrays(value) else [value]
    return [
        each.data if is_instance(each, "xarray", "DataArray") else each
        for each in given
        if each is not None
    ]


def sample_type_of(dtype: np.dtype[Any]) -> tuple[str, bool]:
    """The library's name for the type, and whether it is big-endian."""
    if dtype.kind in "biufc":
        return "uint8" if dtype.kind == "b" else dtype.name, dtype.byteorder == ">"
    # h5py reads complex int16 and float16 as records of two fields.
    if dtype.names in PART_NAMES and dtype[0].name in COMPLEX_OF:
        part = dtype[0]
        if dtype == np.dtype([(field, part) for field in dtype.names]):
            return COMPLEX_OF[part.name], part.byteorder == ">"
    raise TypeError(f"it holds {dtype}, and not numbers.")


def borrow(array: Any, stream: int | None) -> Borrowed:
    """`stream` is made to wait for the work that makes an array on a GPU."""
    if isinstance(array, np.ndarray):
        return Borrowed.from_buffer(array, *sample_type_of(array.dtype))
    return Borrowed.from_gpu_capsule(array.__dlpack__(stream=stream))


def without_mask(values: NDArray[Any], mask: Any, kind: Kind) -> NDArray[Any]:
    hidden = np.asarray(mask)
    if hidden.dtype.names:
        hidden = np.any([hidden[field] for field in hidden.dtype.names], axis=0)
    if not hidden.any():
        return values
    if kind is Kind.COUNTS:
        raise ValueError("it has masked samples, and a record can have no gaps.")
    if values.dtype.names in PART_NAMES:
        real, imaginary = (values[field] for field in values.dtype.names)
        values = np.stack([real, imaginary], -1).astype(np.float32).view(np.complex64)[..., 0]
    return np.where(hidden, 0 if kind is Kind.MASK else np.nan, values)


def on_host(value: Any, kind: Kind) -> NDArray[Any]:
    if isinstance(value, list | tuple):
        # NumPy would drop the masks of the entries.
        is_nested = not all(isinstance(each, numbers.Number | np.generic | str) for each in value)
        array = np.asarray([on_host(each, kind) for each in value] if is_nested else value)
    elif hasattr(value, "__array__"):
        # astropy's containers give a masked array here, and its own arrays have a mask.
        array = np.asanyarray(value.numpy() if is_instance(value, "torch", "Tensor") else value)
        array = without_mask(np.asarray(array), getattr(array, "mask", False), kind)
    elif hasattr(value, "__dlpack__"):
        array = np.from_dlpack(value)
    elif hasattr(value, "shape") and hasattr(value, "dtype"):
        array = np.asarray(value[(slice(None),) * len(value.shape)])
    else:
        array = np.asarray(memoryview(value))
    for long, double in ((np.longdouble, np.float64), (np.clongdouble, np.complex128)):
        if array.dtype.type is long:
            return array.astype(double)
    return array


def host_values(array: Any) -> NDArray[Any]:
    """Those of any library's array, copied from a GPU if need be."""
    if is_instance(array, "xarray", "DataArray"):
        array = array.data
    if is_instance(array, "cupy", "ndarray"):
        array = array.get()
    elif is_instance(array, "torch", "Tensor"):
        array = exportable(array).cpu()
    return on_host(array, Kind.ANY)


def grid_dimensions(name: str, dimensions: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    """Those of a labelled array that are its rows and columns."""
    others = tuple(each for each in dimensions if each not in PLANE_DIMENSIONS)
    if len(others) > 2 and others[-2:] != dimensions[-2:]:
        raise ValueError(f"{name} has the dimensions {dimensions}. Put its rows and columns last.")
    return others[-2:] if len(others) >= 2 else dimensions[-2:]


class Inputs:
    """The arrays of one call."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.stream: int | None = None
        self.has_foreign_arrays = False
        """Whether any array belongs to another library, and so to another pool."""
        self._first: tuple[str, list[int]] | None = None
        self._dimensions: tuple[Hashable, ...] = ()

    def array(self, name: str, value: Any, kind: Kind, *dimensions: int) -> Borrowed:
        """With one of those numbers of dimensions, and of any shape."""
        if value is None:
            raise TypeError(f"{name} is needed, and must be an array.")
        with Naming(name):
            value = exportable(value.data if is_instance(value, "xarray", "DataArray") else value)
            gpu = gpu_of(value)
            if gpu is None:
                value = on_host(value, kind)
            elif gpu != self.library.gpu:
                raise ValueError(f"it is on GPU {gpu}, and an earlier one on {self.library.gpu}.")
            array = borrow(value, self.stream)
        self.has_foreign_arrays |= library_class(value) is not type(self.library)
        shape = tuple(array.shape)
        if len(shape) not in dimensions:
            expected = " or ".join(map(str, dimensions))
            raise ValueError(f"{name} must have {expected} dimensions, but its shape is {shape}.")
        if not kind.admits(array.sample_type):
            raise TypeError(f"{name} must be {kind.value}, not {value.dtype}.")
        if 0 in shape:
            raise ValueError(f"{name} is empty: its shape is {shape}.")
        is_long = kind is not Kind.COUNTS and max(shape) > LONGEST_SIDE
        if is_long or math.prod(shape[:-2]) > MOST_PLANES or math.prod(shape) > 2**48:
            raise ValueError(f"{name} is too large: its shape is {shape}.")
        return array

    def on_grid(self, name: str, value: Any, kind: Kind, *dimensions: int) -> Borrowed:
        """One whose planes have the shape of the call's first."""
        array = self.array(name, self.in_order(name, value), kind, *dimensions)
        sides = array.shape[-2:]
        self._first = self._first or (name, sides)
        first, grid = self._first
        if sides != grid:
            raise ValueError(
                f"{name} has the shape {tuple(array.shape)}, but the rows and columns of "
                f"{first} are {tuple(grid)}."
            )
        return array

    def plane(self, name: str, value: Any, kind: Kind) -> Borrowed:
        return self.on_grid(name, value, kind, 2)

    def optional_plane(self, name: str, value: Any, kind: Kind) -> Borrowed | None:
        return None if value is None else self.plane(name, value, kind)

    def planes(
        self, name: str, value: Any, kind: Kind, *dimensions: int
    ) -> tuple[list[Borrowed], list[int]]:
        """Those of an array of 2 or 3 dimensions, or of a list of 2-D ones; and their shape."""
        if is_list_of_arrays(value) and value:
            planes = [self.plane(f"{name}[{i}]", each, kind) for i, each in enumerate(value)]
            return planes, [len(planes), *planes[0].shape]
        array = self.on_grid(name, value, kind, *dimensions)
        return array.planes(), array.shape

    def plane_for_each(self, name: str, value: Any, kind: Kind, count: int) -> list[Borrowed]:
        """From an argument that has that many planes, or one 2-D array for all."""
        planes, shape = self.planes(name, value, kind, 2, 3)
        if len(shape) == 3 and len(planes) != count:
            raise ValueError(f"{name} has {len(planes)} planes. Give {count}, or a 2-D array.")
        return planes * count if len(shape) == 2 else planes

    def in_order(self, name: str, value: Any) -> Any:
        """A labelled array with its rows and columns last, in the order of the call's first."""
        if not is_instance(value, "xarray", "DataArray"):
            return value
        # xarray's default names only count the axes, so they say nothing of which are the rows.
        is_unnamed = value.dims[-1:] == (f"dim_{value.ndim - 1}",)
        candidates = value.dims[-2:] if is_unnamed else value.dims
        has_grid = self._dimensions and set(self._dimensions) <= set(candidates)
        grid = self._dimensions if has_grid else grid_dimensions(name, value.dims)
        self._dimensions = self._dimensions or grid
        return value.transpose(..., *grid)
