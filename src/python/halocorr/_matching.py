"""Finding objects in a picture."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call
from ._inputs import Kind, is_list_of_arrays
from ._options import Array, Device, Memory, choice, flag, integer, number, optional

HIT = np.dtype([("object", "i8"), ("row", "i8"), ("col", "i8"), ("score", "f8")])


@dataclass(frozen=True, eq=False)
class Matches:
    """The result of `match`. A position is that of an object's top-left corner."""

    hits: NDArray[Any]
    """A NumPy table with the fields object, row, col and score. It is ordered by object, and then
    by position with a threshold, or else with the best first."""
    score: list[Array] | None
    """With `map`, each object's float32 score at every position, or None if it does not fit."""


def objects_in(call: Call, objects: Array) -> list[_core.Borrowed]:
    def borrowed(name: str, value: Array, *dimensions: int) -> _core.Borrowed:
        return call.array(name, call.in_order(name, value), Kind.ANY, *dimensions)

    if is_list_of_arrays(objects) and objects:
        return [borrowed(f"objects[{i}]", each, 2) for i, each in enumerate(objects)]
    return borrowed("objects", objects, 2, 3).planes()


def match(
    picture: Array,
    objects: Array,
    metric: Literal["reldiff", "ssd", "zncc"] = "reldiff",
    *,
    threshold: float | None = None,
    first: bool = False,
    best: int | None = None,
    min_distance: int = 0,
    map: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> Matches:
    """Scores every position at which an object lies wholly inside the picture.

    Args:
        picture: (row, col). Complex values count by their amplitude. NaN never matches.
        objects: One 2-D array, a list of them, or (object, row, col).
        metric: The mean relative difference or the mean squared one, where lower is better; or the
            zero-mean normalised cross-correlation, where higher is.
        threshold: Reports every position that is strictly better, or perfect.
        first: With `threshold`, reports only each object's first.
        best: Without `threshold`, reports so many of each object's best. The default is 1.
        min_distance: Drops a hit that has a better one within so many pixels each way.
        map: Also gives the score of every position.
        device, threads, memory: See `help(halocorr)`.

    Example:
        >>> picture = np.random.default_rng(0).random((200, 300))
        >>> halocorr.match(picture, picture[40:56, 70:90], "ssd").hits.tolist()
        [(0, 40, 70, 0.0)]
    """
    if threshold is not None and best is not None:
        raise ValueError("threshold and best choose hits in different ways. Give one of them.")
    with Call(device, threads, memory, picture=picture, objects=objects) as call:
        scene = call.plane("picture", picture, Kind.ANY)
        sought = objects_in(call, objects)
        records = _core.match(
            call,
            scene,
            sought,
            choice("metric", metric, _core.metrics),
            optional(number, "threshold", threshold),
            flag("first", first),
            1 if best is None else integer("best", best),
            integer("min_distance", min_distance),
            flag("map", map),
        )
        maps = call.results()
    scores = [maps.get(f"score/{i}") for i in range(len(sought))] if map else None
    return Matches(np.frombuffer(records, HIT), scores)
