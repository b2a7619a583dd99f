"""Correlation of a two-channel digitizer record."""

import numbers
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from . import _core
from ._call import Call
from ._inputs import Kind, Naming, host_values
from ._moments import Allan, Blocks, Lags, Moments, Spectrum, Squeezing
from ._options import Array, Device, Memory, flag, integer, number, optional, two

USUAL_CHANNELS = 8
"""An axis that could also be the captures is taken for the channels only up to this length."""

MOST_CHANNELS = 64


def channels_in(
    call: Call, name: str, record: Array, capture_samples: int | None
) -> list[tuple[_core.Borrowed, int, int]]:
    """Each as its array, the axis of the channels, and its place along that. -1 is no axis."""
    array = call.array(name, record, Kind.COUNTS, 1, 2, 3)
    sides = array.shape
    has_captures_in_rows = min(sides) > USUAL_CHANNELS and sides[1:] == [capture_samples]
    if len(sides) == 1 or has_captures_in_rows:
        return [(array, -1, 0)]
    axis = len(sides) - (1 if sides[-1] <= sides[-2] else 2)
    if len(sides) == 3 and axis == 1 and sides[0] <= USUAL_CHANNELS < sides[1]:
        axis = 0
    if sides[axis] > MOST_CHANNELS:
        raise ValueError(
            f"{name} has the shape {tuple(sides)}, with no axis of up to {MOST_CHANNELS} channels. "
            "If its rows are the captures of one channel, give capture_samples."
        )
    return [(array, axis, place) for place in range(sides[axis])]


def picked_channels(
    call: Call, record: Array, record_b: Array, pick: Any, capture_samples: int | None
) -> list[_core.Borrowed]:
    channels = channels_in(call, "record", record, capture_samples)
    places = (0, 1 if record_b is None else len(channels))
    if record_b is not None:
        channels += channels_in(call, "record_b", record_b, capture_samples)
    if pick is not None:
        places = two("pick", pick, integer, "two channels")
    elif len(channels) == 1:
        raise ValueError("record has one channel. Give it the shape (n, 2), or give record_b.")
    if not all(0 <= place < len(channels) for place in places):
        raise ValueError(f"pick {places} is out of range: there are {len(channels)} channels.")
    chosen = [channels[place] for place in places]
    a, b = (array if axis < 0 else array.slice(axis, place) for array, axis, place in chosen)
    if a.shape != b.shape:
        raise ValueError(
            f"a channel of record is {tuple(a.shape)}, and of record_b {tuple(b.shape)}."
        )
    return [a, b]


def capture_length(channel: _core.Borrowed, length: int | None) -> int:
    """0 for an unbroken record."""
    implied = channel.shape[1] if len(channel.shape) == 2 else 0
    if length is None:
        return implied
    if length < 2 or implied not in (0, length):
        raise ValueError(f"capture_samples {length} must be {implied or '2 or more'}.")
    return length


def number_unless_auto(name: str, value: Any) -> float | None:
    return None if isinstance(value, str) and value == "auto" else number(name, value)


def scales(name: str, value: Any) -> tuple[float, float]:
    both = (value, value) if isinstance(value, numbers.Real) else value
    return two(name, both, number, "a number, or one for each channel")


def earlier_run(name: str, run: Any) -> tuple[float, tuple[float, float], dict[str, bytes]]:
    """What the library needs of a shot run or a dark run."""
    if not isinstance(run, Moments):
        raise TypeError(f"{name} must be a result of halocorr.correlate, not {type(run).__name__}.")
    matrices = ("cross", "auto_a", "auto_b")
    arrays = {key: getattr(run, key) for key in matrices}
    arrays |= {f"blocks/{key}": getattr(run.blocks, key) for key in (*matrices, "segments", "used")}
    with Naming(name):
        datasets = {
            key: host_values(array).astype(np.float64).tobytes()
            for key, array in arrays.items()
            if array is not None
        }
    return run.period, run.volts_per_count, datasets


