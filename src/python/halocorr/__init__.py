"""halocorr's kernels on NumPy, CuPy, PyTorch and JAX arrays.

Each function gives the bits of the command of the same name, on the same kind of device.

Arrays:
    Host arrays may have any layout and byte order, and are never modified. Masked entries of a
    masked array are void. An array on a GPU is used where it is, in the current stream of its
    library, and the results are arrays of that library on that GPU.

Every function that computes takes these keywords:
    device: "auto" takes a GPU if there is one, "cpu" does not, and "gpu" never falls back.
    threads: Of the CPU. The default is one for each core that the process may use.
    memory: A cap on the working memory, in bytes or as "512MiB". The work is cut up to fit, which
        changes no bit.
"""

from . import _core
from ._call import default_device
from ._coherence import coherence, interferogram
from ._correlation import correlate
from ._deconvolution import Deconvolution, deconvolve
from ._filtering import goldstein
from ._linking import LinkedPhases, link
from ._matching import Matches, match
from ._moments import Moments
from ._opening import open
from ._pairs import pairs
from ._plotting import plot
from ._timeseries import TimeSeries, timeseries
from ._unwrapping import Unwrapped, unwrap

__version__: str = _core.version

cuda_version: str | None = _core.cuda_version or None
"""That of the toolkit which built the GPU back end, if there is one."""

__all__ = [
    "Deconvolution",
    "LinkedPhases",
    "Matches",
    "Moments",
    "TimeSeries",
    "Unwrapped",
    "coherence",
    "correlate",
    "cuda_version",
    "deconvolve",
    "default_device",
    "goldstein",
    "interferogram",
    "link",
    "match",
    "open",
    "pairs",
    "plot",
    "timeseries",
    "unwrap",
]
