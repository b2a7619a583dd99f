import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from cubes import deconvolve, expected_residual, ring
from harness import assert_same_bits, halocorr, last_report, read_datasets, refused
from PIL import Image

fits = pytest.importorskip("astropy.io.fits")
RANGE = ["--wavelengths", "1.5:2.4"]
RING = ring((128, 128), (64, 64), 20, 45)


def simulate(*words, name="cube.h5"):
    halocorr("simulate", "cube", "-o", name, "--overwrite", *words)
    return fits.getdata(name) if name.endswith("fits") else read_datasets(name)["cube"]


@pytest.mark.parametrize("seed", range(8))
def test_residual_is_that_of_the_definition(device, seed):
    random = np.random.default_rng(seed)
    shape = (1, 1) if seed == 7 else random.integers(2, 150 if seed == 0 else 45, 2)
    order = [2, 0, 1, 2, 3, 4, 2, 2][seed]
    wavelengths = random.permutation(
        np.linspace(1, [1.7, 1.1, 3][seed % 3], 14) + random.random(14) / 200
    )
    centre = random.uniform(-0.2, 1.2, 2) * shape
    basis = ["inverse", "wavelength"][seed % 2]
    protect = (*(random.random(2) * shape), 2.5) if seed in (1, 2, 3) else None
    cube = random.normal(0, 100, (14, *shape)).astype([">i2", "f4", "f8"][seed % 3])
    np.save("cube.npy", cube)
    np.savetxt("waves.txt", wavelengths)
    words = ["--wavelengths", "waves.txt", "--center={},{}".format(*centre), "--order", order]
    words += ["--protect={},{},{}".format(*protect)] if protect else []
    found = deconvolve("cube.npy", *words, "--basis", basis, "--model", device=device)

    expected = expected_residual(cube, wavelengths, centre, order, basis, protect)
    tolerance = 2e-5 * max(np.nanmax(abs(expected), initial=0), abs(cube).max())
    np.testing.assert_allclose(found["residual"], expected, atol=tolerance, rtol=0)
    np.testing.assert_allclose(found["model"], cube - expected, atol=tolerance, rtol=0)
    mean = np.ma.masked_invalid(expected).mean(0).filled(np.nan)
    np.testing.assert_allclose(found["collapsed"], mean, atol=tolerance, rtol=0)
    np.testing.assert_array_equal(found["wavelength"], wavelengths)


def test_speckles_go_and_the_companion_appears(device, real_data):
    star, both = (real_data("speckle") / f"{name}.fits" for name in ("star", "star_and_companion"))
    cube = fits.getdata(star)
    assert cube[:, RING].std() >= 400 * deconvolve(star, device=device)["residual"][:, RING].std()

    holed = np.where(np.random.default_rng(0).random(cube.shape) < 0.01, np.nan, cube)
    np.save("holed.npy", holed)
    residual = deconvolve("holed.npy", *RANGE, device=device)["residual"][:, RING]
    np.testing.assert_array_equal(np.isnan(residual), np.isnan(holed[:, RING]))
    assert np.nanstd(holed[:, RING]) >= 200 * np.nanstd(residual)

    assert np.argmax(fits.getdata(both).mean(0) * RING) != 82 * 128 + 33
    for words, share in (([], 0.5), (["--protect", "82,33,6"], 0.95)):
        collapsed = deconvolve(both, *words, device=device)["collapsed"]
        assert np.argmax(np.where(RING, collapsed, 0)) == 82 * 128 + 33
        assert share <= collapsed[82, 33] / 6.08e-05 <= 1.05


