"""Whole stacks as processors leave them: one file of many dates, and the lists of GAMMA."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
from frames import dates_of, random_stack
from harness import (
    as_parts,
    assert_same_bits,
    halocorr,
    info,
    make_result,
    read_datasets,
    refused,
)
from linking import save_stack

DATES = dates_of(4)
SNAP_NAMES = [
    f"IW1_VV_{role}_{day}2020"
    for role, day in (("slv1", "01Jan"), ("mst", "13Jan"), ("slv2", "25Jan"), ("slv3", "06Feb"))
]


@pytest.fixture
def stack():
    return np.round(random_stack((21, 34), 4)) + 0


def miaplpy(stack):
    with h5py.File("slcStack.h5", "w") as file:
        file.create_dataset("slc", data=stack[::-1], chunks=(3, 8, 16))
        file["date"], file["bperp"] = np.bytes_(DATES[::-1]), np.zeros(4, np.float32)
        file.attrs["WAVELENGTH"] = "0.05546576"
    return ["slcStack.h5"]


def numpy_cube(stack):
    np.save("cube.npy", stack)
    return ["cube.npy", "--dates", ",".join(DATES)]


def virtual_stack(stack):
    """The dates are in the metadata, a description, a file's name and a folder's name."""
    os.mkdir(DATES[3])
    stems = ["a", "b", DATES[2], f"{DATES[3]}/image"]
    labels = [
        f'<Metadata domain="slc"><MDI key="Date">{DATES[0]}</MDI></Metadata>',
        f"<Description>{DATES[1]}</Description>",
        "",
        "",
    ]
    bands = "".join(
        f'<VRTRasterBand band="{i + 1}" dataType="CFloat32">{labels[i]}<SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{sar.isce(stack[i], stems[i])}</SourceFilename>'
        "</SimpleSource></VRTRasterBand>"
        for i in range(4)
    )
    size = 'rasterXSize="34" rasterYSize="21"'
    Path("slc_stack.vrt").write_text(f"<VRTDataset {size}>{bands}</VRTDataset>")
    return ["slc_stack.vrt"]


def dimap(stack):
    os.mkdir("stack.data")
    names = ["elevation"]
    sar.envi(np.ones((21, 34), ">f4"), "stack.data/elevation")
    for image, name in zip(stack, SNAP_NAMES, strict=True):
        for own, values in ((name, image), (name.replace("VV", "VH"), image[::-1])):
            for part, samples in (("i", values.real), ("q", values.imag)):
                names.append(f"{part}_{own}")
                sar.envi(samples.astype(">f4"), f"stack.data/{names[-1]}")
    files = "".join(
        f'<Data_File><DATA_FILE_PATH href="stack.data/{name}.hdr"/>'
        f"<BAND_INDEX>{i}</BAND_INDEX></Data_File>"
        for i, name in enumerate(names)
    )
    text = f"<Dimap_Document><Data_Access>{files}</Data_Access></Dimap_Document>"
    Path("stack.dim").write_text(text)
    return ["stack.dim", "--polarization", "VV"]


def znap(stack):
    """GDAL writes each band, and the attributes are made those of SNAP."""
    os.mkdir("stack.znap")
    Path("stack.znap/.zgroup").write_text('{"zarr_format": 2}')
    Path("stack.znap/.zattrs").write_text('{"product_name": "stack", "product_type": "SLC"}')
    for image, name in zip(stack, SNAP_NAMES, strict=True):
        for part, values in (("i", image.real), ("q", image.imag)):
            options = ["-of", "Zarr", "-co", "COMPRESS=ZLIB", "-co", "BLOCKSIZE=16,16"]
            plain = sar.envi(values.astype("<f4"), "plain")
            sar.gdal("gdal_translate", *options, "-a_nodata", 0, plain, "band.zarr")
            folder = Path("band.zarr/band").rename(f"stack.znap/{part}_{name}")
            attributes = {"_ARRAY_DIMENSIONS": ["y", "x"], "no_data_value_used": True}
            (folder / ".zattrs").write_text(json.dumps(attributes))
            for rest in Path("band.zarr").iterdir():
                rest.unlink()
            os.rmdir("band.zarr")
    return ["stack.znap/"]


def gmtsar(stack):
    """Sentinel-1's days count from 0, and those of ALOS from 1."""
    names = [f"S1_{DATES[0]}_ALL_F1", "second", "third", f"S1_{DATES[3]}_ALL_F1"]
    for i, (image, name) in enumerate(zip(stack, names, strict=True)):
        as_parts(image, "<f4" if i == 3 else "<i2").tofile(f"{name}.SLC")
        sensor, day = (5, 12 * i + 1) if i == 2 else (10, 12 * i)
        Path(f"{name}.PRM").write_text(
            f"num_valid_az   \t= 7\nnum_patches\t\t= 3\nnum_rng_bins\t\t= 30\nnum_lines\t= 99\n"
            f"dtype\t\t\t= {'c' if i == 3 else 'a'}\nSC_identity\t\t= {sensor}\n"
            f"SC_clock_start\t\t= 2020{day:03}.0800\nradar_wavelength\t= 0.0554658\n"
            f"rng_samp_rate\t\t= 64345238.125714\nSLC_file\t= {name}.SLC\nnum_rng_bins = 34\n"
        )
    return [f"{names[0]}.PRM", *(f"{name}.SLC" for name in names[1:])]


