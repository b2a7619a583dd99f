"""Goldstein's filter."""

from . import _core
from ._call import Call
from ._inputs import Kind
from ._options import Array, Device, Memory, integer, number


def goldstein(
    interferogram: Array,
    alpha: float = 0.5,
    patch: int = 32,
    *,
    device: Device = "auto",
    threads: int | None = None,
    memory: Memory = None,
) -> Array:
    """Goldstein's filter, as in `halocorr filter`. It helps noisy phase, and harms rough phase.

    Args:
        interferogram: Complex, (row, col) or (pair, row, col).
        alpha: The strength, from 0 to 1.
        patch: The side of a patch in cells: 16, 32 or 64.
        device, threads, memory: See `help(halocorr)`.

    Returns:
        complex64 of the same shape, with the filtered phase and the input's amplitude. It is NaN
        where the input is void.

    Example:
        >>> fringes = np.exp(0.3j * np.indices((64, 64)).sum(0))
        >>> noise = np.exp(0.5j * np.random.default_rng(0).normal(size=(64, 64)))
        >>> smooth = halocorr.goldstein(fringes * noise, alpha=0.8)
        >>> bool(np.angle(smooth / fringes).std() < 0.1)
        True
    """
    with Call(device, threads, memory, interferogram=interferogram) as call:
        planes, shape = call.planes("interferogram", interferogram, Kind.COMPLEX, 2, 3)
        call.result_shapes["interferogram"] = shape
        _core.goldstein(call, planes, number("alpha", alpha), integer("patch", patch))
        return call.results()["interferogram"]
