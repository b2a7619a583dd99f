"""Results of the commands, as xarray datasets."""

import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._extras import require
from ._options import wrong_type

if TYPE_CHECKING:
    import xarray


def times_of(dates: Any) -> Any:
    """From YYYYMMDD."""
    spelled = [f"{date[:4]}-{date[4:6]}-{date[6:]}" for date in np.asarray(dates).astype(str)]
    return np.array(spelled, "datetime64[ns]")


def with_labels(dataset: "xarray.Dataset") -> "xarray.Dataset":
    """Dates and pairs become indexes. Every release has stored what they are made from."""
    texts = {name: own for name, own in dataset.variables.items() if own.dtype.kind == "S"}
    labelled = dataset.assign({name: own.astype(str) for name, own in texts.items()})
    if "dates" in labelled:
        labelled = labelled.assign_coords(time=("date", times_of(labelled["dates"])))
        labelled = labelled.swap_dims(date="time")
    if "pair_dates" in labelled:
        both = labelled["pair_dates"].values
        names = np.array(["_".join(pair) for pair in both])
        labelled = labelled.assign_coords(
            pair=names,
            pair_name=("pair", names),
            reference_time=("pair", times_of(both[:, 0])),
            secondary_time=("pair", times_of(both[:, 1])),
        )
    if "reference_cell" in labelled.attrs:
        # Unlike its row and column, the cell's coordinates still hold in a selection.
        grid = ("y", "x") if "y" in labelled.dims else ("row", "col")
        for name, place in zip(grid, labelled.reference_cell, strict=True):
            labelled.attrs[f"reference_{name}"] = labelled[name].values[place]
    return labelled


def open(
    path: str | os.PathLike[str], group: str | None = None, **options: Any
) -> "xarray.Dataset":
    """Opens a command's result lazily: a layer is read only when, and as far as, it is used.

    Layers with dates have the dimension `time`, and `pair` is indexed by names such as
    "20230109_20230121". With rioxarray, `.rio.crs` and `.rio.transform()` give the map.

    Args:
        path: The result, or the folder of `halocorr displacement`, for its time series.
        group: A part of the file: "blocks", "lags" or "spectrum" of `correlate`, or "score" of
            `match`.
        options: For `xarray.open_dataset`, such as `chunks`.

    Example:
        >>> with halocorr.open("stack.nc") as dataset:  # doctest: +SKIP
        ...     gamma = dataset.coherence.sel(pair="20230109_20230121").values
    """
    if not isinstance(path, str | os.PathLike):
        raise wrong_type("path", "a file's name", path)
    reader = require("xarray", "xarray")
    require("h5netcdf", "xarray")
    if importlib.util.find_spec("rioxarray"):
        importlib.import_module("rioxarray")  # That adds the accessor `.rio`.
    file = Path(path).expanduser()
    if file.is_dir():
        file /= "timeseries.nc"
    file.stat()
    if not require("h5py", "xarray").is_hdf5(file):
        raise ValueError(f"path {file} is not an HDF5 file, so it is no result of halocorr.")

    def read(**more: Any) -> Any:
        settings = {"engine": "h5netcdf", "decode_coords": "all", "decode_timedelta": False}
        return reader.open_dataset(file, **(settings | options | more))

    root = read()
    if group is None:
        dataset = with_labels(root)
        dataset.set_close(root.close)
        return dataset
    with root:
        # The layers' grid mapping is in the root, where xarray does not look.
        part: xarray.Dataset = read(group=group, decode_coords=True)
        for layer in list(part.data_vars.values()):
            if mapping := layer.attrs.pop("grid_mapping", None):
                layer.encoding["grid_mapping"] = mapping
                part.coords[mapping] = root[mapping].load()
        part.attrs.update(root.attrs)
        part.coords.update({name: root[name] for name in part.dims if name in root.coords})
    return part
