"""Phase unwrapping, with the calling convention of `snaphu.unwrap`."""

import warnings
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._call import Call
from ._inputs import Kind
from ._libraries import is_instance
from ._linking import LinkedPhases
from ._options import Array, Device, Memory, choice, integer, number, wrong_type
from ._pairs import Pairs, index_pairs

SNAPHU_MECHANICS = {
    "ntiles",
    "tile_overlap",
    "nproc",
    "tile_cost_thresh",
    "min_region_size",
    "single_tile_reoptimize",
    "regrow_conncomps",
    "scratchdir",
    "delete_scratch",
}
"""They arrange snaphu's tiles, processes and files, of which halocorr needs none."""

SNAPHU_TUNING = {"min_conncomp_frac", "phase_grad_window"}

Plane = tuple[_core.Borrowed, _core.Borrowed, _core.Borrowed | None, int]
"""The phase, its coherence, the phase to subtract, and the dates behind a temporal coherence."""


class Unwrapped(NamedTuple):
    """The result of `unwrap`."""

    unwrapped: Array
    """Float32 radians, and NaN where the input is void or masked."""
    component: Array
    """uint16 labels. Cells with one label are believed to be unwrapped consistently with each
    other. Labels count from 1 by falling size, and 0 is void or unreliable."""


def under_either_name(name: str, value: Array, alias: str, snaphu: dict[str, Any]) -> Array:
    if value is not None and alias in snaphu:
        raise TypeError(f"{name} is given twice, because {alias} is snaphu's name for it.")
    return snaphu.pop(alias, value)


def check_snaphu_options(cost: str, init: str, others: dict[str, Any]) -> None:
    choice("cost", cost, ("smooth", "defo"))
    choice("init", init, ("mcf", "mst"))
    for name in others:
        if name in SNAPHU_TUNING:
            warnings.warn(f"{name} is an option of snaphu, and has no effect.", stacklevel=3)
        elif name not in SNAPHU_MECHANICS:
            raise TypeError(f"unwrap() got an unexpected keyword argument {name!r}")


def check_target(name: str, target: Array, shape: list[int], kinds: str, expected: str) -> None:
    """Of an array that the caller wants filled."""
    if not all(hasattr(target, part) for part in ("shape", "dtype", "__setitem__")):
        raise wrong_type(name, "an array that can be written", target)
    if list(target.shape) != shape:
        raise ValueError(f"{name} must have the shape {tuple(shape)}, not {tuple(target.shape)}.")
    if isinstance(target, np.ndarray) and not target.flags.writeable:
        raise ValueError(f"{name} is read-only.")
    if isinstance(target.dtype, np.dtype) and target.dtype.kind not in kinds:
        raise TypeError(f"{name} must be of {expected} type, not {target.dtype}.")


def stored_in(target: Array, ordered: Array, result: Array) -> Array:
    """`ordered` is the target with the result's order of dimensions."""
    if target is None:
        return result
    if is_instance(target, "xarray", "DataArray"):
        result = ordered.copy(data=result).transpose(*target.dims).data
    target[(slice(None),) * len(target.shape)] = result
    return target


def linked_planes(call: Call, linked: LinkedPhases, coherence: Array, pairs: Pairs) -> list[Plane]:
    phases, _ = call.planes("interferogram.phase", linked.phase, Kind.REAL, 3)
    chosen = index_pairs(pairs, len(phases))
    if coherence is None:
        size = max(1, integer("interferogram.ministack", linked.ministack))
        name, count = "interferogram.ministack_coherence", -(-len(phases) // size)
        means = call.plane_for_each(name, linked.ministack_coherence, Kind.REAL, count)
        coherences = [means[max(pair) // size] for pair in chosen]
        dates = [min(size, len(phases)) + max(pair) // size for pair in chosen]
    else:
        coherences = call.plane_for_each("coherence", coherence, Kind.REAL, len(chosen))
        dates = [0] * len(chosen)
    each_pair = zip(chosen, coherences, dates, strict=True)
    return [(phases[i], own, phases[j], count) for (i, j), own, count in each_pair]


def unwrap(
    interferogram: Array | LinkedPhases = None,
    coherence: Array | None = None,
    nlooks: float = 1,
    cost: Literal["smooth", "defo"] = "smooth",
    init: Literal["mcf", "mst"] = "mcf",
    *,
    mask: Array | None = None,
    pairs: Pairs | None = None,
    unw: Array | None = None,
    conncomp: Array | None = None,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
    **snaphu: Any,
) -> Unwrapped:
    """Unwraps phase by minimum-cost flow. It is called as `snaphu.unwrap` is.

    Args:
        interferogram: Complex, or wrapped radians; (row, col) or (pair, row, col). Or the result
            of `link`.
        coherence: From 0 to 1, for each plane or as one for all. The result of `link` has its own.
        nlooks: The looks in a cell of the interferogram.
        mask: Zero, False or NaN excludes a cell.
        pairs: For the result of `link`, a rule of `halocorr.pairs` or a list of pairs of indices.
            The default is "sequential:3".
        unw, conncomp: Arrays or datasets to fill and return, in place of new ones.
        cost, init, snaphu: snaphu's other options are accepted, and have no effect. `igram` and
            `corr` are its names for the first two arguments.
        device, threads, memory: See `help(halocorr)`. A plane is unwrapped as a whole.

    Returns:
        The unwrapped phase and the labels of its components, as a named tuple.

    Example:
        >>> ramp = 0.9 * np.indices((40, 50)).sum(0)
        >>> unwrapped, component = halocorr.unwrap(np.exp(1j * ramp), np.ones((40, 50)), nlooks=9)
        >>> bool(np.ptp(unwrapped - ramp) < 1e-3), int(component.min())
        (True, 1)
    """
    interferogram = under_either_name("interferogram", interferogram, "igram", snaphu)
    coherence = under_either_name("coherence", coherence, "corr", snaphu)
    check_snaphu_options(cost, init, snaphu)
    linked = interferogram if isinstance(interferogram, LinkedPhases) else None
    if pairs is not None and not linked:
        raise ValueError("pairs chooses interferograms of a result of link. Leave it out.")
    phase = linked.phase if linked else interferogram
    with Call(device, threads, memory, interferogram=phase, coherence=coherence, mask=mask) as call:
        if linked:
            planes = linked_planes(
                call, linked, coherence, "sequential:3" if pairs is None else pairs
            )
            shape = [len(planes), *planes[0][0].shape]
        else:
            phases, shape = call.planes("interferogram", interferogram, Kind.ANY, 2, 3)
            coherences = call.plane_for_each("coherence", coherence, Kind.REAL, len(phases))
            planes = [(*both, None, 0) for both in zip(phases, coherences, strict=True)]
        masks = (
            [None] * len(planes)
            if mask is None
            else call.plane_for_each("mask", mask, Kind.MASK, len(planes))
        )
        phase_target, label_target = call.in_order("unw", unw), call.in_order("conncomp", conncomp)
        if unw is not None:
            check_target("unw", phase_target, shape, "f", "a floating-point")
        if conncomp is not None:
            check_target("conncomp", label_target, shape, "iu", "an integer")
        call.result_shapes.update(unwrapped=shape, component=shape)
        _core.unwrap(
            call,
            [(own[0], own[1], kept, *own[2:]) for own, kept in zip(planes, masks, strict=True)],
            number("nlooks", nlooks),
        )
        results = call.results()
        return Unwrapped(
            stored_in(unw, phase_target, results["unwrapped"]),
            stored_in(conncomp, label_target, results["component"]),
        )
