"""The packages that only `open` and `plot` need."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        advice = f"Install halocorr with its extra '{extra}', or pip install {error.name}."
        raise ModuleNotFoundError(f"{error}. {advice}", name=error.name) from error