def test_off_centre_star_with_descending_wavelengths_and_every_kind_of_hole(device):
    words = [
        "--shape",
        "91x120",
        "--planes",
        40,
        "--wavelengths",
        "2.4:1.5",
        "--center",
        "30.5,70.25",
    ]
    cube = simulate(*words, "--holes", 0.01, "--companion", "60,40,0.02", name="cube.fits")
    cube = cube.copy()
    cube[:, ring((91, 120), (30.5, 70.25), 0, 5)] = np.nan
    cube[7] = cube[:, :3] = cube[20, 50] = cube[:, :, 100] = np.nan
    cube[3, 40, 40] = np.inf
    fits.writeto("holed.fits", cube, fits.getheader("cube.fits"))
    found = deconvolve("holed.fits", *words[-2:], "--quicklook", "look.png", device=device)
    assert np.isnan(found["residual"][~np.isfinite(cube)]).all()
    near = ring((91, 120), (30.5, 70.25), 10, 25)
    assert np.nanstd(cube[:, near]) > 100 * np.nanstd(found["residual"][:, near])
    far = ring((91, 120), (60, 40), 0, 20)
    assert np.nanargmax(np.where(far, found["collapsed"], 0)) == 60 * 120 + 40
    picture = np.asarray(Image.open("look.png").convert("L"))
    before, after = np.array_split(picture[36:-52], 2, axis=1)
    assert abs(before[:, :300].astype(int) - after[:, :300]).mean() > 10


