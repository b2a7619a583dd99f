"""The result of `correlate`."""

from dataclasses import dataclass

from ._options import Array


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
    """The overlapping Allan deviation over 1, 2, 4... blocks."""

    blocks: Array
    tau: Array
    """The duration of so many blocks, in seconds."""
    deviation: Array
    """Of the trace of `cross`; or with `shot`, of the ratio for each sign."""


@dataclass(frozen=True, eq=False)
class Squeezing:
    """The noise against the shot level. The last axis holds A + B and then A - B."""

    db: Array
    db_stderr: Array
    """From the blocks of all the runs."""
    block_db: Array
    block_db_stderr: Array
    ratio: Array
    """(variance - dark_variance) / (shot_variance - dark_variance)."""
    ratio_stderr: Array
    variance: Array
    shot_variance: Array
    dark_variance: Array
    mode: Array
    """The weight of each sample of a pulse."""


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
    volts_per_count: tuple[float, float]
    """Of A and of B. Both are 1 for a result in counts."""
    fourth_moment: Array | None = None
    """[i, j, m, n] is the mean of a[i] a[j] b[m] b[n]."""
    g2_full: Array | None = None
    """The fourth moment over auto_a[i, j] auto_b[m, n]."""
    g2: Array | None = None
    """[i, m] is g2_full[i, i, m, m], which tends to 1 for independent channels."""
    g2_stderr: Array | None = None
    lags: Lags | None = None
    spectrum: Spectrum | None = None
    squeezing: Squeezing | None = None
