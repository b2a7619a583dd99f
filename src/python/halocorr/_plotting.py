"""Pictures of results."""

import dataclasses
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _opening
from ._extras import require
from ._inputs import Kind, Naming, grid_dimensions, host_values, on_host
from ._libraries import is_instance
from ._options import Sides, integer, two, wrong_type
from ._unwrapping import Unwrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAPS = ("velocity", "unwrapped", "coherence", "interferogram", "temporal_coherence", "collapsed")
HISTORIES = ("displacement", "phase", "unwrapped", "coherence", "interferogram", "residual")
UNITS = {
    "velocity": (1000, "mm/yr"),
    "velocity_stderr": (1000, "mm/yr"),
    "displacement": (1000, "mm"),
    "phase": (1, "radians"),
    "unwrapped": (1, "radians"),
}
MOST_PIXELS = 2000
"""Each way. Of a larger layer, only every so many rows and columns are read."""


@dataclasses.dataclass
class Layer:
    name: str
    array: Any
    result: Mapping[str, Any]
    """The other layers."""

    def __post_init__(self) -> None:
        if is_instance(self.array, "xarray", "DataArray"):
            self.array = self.array.transpose(..., *grid_dimensions(self.name, self.array.dims))

    def values(self, index: tuple[Any, ...]) -> tuple[NDArray[Any], str]:
        """Some of it, on the host and in the units of the picture; and their label."""
        part = host_values(self.array[index])
        if np.iscomplexobj(part):
            return np.angle(part), f"phase of {self.name} (radians)"
        scale, unit = UNITS.get(self.name, (1, ""))
        return scale * part.astype(float), self.name.replace("_", " ") + (unit and f" ({unit})")

    def axis(self, dimension: int) -> tuple[NDArray[Any], str]:
        """The coordinates along a dimension, which counts from the end, and their name."""
        if is_instance(self.array, "xarray", "DataArray"):
            name = self.array.dims[dimension]
            return self.array[name].values, str(name)
        if dimension == -3 and "time" in self.result:
            return self.result["time"], "time"
        return np.arange(self.array.shape[dimension]), ("plane", "row", "col")[dimension]

    def reference(self) -> tuple[Any, Any] | None:
        """The coordinates of the reference cell, across and down, if the layer has that cell."""
        if not is_instance(self.result, "xarray", "Dataset"):
            cell = self.result.get("reference")
            return None if cell is None else (cell[1], cell[0])
        attributes = getattr(self.result, "attrs", {})
        place = []
        for name in self.array.dims[:-3:-1]:
            label = attributes.get(f"reference_{name}")
            if label is None or label not in self.array[name].values:
                return None
            place.append(label)
        return place[0], place[1]


def is_layer(value: Any) -> bool:
    is_text = getattr(getattr(value, "dtype", None), "kind", "f") in "OSU"
    return len(getattr(value, "shape", ())) in (2, 3) and not is_text


def find_layer(result: Any, name: str | None, usual: tuple[str, ...]) -> Layer:
    if isinstance(result, Unwrapped):
        result = result._asdict()
    if dataclasses.is_dataclass(result):
        result = {key: value for key, value in vars(result).items() if value is not None}
    if not isinstance(result, Mapping):
        with Naming("result"):
            array = result if hasattr(result, "shape") else on_host(result, Kind.ANY)
        return Layer(name or str(getattr(result, "name", None) or "value"), array, {})
    names = [str(key) for key in result if is_layer(result[key])]
    if not names:
        raise ValueError(
            "result has no layer to draw. Of match, give one of its maps: result.score[0], or "
            'halocorr.open(path, "score").'
        )
    name = name or next((each for each in (*usual, *names) if each in names), None)
    if name is None or name not in names:
        raise ValueError(f"layer must be one of the result's, {names}, not {name!r}.")
    return Layer(name, result[name], result)


def colours_for(layer: Layer, values: NDArray[Any], label: str) -> dict[str, Any]:
    if label.startswith("phase"):
        return {"cmap": "twilight", "vmin": -np.pi, "vmax": np.pi}
    if "coherence" in layer.name:
        return {"cmap": "gray", "vmin": 0, "vmax": 1}
    finite = values[np.isfinite(values)]
    if layer.name == "component" or finite.size == 0:
        return {}
    low, high = np.percentile(finite, [0.5, 99.5])
    if layer.name in ("velocity", "displacement"):
        limit = max(-low, high) or 1
        return {"cmap": "RdBu", "vmin": -limit, "vmax": limit}
    return {"vmin": low, "vmax": high}


