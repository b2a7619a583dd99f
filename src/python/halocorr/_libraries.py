"""What differs between the array libraries: streams, allocation and export."""

import contextlib
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core

DLPACK_GPUS = (2, 13)
"""DLPack's device types for CUDA memory and for managed memory."""

DEFAULT_STREAM = 1
"""DLPack's number for CUDA's default stream, which CUDA accepts as a handle too."""


def is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module: an object of its class proves that it has been imported."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def gpu_of(array: Any) -> int | None:
    if not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    return int(ordinal) if kind in DLPACK_GPUS else None


def exportable(array: Any) -> Any:
    """PyTorch exports no tensor that has a gradient, or whose conjugation is still pending."""
    if is_instance(array, "torch", "Tensor"):
        return array.detach().resolve_conj().resolve_neg()
    return array


class Library:
    """NumPy, and any other whose arrays have no class below."""

    is_pooled = False
    """Whether it has a pool of GPU memory that is ordered by its current stream."""

    def __init__(self, example: Any) -> None:
        self.example = example
        self.gpu = gpu_of(example)

    def selection(self) -> Any:
        """A context in which its GPU is the current one."""
        return contextlib.nullcontext()

    def stream(self) -> int | None:
        """The one to compute in, while its GPU is the current one."""
        return None if self.gpu is None else DEFAULT_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        if self.gpu is None:
            return np.empty(shape, dtype)
        return _core.allocate_on_gpu(self.gpu, dtype, shape)

    def finished(self, result: Any) -> Any:
        """The caller's form of what `empty` gave."""
        return result


class CuPy(Library):
    is_pooled = True

    def selection(self) -> Any:
        return self.example.device

    def stream(self) -> int | None:
        return sys.modules["cupy"].cuda.get_current_stream().ptr or DEFAULT_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        return sys.modules["cupy"].empty(tuple(shape), dtype)


class PyTorchOnGpu(Library):
    is_pooled = True

    def selection(self) -> Any:
        return sys.modules["torch"].cuda.device(self.gpu)

    def stream(self) -> int | None:
        return sys.modules["torch"].cuda.current_stream().cuda_stream or DEFAULT_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self.example.device)


class PyTorchOnHost(Library):
    def finished(self, result: Any) -> Any:
        return sys.modules["torch"].from_numpy(result)


class Jax(Library):
    """Its arrays are immutable, so a result is complete before JAX is given it."""

    def finished(self, result: Any) -> Any:
        jax = sys.modules["jax"]
        # Otherwise JAX would round float64 to float32. Before 0.8 the switch was experimental.
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            if self.gpu is None:
                return jax.device_put(result, next(iter(self.example.devices())))
            return jax.numpy.from_dlpack(result)


def library_class(array: Any) -> type[Library]:
    if is_instance(array, "cupy", "ndarray"):
        return CuPy
    if is_instance(array, "torch", "Tensor"):
        return PyTorchOnGpu if array.is_cuda else PyTorchOnHost
    return Jax if is_instance(array, "jax", "Array") else Library
