"""Ranges for numeric attributes such as price, whose every number would else be a value."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from tastedrift.records.attributes import Attributes

BINS = 5

_FEW_NUMBERS = 8  # so many, such as stars or rooms, are better left as they are
_MOSTLY = 0.9
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")  # not 007


def learn_bins(
    items: Iterable[Attributes], unbinned: Collection[str]
) -> dict[str, tuple[float, ...]]:
    """The inner edges of ranges that hold about as many items each, by attribute."""
    values = defaultdict[str, list[str]](list)
    for attributes in items:
        for attribute, value in attributes:
            values[attribute].append(value)
    bins = {}
    for attribute in sorted(values.keys() - set(unbinned)):
        numbers = np.array(list(map(float, filter(_NUMBER.fullmatch, values[attribute]))))
        if len(numbers) >= _MOSTLY * len(values[attribute]) and len(set(numbers)) > _FEW_NUMBERS:
            bins[attribute] = _edges(numbers)
    return bins


def binned(value: str, edges: Sequence[float]) -> str:
    """The name of a number's range, which includes its lower edge. Other text stays as it is."""
    if not edges or not _NUMBER.fullmatch(value):
        return value
    place = bisect_right(edges, float(value))
    if place == 0:
        return f"under {edges[0]:.15g}"
    if place == len(edges):
        return f"{edges[-1]:.15g} or more"
    return f"{edges[place - 1]:.15g} to {edges[place]:.15g}"


def _edges(numbers: np.ndarray) -> tuple[float, ...]:
    """Quantiles, each as round a number as leaves nearly the same items below it."""
    numbers, edges = np.sort(numbers), set()
    above_least = numbers[np.searchsorted(numbers, numbers[0], "right")]
    for exact in np.quantile(numbers, np.arange(1, BINS) / BINS, method="higher"):
        exact = max(exact, above_least)
        for digits in range(1, 18):
            edge = float(f"{exact:.{digits}g}")
            moved = abs(np.searchsorted(numbers, edge) - np.searchsorted(numbers, exact))
            if moved <= 0.02 * len(numbers) and numbers[0] < edge <= numbers[-1]:
                edges.add(edge)
                break
    return tuple(sorted(edges))
