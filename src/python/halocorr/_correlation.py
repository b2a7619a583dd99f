"""Correlation of a two-channel digitizer record."""

import numbers
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _core
from ._call import Call
from ._inputs import Kind
from ._options import Array, Device, Memory, flag, integer, number, optional, two

USUAL_CHANNELS = 8
"""The first axis of a 3-D record is taken for its channels only if it is no longer than this."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """The same means for each block, along a first axis."""

    cross: Array
    auto_a: Array
    auto_b: Array
    segments: Array
    clipped: Array
    """The samples at full scale."""
    start_time: Array
    """Seconds into the record."""
    fourth_moment: Array | None = None
    g2: Array | None = None
    used: Array | None = None
    """With `reject_clipped`, 1 for a block that is in the totals."""


@dataclass(frozen=True, eq=False)
class Lags:
    """Covariances of one channel at t and one at t + lag."""

    lag: Array
    """In samples."""
    time: Array
    """The same in seconds."""
    cross: Array
    auto_a: Array
    auto_b: Array


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One-sided densities by Welch's method, as SciPy gives them."""

    frequency: Array
    """In Hz."""
    psd_a: Array
    psd_b: Array
    csd: Array
    coherence: Array


@dataclass(frozen=True, eq=False)
class Allan:
    """The overlapping Allan deviation of the trace of `cross`, over 1, 2, 4... blocks."""

    blocks: Array
    tau: Array
    """The duration of so many blocks, in seconds."""
    deviation: Array


@dataclass(frozen=True, eq=False)
class Moments:
    """The result of `correlate`, in float64, and in counts or volts.

    In each segment of two pulses, a[i] is sample i of the first pulse of channel A less that of the
    second, and b[j] is the same of B. Means are over the segments.
    """

    cross: Array
    """[i, j] is the mean of a[i] b[j]."""
    auto_a: Array
    auto_b: Array
    cross_stderr: Array
    """From the scatter of the full blocks. NaN with fewer than two."""
    blocks: Blocks
    allan: Allan
    period: float
    """In samples, as given or as fitted."""
    first_pulse: float
    fourth_moment: Array | None = None
    """[i, j, m, n] is the mean of a[i] a[j] b[m] b[n]."""
    g2_full: Array | None = None
    """The fourth moment over auto_a[i, j] auto_b[m, n]."""
    g2: Array | None = None
    """[i, m] is g2_full[i, i, m, m], which tends to 1 for independent channels."""
    g2_stderr: Array | None = None
    lags: Lags | None = None
    spectrum: Spectrum | None = None


def channels_in(call: Call, name: str, record: Array) -> list[tuple[_core.Borrowed, int, int]]:
    """Each as its array, the axis of the channels, and its place along that. -1 is no axis."""
    array = call.array(name, record, Kind.COUNTS, 1, 2, 3)
    sides = array.shape
    if len(sides) == 1:
        return [(array, -1, 0)]
    axis = len(sides) - (1 if sides[-1] <= sides[-2] else 2)
    if len(sides) == 3 and axis == 1 and sides[0] <= USUAL_CHANNELS < sides[1]:
        axis = 0
    if sides[axis] > 1024:
        raise ValueError(f"{name} has the shape {tuple(sides)}, with no short axis of channels.")
    return [(array, axis, place) for place in range(sides[axis])]


def picked_channels(call: Call, record: Array, record_b: Array, pick: Any) -> list[_core.Borrowed]:
    channels = channels_in(call, "record", record)
    places = (0, 1 if record_b is None else len(channels))
    if record_b is not None:
        channels += channels_in(call, "record_b", record_b)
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


def capture_length(channel: _core.Borrowed, given: Any) -> int:
    """0 for an unbroken record."""
    implied = channel.shape[1] if len(channel.shape) == 2 else 0
    if given is None:
        return implied
    length = integer("capture_samples", given)
    if length < 2 or implied not in (0, length):
        raise ValueError(f"capture_samples {length} must be {implied or '2 or more'}.")
    return length


def number_unless_auto(name: str, value: Any) -> float | None:
    return None if isinstance(value, str) and value == "auto" else number(name, value)


def scales(name: str, value: Any) -> tuple[float, float]:
    both = (value, value) if isinstance(value, numbers.Real) else value
    return two(name, both, number, "a number, or one for each channel")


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
        capture_samples: The length of the triggered captures that a 2-D record is made of.
        capture_skip: Samples to pass over at the start of each capture.
        clip_levels: Samples at or beyond these two are clipped. The default is the type's ends.
        reject_clipped: Leaves out the blocks that have more clipped samples than this.
        device, threads, memory: See `help(halocorr)`.

    Example:
        >>> record = np.random.default_rng(0).normal(0, 100, (400_000, 2)).astype(np.int16)
        >>> moments = halocorr.correlate(record, period=8, g2=True)
        >>> moments.cross.shape, round(float(moments.g2.mean()), 1)
        ((8, 8), 1.0)
    """
    with Call(device, threads, memory, record=record, record_b=record_b) as call:
        a, b = picked_channels(call, record, record_b, pick)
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
            optional(scales, "volts_per_count", volts_per_count),
            number("sample_rate", sample_rate),
            capture_length(a, capture_samples),
            integer("capture_skip", capture_skip),
            None if clip_levels is None else two("clip_levels", clip_levels, integer, "two counts"),
            optional(integer, "reject_clipped", reject_clipped),
        )
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        for path, array in call.results().items():
            group, _, name = path.rpartition("/")
            groups[group][name] = array
    kinds = {"blocks": Blocks, "lags": Lags, "spectrum": Spectrum, "allan": Allan}
    fields = groups.pop("") | {name: kinds[name](**group) for name, group in groups.items()}
    return Moments(**fields, period=pulses[0], first_pulse=pulses[1])
