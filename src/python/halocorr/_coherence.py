"""The coherence and the interferogram of a pair."""

from . import _core
from ._call import Call
from ._inputs import Kind
from ._options import Array, Device, Memory, Sides, flag, number, sides


def pair_arrays(
    call: Call, reference: Array, secondary: Array, mask: Array, flatten: Array
) -> tuple[_core.Borrowed, _core.Borrowed, _core.Borrowed | None, _core.Borrowed | None]:
    return (
        call.plane("reference", reference, Kind.COMPLEX),
        call.plane("secondary", secondary, Kind.COMPLEX),
        call.optional_plane("mask", mask, Kind.MASK),
        call.optional_plane("flatten", flatten, Kind.REAL),
    )


def coherence(
    reference: Array,
    secondary: Array,
    window: Sides | None = None,
    looks: Sides = (1, 1),
    mask: Array | None = None,
    flatten: Array | None = None,
    *,
    min_valid: float = 0.5,
    remove_fringes: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> Array:
    """The coherence of two coregistered single-look complex images.

    Args:
        reference, secondary: Complex, (row, col). NaN and runs of zeros are void.
        window: Cells in the sliding window, 1 to 255 each way. The default is (5, 5), or (1, 1)
            with `looks`.
        looks: Samples in each cell of the result.
        mask: Zero, False or NaN excludes a sample.
        flatten: Radians to remove from each sample.
        min_valid: A cell with a smaller fraction of valid samples is void.
        remove_fringes: Estimates the local fringes, and takes them out of the sums.
        device, threads, memory: See `help(halocorr)`.

    Returns:
        float32 from 0 to 1, with a value for each cell, and NaN where it is void.

    Example:
        >>> image = np.exp(1j * np.arange(600.0)).reshape(20, 30)
        >>> gamma = halocorr.coherence(image, 2 * image, looks=(2, 5))
        >>> gamma.shape, round(float(gamma.min()), 4)
        ((10, 6), 1.0)
    """
    looks = sides("looks", looks)
    if window is None:
        window = (5, 5) if looks == (1, 1) else (1, 1)
    with Call(
        device,
        threads,
        memory,
        reference=reference,
        secondary=secondary,
        mask=mask,
        flatten=flatten,
    ) as call:
        _core.coherence(
            call,
            pair_arrays(call, reference, secondary, mask, flatten),
            looks,
            sides("window", window),
            number("min_valid", min_valid),
            flag("remove_fringes", remove_fringes),
        )
        return call.results()["coherence"]


def interferogram(
    reference: Array,
    secondary: Array,
    looks: Sides = (1, 1),
    mask: Array | None = None,
    flatten: Array | None = None,
    *,
    min_valid: float = 0.5,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> Array:
    """The mean of `reference * conj(secondary)` over each cell of `looks`.

    With the earlier date as the reference, its phase is positive for motion away from the
    satellite. The arguments are those of `coherence`.

    Returns:
        complex64, with a value for each cell, and NaN where it is void.

    Example:
        >>> image = np.ones((20, 30), np.complex64)
        >>> complex(halocorr.interferogram(2j * image, image, looks=(2, 5))[0, 0])
        2j
    """
    with Call(
        device,
        threads,
        memory,
        reference=reference,
        secondary=secondary,
        mask=mask,
        flatten=flatten,
    ) as call:
        _core.interferogram(
            call,
            pair_arrays(call, reference, secondary, mask, flatten),
            sides("looks", looks),
            number("min_valid", min_valid),
        )
        return call.results()["interferogram"]
