"""The topic tree: tallies, weights, primary interests, and the close of a month."""

from datetime import UTC, datetime
from functools import cache

import msgspec
from catalog import ANCESTORS, NAMES, ROOTS

DAY = 86_400
_PRIMARY, _LONG_TERM, _ALPHA, _FLOOR = 5, 12, 0.3, 0.001

Interests = list[tuple[int, float, float]]  # topic, weight, share


class Tally(msgspec.Struct, array_like=True, gc=False):
    events: int
    weight: float
    latest: int
    shortest: int = -1  # gap, or -1 for none
    longest: int = -1


class History(msgspec.Struct, array_like=True, gc=False):
    """What only a close needs, and so is stored apart."""

    slots: dict[int, dict[int, Tally]] = {}  # by month
    averages: dict[int, float] = {}
    primary: list[int] = []  # of the last closed month


@cache
def month_of(day: int) -> int:
    date = datetime.fromtimestamp(day * DAY, UTC)
    return 12 * date.year + date.month - 1


@cache
def end_of(month: int) -> int:
    return int(datetime((month + 1) // 12, (month + 1) % 12 + 1, 1, tzinfo=UTC).timestamp())


def count(tallies: dict[int, Tally], topics: frozenset[int], time: int, rating: float) -> None:
    weight = 1.75 ** ((rating or 3) / 5)
    for topic in topics:
        if (tally := tallies.get(topic)) is None:
            tallies[topic] = Tally(1, weight, time)
            continue
        gap, tally.latest = time - tally.latest, time
        tally.events += 1
        tally.weight += weight
        if gap > tally.longest:
            tally.longest = gap
        if gap < tally.shortest or tally.shortest < 0:
            tally.shortest = gap


def weigh(tallies: dict[int, Tally]) -> dict[int, float]:
    indexes = [t.events - 1 + (t.shortest + DAY) / (t.longest + DAY) for t in tallies.values()]
    largest = max(indexes, default=1)
    return {
        topic: 1.15 ** (index / largest) * tally.weight
        for (topic, tally), index in zip(tallies.items(), indexes, strict=True)
    }


def primary(weights: dict[int, float]) -> Interests:
    # A sort by plain floats is cheap; only those that it leaves in the running are rounded.
    left = sorted(weights, key=weights.__getitem__)
    total, best = sum(map(weights.__getitem__, ROOTS.intersection(weights))), []
    while True:
        while left and (len(best) < _PRIMARY or weights[left[-1]] > weights[best[-1][1]] - 1e-9):
            topic = left.pop()
            best.append((-round(weights[topic] * 1e9), topic))
        best.sort()
        first = best[:_PRIMARY]
        if (place := _first_explained(first, weights)) is None:
            return [(t, -rank / 1e9, round(weights[t] / total * 1e9) / 1e9) for rank, t in first]
        del best[place]


def _first_explained(first: list[tuple[int, int]], weights: dict[int, float]) -> int | None:
    below: dict[int, float] = {}
    for _, topic in first:
        for ancestor in ANCESTORS[topic]:
            below[ancestor] = below.get(ancestor, 0) + weights[topic]
    if below:
        for place, (_, topic) in enumerate(first):
            if topic in below and round((below[topic] - weights[topic] / 2) * 1e9) >= 0:
                return place
    return None


def close(
    history: History, month: int, tallies: dict[int, Tally]
) -> tuple[Interests, Interests, Interests, dict | None]:
    """The month's interests, the long-term and the predicted ones, and its drift if any."""
    weights, previous = weigh(tallies), max(history.slots, default=0)
    alpha = _ALPHA if previous else 1
    fade = (1 - alpha) ** (month - previous)
    averages = {topic: average * fade for topic, average in history.averages.items()}
    for topic, weight in weights.items():
        averages[topic] = averages.get(topic, 0) + alpha * weight
    history.averages = {topic: mean for topic, mean in averages.items() if mean >= _FLOOR}

    for tally in tallies.values():
        tally.latest = 0  # which packs into one byte
    history.slots = {m: slot for m, slot in history.slots.items() if m > month - _LONG_TERM}
    history.slots[month] = tallies
    now, predicted = primary(weights), primary(history.averages)
    long_term = primary(weigh(_summed(history))) if len(history.slots) > 1 else now
    before, history.primary = history.primary, [topic for topic, _, _ in now]
    expected = [topic for topic, _, _ in predicted]
    if not before or before == history.primary == expected:
        return now, long_term, predicted, None
    drift = {
        "kind": "period",
        "period": f"{month // 12}-{month % 12 + 1:02}",
        "horizon": 1,
        "observed": _drift(before, history.primary),
        "forecast": _drift(history.primary, expected),
        "before": [NAMES[topic] for topic in before],
        "now": [NAMES[topic] for topic in history.primary],
        "predicted": [NAMES[topic] for topic in expected],
    }
    return now, long_term, predicted, drift


def _summed(history: History) -> dict[int, Tally]:
    window: dict[int, Tally] = {}
    for slot in history.slots.values():
        for topic, tally in slot.items():
            if (total := window.get(topic)) is None:
                window[topic] = Tally(tally.events, tally.weight, 0, tally.shortest, tally.longest)
                continue
            total.events += tally.events
            total.weight += tally.weight
            if tally.longest > total.longest:
                total.longest = tally.longest
            if 0 <= tally.shortest < total.shortest or total.shortest < 0:
                total.shortest = tally.shortest
    return window


def _drift(first: list[int], second: list[int]) -> str:
    return "none" if first == second else "implicit" if set(first) == set(second) else "explicit"


def shown(interests: Interests) -> list[dict]:
    return [{"topic": NAMES[t], "weight": weight, "share": share} for t, weight, share in interests]
