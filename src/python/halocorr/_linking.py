"""Phase linking."""

from dataclasses import dataclass
from typing import Literal

from . import _core
from ._call import Call
from ._inputs import Kind, is_list_of_arrays
from ._libraries import is_instance
from ._options import Array, Device, Memory, Sides, choice, integer, number, sides
from ._pairs import MOST_DATES


@dataclass(frozen=True, eq=False)
class LinkedPhases:
    """The result of `link`. `unwrap` takes it."""

    phase: Array
    """(date, row, col) float32 radians, against the cell's first valid date."""
    temporal_coherence: Array
    """(row, col) float32 from 0 to 1: how well the phases fit the pairs."""
    ministack_coherence: Array
    """(ministack, row, col): the same, up to each ministack."""
    neighbours: Array
    """(row, col) uint16: the samples that were used in the last ministack."""
    ps: Array
    """(row, col) uint8: 1 where a persistent scatterer is reported."""
    amplitude: Array
    """(row, col) float32: the mean over the dates."""
    ministack: int
    """The dates in each ministack."""


def phases_to_remove(call: Call, flatten: Array, dates: int) -> list[_core.Borrowed | None]:
    if flatten is None:
        return []
    phases: list[_core.Borrowed | None]
    if is_list_of_arrays(flatten):
        phases = [
            call.optional_plane(f"flatten[{i}]", each, Kind.REAL) for i, each in enumerate(flatten)
        ]
    else:
        phases = [*call.planes("flatten", flatten, Kind.REAL, 3)[0]]
    if len(phases) != dates:
        raise ValueError(f"flatten has {len(phases)} planes for {dates} dates. Give one for each.")
    return phases


def check_order_of_dates(stack: Array) -> None:
    if not is_instance(stack, "xarray", "DataArray"):
        return
    for name in {"time", "date"} & set(stack.indexes):
        if not stack.indexes[name].is_monotonic_increasing:
            raise ValueError(f"stack is not in the order of its dates. Use .sortby({name!r}).")


def link(
    stack: Array,
    window: Sides = (15, 29),
    stride: Sides = (1, 1),
    *,
    neighbours: Literal["similar", "all"] = "similar",
    alpha: float = 0.001,
    estimator: Literal["weighted", "emi", "evd"] = "weighted",
    ministack: int = 15,
    compressed: int = 5,
    ps_threshold: float = 0.2,
    mask: Array | None = None,
    flatten: Array | None = None,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> LinkedPhases:
    """Estimates one phase for each date and cell, from all pairs over similar neighbours.

    Args:
        stack: At least 3 coregistered complex images in the order of their dates, as
            (date, row, col) or as a list.
        window: Samples among which neighbours are sought. Odd, and up to 63 each way.
        stride: Samples in each cell of the result.
        neighbours: Those of "similar" mean power, or "all" of the window.
        alpha: The chance that a similar sample is rejected.
        estimator: "weighted", "emi" or "evd".
        ministack: Dates that are linked together.
        compressed: Earlier ministacks whose compressed images join each one.
        ps_threshold: The amplitude dispersion of persistent scatterers. 0 turns them off.
        mask: Zero, False or NaN excludes a sample.
        flatten: Radians to remove from each image. In a list, None stands for zero.
        device, threads, memory: See `help(halocorr)`.

    Example:
        >>> speckle = np.exp(1j * np.random.default_rng(0).uniform(0, 7, (30, 60)))
        >>> stack = speckle * np.exp(0.25j * np.arange(4))[:, None, None]
        >>> linked = halocorr.link(stack, window=(7, 13), stride=(3, 6))
        >>> [round(float(phase), 3) for phase in linked.phase[:, 5, 5]]
        [0.0, 0.25, 0.5, 0.75]
    """
    ministack = integer("ministack", ministack)
    check_order_of_dates(stack)
    with Call(device, threads, memory, stack=stack, mask=mask, flatten=flatten) as call:
        images, _ = call.planes("stack", stack, Kind.COMPLEX, 3)
        if not 3 <= len(images) <= MOST_DATES:
            raise ValueError(f"stack has {len(images)} dates. Give 3 to {MOST_DATES}.")
        _core.link(
            call,
            images,
            phases_to_remove(call, flatten, len(images)),
            call.optional_plane("mask", mask, Kind.MASK),
            sides("window", window),
            sides("stride", stride),
            choice("neighbours", neighbours, _core.neighbour_rules),
            number("alpha", alpha),
            choice("estimator", estimator, _core.estimators),
            ministack,
            integer("compressed", compressed),
            number("ps_threshold", ps_threshold),
        )
        return LinkedPhases(**call.results(), ministack=ministack)
