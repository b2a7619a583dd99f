"""The examples in the docstrings and the docs, and the stub of the extension module."""

import ast
import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT
from harness import halocorr as run

import halocorr

PACKAGE = Path(halocorr.__file__).parent
FUNCTIONS = [name for name in halocorr.__all__ if name.islower() and name != "cuda_version"]


def run_python(*words):
    env = os.environ | {"PYTHONPATH": str(PACKAGE.parent), "MPLBACKEND": "agg"}
    return subprocess.check_output([sys.executable, "-W", "error", *words], env=env, text=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_example_in_the_docstring_is_right(name):
    names = {"np": np, "halocorr": halocorr}
    text = getattr(halocorr, name).__doc__
    test = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    assert test.examples
    assert doctest.DocTestRunner().run(test).failed == 0


def test_example_script_recovers_the_velocity_that_it_simulates():
    said = run_python(ROOT / "docs/examples/velocity.py")
    found, true = map(float, re.findall(r"(-[\d.]+) mm/yr", said))
    assert found == pytest.approx(true, abs=3)
    assert Path("velocity.png").read_bytes().startswith(b"\x89PNG")


def test_examples_of_the_page_run_in_their_order():
    pytest.importorskip("h5netcdf")
    run("simulate", "stack", "-o", "slcs", "--shape", "90x180", "--dates", 5)
    run("displacement", *Path("slcs").glob("20*.npy"), "-o", "motion", "--wavelength", 0.055)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    run_python("-c", "\n".join(block for block in blocks if "cupy" not in block))
    assert Path("velocity.png").exists()


def test_stub_declares_what_the_module_has():
    declared = {
        node.target.id if isinstance(node, ast.AnnAssign) else node.name
        for node in ast.parse((PACKAGE / "_core.pyi").read_text()).body
        if not isinstance(node, ast.ImportFrom)
    }
    public = [{n for n in names if n[0] != "_"} for names in (declared, dir(halocorr._core))]
    assert public[0] == public[1]


def test_version_is_that_of_the_program():
    assert halocorr.__version__ in run("--version").stdout.split()
