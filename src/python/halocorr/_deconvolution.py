"""Spectral deconvolution of an integral-field cube."""

import numbers
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _core
from ._call import Call
from ._inputs import Kind
from ._libraries import is_instance
from ._options import Array, Device, Memory, choice, flag, integer, items, number, optional, two


@dataclass(frozen=True, eq=False)
class Deconvolution:
    """The result of `deconvolve`, in float32 and in the cube's own units."""

    residual: Array
    """The cube less the model of the starlight."""
    collapsed: Array
    """The mean of the residual over wavelength."""
    model: Array | None = None
    """With `model`, the starlight that was subtracted."""
    flux: Array | None = None
    """With `normalize_flux`, each plane's starlight over the median."""


def discs_in(protect: Any) -> list[list[float]]:
    expected = "(row, column, radius), or a list of those"
    given = [] if protect is None else items("protect", protect, expected)
    discs = [given] if given and isinstance(given[0], numbers.Number) else given
    found = [[number("protect", x) for x in items("protect", disc, expected)] for disc in discs]
    if any(len(disc) != 3 for disc in found):
        raise ValueError(f"protect must be {expected}.")
    return found


def labelled_axis(given: Any, cube: Any, ordered: Any) -> Any:
    """The axis of wavelength in `ordered`, which is `cube` with its rows and columns moved last."""
    if not is_instance(cube, "xarray", "DataArray"):
        return given
    leading = ordered.dims[:-2]
    if given is None:
        return leading.index("wavelength") if "wavelength" in leading else None
    allowed = ["wavelength"] if "wavelength" in leading else leading
    axes = [cube.dims.index(name) for name in allowed]
    if integer("wavelength_axis", given) not in axes:
        raise ValueError(f"wavelength_axis {given} does not fit the cube's dimensions {cube.dims}.")
    return leading.index(cube.dims[given])


def axis_of_wavelengths(given: Any, sides: list[int], listed: int) -> int:
    """The first, unless that has one plane or the list of wavelengths fits only the second."""
    if given is not None:
        axis = integer("wavelength_axis", given)
        if not 0 <= axis < len(sides):
            raise ValueError(f"wavelength_axis {axis} is out of range. Give 0 to {len(sides) - 1}.")
    else:
        fits_only_second = listed not in (2, sides[0]) and listed == sides[-1]
        axis = len(sides) - 1 if sides[0] == 1 or fits_only_second else 0
        if len(sides) == 2 and min(sides) > 1 and (listed == 2 or sides == [listed] * 2):
            warnings.warn(
                f"using the axis of {sides[0]} as wavelength, and that of {sides[1]} as exposures. "
                "Give wavelength_axis to say which it is.",
                stacklevel=3,
            )
    if listed not in (2, sides[axis]):
        raise ValueError(
            f"wavelengths has {listed} values, but cube has {sides[axis]} planes. Give one for "
            "each, or the first and the last."
        )
    return axis


def deconvolve(
    cube: Array,
    wavelengths: Iterable[float],
    *,
    wavelength_axis: int | None = None,
    center: Sequence[float] | None = None,
    order: int = 2,
    basis: Literal["inverse", "wavelength"] = "inverse",
    protect: Sequence[float] | Sequence[Sequence[float]] | None = None,
    mask: Array | None = None,
    normalize_flux: bool = False,
    flux_annulus: Sequence[float] | None = None,
    edge: int | None = None,
    model: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> Deconvolution:
    """Removes a star's speckles, which spread with the wavelength, while a companion stays put.

    Args:
        cube: Real, (wavelength, row, col), or 4-D with exposures on axis 0 or 1.
        wavelengths: One for each plane, in any unit; or the first and the last of even steps.
        wavelength_axis: Of a 4-D cube, 0 or 1. The default is the one that xarray names
            "wavelength", or that alone fits `wavelengths`; or else 0, with a warning.
        center: The star's row and column. The default is the middle.
        order: Of each spaxel's polynomial, up to 15.
        basis: Its variable: the "inverse" of the wavelength, or the "wavelength".
        protect: The row, column and radius in pixels of companions to keep out of the fits.
        mask: Zero, False or NaN excludes a pixel in every plane.
        normalize_flux: Divides each plane by its starlight for the fit.
        flux_annulus: The inner and outer radius of the ring in which that is measured, in pixels at
            the longest wavelength.
        edge: Pixels along each side that ring, and become NaN. The default is 2, or 0 under 128.
        model: Also gives the starlight that was subtracted.
        device, threads, memory: See `help(halocorr)`.

    Example:
        >>> lengths = np.linspace(1.5, 2.4, 12)[:, None, None]
        >>> radii = np.hypot(*np.indices((41, 41)) - 20)
        >>> star = np.exp(-((radii / (3 * lengths)) ** 2)) / lengths**2
        >>> bool(np.nanmax(abs(halocorr.deconvolve(star, (1.5, 2.4)).residual)) < 1e-3)
        True
    """
    values = [number("wavelengths", x) for x in items("wavelengths", wavelengths, "numbers")]
    if flux_annulus is not None and not flag("normalize_flux", normalize_flux):
        raise ValueError("flux_annulus needs normalize_flux. Add it, or leave both out.")
    with Call(device, threads, memory, cube=cube, mask=mask) as call:
        ordered = call.in_order("cube", cube)
        array = call.on_grid("cube", ordered, Kind.REAL, 3, 4)
        sides = array.shape[:-2]
        _core.deconvolve(
            call,
            array.planes(),
            sides,
            axis_of_wavelengths(labelled_axis(wavelength_axis, cube, ordered), sides, len(values)),
            call.optional_plane("mask", mask, Kind.MASK),
            values,
            None if center is None else two("center", center, number, "(row, column)"),
            integer("order", order),
            choice("basis", basis, ("inverse", "wavelength")),
            discs_in(protect),
            flag("normalize_flux", normalize_flux),
            None
            if flux_annulus is None
            else two("flux_annulus", flux_annulus, number, "two radii"),
            optional(integer, "edge", edge),
            flag("model", model),
        )
        return Deconvolution(**call.results())