@pytest.mark.parametrize("exposures", [1, 3])
def test_bits_do_not_depend_on_ranks_or_memory(device, exposures):
    simulate("--shape", "150x37", "--planes", 12, "--holes", 0.02, "--exposures", exposures)
    words = ["cube.h5", "--model", "--protect", "100,9,3"]
    expected = deconvolve(*words, device=device)
    for ranks, memory in ((2, "1500KiB"), (3, "2G"), (7, "2G"))[: 4 - exposures // 2]:
        assert_same_bits(
            deconvolve(*words, "--memory", memory, ranks=ranks, device=device), expected
        )
        report = last_report()
        assert report["work_total"] == report["work_computed"] == 150 * exposures
        assert report["bytes_written"] == 25 * 150 * 37 * 4 * exposures
        assert all(rank["work_computed"] > 0 for rank in report["per_rank"])


def test_every_exposure_is_done_alone_along_either_axis(device):
    cube = simulate("--shape", "20x31", "--planes", 8, "--exposures", 3, name="cube.fits")
    found = deconvolve("cube.fits", device=device)
    assert found["residual"].shape == (3, 8, 20, 31)
    np.save("last.npy", cube[2])
    alone = deconvolve("last.npy", *RANGE, device=device)
    np.testing.assert_allclose(found["residual"][2], alone["residual"], atol=1e-5)
    np.testing.assert_allclose(found["collapsed"][2], alone["collapsed"], atol=1e-5)

    np.save("one.npy", cube[2:])
    np.testing.assert_array_equal(
        deconvolve("one.npy", *RANGE, device=device)["residual"][0], alone["residual"]
    )

    fits.writeto("bare.fits", cube.swapaxes(0, 1))
    swapped = deconvolve("bare.fits", *RANGE, device=device, ranks=2)
    np.testing.assert_array_equal(swapped["residual"][:, 2], alone["residual"])
    np.testing.assert_array_equal(swapped["collapsed"][2], alone["collapsed"])


def test_axis_of_wavelength_is_the_one_that_the_file_marks():
    simulate("--shape", "6x7", "--planes", 4, "--exposures", 4)
    halocorr("deconvolve", "cube.h5", "-o", "out.h5", *RANGE)
    with h5py.File("out.h5") as file:
        assert file["residual"].dims[1][0].name == "/wavelength"
    times = fits.Header({"CTYPE4": "TIME", "CRVAL4": 58000, "CDELT4": 1})
    fits.writeto("night.fits", np.ones((4, 5, 6, 7)), times)
    assert len(deconvolve("night.fits", *RANGE)["wavelength"]) == 5


def test_extension_is_named_with_its_version():
    units = [fits.ImageHDU(np.ones((3 + n, 5, 6)), name="SCI", ver=n) for n in (1, 2)]
    fits.HDUList([fits.PrimaryHDU(), *units]).writeto("two.fits")
    assert len(deconvolve("two.fits[sci, 2]", *RANGE)["wavelength"]) == 5
    refused(["info", "two.fits[SCI,3]"], "[SCI] [SCI,2]")
    Path("padded.fits").write_bytes(Path("two.fits").read_bytes() + bytes(2 * 2880))
    refused(["info", "padded.fits[SCI,3]"], "[SCI] [SCI,2]")


def test_disc_to_protect_that_misses_the_field_gets_a_warning():
    simulate("--shape", "9x12", "--planes", 6)
    job = ["deconvolve", "cube.h5", "-o", "out.h5", "--overwrite", "--protect"]
    assert "protects nothing" in halocorr(*job, "12,3,3").stderr
    assert "protects nothing" not in halocorr(*job, "3,12,3").stderr


def test_result_of_nothing_but_nan_and_a_misleading_name_get_warnings():
    cube = np.full((4, 12, 6), np.nan)
    np.save("cube.npy", cube)
    job = ["deconvolve", "cube.npy", "--wavelengths", "1:1.01", "--device", "cpu", "--quiet", "-o"]
    message = halocorr(*job, "none.fits.gz").stderr
    assert "all of the result is NaN" in message
    assert "none.fits.gz is written as uncompressed HDF5" in message
    cube[:, 9:] = 1
    np.save("cube.npy", cube)
    assert halocorr(*job, "some.fits", ranks=2).stderr == ""


def test_muse_cube_keeps_its_header_and_coordinates(device, real_data):
    wcs = pytest.importorskip("astropy.wcs")
    source = real_data("muse") / "subcub_mosaic.fits"
    expected = deconvolve(source, "--model", device=device)
    np.testing.assert_allclose(expected["wavelength"], 4750 + 1.25 * np.arange(500))
    assert np.isfinite(expected["residual"]).mean() > 0.99
    halocorr("deconvolve", source, "-o", "é.fits", "--model", "--device", device, ranks=2)
    with fits.open("é.fits") as result, fits.open(source) as original:
        result.verify("exception")
        for unit in result:
            np.testing.assert_array_equal(unit.data, expected[unit.name.lower()])
        assert [unit.name for unit in result] == ["RESIDUAL", "COLLAPSED", "MODEL", "WAVELENGTH"]
        assert result[0].header["INSTRUME"] == original[0].header["INSTRUME"]
        assert result["WAVELENGTH"].header["BUNIT"] == "Angstrom"
        place = wcs.WCS(original["DATA"].header).all_pix2world([[3, 17, 400]], 0)
        np.testing.assert_array_equal(
            wcs.WCS(result[0].header).all_pix2world([[3, 17, 400]], 0), place
        )
        sky = wcs.WCS(result["COLLAPSED"].header).all_pix2world([[3, 17]], 0)
        np.testing.assert_array_equal(sky, place[:, :2])


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ({"CRVAL3": 10, "CRPIX3": 2, "CDELT3": 2, "PC3_3": -0.5}, [11, 10, 9, 8]),
        ({"CRVAL3": 10, "CRPIX3": 1, "CDELT3": 1, "CD3_3": 3}, [10, 13, 16, 19]),
        ({"CTYPE3": "WAVE-LOG", "CRVAL3": 10, "CDELT3": 1}, 10 * np.exp([0.1, 0.2, 0.3, 0.4])),
        ({"DC-FLAG": 1, "CRVAL3": 3, "CD3_3": 0.1}, 10 ** np.array([3.1, 3.2, 3.3, 3.4])),
    ],
)
def test_wavelengths_follow_the_fits_standard(cards, expected):
    fits.writeto("cube.fits", np.ones((4, 5, 6), np.uint16), fits.Header(cards))
    # With its flux conserved, a flat cube is a parabola in wavelength.
    halocorr("deconvolve", "cube.fits", "-o", "out.fits", "--basis", "wavelength")
    np.testing.assert_allclose(fits.getdata("out.fits", "WAVELENGTH"), expected)
    assert np.nanmax(abs(fits.getdata("out.fits"))) < 1e-5


