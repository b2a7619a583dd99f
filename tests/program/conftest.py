import functools
import os
import tempfile

import pytest

pytest.register_assert_rewrite("harness", "interrupting", "records", "reference")

from harness import TEST_DATA, command, execute, save_pair  # noqa: E402


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="halocorr-test-") as folder:
        monkeypatch.chdir(folder)
        yield


@functools.cache
def why_no_gpu():
    with tempfile.TemporaryDirectory() as folder:
        execute(command("simulate", "scene", "-o", ".", "--shape", "8x8"), cwd=folder)
        words = ["coherence", "reference.npy", "secondary.npy", "-o", "x.h5", "--device", "gpu"]
        message = execute(command(*words), cwd=folder).stderr
    return message.strip() if "needs a GPU" in message else None


@pytest.fixture
def gpu():
    if why_no_gpu():
        stop = pytest.fail if os.environ.get("HALOCORR_REQUIRE_GPU") == "1" else pytest.skip
        stop(why_no_gpu())
    return "gpu"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture
def pair(empty_folder):
    """a.npy and b.npy, 61x83."""
    return save_pair((61, 83))


@pytest.fixture
def real_data():
    def folder(name):
        if not (TEST_DATA / name).is_dir():
            pytest.skip(f"{name} is not in HALOCORR_TEST_DATA")
        return TEST_DATA / name

    return folder