def correlate(
    record: Array,
    record_b: Array | None = None,
    *,
    period: float | Literal["auto"] = 8,
    first_pulse: float | Literal["auto"] = 0,
    block_segments: int = 1048576,
    g2: bool = False,
    lags: int | None = None,
    spectrum: int | None = None,
    volts_per_count: float | Sequence[float] | None = None,
    sample_rate: float = 1,
    pick: Sequence[int] | None = None,
    capture_samples: int | None = None,
    capture_skip: int = 0,
    clip_levels: Sequence[int] | None = None,
    reject_clipped: int | None = None,
    shot: Moments | None = None,
    dark: Moments | None = None,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> Moments:
    """The correlation matrices of two channels of a digitizer, from exact sums.

    Args:
        record: Counts in int16, uint16, int8 or uint8, as (samples, channels), (channels, samples)
            or one channel. A further first axis holds triggered captures.
        record_b: More channels of the same length.
        period: Samples from pulse to pulse, whole or not, below 65; or "auto" to fit it.
        first_pulse: The sample at which the first pulse starts, or "auto".
        block_segments: Segments in a block, which is the unit of the standard errors.
        g2: Also gives the fourth moments and G2, for a period below 33.
        lags: Also gives covariances up to so many samples apart.
        spectrum: Also gives Welch spectra, from windows of so many samples.
        volts_per_count: Converts from counts, with one factor or one for each channel.
        sample_rate: In Hz, for the times and frequencies.
        pick: The channels A and B, counted across both records. The default is the first two of
            one record, or the first of each of two.
        capture_samples: The length of the triggered captures that a 2-D record is made of. More
            than 8 rows of that length are the captures of one channel.
        capture_skip: Samples to pass over at the start of each capture.
        clip_levels: Samples at or beyond these two are clipped. The default is the type's ends.
        reject_clipped: Leaves out the blocks that have more clipped samples than this.
        shot: The result for shot noise, at the same period and scale. It adds `.squeezing`.
        dark: The same for the electronics alone, whose noise is then taken from both levels.
        device, threads, memory: See `help(halocorr)`.

    Example:
        >>> record = np.random.default_rng(0).normal(0, 100, (400_000, 2)).astype(np.int16)
        >>> moments = halocorr.correlate(record, period=8, g2=True)
        >>> moments.cross.shape, round(float(moments.g2.mean()), 1)
        ((8, 8), 1.0)
    """
    with Call(device, threads, memory, record=record, record_b=record_b) as call:
        capture_samples = optional(integer, "capture_samples", capture_samples)
        a, b = picked_channels(call, record, record_b, pick, capture_samples)
        volts = optional(scales, "volts_per_count", volts_per_count)
        pulses = _core.correlate(
            call,
            a,
            b,
            number_unless_auto("period", period),
            number_unless_auto("first_pulse", first_pulse),
            integer("block_segments", block_segments),
            flag("g2", g2),
            optional(integer, "lags", lags),
            optional(integer, "spectrum", spectrum),
            volts,
            number("sample_rate", sample_rate),
            capture_length(a, capture_samples),
            integer("capture_skip", capture_skip),
            None if clip_levels is None else two("clip_levels", clip_levels, integer, "two counts"),
            optional(integer, "reject_clipped", reject_clipped),
            optional(earlier_run, "shot", shot),
            optional(earlier_run, "dark", dark),
        )
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        for path, array in call.results().items():
            group, _, name = path.rpartition("/")
            groups[group][name] = array
    kinds = {
        "blocks": Blocks,
        "lags": Lags,
        "spectrum": Spectrum,
        "allan": Allan,
        "squeezing": Squeezing,
    }
    fields = groups.pop("") | {name: kinds[name](**group) for name, group in groups.items()}
    return Moments(
        **fields, period=pulses[0], first_pulse=pulses[1], volts_per_count=volts or (1.0, 1.0)
    )
