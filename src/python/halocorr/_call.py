"""One call into the library: where it computes, its memory, and its results."""

import atexit
import logging
import os
import threading
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _core, _options
from ._inputs import Inputs, Naming, arrays_in, borrow
from ._libraries import Library, library_class

logger = logging.getLogger("halocorr")

running: set[threading.Thread] = set()
interpreter_ends = threading.Event()


@atexit.register
def stop_daemon_threads() -> None:
    """Python kills a thread that asks for the GIL after this, which C++ code cannot survive."""
    interpreter_ends.set()
    while any(thread.daemon and thread.is_alive() for thread in running.copy()):
        time.sleep(0.01)


def gpu_for_host_arrays(device: str) -> int | None:
    if device == "cpu":
        return None
    try:
        return _core.open_gpu()
    except (RuntimeError, MemoryError) as error:
        reason = str(error).rstrip(".")
    if device == "gpu":
        raise ValueError(f"device 'gpu' needs a GPU, but {reason}. Use 'auto' or 'cpu'.")
    logger.info("using the CPU, because %s.", reason)
    return None


def default_device() -> Literal["cpu", "gpu"]:
    """Where `device="auto"` computes on host arrays.

    Example:
        >>> halocorr.default_device() in ("cpu", "gpu")
        True
    """
    return "cpu" if gpu_for_host_arrays("auto") is None else "gpu"


def leading_library(arguments: Mapping[str, Any]) -> Library:
    """That of the first array on a GPU, or else of the first array."""
    first = None
    for name, value in arguments.items():
        for array in arrays_in(value):
            with Naming(name):
                library = library_class(array)(array)
            if library.gpu is not None:
                return library
            first = first or library
    return first or Library(None)


def usable_cores() -> int:
    return min(len(os.sched_getaffinity(0)), _core.max_threads)


def thread_count(threads: Any) -> int:
    count = _options.integer("threads", threads)
    if not 1 <= count <= _core.max_threads:
        raise ValueError(f"threads {count} is out of range. Give 1 to {_core.max_threads}.")
    return count


def memory_cap(memory: Any) -> int | None:
    if memory is None:
        return None
    text = memory if isinstance(memory, str) else str(_options.integer("memory", memory))
    return _core.parse_bytes("memory", text.encode("ascii", "replace").decode())


class Call(Inputs):
    """A context in which one function of `_core` runs. python_call.cpp reads its attributes."""

    def __init__(self, device: Any, threads: Any, memory: Any, **arrays: Any) -> None:
        _options.choice("device", device, ("auto", "cpu", "gpu"))
        self.threads = 0 if threads is None else thread_count(threads)
        self.memory = memory_cap(memory)
        super().__init__(leading_library(arrays))
        self.gpu = self.library.gpu
        if self.gpu is None:
            self.gpu = gpu_for_host_arrays(device)
            self.threads = self.threads or usable_cores()
        elif device == "cpu":
            raise ValueError("device is 'cpu', but an array is on a GPU. Copy it to the host.")
        else:
            self.threads = 0
        self.is_pooled = self.library.is_pooled
        self.result_shapes: dict[str, Sequence[int]] = {}
        """Shapes of the same size, in place of those that the library gives its results."""
        self._results: dict[str, Any] = {}
        self._warnings: list[str] = []
        self._selection = self.library.selection()

    # The GPU idles until the launch, and an ExitStack would be much of the time before it.
    def __enter__(self) -> "Call":
        running.add(threading.current_thread())
        try:
            self.check()
            self._selection.__enter__()
        except BaseException:
            running.discard(threading.current_thread())
            raise
        try:
            self.stream = self.library.stream()
        except BaseException as error:
            self.__exit__(error)
            raise
        return self

    def __exit__(self, error: object, *details: object) -> None:
        try:
            self._selection.__exit__(None, None, None)
        finally:
            running.discard(threading.current_thread())
        for message in self._warnings if error is None else ():
            warnings.warn(message, stacklevel=3)

    @property
    def waits(self) -> bool:
        """Whether the work must have ended when the call returns. A library's own arrays are safe
        without that, because their memory is reused only by later work in the same stream."""
        return not self.is_pooled or self.has_foreign_arrays

    def results(self) -> dict[str, Any]:
        return {name: self.library.finished(array) for name, array in self._results.items()}

    # The library calls the rest.

    def add_result(self, name: str, dtype: str, shape: Sequence[int]) -> _core.Borrowed:
        self._results[name] = self.library.empty(self.result_shapes.get(name, shape), dtype)
        return borrow(self._results[name], self.stream)

    def scratch(self, size: int) -> _core.Borrowed:
        return borrow(self.library.empty([size], "uint8"), self.stream)

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def check(self) -> None:
        if interpreter_ends.is_set() and threading.current_thread().daemon:
            raise SystemExit
