"""Fuzzy labels, and ULOWA (Isern et al. 2010), which makes one label of several."""

import msgspec
import numpy as np

from tastedrift.models.kernel import Record, Rows, blank, kernel, listing, record
from tastedrift.models.output import put_span
from tastedrift.models.preferences.settings import PreferenceSettings
from tastedrift.records import limits

_TIE = 1e-12

SCALE = listing(
    record(
        left="f8",
        peak="f8",
        right="f8",
        cog="f8",  # the centre of gravity
        length="i8",
        name=("u1", 2 * limits.LABEL_BYTES + 2),  # as JSON
    ),
    limits.LABELS,
    neutral="i8",
    centre="f8",  # the mean of the centres of gravity,
    spread="f8",  # and their standard deviation
    weights="i8",
    weight_below=("f8", limits.ITEM_ATTRIBUTES + 2),  # ULOWA's, summed from the worst
)


def make_scale(settings: PreferenceSettings) -> Record:
    """Triangles, worst first, each with its feet on its neighbours' peaks."""
    peaks = np.array(sorted(settings.labels.values()), float)
    scale = blank(SCALE, n=len(peaks), weights=len(settings.ulowa_weights))
    rows = scale["rows"][: len(peaks)]
    rows["left"], rows["right"] = np.r_[peaks[0], peaks[:-1]], np.r_[peaks[1:], peaks[-1]]
    rows["peak"], rows["cog"] = peaks, (rows["left"] + peaks + rows["right"]) / 3
    for row, name in zip(rows, map(msgspec.json.encode, settings.label_names), strict=True):
        row["length"], row["name"][: len(name)] = len(name), list(name)
    scale["neutral"] = np.abs(peaks - 0.5).argmin()
    scale["centre"], scale["spread"] = rows["cog"].mean(), rows["cog"].std()
    scale["weight_below"][1 : scale["weights"] + 1] = np.cumsum(settings.ulowa_weights[::-1])
    return scale


@kernel
def put_label(out: Record, scale: Record, label: int) -> None:
    put_span(out, scale.rows[label].name[:], 0, scale.rows[label].length)


@kernel
def nearest_label(scale: Record, position: float) -> int:
    label = 0
    while label + 1 < scale.n and 2 * position > scale.rows[label].cog + scale.rows[label + 1].cog:
        label += 1
    return label


@kernel
def ulowa(scale: Record, counts: Rows, total: int) -> int:
    """Merge the worst two labels until one is left. `counts` has how many there are of each."""
    merged, done, below = 0, 0, 0.0
    for label in range(scale.n):
        for _ in range(counts[label]):
            done += 1
            summed = _weight_of_worst(scale, done / total)
            merged = _merge(scale, merged, label, 1 - below / summed) if below else label
            below = summed
    return merged


@kernel
def _weight_of_worst(scale: Record, share: float) -> float:
    place = share * scale.weights
    low, high = scale.weight_below[int(place)], scale.weight_below[int(place) + 1]
    return float(low + (place - int(place)) * (high - low))


@kernel
def _merge(scale: Record, low: int, high: int, weight: float) -> int:
    """The label between them that is most similar to their weighted centre, δ."""
    delta = scale.rows[low].cog + weight * (scale.rows[high].cog - scale.rows[low].cog)
    best, greatest = low, 0.0
    for label in range(low, high + 1):
        shape = scale.rows[label]
        similarity = (2 - abs(shape.left - delta)) * (2 - abs(shape.right - delta))
        similarity *= (2 - abs(shape.peak - delta)) ** 2  # a triangle's two upper points
        if similarity > greatest + _TIE:
            best, greatest = label, similarity
    return best
