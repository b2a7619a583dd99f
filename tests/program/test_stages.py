"""Jobs of several stages, and results other than HDF5, stopped at every stage and continued."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from harness import assert_same_bits, command, execute, halocorr, read_datasets, refused, save_pair
from interrupting import in_short_attempts

STOPPED_BY_0_1_0 = Path(__file__).parent / "data/stopped_by_0.1.0"


def test_scalar_of_three_passes_is_continued_in_each(device):
    save_pair((40, 83))
    words = ["calc", "mean(abs(a - mean(a)) > amax(abs(b)) / 4)", "a=a.npy", "b=b.npy"]
    words += ["--device", device]
    expected = halocorr(*words).stdout
    done, attempts = in_short_attempts(*words, "-o", "out.h5", ranks=[1, 2])
    assert attempts >= 2
    assert done.stdout == expected


@pytest.mark.parametrize("selection", [["--threshold", 0.3], ["--best", 7]])
def test_hits_of_earlier_attempts_are_printed_and_stored(selection):
    halocorr("simulate", "picture", "-o", ".", "--shape", "300x200", "--object-shape", "5x5")
    words = ["match", "picture.npy", "object_0.npy", "object_1.npy", *selection, "--device", "cpu"]
    expected = halocorr(*words, "-o", "whole.h5").stdout
    done, attempts = in_short_attempts(*words, "-o", "out.h5", "--memory", "300KiB", ranks=[1, 2])
    assert attempts >= 2
    assert done.stdout == expected
    assert len(expected.splitlines()) > 10
    assert_same_bits(read_datasets("out.h5"), read_datasets("whole.h5"))


def test_fits_result_is_continued_whether_ranks_share_exposures_or_not(device):
    cube = ["--shape", "20x31", "--planes", 8, "--holes", 0.02, "--exposures", 2]
    halocorr("simulate", "cube", "-o", "cube.fits", *cube)
    words = ["deconvolve", "cube.fits", "--device", device]
    halocorr(*words, "-o", "whole.fits", "--quicklook", "whole.png")
    _, attempts = in_short_attempts(
        *words, "-o", "out.fits", "--quicklook", "out.png", ranks=[1, 2, 3]
    )
    assert attempts >= 3
    with fits.open("out.fits") as found, fits.open("whole.fits") as expected:
        assert [hdu.data.tobytes() for hdu in found] == [hdu.data.tobytes() for hdu in expected]
    assert Path("out.png").read_bytes() == Path("whole.png").read_bytes()


def test_stopped_fits_result_is_not_continued_with_other_parameters():
    halocorr("simulate", "cube", "-o", "cube.fits", "--shape", "20x31", "--planes", 8)
    words = ["deconvolve", "cube.fits", "-o", "out.fits", "--device", "cpu", "--resume"]
    assert execute(command(*words, "--time-limit", 0)).returncode == 75
    refused([*words, "--order", 1], "cannot resume", "order")


def test_time_limit_without_a_result_is_refused(pair):
    refused(["stats", "a.npy", "--time-limit", 5, "--device", "cpu"], "--time-limit", "-o FILE")


def test_run_that_release_0_1_0_stopped_is_refused_and_left_intact():
    def contents():
        # Any later attempt marks the folder of an earlier one as ended, by renaming it.
        return {path.name: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    shutil.copytree(STOPPED_BY_0_1_0, ".", dirs_exist_ok=True)
    np.save("a.npy", np.ones((60, 16), np.complex64))
    os.utime("a.npy", (10**9, 10**9))
    before = contents()
    words = ["coherence", "a.npy", "a.npy", "-o", "out.h5", "--device", "cpu", "--resume"]
    refused(words, "cannot resume", "0.1.0", "--overwrite")
    assert contents() == before
