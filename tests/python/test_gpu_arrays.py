"""Arrays of CuPy, PyTorch and JAX. Each library's tests are skipped where it is not installed."""

import contextlib
import os

import numpy as np
import pytest
import xarray
from cases import MAKERS, ONE_FOR_EACH_FUNCTION, assert_same_bits, case_named

import halocorr

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
pytestmark = pytest.mark.usefixtures("gpu")

SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}"""
CYCLES = 300_000_000


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.upload = self.module.asarray
        self.new_stream = lambda: self.module.cuda.Stream(non_blocking=True)
        self.is_busy = lambda: not self.module.cuda.get_current_stream().done

    def download(self, array):
        assert isinstance(array, self.module.ndarray)
        return array.get()

    def late_copies(self, arrays):
        """They hold zeros until the current stream has been busy for a while."""
        copies = {name: self.module.zeros_like(array) for name, array in arrays.items()}
        self.module.RawKernel(SPIN, "spin")((1,), (1,), (np.int64(CYCLES),))
        for name, array in arrays.items():
            copies[name][...] = array
        return copies


class PyTorch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        cuda = self.module.cuda
        self.upload = lambda array: self.module.from_numpy(array).cuda()
        self.new_stream = lambda: cuda.stream(cuda.Stream())
        self.is_busy = lambda: not cuda.current_stream().query()

    def download(self, array):
        assert array.is_cuda
        return array.cpu().numpy()

    def late_copies(self, arrays):
        copies = {name: self.module.zeros_like(array) for name, array in arrays.items()}
        self.module.cuda._sleep(CYCLES)
        return {name: copies[name].copy_(array) for name, array in arrays.items()}


class Jax:
    """All of its work is in streams of its own."""

    def __init__(self):
        self.module = pytest.importorskip("jax")
        self.upload = self.module.numpy.asarray
        self.new_stream = contextlib.nullcontext

    def download(self, array):
        assert [device.platform for device in array.devices()] == ["gpu"]
        return np.asarray(array)

    def late_copies(self, arrays):
        numpy = self.module.numpy
        matrix = numpy.full((8192, 8192), 2.0**-13)
        for _ in range(30):
            matrix = matrix @ matrix
        return {name: numpy.where(matrix[0, 0] >= 0, array, 0) for name, array in arrays.items()}


@pytest.fixture(params=[CuPy, PyTorch, Jax])
def library(request, gpu):
    return request.param()


def each(function, arrays):
    """Hits are a table, which stays on the host."""
    return {name: own if name == "hits" else function(own) for name, own in arrays.items()}


@pytest.mark.parametrize("name", MAKERS)
def test_arrays_on_the_gpu_give_arrays_of_their_library_with_the_same_bits(name, library):
    case = case_named(name)
    arrays = each(library.upload, case.arrays)
    expected = case.call(device="gpu")
    assert_same_bits(each(library.download, case.call(arrays)), expected)
    assert_same_bits(each(library.download, case.call_in_bands(arrays)), expected)
    assert_same_bits(each(library.download, arrays), case.arrays)


@pytest.mark.parametrize("name", ONE_FOR_EACH_FUNCTION)
def test_work_is_in_order_with_a_stream_that_is_not_the_default(name, library):
    case = case_named(name)
    expected = case.call(device="gpu")
    with library.new_stream():
        arrays = each(library.upload, case.arrays)
        # The first round compiles kernels and fills pools, and both of those wait for the GPU.
        for _ in range(2):
            found = each(library.download, case.call(library.late_copies(arrays)))
            assert_same_bits(found, expected)
            found = None


@pytest.mark.parametrize("make", [CuPy, PyTorch])
@pytest.mark.parametrize("name", ["coherence", "goldstein", "link-emi"])
def test_call_returns_before_its_stream_has_reached_it(name, make):
    """So nothing has been copied to the host and back."""
    library, case = make(), case_named(name)
    with library.new_stream():
        arrays = each(library.upload, case.arrays)
        each(library.download, case.call(library.late_copies(arrays)))
        found = case.call(library.late_copies(arrays))
        assert library.is_busy()
        assert_same_bits(each(library.download, found), case.call(device="gpu"))


@pytest.mark.parametrize("name", ONE_FOR_EACH_FUNCTION)
def test_layout_on_the_gpu_changes_no_bit(name):
    library, case = CuPy(), case_named(name)
    cupy = library.module
    for convert in (
        cupy.asfortranarray,
        lambda array: cupy.flip(cupy.flip(array).copy()),
        lambda array: cupy.pad(array, 1)[(slice(1, -1),) * array.ndim],
        lambda array: array.repeat(2, -1)[..., ::2],
        xarray.DataArray,
    ):
        arrays = each(convert, each(library.upload, case.arrays))
        assert_same_bits(each(library.download, case.call(arrays)), case.call(device="gpu"))


def test_libraries_and_host_arrays_can_be_mixed():
    case, cupy, torch = case_named("coherence"), CuPy(), PyTorch()
    with cupy.new_stream(), torch.new_stream():
        arrays = torch.late_copies({"flatten": torch.upload(case.arrays["flatten"])})
        arrays["secondary"] = cupy.upload(case.arrays["secondary"])
        assert_same_bits(each(cupy.download, case.call(arrays)), case.call(device="gpu"))


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_tensors_with_a_gradient_or_a_pending_conjugate_are_read_as_they_print(place):
    torch, case = PyTorch().module, case_named("interferogram")
    arrays = {name: torch.from_numpy(array).to(place) for name, array in case.arrays.items()}
    arrays["reference"] = arrays["reference"].conj().resolve_conj().conj()
    arrays["secondary"].requires_grad_()
    arrays["mask"] = arrays["mask"] != 0
    found = case.call(arrays)["interferogram"]
    assert found.device.type == place
    assert_same_bits({"interferogram": found.cpu().numpy()}, case.call())


def test_jax_array_on_the_host_gives_another():
    jax, case = Jax().module, case_named("goldstein")
    host = jax.devices("cpu")[0]
    found = case.call(each(lambda array: jax.device_put(array, host), case.arrays))
    assert found["interferogram"].devices() == {host}
    assert_same_bits(found, case.call())


def test_chain_stays_on_the_gpu(library):
    stack = case_named("link").arrays["stack"]

    def velocity(images):
        linked = halocorr.link(images, (7, 7), (2, 2))
        unwrapped, component = halocorr.unwrap(linked, pairs="sequential:2")
        dates = np.datetime64("2023-01-09") + 12 * np.arange(len(stack))
        series = halocorr.timeseries(unwrapped, "sequential:2", dates, 0.05, component=component)
        return {"velocity": series.velocity}

    assert_same_bits(each(library.download, velocity(library.upload(stack))), velocity(stack))


def test_bad_arrays_on_the_gpu_are_refused_by_name(library):
    image = library.upload(np.ones((9, 9), np.complex64))
    with pytest.raises(ValueError, match="device"):
        halocorr.coherence(image, image, device="cpu")
    with pytest.raises(ValueError, match="secondary"):
        halocorr.coherence(image, image[1:])
    with pytest.raises(ValueError, match="reference is empty"):
        halocorr.coherence(image[:0], image)
    with pytest.raises(TypeError, match="secondary"):
        halocorr.coherence(image, image.real)


def test_types_without_a_counterpart_and_tracers_are_refused_by_name():
    torch, jax = PyTorch().module, Jax().module
    image = torch.ones((9, 9), dtype=torch.complex64, device="cuda")
    with pytest.raises(TypeError, match="flatten"):
        halocorr.coherence(image, image, flatten=image.real.bfloat16())
    with pytest.raises(TypeError, match="interferogram"):
        jax.jit(halocorr.goldstein)(jax.numpy.ones((9, 9), "complex64"))


def test_thousand_calls_do_not_grow_the_memory_of_the_gpu(library):
    runtime = CuPy().module.cuda.runtime
    image = library.upload(np.ones((1000, 1000), np.complex64))

    def free_after(count):
        for _ in range(count):
            halocorr.coherence(image, image, (3, 3), (2, 2))
        runtime.deviceSynchronize()
        return runtime.memGetInfo()[0]

    assert free_after(10) - free_after(1000) < 16 * 2**20


def test_host_arrays_are_cut_up_to_fit_what_is_free_on_the_gpu():
    cuda = CuPy().module.cuda
    image = np.tile(case_named("coherence").arrays["reference"], (40, 60))
    expected = halocorr.coherence(image, image[::-1], device="gpu")
    assert 2 * image.nbytes > 300 * 2**20
    taken = cuda.Memory(cuda.runtime.memGetInfo()[0] - 200 * 2**20)
    found = halocorr.coherence(image, image[::-1], device="gpu")
    del taken
    assert_same_bits({"coherence": found}, {"coherence": expected})