def test_list_of_wavelengths_as_people_save_it():
    np.save("cube.npy", np.ones((4, 5, 6)))
    text = "Wavelength (um)\r\n\r\n# J band\r\n1.1, 1.2\r\n 1.3e0\t# third\r\n1.5"
    Path("my list.csv").write_text(text, encoding="utf-8-sig")
    assert deconvolve("cube.npy", "--wavelengths", "my list.csv")["wavelength"].tolist() == [
        1.1,
        1.2,
        1.3,
        1.5,
    ]


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["cube.npy"], "states no wavelengths"),
        (["cube.npy", *RANGE, "--order", 4], "needs 5 planes"),
        (["cube.npy", *RANGE, "--order", 99], "--order 99"),
        (["cube.npy", "--wavelengths", "2:2"], "must differ"),
        (["cube.npy", "--wavelengths", "0:2"], "not positive"),
        (["cube.npy", "--wavelengths", "1.5-2"], "FIRST:LAST"),
        (["cube.npy", "--wavelengths", "three.txt"], "lists 3 wavelengths"),
        (["cube.npy", "--wavelengths", "word.txt"], "line 2"),
        (["cube.npy", *RANGE, "--center", "1e9,0"], "--center"),
        (["cube.npy", *RANGE, "--protect", "1,2"], "ROW,COL,RADIUS"),
        (["cube.npy", *RANGE, "--memory", "1KiB"], "one tile needs"),
        (["flat.npy", *RANGE], "3 dimensions"),
        (["radio.fits"], "CTYPE3 'FREQ'"),
        (["times.fits"], "CTYPE3 'TIME'"),
        (["speeds.fits"], "CUNIT3 'km s-1'"),
        (["times.fits.gz"], "gunzip"),
        (["cube.npy", "--wavelengths", "radio.fits"], "not a text file"),
    ],
)
def test_bad_request_is_refused(words, phrase):
    np.save("cube.npy", np.ones((4, 5, 6)))
    np.save("flat.npy", np.ones((5, 6)))
    Path("three.txt").write_text("1 2 3")
    Path("word.txt").write_text("1 2\n3 four")
    for name, card in {
        "radio.fits": {"CTYPE3": "FREQ"},
        "times.fits": {"CTYPE3": "TIME"},
        "times.fits.gz": {},
        "speeds.fits": {"CUNIT3": "km s-1"},
    }.items():
        fits.writeto(name, np.ones((4, 5, 6)), fits.Header({**card, "CRVAL3": 1e9, "CDELT3": 1e8}))
    refused(["deconvolve", *words, "-o", "out.h5"], phrase)


def test_simulated_cube_is_the_same_on_any_ranks_and_in_either_format():
    words = ["--shape", "33x20", "--planes", 5, "--seed", 3, "--noise", 0.1, "--holes", 0.1]
    cube = simulate(*words)
    halocorr("simulate", "cube", "-o", "three.fits", *words, ranks=3)
    np.testing.assert_array_equal(fits.getdata("three.fits"), cube)
    assert 0.07 < np.isnan(cube).mean() < 0.13


def test_result_of_format_version_1_opens_whole():
    """data/README.md says how it was made."""
    path = Path(__file__).parent / "data/format_version_1_deconvolve.h5"
    simulate("--shape", "9x12", "--planes", 6, "--seed", 1, "--noise", 0.1)
    stored, again = read_datasets(path), deconvolve("cube.h5")
    assert stored.keys() == again.keys()
    for name, values in stored.items():
        np.testing.assert_allclose(again[name], values, atol=1e-5)
    assert "residual" in halocorr("info", path).stdout
    with h5py.File(path) as file:
        assert file["residual"].dims[0][0].name == "/wavelength"
    made = os.stat("out.h5").st_mtime_ns
    assert (
        "already complete" in halocorr("deconvolve", "cube.h5", "-o", "out.h5", "--resume").stderr
    )
    assert os.stat("out.h5").st_mtime_ns == made
