"""Checks the types of options. The library checks their ranges."""

import math
import numbers
import operator
import reprlib
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

Array: TypeAlias = Any
"""Of NumPy, CuPy, PyTorch, JAX or xarray, or any with DLPack or the buffer protocol."""

Device: TypeAlias = Literal["auto", "cpu", "gpu"]
Memory: TypeAlias = int | str | None
Sides: TypeAlias = Sequence[int]

T = TypeVar("T")

# The built-in types come first, because testing for an abstract one takes ten times as long.
INTEGERS = (int, numbers.Integral)
REALS = (float, int, numbers.Real)


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {reprlib.repr(value)}.")


def integer(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, INTEGERS):
        raise wrong_type(name, "an integer", value)
    whole = operator.index(value)
    if abs(whole) > 2**60:
        raise ValueError(f"{name} is out of range.")
    return whole


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, REALS):
        raise wrong_type(name, "a number", value)
    is_whole = not isinstance(value, float) and isinstance(value, INTEGERS)
    real = float(integer(name, value) if is_whole else value)
    if not math.isfinite(real):
        raise ValueError(f"{name} must be finite, not {real}.")
    return real


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def choice(name: str, value: Any, names: Sequence[str]) -> int:
    """Its place among the names."""
    if isinstance(value, str) and value in names:
        return names.index(value)
    expected = "one of " + ", ".join(map(repr, names))
    if not isinstance(value, str):
        raise wrong_type(name, expected, value)
    raise ValueError(f"{name} must be {expected}, not {value!r}.")


def items(name: str, value: Any, expected: str) -> list[Any]:
    """The entries of an ordered collection."""
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, str | bytes | Mapping | Set):
        raise wrong_type(name, expected, value)
    try:
        return list(np.asarray(value) if hasattr(value, "__array__") else value)
    except TypeError:
        raise wrong_type(name, expected, value) from None


def two(name: str, value: Any, each: Callable[[str, Any], T], expected: str) -> tuple[T, T]:
    both = items(name, value, expected)
    if len(both) != 2:
        raise ValueError(f"{name} must be {expected}, not {reprlib.repr(value)}.")
    return each(f"{name}[0]", both[0]), each(f"{name}[1]", both[1])


def sides(name: str, value: Any) -> tuple[int, int]:
    return two(name, value, integer, "(rows, columns)")


def optional(check: Callable[[str, Any], T], name: str, value: Any) -> T | None:
    return None if value is None else check(name, value)
