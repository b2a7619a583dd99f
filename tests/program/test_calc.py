from pathlib import Path

import h5py
import numpy as np
import pytest
import sar_files as sar
from harness import halocorr, info, last_report, make_result, read_datasets, refused, save_hdf5

FORMAT_1 = Path(__file__).parent / "data/format_version_1_calc.h5"


def save(**arrays):
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    return [f"{name}={name}.npy" for name in arrays]


def calc(*words, **options):
    return read_datasets(make_result("calc", *words, **options))["result"]


def noise(shape, dtype=np.float32, seed=0):
    values = np.random.default_rng(seed).normal(0, 3, (*shape, 2)).view(complex)[..., 0]
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def assert_close(found, expected, tolerance=2e-7):
    assert found.shape == expected.shape
    largest = np.abs(expected[np.isfinite(expected)]).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * largest)


def shifted(x, down, right):
    turns = np.fft.fftfreq(x.shape[-2])[:, None] * down + np.fft.fftfreq(x.shape[-1]) * right
    return np.fft.ifft2(np.fft.fft2(x) * np.exp(-2j * np.pi * turns))


def test_every_function_matches_numpy(device):
    """a is a cube with NaN, b a plane, and z a complex cube."""
    a, b, z = noise((3, 14, 37)), noise((14, 37), seed=1), noise((3, 14, 37), np.complex64, 2)
    a[1, 2, 3:9] = np.nan
    inputs = save(a=a, b=b, z=z)
    a, b, z = a.astype(float), b.astype(float), z.astype(complex)
    row, col = np.indices(b.shape)
    edges = np.minimum(np.minimum(row, 13 - row) + 1, 5) * np.minimum(
        np.minimum(col, 36 - col) + 1, 5
    )
    clamped = np.clip(np.hypot(a, b), 1, 5)
    axes = {"axes": (-2, -1)}
    cases = {
        "normalize(clamp(hypot(a, b), 1, 5), -1, 3)": clamped - 2,
        "-a * pi + row / (col + 1) - min(a, b) * max(a, 1)": -a * np.pi
        + row / (col + 1)
        - np.minimum(a, b) * np.maximum(a, 1),
        "where(isnan(a), full_like(b, 9), sqrt(rectify(a)) + log10(abs(b)) * (a >= b))": np.where(
            np.isnan(a), 9, np.sqrt(np.maximum(a, 0)) + np.log10(abs(b)) * (a >= b)
        ),
        "complex(imag(z), angle(z)) / conj(z) + exp(z / 9) * square(real(z))": (
            z.imag + 1j * np.angle(z)
        )
        / z.conj()
        + np.exp(z / 9) * z.real**2,
        "(a - mean(a)) / sqrt(mean(square(a - mean(a)))) + sum(b) / amax(a) - amin(b)": (
            a - np.nanmean(a)
        )
        / np.nanstd(a)
        + b.sum() / np.nanmax(a)
        - b.min(),
        "attenuate(z, 4)": z * edges / 25,
        "ifftshift(ifft2(fftshift(fft2(z)) * fft2(b)))": np.fft.ifftshift(
            np.fft.ifft2(np.fft.fftshift(np.fft.fft2(z), **axes) * np.fft.fft2(b)), **axes
        ),
        "shift(z, 0.5, -2.25) + shift(b, amax(b), 1) + shift(a, -3, 40)": shifted(z, 0.5, -2.25)
        + shifted(b, b.max(), 1).real
        + np.roll(a, (-3, 40), (1, 2)),
    }
    for expression, expected in cases.items():
        found = calc(expression, *inputs, "--double", device=device)
        assert found.dtype == expected.dtype, expression
        assert_close(found, expected, 1e-13)


@pytest.mark.parametrize(
    ("dtype", "result"),
    [("u1", "f4"), (">i4", "f4"), ("f2", "f4"), (">f8", "f8"), ("c8", "c8"), (">c16", "c16")],
)
def test_result_is_single_unless_an_input_is_double(device, dtype, result):
    a = (abs(noise((33, 65))) * 9).astype(dtype)
    found = calc("a * 0.3", *save(a=a), device=device)
    assert found.dtype == result
    assert_close(found, a.astype(complex if "c" in dtype else float) * 0.3)


def test_single_precision_survives_cancellation_and_finds_its_own_values(device):
    a = noise((40, 50)) + np.float32(1e6)
    a[3, 4] = 0.1
    exact = np.where(a < 1, np.nan, a.astype(float))
    found = calc(
        "where(a == 0.1, nan, a) - mean(where(a > 0.1, a, nan))", *save(a=a), device=device
    )
    assert_close(found, exact - np.nanmean(exact))


