"""No line of a list swaps or drops a pair unnoticed."""

from pathlib import Path

import pytest
from harness import halocorr, read_layers, refused


@pytest.mark.parametrize(
    ("top", "order", "remark"),
    [
        ("Section 3 of the network", [0, 1], None),
        ("Second attempt", [0, 1], "taken for a title"),
        ("Secondary stack of the north\nreference secondary", [0, 1], None),
        ("#N/A marks a gap, as the source has it", [0, 1], None),
        ("# secondary reference", [0, 1], "line 1 is a comment"),
        ("My pairs\nsecondary_date,reference_date", [1, 0], "line 2 names the secondary first"),
        ("secondary,reference,baseline", [1, 0], "columns are swapped"),
        ("Secondary reference stack", [0, 1], "taken for a title"),
        ("slave master", [1, 0], "columns are swapped"),
    ],
)
def test_title_never_swaps_and_a_swap_is_announced(pair, top, order, remark):
    Path("pairs.txt").write_text(f"{top}\n0 1\n")
    done = halocorr("stack", "a.npy", "b.npy", "--pairs", "pairs.txt", "-o", "out.h5")
    assert read_layers("out.h5")["pairs"].tolist() == [order]
    assert remark in done.stderr if remark else "pairs.txt" not in done.stderr


@pytest.mark.parametrize("line", ["#DIV/0!,1", "#N/A;#N/A", '"#REF!"\t1', "#VALUE!"])
def test_error_of_a_spreadsheet_is_not_taken_for_a_comment(pair, line):
    Path("pairs.csv").write_text(f"0,1\r\n{line}\r\n")
    words = ["stack", "a.npy", "b.npy", "--pairs", "pairs.csv", "-o", "out.h5"]
    refused(words, "pairs.csv, line 2", "spreadsheet's error")


def test_error_of_a_spreadsheet_does_not_drop_an_image(pair):
    Path("images.txt").write_text("a.npy\n#REF!\nb.npy\n")
    refused(["stack", "@images.txt", "-o", "out.h5"], "images.txt, line 2: #REF!")
