import os

import pytest

import halocorr

pytest.register_assert_rewrite("cases", "harness")


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gpu():
    if halocorr.default_device() != "gpu":
        stop = pytest.fail if os.environ.get("HALOCORR_REQUIRE_GPU") == "1" else pytest.skip
        stop("there is no GPU")
    return "gpu"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"