def edges_of(centres: NDArray[Any]) -> tuple[float, float]:
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2 if len(centres) > 1 else 0.5
    return centres[0] - half, centres[-1] + half


def draw_map(axes: "Axes", layer: Layer, index: int, style: dict[str, Any]) -> None:
    *planes, rows, cols = layer.array.shape
    if planes and not -planes[0] <= index < planes[0]:
        raise ValueError(f"index {index} is outside the {planes[0]} planes of {layer.name}.")
    every = slice(None, None, -(-max(rows, cols) // MOST_PIXELS))
    values, label = layer.values((index,) * len(planes) + (every, every))
    (ys, y_name), (xs, x_name) = layer.axis(-2), layer.axis(-1)
    top, bottom = edges_of(ys[every])
    place: Any = {"extent": (*edges_of(xs[every]), bottom, top), "interpolation": "nearest"}

    doubtful = np.zeros(values.shape, bool)
    if layer.name in ("velocity", "displacement") and "reliable" in layer.result:
        doubtful = (host_values(layer.result["reliable"][every, every]) == 0) & np.isfinite(values)
    colours = colours_for(layer, values if doubtful.all() else values[~doubtful], label)
    image = axes.imshow(values, **(place | colours | style))
    if doubtful.any():
        axes.imshow(doubtful[..., None] * np.array([0.6, 0.6, 0.6, 0.85]), **place)
    axes.figure.colorbar(image, ax=axes, label=label)
    axes.set(xlabel=x_name, ylabel=y_name)
    axes.ticklabel_format(style="plain", useOffset=False)
    if planes:
        names, dimension = layer.axis(-3)
        shown = names[index].astype("datetime64[D]") if names.dtype.kind == "M" else names[index]
        axes.set_title(f"{dimension} {shown}")
    if reference := layer.reference():
        axes.plot(*reference, "k^", markerfacecolor="white")


def draw_history(axes: "Axes", layer: Layer, at: Sides, style: dict[str, Any]) -> None:
    row, col = two("at", at, integer, "(row, column)")
    shape = tuple(layer.array.shape)
    if len(shape) != 3:
        raise ValueError(f"at needs a layer of several planes, and {layer.name} is {shape}.")
    if not (0 <= row < shape[1] and 0 <= col < shape[2]):
        raise ValueError(f"at {row, col} is outside the {shape[1:]} cells.")
    values, label = layer.values((slice(None), row, col))
    positions, dimension = layer.axis(-3)
    axes.plot(positions, values, **({"marker": "o", "label": f"row {row}, col {col}"} | style))
    axes.set(xlabel=dimension, ylabel=label)
    axes.legend()
    if positions.dtype.kind in "MUO":
        axes.tick_params("x", labelrotation=30 if positions.dtype.kind == "M" else 90)


def plot(
    result: Any,
    layer: str | None = None,
    *,
    at: Sides | None = None,
    index: int = -1,
    ax: "Axes | None" = None,
    **style: Any,
) -> "Axes":
    """Draws a layer of a result as a map, or the history of one of its cells.

    Velocity and displacement are drawn in millimetres, with unreliable cells in grey and the
    reference as a triangle. A complex layer is drawn by its phase.

    Args:
        result: That of a function or of `open`, a file's name, or one array.
        layer: Its name. The default is the result's main layer.
        at: The row and column of the cell whose history is drawn in place of a map.
        index: The plane to draw, of a layer that has several. The default is the last.
        ax: Matplotlib's axes to draw in. The default is those of a new figure.
        style: For `imshow`, such as `cmap` and `vmax`; or with `at`, for `plot`.

    Returns:
        The axes.

    Example:
        >>> halocorr.plot("motion/timeseries.nc").figure.savefig("velocity.png")  # doctest: +SKIP
        >>> halocorr.plot("motion/timeseries.nc", at=(120, 85))  # doctest: +SKIP
    """
    if isinstance(result, str | os.PathLike):
        with _opening.open(result) as dataset:
            return plot(dataset, layer, at=at, index=index, ax=ax, **style)
    if not isinstance(layer, str | None):
        raise wrong_type("layer", "a layer's name", layer)
    found = find_layer(result, layer, MAPS if at is None else HISTORIES)
    shape = tuple(found.array.shape)
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"result must have cells in 2 or 3 dimensions, but its shape is {shape}.")
    axes: Axes = ax or require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    if at is None:
        draw_map(axes, found, integer("index", index), style)
    else:
        draw_history(axes, found, at, style)
    return axes
