"""Every way of storing the same samples gives the same bits."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    ALL_LAYERS,
    as_parts,
    assert_same_bits,
    coherence,
    halocorr,
    last_report,
    refused,
    save_hdf5,
    save_pair,
)


def npy(convert, version=None):
    def save(image):
        with open("x.npy", "wb") as file:
            np.lib.format.write_array(file, convert(image), version)
        return ["x.npy"]

    return save


def hdf5(convert=lambda image: image, **options):
    def save(image):
        save_hdf5("x.h5", convert(image), "group/slc", **options)
        return ["x.h5"]

    return save


def headerless(part, dtype, order, offset=0):
    def save(image):
        Path("x.slc").write_bytes(b"#" * offset + as_parts(image, part).tobytes())
        layout = ["--dtype", dtype, "--byte-order", order, "--offset", offset]
        return ["x.slc", "--shape", "61x83", *layout]

    return save


def after_user_block(**options):
    def save(image):
        with h5py.File("x.h5", "w", userblock_size=1024) as file:
            file.create_dataset("slc", data=image, **options)
        return ["x.h5"]

    return save


def indexed(*maxshape, chunks=(8, 10)):
    """The limits on growth decide the kind of chunk index."""

    def save(image):
        with h5py.File("x.h5", "w", libver=("v110", "v110")) as file:
            file.create_dataset("slc", data=image, chunks=chunks, maxshape=maxshape)
        return ["x.h5"]

    return save


def virtual(image):
    save_hdf5("source.h5", image)
    layout = h5py.VirtualLayout(image.shape, image.dtype)
    layout[:] = h5py.VirtualSource("source.h5", "slc", image.shape)
    with h5py.File("x.h5", "w") as file:
        file.create_virtual_dataset("slc", layout)
    return ["x.h5"]


def second_plane(image):
    save_hdf5("x.h5", np.stack([image[::-1], image]), chunks=(2, 9, 50))
    return ["x.h5:/slc", "--band", 2]


def behind_external_link(image):
    save_hdf5("other.h5", image)
    with h5py.File("x.h5", "w") as file:
        file["decoy"] = np.ones_like(image)
        file["link"] = h5py.ExternalLink("other.h5", "/slc")
    return ["x.h5:/link"]


STORES = {
    "npy big-endian": npy(lambda image: image.astype(">c8")),
    "npy Fortran": npy(np.asfortranarray),
    "npy complex128, version 2": npy(lambda image: image.astype(">c16"), (2, 0)),
    "npy int16 fields": npy(lambda image: as_parts(image, "<i2")),
    "hdf5 plane": second_plane,
    "raw complex64": headerless("<f4", "complex64", "little"),
    "raw complex64 big-endian": headerless(">f4", "COMPLEX64", "Big", offset=13),
    "raw cint16": headerless("<i2", "cint16", "little", offset=2),
    "raw cint16 big-endian": headerless(">i2", "cint16", "big"),
    "hdf5": hdf5(),
    "hdf5 float16": hdf5(lambda image: as_parts(image, "<f2")),
    "hdf5 float64": hdf5(lambda image: image.astype(complex), chunks=(9, 50), shuffle=True),
    "hdf5 int16 big-endian": hdf5(lambda image: as_parts(image, ">i2", ("real", "imag"))),
    "hdf5 parts swapped": hdf5(lambda image: as_parts(1j * image.conj() + 0, "f4", ("i", "r"))),
    "hdf5 chunks": hdf5(chunks=(16, 30)),
    "hdf5 gzip": hdf5(chunks=(16, 30), compression="gzip"),
    "hdf5 gzip and shuffle": hdf5(chunks=(7, 83), compression="gzip", shuffle=True),
    "hdf5 thousands of chunks": hdf5(chunks=(1, 1), compression="gzip"),
    "hdf5 thousands of ordered chunks": hdf5(chunks=(1, 1), shuffle=True, track_order=True),
    "hdf5 thousands of chunks in a fixed array": indexed(61, 83, chunks=(1, 1)),
    "hdf5 checksums": hdf5(chunks=(16, 30), compression="gzip", fletcher32=True),
    "hdf5 user block": after_user_block(),
    "hdf5 user block and chunks": after_user_block(chunks=(16, 30)),
    "hdf5 fixed array": indexed(61, 83),
    "hdf5 growing rows": indexed(None, 83),
    "hdf5 growing columns": indexed(61, None),
    "hdf5 growing both ways": indexed(None, None),
    "hdf5 virtual": virtual,
    "hdf5 external storage": hdf5(external="source.h5"),
    "hdf5 external link": behind_external_link,
}


@pytest.mark.parametrize("store", STORES.values(), ids=STORES.keys())
def test_format_does_not_change_the_bits(pair, device, store):
    common = ["b.npy", *ALL_LAYERS, "--region", "3:60,5:80", "--memory", "100KiB"]
    assert_same_bits(
        coherence(*store(pair[0]), *common, device=device),
        coherence("a.npy", *common, device=device),
    )


def test_headerless_pair_of_mixed_types_with_mask_and_phase(pair, device):
    mask, phase = (abs(pair[0]) > 80).astype(np.uint8), pair[1].imag
    as_parts(pair[0], ">i2").tofile("a.slc")
    pair[1].astype(">c8").tofile("b.slc")
    mask.tofile("mask.bin")
    phase.astype(">f4").tofile("phase.bin")
    np.save("mask.npy", mask)
    np.save("phase.npy", phase)
    layout = ["--shape", "61x83", "--dtype", "cint16,complex64", "--byte-order", "big"]
    raw = ["a.slc", "b.slc", *layout, "--mask", "mask.bin", "--flatten", "phase.bin"]
    described = ["a.npy", "b.npy", "--mask", "mask.npy", "--flatten", "phase.npy"]
    assert_same_bits(coherence(*raw, device=device, ranks=3), coherence(*described, device=device))


def test_declared_no_data_and_unwritten_chunks_read_as_nan(pair, device):
    a, fill = pair[0], np.complex64(-9999)
    a[5, 5], a[6, 6] = fill, fill + 1j
    mask = np.ones(a.shape, np.int16)
    mask[9, 9] = -1
    with h5py.File("x.h5", "w") as file:
        slc = file.create_dataset("slc", a.shape, a.dtype, chunks=(16, 16), fillvalue=fill)
        slc[:48] = a[:48]
        slc.attrs["_FillValue"] = fill
        file["mask"] = mask
        file["mask"].attrs["_FillValue"] = np.array([-1], ">i2")
    a[48:] = a[5, 5] = np.nan
    np.save("mask.npy", mask == 1)
    np.save("a.npy", a)
    assert_same_bits(
        coherence("x.h5", "b.npy", "--mask", "x.h5", device=device),
        coherence("a.npy", "b.npy", "--mask", "mask.npy", device=device),
    )


@pytest.mark.parametrize(
    "store", [virtual, hdf5(external="source.h5")], ids=["virtual", "external"]
)
def test_file_behind_a_dataset_is_protected_and_must_be_whole(pair, store):
    job = ["coherence", *store(pair[0]), "b.npy", "-o"]
    refused([*job, "source.h5", "--overwrite"], "would overwrite the input")
    os.truncate("source.h5", 20000)
    refused([*job, "out.h5"], "source.h5", "truncated")
    os.remove("source.h5")
    refused([*job, "out.h5"], "source.h5")


@pytest.mark.parametrize(
    ("attributes", "marker"),
    [
        ({"_FillValue": -9999.9}, -9999.9),
        ({"_FillValue": "-9999"}, -9999),
        ({"_FillValue": np.nan, "missing_value": -9999}, -9999),
        ({}, 9.969209968386869e36),
    ],
)
def test_ways_of_declaring_no_data(attributes, marker):
    np.save("a.npy", np.ones((70, 70), np.complex64))
    with h5py.File("phase.h5", "w") as file:
        phase = file.create_dataset("phase", (70, 70), "f4", chunks=(1, 1), fillvalue=marker)
        phase[:60] = 0
        phase.attrs.update(attributes)
    layer = coherence("a.npy", "a.npy", "--flatten", "phase.h5")["coherence"]
    assert np.isnan(layer[60:]).all()
    assert np.isfinite(layer[:60]).all()


def test_boolean_mask_from_h5py(pair):
    mask = abs(pair[0]) > 80
    np.save("mask.npy", mask)
    save_hdf5("mask.h5", mask)
    layers = coherence("a.npy", "b.npy", "--mask", "mask.h5")
    assert np.isnan(layers["coherence"][~mask]).all()
    assert_same_bits(layers, coherence("a.npy", "b.npy", "--mask", "mask.npy"))


def test_chunks_are_read_once_where_memory_allows_and_again_where_not():
    a, _ = save_pair((600, 3000))
    save_hdf5("a.h5", a, chunks=(200, 100), compression="gzip", compression_opts=1)
    with h5py.File("a.h5") as file:
        stored = file["slc"].id.get_storage_size()
    cached = coherence("a.h5", "a.h5")
    assert last_report()["per_rank"][0]["tiles"] > 3
    assert last_report()["bytes_read"] == 2 * stored
    assert_same_bits(coherence("a.h5", "a.h5", "--memory", "8MiB"), cached)
    done = halocorr("coherence", "a.h5", "a.h5", "-o", "again.h5", "--memory", "8MiB")
    assert "decoded more than once" in done.stderr


def test_odd_characters_in_names_stay_text(pair):
    folder = Path("2018-08-13T05:42 Zürich's $(touch x)")
    folder.mkdir()
    save_hdf5(folder / "a:1.h5", pair[0])
    latin1 = os.fsdecode(b"b\xfc.npy")
    os.rename("b.npy", latin1)
    halocorr("coherence", f"{folder}/a:1.h5:/slc", latin1, "-o", folder / "out:1.h5", ranks=2)
    with h5py.File(folder / "out:1.h5") as file:
        assert file.attrs["reference"] == f"{folder}/a:1.h5:/slc"
        assert file.attrs["secondary"] == "b\\xfc.npy"
        assert "'2018-08-13T05:42 Zürich'\\''s $(touch x)/out:1.h5'" in file.attrs["history"]


def test_several_datasets_are_listed(pair):
    save_hdf5("x.h5", pair[0], "HH")
    save_hdf5("x.h5", pair[1], "VV")
    refused(["coherence", "x.h5", "b.npy", "-o", "out.h5"], "/HH (61x83)", "/VV", "x.h5:/dataset")
    refused(["coherence", "x.h5:/HV", "b.npy", "-o", "out.h5"], "no dataset /HV", "/VV")


@pytest.mark.parametrize(
    ("store", "phrase"),
    [
        (npy(lambda image: image[None]), "two dimensions"),
        (npy(lambda image: image[:0]), "empty"),
        (npy(lambda image: image.astype(object)), "not a type of sample"),
        (hdf5(lambda image: image[0]), "no 2-D dataset"),
        (hdf5(compression="lzf"), "lzf"),
        (lambda _: ["."], "folder"),
        (lambda _: ["absent.npy"], "No such file"),
        (lambda _: ["a.npy:/slc"], "not an HDF5 file"),
        (lambda image: headerless("<f4", "", "")(image)[:1], "--shape and --dtype"),
        (headerless("<f4", "cint16", "little"), "holds 40504 bytes"),
        (
            lambda image: [*headerless("<i2", "cint16", "big")(image), "--shape", f"{2**40}x99"],
            "limits",
        ),
    ],
)
def test_unusable_input_is_refused_with_its_cause(pair, store, phrase):
    refused(["coherence", *store(pair[0]), "b.npy", "-o", "out.h5"], phrase)


def test_packed_values_are_refused(pair):
    with h5py.File("phase.nc", "w") as file:
        file.create_dataset("phase", data=np.ones((61, 83), np.int16)).attrs["scale_factor"] = 0.01
    refused(["coherence", "a.npy", "b.npy", "--flatten", "phase.nc", "-o", "x.h5"], "scale_factor")
