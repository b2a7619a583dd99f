"""From unwrapped pairs to displacement and velocity."""

import collections
import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call
from ._inputs import Kind
from ._options import Array, Device, Memory, Sides, flag, integer, number, two
from ._pairs import MOST_DATES, Pairs, dated_pairs


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """The result of `timeseries`. Its planes are (row, col), and float32 unless stated."""

    displacement: Array
    """(date, row, col): metres toward the satellite, since the cell's first valid date."""
    velocity: Array
    """Metres toward the satellite in a year of 365.25 days. NaN with fewer than 3 dates."""
    velocity_stderr: Array
    """Its standard error, from the scatter about the straight line."""
    network_coherence: Array
    """From 0 to 1: how well the pairs agree with the solution."""
    repaired: Array
    """uint16: the pairs from which whole cycles were removed."""
    reliable: Array
    """uint8: 1 where the velocity can be recommended."""
    time: NDArray[np.datetime64]
    """The dates of `displacement`, in ascending order."""
    reference: tuple[int, int]
    """The row and column of the cell that is taken to stand still."""
    mean_coherence: Array | None = None
    """The mean over the pairs, if `coherence` was given."""
    temporal_coherence: Array | None = None
    """That which was given, if any."""


def check_pairs(pairs: list[tuple[datetime.date, datetime.date]], planes: int) -> None:
    if len(pairs) != planes:
        raise ValueError(f"pairs gives {len(pairs)} pairs, but unwrapped has {planes} planes.")
    for (first, second), times in collections.Counter(pairs).items():
        if first == second or times > 1:
            problem = "which pairs a date with itself" if first == second else "more than once"
            raise ValueError(f"pairs has {first:%Y%m%d}_{second:%Y%m%d}, {problem}.")


def timeseries(
    unwrapped: Array,
    pairs: Pairs,
    dates: Iterable[Any] | None = None,
    wavelength: float | None = None,
    *,
    component: Array | None = None,
    coherence: Array | None = None,
    temporal_coherence: Array | None = None,
    reference: Sides | None = None,
    no_repair: bool = False,
    min_coherence: float | None = None,
    min_network_coherence: float = 0.7,
    label_share: float = 0.5,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> TimeSeries:
    """Solves a network of unwrapped pairs for each date's displacement, and fits a velocity.

    Args:
        unwrapped: Radians, as (pair, row, col) or as a list. NaN is void.
        pairs: For each plane, its two dates or a name such as "20230109_20230121". With `dates`,
            two indices instead, or a rule of `halocorr.pairs` for all.
        dates: As "YYYYMMDD", `datetime.date` or `numpy.datetime64`.
        wavelength: The radar's, in metres. It is required.
        component: The labels of `unwrap`. A reliable cell shares the reference's.
        coherence: From 0 to 1, for each pair or as one plane for all.
        temporal_coherence: That of `link`, in place of `coherence`.
        reference: The row and column of the cell that stands still. By default one is chosen.
        no_repair: Leaves errors of whole cycles in the pairs.
        min_coherence: Of a reliable cell. The default is 0.6 if it is temporal, and else 0.3.
        min_network_coherence: Of a reliable cell.
        label_share: A reliable cell has the reference's label in more than this share of the pairs.
        device, threads, memory: See `help(halocorr)`.

    Example:
        >>> unwrapped = np.zeros((3, 2, 2))
        >>> unwrapped[:, 1, 1] = 4 * np.pi * np.array([0.1, 0.2, 0.1])
        >>> dates = ["20230109", "20230121", "20230202"]
        >>> series = halocorr.timeseries(unwrapped, "all", dates, 0.05, reference=(0, 0))
        >>> [round(1000 * float(metres), 2) + 0 for metres in series.displacement[:, 1, 1]]
        [0.0, -5.0, -10.0]
    """
    if wavelength is None:
        raise TypeError("wavelength is required, in metres. Sentinel-1's is 0.05546576.")
    is_temporal = temporal_coherence is not None
    if is_temporal and coherence is not None:
        raise ValueError("coherence and temporal_coherence are both given. Give one.")
    if min_coherence is None:
        min_coherence = 0.6 if is_temporal else 0.3
    ends = dated_pairs(pairs, dates)
    days = sorted({each for pair in ends for each in pair})
    if len(days) > MOST_DATES:
        raise ValueError(f"pairs has {len(days)} dates. Give at most {MOST_DATES}.")
    place = {each: index for index, each in enumerate(days)}

    with Call(
        device,
        threads,
        memory,
        unwrapped=unwrapped,
        component=component,
        coherence=coherence,
        temporal_coherence=temporal_coherence,
    ) as call:
        phases, _ = call.planes("unwrapped", unwrapped, Kind.REAL, 3)
        check_pairs(ends, len(phases))
        absent: list[Any] = [None] * len(phases)
        labels = coherences = absent
        if component is not None:
            labels = call.plane_for_each("component", component, Kind.MASK, len(phases))
        common = call.optional_plane("temporal_coherence", temporal_coherence, Kind.REAL)
        if coherence is not None:
            coherences = call.plane_for_each("coherence", coherence, Kind.REAL, len(phases))
            if coherences[0] is coherences[-1]:
                common, coherences = coherences[0], absent
        indices = [(place[first], place[second]) for first, second in ends]
        row, col = _core.timeseries(
            call,
            list(zip(indices, phases, labels, coherences, strict=True)),
            [each.toordinal() for each in days],
            [f"{each:%Y%m%d}" for each in days],
            common,
            None if reference is None else two("reference", reference, integer, "(row, column)"),
            number("wavelength", wavelength),
            not flag("no_repair", no_repair),
            number("min_network_coherence", min_network_coherence),
            number("min_coherence", min_coherence),
            number("label_share", label_share),
        )
        results = call.results()
    if "coherence" in results:
        results["temporal_coherence" if is_temporal else "mean_coherence"] = results.pop(
            "coherence"
        )
    return TimeSeries(**results, time=np.array(days, "datetime64[D]"), reference=(row, col))