@pytest.mark.parametrize(
    "expression",
    ["normalize(a * b - mean(a), 0, sum(b))", "shift(a, 0.5, 1) * b / mean(abs(fft2(a)))"],
)
def test_bits_do_not_depend_on_ranks_threads_or_memory(device, expression):
    inputs = save(a=noise((5, 61, 83), float) ** 9, b=noise((61, 83), seed=1))
    first = calc(expression, *inputs, device=device)
    memory = "1MiB" if "fft2" in expression else "48KiB"
    for ranks, words in [(2, ["--memory", memory]), (3, ["--threads", 3]), (7, [])]:
        assert (
            calc(expression, *inputs, *words, ranks=ranks, device=device).tobytes()
            == first.tobytes()
        )
        assert last_report()["reduction"] in ("mpi", "nccl")


def test_inputs_are_read_once_more_for_each_round_of_reductions():
    inputs = save(a=noise((50, 60)))
    for expression, passes in [
        ("sqrt(abs(a * 2 + 1)) / a", 1),
        ("normalize(a, 0, 1) + mean(a) * sum(square(a))", 2),
        ("a / mean(abs(a - mean(a)))", 3),
    ]:
        calc(expression, *inputs)
        report = last_report()
        assert (report["bytes_read"], report["bytes_written"]) == (passes * 12000, 12000)
        assert report["work_computed"] == report["work_total"] == passes * 50


def test_a_scalar_is_printed_once(device):
    z = noise((9, 11), np.complex64)
    words = [*save(z=z), "--device", device]
    assert float(halocorr("calc", "amax(abs(z)) > 1", *words, ranks=2).stdout) == 1
    printed = complex(halocorr("calc", "-mean(z)", *words, "-o", "x.h5").stdout)
    assert printed == pytest.approx(-z.astype(complex).mean(), 1e-14)
    with h5py.File("x.h5") as file:
        assert file["result"][()] == printed
    assert halocorr("calc", "0/0").stdout == "nan\n"


def test_expression_may_start_as_an_option_does():
    inputs = save(a=np.array([[2.0]]), off=np.array([[3.0]]))
    for expression, value in {"--a": 2, "--(a)": 2, "-off*2": -6}.items():
        assert calc("--double", "--threads", 1, expression, *inputs) == value
    assert halocorr("calc", "--report", "-r.json", "--", "--pi").stdout == f"{np.pi}\n"
    assert Path("-r.json").exists()
    refused(["calc", "--dobule", "a", *inputs], "does not take '--dobule'")


def test_an_image_can_be_made_from_nothing():
    np.testing.assert_array_equal(calc("row * 3 + col", "--shape", "2x3"), [[0, 1, 2], [3, 4, 5]])


def hdf5(**options):
    def write(array):
        save_hdf5("a.h5", array, "data/cube", **options)
        return "a.h5"

    return write


def fortran(array):
    np.save("a.npy", np.asfortranarray(array))
    return "a.npy"


@pytest.mark.parametrize(
    ("shape", "write"),
    [
        ((5, 12, 21), fortran),
        ((2, 3, 12, 21), fortran),
        ((2, 3, 12, 21), hdf5()),
        ((5, 12, 21), hdf5(chunks=(1, 4, 8), compression="gzip")),
        ((5, 12, 21), hdf5(chunks=(1, 5, 8), compression="gzip")),
        ((5, 12, 21), hdf5(chunks=(1, 4, 8), maxshape=(5, None, 21))),
        ((2, 3, 12, 21), hdf5(chunks=(2, 2, 5, 8), compression="gzip")),
        ((2, 3, 12, 21), lambda array: sar.fits("a.fits", [(array, {})])),
    ],
)
def test_cubes_are_read_whole_or_by_the_plane(shape, write):
    a = noise(shape)
    name = f"a={write(a)}"
    np.testing.assert_array_equal(calc("a", name, "--memory", "16KiB", "--threads", 1), a)
    np.testing.assert_array_equal(calc("a", name, "--band", 5), a.reshape(-1, 12, 21)[4])


@pytest.mark.parametrize("shape", [(23, 5, 7), (4, 7, 5, 7)])
def test_tiles_may_hold_several_planes_that_share_their_chunks(shape):
    a = noise(shape)
    name = "a=" + hdf5(chunks=(*shape[:-2], 2, 3), compression="gzip")(a)
    for ranks, memory in [(1, "1G"), (1, "8KiB"), (3, "1G")]:
        np.testing.assert_array_equal(calc("a", name, "--memory", memory, ranks=ranks), a)


