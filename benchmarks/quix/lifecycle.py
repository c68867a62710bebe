"""The lifecycle as tables. A topic's stage, weight and absences take few values, so each
combination has a number, and an event costs one look-up for each live topic."""

from itertools import product

import orjson
from catalog import NAMES

_PATIENCE = {"sporadic": 2, "new": 3, "regular": 4, "old": 3, "past": 2}
_DECAY = {"sporadic": 0.75, "new": 0.5, "regular": 0.25, "old": 0.5, "past": 0.75}
_RISING = (("regular", 5), ("new", 3), ("sporadic", 0))
_FALLING = (("regular", 5), ("old", 2), ("past", -0.5))
_NOTABLE = {"new", "regular", "old"}
_CEILING, _MOST_ABSENCES = 10.0, max(_PATIENCE.values())

Standing = tuple[str | None, float, int]
_DROPPED: Standing = (None, 0.0, 0)
_WEIGHTS = [quarters / 4 for quarters in range(-2, 41)]
_STANDINGS = [_DROPPED, *product(_PATIENCE, _WEIGHTS, range(_MOST_ABSENCES + 1))]
_NUMBERS = {standing: number for number, standing in enumerate(_STANDINGS)}


def _step(standing: Standing, occurs: bool) -> tuple[int, tuple[str | None, str | None] | None]:
    """The next standing's number, and the change of stage if it is one to publish."""
    was, weight, absences = standing
    if occurs:
        weight, absences = min(weight + 1, _CEILING), 0
    elif was:
        absences = min(absences + 1, _MOST_ABSENCES)
        weight -= _DECAY[was] if absences >= _PATIENCE[was] else 0
    ladder = _FALLING if was in ("regular", "old", "past") else _RISING
    stage = next((name for name, least in ladder if weight >= least), None)
    notable = stage != was and {stage, was} & _NOTABLE
    return _NUMBERS[stage, weight, absences] if stage else 0, (was, stage) if notable else None


_PRESENT, _ABSENT = ([_step(one, occurs) for one in _STANDINGS] for occurs in (True, False))
_FRESH = _PRESENT[0][0]
_SHOWN = [orjson.Fragment(orjson.dumps({"stage": s, "weight": w})) for s, w, _ in _STANDINGS]


def advance(live: dict[int, int], topics: frozenset[int]) -> tuple[dict[int, int], list[dict]]:
    """The standings after one event, and its notable changes."""
    after, changes = dict.fromkeys(topics, _FRESH), []
    for topic, standing in live.items():
        standing, change = _PRESENT[standing] if topic in topics else _ABSENT[standing]
        if standing:
            after[topic] = standing
        if change:
            changes.append((topic, change))
    if changes:
        changes = [{"topic": NAMES[t], "from": a, "to": b} for t, (a, b) in sorted(changes)]
    return after, changes


def shown(live: dict[int, int]) -> dict[str, orjson.Fragment]:
    return {NAMES[topic]: _SHOWN[standing] for topic, standing in live.items()}
