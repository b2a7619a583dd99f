"""Dates, and pairs of them."""

import datetime
import itertools
import numbers
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ._options import integer, items, two, wrong_type

MOST_DATES = 10000
MOST_PAIRS = 10**6

Pairs: TypeAlias = str | Iterable[Any]


def pairs(count: int, rule: str = "sequential:3") -> list[tuple[int, int]]:
    """The indices of the pairs that a rule of `--pairs` chooses among so many dates.

    Args:
        count: The number of dates.
        rule: "sequential:N" pairs each date with the next N, "reference:K" puts the date of index
            K first in every pair, and "all" takes all.

    Example:
        >>> halocorr.pairs(4, "sequential:2")
        [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)]
    """
    count = integer("count", count)
    if not 2 <= count <= MOST_DATES:
        raise ValueError(f"count {count} is out of range. Give 2 to {MOST_DATES}.")
    if not isinstance(rule, str):
        raise wrong_type("rule", "text", rule)
    return pairs_by_rule("rule", rule, count)


def pairs_by_rule(name: str, rule: str, count: int) -> list[tuple[int, int]]:
    found = re.fullmatch(r"all|sequential:([1-9]\d{0,8})|reference:(\d{1,9})", rule)
    if not found or int(found[2] or 0) >= count:
        raise ValueError(
            f"{name} {rule!r} is not understood. Give 'sequential:N', 'all', or 'reference:K' with "
            f"K from 0 to {count - 1}."
        )
    if found[2]:
        return [(int(found[2]), other) for other in range(count) if other != int(found[2])]
    reach = int(found[1] or count)
    every = ((i, j) for i in range(count) for j in range(i + 1, min(count, i + reach + 1)))
    chosen = list(itertools.islice(every, MOST_PAIRS + 1))
    if len(chosen) > MOST_PAIRS:
        raise ValueError(f"{name} {rule!r} gives more than {MOST_PAIRS} pairs. Choose fewer.")
    return chosen


def index_pairs(given: Pairs, count: int) -> list[tuple[int, int]]:
    """From a rule, or from a list of indices among so many dates."""
    if isinstance(given, str):
        return pairs_by_rule("pairs", given, count)
    listed = items("pairs", given, "a rule or a list of pairs")
    chosen = [two(f"pairs[{i}]", pair, integer, "two indices") for i, pair in enumerate(listed)]
    if not chosen:
        raise ValueError("pairs is empty. Give at least one.")
    for i, pair in enumerate(chosen):
        if pair[0] == pair[1] or not all(0 <= index < count for index in pair):
            raise ValueError(f"pairs[{i}] is {pair}. Give two indices from 0 to {count - 1}.")
    return chosen


def day(name: str, value: Any) -> datetime.date:
    """From YYYYMMDD, YYYY-MM-DD, or a date of Python's or NumPy's. A time of day is dropped."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if not isinstance(value, str | numbers.Integral | datetime.date | np.datetime64):
        raise wrong_type(name, "a date", value)
    found = re.fullmatch(r"(\d{4})-?(\d\d)-?(\d\d)([T ].*)?", str(value))
    try:
        if found:
            return datetime.date(*map(int, found.groups()[:3]))
    except ValueError:
        pass
    raise ValueError(f"{name} {value!r} is not a date. Give one such as '20230109'.")


def dated_pairs(given: Pairs, dates: Any) -> list[tuple[datetime.date, datetime.date]]:
    """From indices among `dates`; or without those, from pairs of dates or their names."""
    if dates is not None:
        listed = items("dates", dates, "a list of dates")
        days = [day(f"dates[{i}]", each) for i, each in enumerate(listed)]
        if not 2 <= len(days) <= MOST_DATES or len(set(days)) < len(days):
            raise ValueError(f"dates must be from 2 to {MOST_DATES} different days.")
        return [(days[i], days[j]) for i, j in index_pairs(given, len(days))]
    expected = "two dates, or a name such as '20230109_20230121'. For indices, give dates too"
    chosen = []
    for i, pair in enumerate(items("pairs", given, "a list of dated pairs, unless dates is given")):
        text = pair.decode(errors="replace") if isinstance(pair, bytes) else pair
        try:
            chosen.append(two("", text.split("_") if isinstance(text, str) else text, day, ""))
        except (TypeError, ValueError):
            raise ValueError(f"pairs[{i}] is {pair!r}. It must be {expected}.") from None
    return chosen