def test_declared_no_data_is_nan_but_a_lone_complex_zero_is_data(device):
    real = sar.envi(np.array([[5, -9, 0], [0, 0, 1]], "i2"), "r", "data ignore value = -9\n")
    np.testing.assert_array_equal(
        calc("isnan(a)", f"a={real}", device=device), [[0, 1, 0], [0] * 3]
    )
    z = np.array([[0, 0, 1j, 0], [0, -9, 0, 0]], "c8")
    for marker, expected in [(0, [[1, 1, 0, 0], [0, 0, 1, 1]]), (-9, [[0] * 4, [0, 1, 0, 0]])]:
        name = sar.envi(z, "z", f"data ignore value = {marker}\n")
        np.testing.assert_array_equal(calc("isnan(a)", f"a={name}", device=device), expected)


def test_georeferencing_follows_the_data():
    mapped = sar.envi(noise((6, 7)), "m", sar.MAP_INFO)
    calc("a * m", *save(a=noise((2, 6, 7))), f"m={mapped}")
    described = info("out.h5")
    assert described["georeferencing"]["geotransform"] == list(sar.UTM_GRID)
    assert described["georeferencing"]["epsg"] == 32632
    assert described["parameters"]["expression"] == "a * m"
    assert described["parameters"]["input_m"] == mapped
    other = sar.envi(noise((6, 7)), "n", sar.MAP_INFO.replace("470002.5", "480002.5"))
    refused(["calc", "m + n", f"m={mapped}", f"n={other}", "-o", "x.h5"], "one grid")


def test_a_stack_keeps_the_dates_of_its_pairs():
    halocorr("simulate", "scene", "-o", "scene", "--shape", "9x12", "--dates", 3)
    halocorr("stack", *sorted(Path("scene").glob("2*.npy")), "-o", "stack.h5", "--device", "cpu")
    masked = calc("c * (m > 0.5)", "c=stack.h5:/coherence", "m=stack.h5:/mean_coherence")
    halocorr("export", "out.h5:/result", "-o", "{pair}.npy")
    np.testing.assert_array_equal(np.load("20200113_20200125.npy"), masked[1])


@pytest.mark.parametrize(
    ("words", "phrases"),
    [
        (["a + (1 *", "a=a.npy"], ["character 9", "\n  a + (1 *\n          ^"]),
        (["a + c", "a=a.npy"], ["'c' is unknown", "c=FILE"]),
        (["(" * 5000 + "a" + ")" * 5000, "a=a.npy"], ["more than 200 deep"]),
        (["a + b", "a=a.npy", "b=b.npy"], ["a.npy is 300x400", "b.npy is 2x3x4"]),
        (["a", "a=a.npy", "a=a.npy"], ["two inputs"]),
        (["pi", "pi=a.npy"], ["Rename"]),
        (["a", "a.npy"], ["NAME=FILE"]),
        (["a", "a=two.img"], ["2 bands", "--band"]),
        (["a / sum(fft2(a))", "a=a.npy", "--memory", "1MiB"], ["whole plane of 300x400", "needs"]),
    ],
)
def test_mistakes_are_refused(words, phrases):
    save(a=noise((300, 400)), b=noise((2, 3, 4)))
    sar.envi(noise((3, 4)), "two", interleave="bil")
    refused(["calc", *words, "-o", "x.h5"], *phrases, ranks=2 if "--memory" in words else 1)


def test_outputs_are_checked():
    save_hdf5("a.h5", noise((3, 4)))
    refused(["calc", "a", "a=a.h5"], "-o OUT")
    refused(["calc", "a", "a=a.h5", "-o", "x.tif"], "export")
    refused(["calc", "a", "a=a.h5", "-o", "a.h5", "--overwrite"], "input")


def test_result_of_format_version_1_opens_whole():
    """data/README.md says how it was made."""
    described = info(FORMAT_1)
    assert described["parameters"]["format_version"] == 1
    assert described["layers"] == {"result": {"shape": [6, 10], "dtype": "complex64"}}
    halocorr("simulate", "scene", "-o", "scene.h5", "--shape", "6x10", "--seed", 1)
    scene = ["a=scene.h5:/reference", "b=scene.h5:/secondary"]
    again = calc(described["parameters"]["expression"], *scene)
    assert_close(calc("old", f"old={FORMAT_1}"), again, 1e-5)


def test_unsigned_fits_gives_float32_and_resume_leaves_it():
    fits = pytest.importorskip("astropy.io.fits")
    values = np.array([[0, 65535, 7]], np.uint16)
    fits.writeto("a.fits", values)
    result = calc("a + 1", "a=a.fits")
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, values + 1.0)
    again = ["a=a.fits", "-o", "out.h5", "--resume"]
    assert "already complete" in halocorr("calc", "a + 1", *again).stderr
    refused(["calc", "a + 2", *again], "expression was a + 1")
    refused(["calc", "a", "a=a.fits", "-o", "x.fits"], "calc writes HDF5")


def test_plane_too_long_to_transform_is_refused():
    refused(["calc", "sum(fft2(row))", "--shape", "1x1000000007"], "2^24")
