from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import halocorr, refused
from matching import scores

SMALL = "0.1\n2\n0\n2\n1 2\n3 4\n5\n1\n9\n3\n0 1 4\n1 1 2\n2 1 3"
SMALL_FINDS = (
    "Picture 0: found Objects: 0 Position(1,1) ; 1 Position(0,1) ; 2 Position(1,0)\n"
    "Picture 5: No three different Objects were found\n"
)


def write_cases(threshold, pictures, objects):
    lines = [threshold]
    for squares in (pictures, objects):
        lines.append(len(squares))
        for key, square in squares.items():
            lines += [key, len(square), *(" ".join(map(str, row)) for row in square)]
    Path("cases.txt").write_text("\n".join(map(str, lines)) + "\n")


def expected_line(key, picture, objects, threshold, rule):
    finds = []
    for name, chip in objects.items():
        if len(chip) <= len(picture):
            sums = scores(picture, chip, "reldiff") * (chip.size if rule == "single" else 1)
            finds += [(name, *place) for place in np.argwhere(sums < threshold)[:1]]
    if rule == "single":
        found = finds and "found Object {} in Position({},{})".format(*finds[0])
        return f"Picture {key} {found or 'No Objects were found'}"
    if len(finds) < 3:
        return f"Picture {key}: No three different Objects were found"
    listed = " ; ".join("{} Position({},{})".format(*find) for find in finds[:3])
    return f"Picture {key}: found Objects: {listed}"


@pytest.mark.parametrize("rule", ["three", "single"])
def test_random_cases_follow_the_rule_on_any_ranks(device, rule):
    random = np.random.default_rng(1)
    objects = {9 - i: random.integers(1, 100, (n, n)) for i, n in enumerate([4, 9, 70, 5, 3, 12])}
    pictures = {3 * i % 11: random.integers(0, 100, (n, n)) for i, n in enumerate(range(13, 99, 9))}
    for picture in pictures.values():
        for chip in objects.values():
            if len(chip) <= len(picture) and random.random() < 0.6:
                row, col = random.integers(0, len(picture) - len(chip) + 1, 2)
                picture[row : row + len(chip), col : col + len(chip)] = chip + random.integers(2)
    write_cases(0.1, pictures, objects)
    expected = [expected_line(*picture, objects, 0.1, rule) for picture in pictures.items()]
    assert {"No" in line for line in expected} == {True, False}
    for ranks in (1, 3):
        done = halocorr(
            "match", "--cases", "cases.txt", "--rule", rule, "--device", device, ranks=ranks
        )
        assert done.stdout.splitlines() == expected


@pytest.mark.parametrize(
    "saved",
    [
        ("\ufeff" + SMALL.replace("\n", "\r\n") + "\r\n\r\n").encode(),
        "\t".join(SMALL.split()).encode(),
        "\n".join(f"{float(word):e}" for word in SMALL.split()).encode(),
        SMALL.replace(" ", "\u00a0").encode("utf-16"),
        (SMALL + "\x1a").encode(),
    ],
    ids=["windows", "tabs", "savetxt", "utf-16", "ctrl-z"],
)
def test_files_are_read_as_people_save_them(saved):
    Path("cases.txt").write_bytes(saved)
    assert halocorr("match", "--cases", "cases.txt").stdout == SMALL_FINDS


def test_cases_come_through_a_pipe_and_resume_tells_one_text_from_another():
    job = ["match", "-o", "out.h5", "--resume", "--cases"]
    assert halocorr(*job, "-", input=SMALL, ranks=2).stdout == SMALL_FINDS
    assert "already complete" in halocorr(*job, "-", input=SMALL).stderr
    refused([*job, "-"], "cases_crc", input=SMALL.replace("3 4", "3 5"))
    refused([*job, "/dev/stdin"], "/dev/stdin, line 2: 'x'", input="0.1\nx")


def test_option_for_rasters_gets_a_warning():
    done = halocorr("match", "--cases", "-", "--dtype", "uint8", input=SMALL)
    assert done.stdout == SMALL_FINDS
    assert "--dtype is for rasters" in done.stderr


def test_objects_larger_than_a_picture_are_warned_of_once():
    Path("cases.txt").write_text("0.1 2  4 1 5  6 1 7  3  7 1 5  8 2 5 5 5 5  9 2 1 1 1 1")
    done = halocorr("match", "--cases", "cases.txt", "--rule", "single", "--quiet")
    assert done.stdout.startswith("Picture 4 found Object 7 in Position(0,0)\n")
    (warning,) = done.stderr.splitlines()
    assert "object 8 is 2x2: larger than picture 4, which is 1x1" in warning


def test_finds_are_stored_with_the_ids_of_the_file():
    Path("cases.txt").write_text(SMALL)
    done = halocorr("match", "--cases", "cases.txt", "--rule", "single", "-o", "out.h5", ranks=3)
    assert done.stdout.splitlines() == [
        "Picture 0 found Object 0 in Position(1,1)",
        "Picture 5 No Objects were found",
    ]
    with h5py.File("out.h5") as file:
        assert file["hits"].dtype.names == ("picture", "object", "row", "col", "score")
        assert file["hits"][()].tolist() == [(0, 0, 1, 1, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file ends before the threshold"),
        ("0,1 1", "line 1: '0,1' cannot be the threshold"),
        (SMALL[:15] + "\n\n", "line 6: the file ends before sample 4 of picture 0"),
        (SMALL.replace("3 4", "3 four"), "line 6: 'four' cannot be sample 4"),
        (SMALL.replace("3 4", "3 4.5"), "line 6: '4.5' cannot be sample 4"),
        ("0.1\n1\n7\n3000000000\n1 2", "line 4: '3000000000' cannot be the side of picture 7"),
        ("0.1\n1\n7\n16000\n1 2", "which line 4 says is 16000x16000"),
        ("0.1\n-1", "line 2: '-1' cannot be the count of pictures"),
        (SMALL + "\n8", "line 14: '8' follows the last of the 3 objects"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(text, message):
    Path("cases.txt").write_text(text)
    refused(["match", "--cases", "cases.txt"], "cases.txt, ", message, ranks=1 if text else 2)
