from collections.abc import Sequence
from typing import Any, TypeAlias

from ._call import Call

_Sides: TypeAlias = tuple[int, int]
_Four: TypeAlias = tuple[Borrowed, Borrowed, Borrowed | None, Borrowed | None]

version: str
cuda_version: str
max_threads: int
neighbour_rules: list[str]
estimators: list[str]
metrics: list[str]

class Borrowed:
    @staticmethod
    def from_buffer(array: object, sample_type: str, big_endian: bool, /) -> Borrowed: ...
    @staticmethod
    def from_gpu_capsule(capsule: object, /) -> Borrowed: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def sample_type(self) -> str: ...
    def slice(self, axis: int, index: int, /) -> Borrowed: ...
    def planes(self) -> list[Borrowed]: ...

def allocate_on_gpu(ordinal: int, sample_type: str, shape: Sequence[int], /) -> Any: ...
def open_gpu() -> int: ...
def parse_bytes(option: str, text: str, /) -> int: ...
def coherence(
    call: Call,
    arrays: _Four,
    looks: _Sides,
    window: _Sides,
    min_valid: float,
    remove_fringes: bool,
    /,
) -> None: ...
def interferogram(call: Call, arrays: _Four, looks: _Sides, min_valid: float, /) -> None: ...
def link(
    call: Call,
    images: Sequence[Borrowed],
    phases: Sequence[Borrowed | None],
    mask: Borrowed | None,
    window: _Sides,
    stride: _Sides,
    neighbours: int,
    alpha: float,
    estimator: int,
    ministack: int,
    compressed: int,
    ps_threshold: float,
    /,
) -> None: ...
def goldstein(call: Call, planes: Sequence[Borrowed], alpha: float, patch: int, /) -> None: ...
def unwrap(
    call: Call,
    planes: Sequence[tuple[Borrowed, Borrowed, Borrowed | None, Borrowed | None, int]],
    nlooks: float,
    /,
) -> None: ...
def timeseries(
    call: Call,
    pairs: Sequence[tuple[_Sides, Borrowed, Borrowed | None, Borrowed | None]],
    days: Sequence[int],
    names: Sequence[str],
    coherence: Borrowed | None,
    reference: _Sides | None,
    wavelength: float,
    repair: bool,
    min_network_coherence: float,
    min_coherence: float,
    label_share: float,
    /,
) -> list[int]: ...
def match(
    call: Call,
    picture: Borrowed,
    objects: Sequence[Borrowed],
    metric: int,
    threshold: float | None,
    first: bool,
    best: int,
    min_distance: int,
    maps: bool,
    /,
) -> bytearray: ...
def deconvolve(
    call: Call,
    planes: Sequence[Borrowed],
    outer_sides: Sequence[int],
    wavelength_axis: int,
    mask: Borrowed | None,
    wavelengths: Sequence[float],
    center: Sequence[float] | None,
    order: int,
    basis: int,
    protect: Sequence[Sequence[float]],
    normalize_flux: bool,
    flux_annulus: Sequence[float] | None,
    edge: int | None,
    model: bool,
    /,
) -> None: ...
def correlate(
    call: Call,
    a: Borrowed,
    b: Borrowed,
    period: float | None,
    first_pulse: float | None,
    block_segments: int,
    g2: bool,
    lags: int | None,
    spectrum: int | None,
    volts_per_count: Sequence[float] | None,
    sample_rate: float,
    capture_samples: int,
    capture_skip: int,
    clip_levels: _Sides | None,
    reject_clipped: int | None,
    shot: tuple[float, Sequence[float], dict[str, bytes]] | None,
    dark: tuple[float, Sequence[float], dict[str, bytes]] | None,
    /,
) -> tuple[float, float]: ...