def rslc_tab(stack):
    os.mkdir("rslc")
    lines = []
    for i in (1, 0, 3, 2):
        date = DATES[i]
        name = sar.gamma(stack[i], f"rslc/{date}", date=f"{date[:4]} {date[4:6]} {date[6:]}")
        header = Path(f"{name}.par").rename(f"{name}.par" if i else "rslc/first.slc_par")
        lines.append(f"{name} \t{header}\n")
    Path("RSLC_tab").write_text("".join(lines))
    return ["@RSLC_tab"]


SAVERS = [miaplpy, numpy_cube, virtual_stack, dimap, gmtsar, rslc_tab]


@pytest.mark.parametrize("save", [*SAVERS, pytest.param(znap, marks=sar.needs_gdal)])
def test_stack_has_the_bits_of_its_images_one_by_one(stack, save):
    words = save(stack)
    plain = save_stack(stack)
    for job in (["stack", "--layers", "coherence,interferogram"], ["link", "--window", "5x7"]):
        expected = read_datasets(make_result(*job, *plain))
        assert_same_bits(read_datasets(make_result(*job, *words)), expected)


def test_wavelengths_of_miaplpy_and_gmtsar_are_read(stack):
    for save, wavelength in ((miaplpy, 0.05546576), (gmtsar, 0.0554658)):
        with h5py.File(make_result("stack", *save(stack))) as file:
            assert file.attrs["wavelength"] == wavelength
    assert info("second.SLC")["format"] == "gmtsar"
    os.truncate("second.SLC", 100)
    refused(["info", "second.SLC"], "second.PRM", "100 bytes")


def test_phases_go_with_the_planes_of_one_file(stack):
    phases = np.random.default_rng(0).random(stack.shape, np.float32)
    np.save("phases.npy", phases)
    single = [f"--flatten={sar.envi(phase, f'phase{i}')}" for i, phase in enumerate(phases)]
    expected = read_datasets(make_result("stack", *save_stack(stack), *single))
    cube = ["stack", *numpy_cube(stack)]
    for given in (single, ["--flatten", "phases.npy"]):
        assert_same_bits(read_datasets(make_result(*cube, *given)), expected)
    refused([*cube, single[0], "-o", "x.h5"], "has 1 planes", "4 images")
    refused([*cube[:2], "--dates", DATES[0], "-o", "x.h5"], "1 dates for 4")


def test_product_of_two_polarizations_is_refused_until_one_is_chosen(stack):
    refused(["stack", dimap(stack)[0], "-o", "x.h5"], "occurs twice", "VH")
    refused(["stack", "stack.dim", "--polarization", "HH", "-o", "x.h5"], "no complex band in HH")


def test_itab_counts_the_images_from_1_as_they_are_listed(stack):
    rslc_tab(stack)
    Path("itab").write_text("   1    1    1  1\n   2    1    2  1\n   1    4    3  0\n 4 3 4 1\n")
    words = ["RSLC_tab", "--pairs", "itab", "-o"]
    assert "GAMMA's itab" in halocorr("stack", *words, "out.h5").stderr
    names = read_datasets("out.h5")["pair_name"].tolist()
    assert names == [b"20200101_20200113", b"20200125_20200206"]
    refused(["displacement", *words, "x"], "order of their dates")
    Path("itab").write_text("0 1 1 1\n")
    refused(["stack", *words, "x.h5"], "line 1", "from 1 to 4")
    os.remove("rslc/first.slc_par")
    refused(["stack", *words, "x.h5"], "RSLC_tab, line 2", "first.slc_par")
