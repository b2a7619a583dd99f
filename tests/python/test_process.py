"""The package as a guest in a process that has other threads, signals and libraries."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from cases import ONE_FOR_EACH_FUNCTION, assert_same_bits, case_named

import halocorr
from halocorr._libraries import Library

PRELUDE = """
import signal, numpy as np, halocorr, cases
# A test that was started in the background inherits a SIGINT that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
def repeated(count, shape):
    return np.broadcast_to(cases.noise(shape).astype(np.complex64), (count, *shape))
"""

# None of these is near its end when it is interrupted.
LONG_CALLS = {
    "correlate": "correlate(np.broadcast_to(np.int16(1), (2**34, 2)), period=32, g2=True, {})",
    "match": "match(cases.noise((2000, 2000)), cases.noise((1200, 1200), 1), {})",
    "link": "link(repeated(120, (600, 600)), (63, 63), ministack=120, {})",
    "unwrap": "unwrap(repeated(60, (1500, 1500)), np.full((1500, 1500), 0.5), {})",
    "coherence": "coherence(*[np.broadcast_to(repeated(1, (1, 9000))[0], (10**7, 9000))] * 2, "
    "looks=(900, 900), {})",
}


def start(script):
    here = Path(__file__).parent
    paths = [here, here.parent / "program", Path(halocorr.__file__).parents[1]]
    return subprocess.Popen(
        [sys.executable, "-W", "error", "-c", PRELUDE + script],
        env=os.environ | {"PYTHONPATH": ":".join(map(str, paths))},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process, timeout=120):
    with process:
        try:
            said = process.communicate(timeout=timeout)[0]
        finally:
            process.kill()
    assert process.returncode == 0, said
    return said


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call_and_the_next_call_works(name):
    process = start(f"""
print("started", flush=True)
try:
    halocorr.{LONG_CALLS[name].format("device='cpu', threads=2")}
except KeyboardInterrupt:
    print("interrupted", halocorr.goldstein(np.ones((8, 8), complex), device="cpu").real.sum())
""")
    assert process.stdout.readline() == "started\n"
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    assert finish(process, timeout=15) == "interrupted 64.0\n"


def test_other_threads_run_during_a_call_and_the_interpreter_can_end_before_it():
    said = finish(
        start(f"""
import threading, time
worker = threading.Thread(
    target=lambda: halocorr.{LONG_CALLS["link"].format("device='cpu', threads=1")}, daemon=True
)
worker.start()
for _ in range(500):
    time.sleep(0.001)
print(worker.is_alive())
"""),
        # With the GIL given up only at the library's checks, the loop would take 50 s.
        timeout=25,
    )
    assert said == "True\n"


def test_calls_from_several_threads_give_the_same_bits(device):
    cases = [case_named(name) for name in ONE_FOR_EACH_FUNCTION]
    expected = [case.call(device=device) for case in cases]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda case: case.call(device=device), cases * 3))
    for own, alone in zip(found, expected * 3, strict=True):
        assert_same_bits(own, alone)


def test_calls_leave_no_thread_and_no_reference_behind():
    case = case_named("coherence")
    case.call(device="cpu")
    threads, image = threading.active_count(), case.arrays["reference"]
    references = sys.getrefcount(image)
    case.call(device="cpu")
    with pytest.raises(ValueError, match="window"):
        case.call(device="cpu", window=(0, 0))
    assert (threading.active_count(), sys.getrefcount(image)) == (threads, references)


def test_library_that_gives_no_stream_has_its_choice_of_gpu_undone(monkeypatch):
    selection = mock.MagicMock()
    monkeypatch.setattr(Library, "selection", lambda _: selection)
    monkeypatch.setattr(Library, "stream", mock.Mock(side_effect=RuntimeError("no stream")))
    with pytest.raises(RuntimeError, match="no stream"):
        case_named("coherence").call(device="cpu")
    assert (selection.__enter__.call_count, selection.__exit__.call_count) == (1, 1)


def test_thousand_calls_do_not_grow_the_memory(device):
    said = finish(
        start(f"""
import contextlib, gc, os
calls = [cases.case_named(name) for name in cases.ONE_FOR_EACH_FUNCTION]
def after(count):
    for i in range(count):
        calls[i % len(calls)].call(device={device!r}, threads=2)
        with contextlib.suppress(ValueError):
            cases.case_named("coherence").call(device="cpu", window=(0, 0))
    gc.collect()
    with open("/proc/self/statm") as file:
        pages = int(file.read().split()[1])
    return np.array([pages * os.sysconf("SC_PAGESIZE"), len(gc.get_objects())])
warm = after(100)
print(*(after(1000) - warm))
""")
    )
    size, objects = map(int, said.split())
    assert size < 2 * 2**20
    assert objects < 100


MEASURE_PLANS = """
import ctypes
pointer = ctypes.c_void_p
wisdom = {}
for prefix, file in (("fftw", "libfftw3.so.3"), ("fftwf", "libfftw3f.so.3")):
    library = ctypes.CDLL(file, ctypes.RTLD_GLOBAL)
    def function(name, returns=pointer):
        found = getattr(library, f"{prefix}_{name}")
        found.restype = returns
        return found
    a, b = (pointer(function("malloc")(ctypes.c_size_t(2**20))) for _ in "ab")
    MEASURE = 0
    for sign in (-1, 1):
        for side in (16, 32):
            function("plan_dft_2d")(side, side, a, b, sign, MEASURE)
    for length in (128, 144, 256):
        function("plan_dft_r2c_1d")(length, a, b, MEASURE)
        function("plan_dft_c2r_1d")(length, a, b, MEASURE)
    export = function("export_wisdom_to_string", ctypes.c_char_p)
    wisdom[prefix] = export, sorted(export().splitlines())
"""


def test_measured_plans_of_another_package_change_no_bit_and_are_kept():
    finish(
        start(f"""{MEASURE_PLANS}
for name in ("goldstein", "goldstein-strong", "coherence-fringes", "unwrap"):
    case = cases.case_named(name)
    cases.assert_same_bits(case.call(device="cpu"), case.run_command("cpu"))
for export, before in wisdom.values():
    assert len(before) > 10 and sorted(export().splitlines()) == before
""")
    )


def test_computing_loads_neither_mpi_nor_hdf5_nor_the_extras():
    script = """
import sys, numpy, halocorr
halocorr.coherence(*numpy.ones((2, 9, 9), complex))
maps = open("/proc/self/maps").read()
print([name for name in ("libmpi", "libhdf5") if name in maps])
print([name for name in ("xarray", "matplotlib", "cupy", "torch", "jax") if name in sys.modules])
"""
    env = os.environ | {"PYTHONPATH": str(Path(halocorr.__file__).parents[1])}
    assert subprocess.check_output([sys.executable, "-c", script], env=env) == b"[]\n[]\n"
