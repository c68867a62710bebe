"""Alerts scored on changes whose time is known, spliced from a log's own users."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import orjson

from tastedrift.learning.fit import fit_alerts
from tastedrift.learning.histories import Histories
from tastedrift.learning.player import Player
from tastedrift.learning.scores import FITTED, NO_MODEL, Scores, average
from tastedrift.models.alerts.detector import BLOCK
from tastedrift.models.alerts.evidence import LEAST_BEFORE
from tastedrift.models.alerts.rehearsal import Lists, history_weights
from tastedrift.models.kernel import Rows
from tastedrift.records.times import DAY, SECOND, parse_time
from tastedrift.settings import Settings

_LONG_HISTORY = 100
_LEAST_USERS = 20
_STEADY_EVENTS, _MOST_STEADY = 60_000, 300
_CHANGES, _GUESTS = 600, 200
_RUN, _AFTER = 5, 50
_GUEST_ARRIVES, _GUEST_EVENTS = 80, 20
_STEP, _GUEST_STEP = 2 * DAY, 180 * SECOND
_LISTS = {"period": "transaction", "period_size": 15, "horizons": (1,)}  # for a baseline


@dataclass
class _Case:
    kind: Literal["steady", "changed", "guest"]
    rows: Rows
    turn: int  # the place of the other user's first event, or the length

    def times(self, start: int) -> Rows:
        steps = np.full(len(self.rows), _STEP)
        if self.kind == "guest":
            steps[self.turn + 1 : self.turn + _GUEST_EVENTS] = _GUEST_STEP
        return np.asarray(start + np.cumsum(steps))


def score_reach(log: Histories) -> Scores:
    weights = np.zeros(len(log.lengths))
    history_weights(Lists(log.starts, np.ascontiguousarray(log.events["time"])), weights)
    needed, lengths = LEAST_BEFORE + BLOCK, log.lengths[log.lengths > 0]

    def shares(enough: Rows) -> dict[str, float | None]:
        of_events = round(float(lengths[enough].sum() / lengths.sum()), 4)
        return {"share_of_users": average(enough.tolist()), "share_of_events": of_events}

    return Scores(
        "Who has enough history for an alert",
        f"It takes more than {needed:g} events, where one sitting counts as about two.",
        {
            "tastedrift": shares(weights[log.lengths > 0] > needed),
            "if every event counted": shares(lengths > needed),
        },
    )


def score_alerts(log: Histories, settings: Settings, seed: int) -> Scores:
    """Half of the long histories are set aside for splicing. The model learns from the rest."""
    rng, long = np.random.default_rng(seed), np.flatnonzero(log.lengths >= _LONG_HISTORY)
    if len(long) < _LEAST_USERS:
        lack = f"{_LEAST_USERS} users with {_LONG_HISTORY} events or more"
        return Scores("Alerts", f"Not scored: that takes {lack}, and the log has {len(long)}.")
    aside = rng.permutation(long)[: len(long) // 2]
    model, notes = fit_alerts(log.only(np.flatnonzero(~np.isin(log.events["user"], aside))), seed)
    cases, start = _splice(log, aside, rng), int(log.events["time"].max())
    times = [case.times(start) for case in cases]
    rows = np.concatenate([case.rows for case in cases])
    users = np.repeat(np.arange(len(cases)), [len(case.rows) for case in cases])

    def scored(found: list[tuple[str, bytes]]) -> dict[str, float | None]:
        places: list[list[int]] = [[] for _ in cases]
        for user, record in found:
            time = parse_time(orjson.loads(record)["time"], settings.zone)
            places[int(user)].append(int(np.searchsorted(times[int(user)], time)))
        return _score(cases, places)

    with tempfile.TemporaryDirectory() as folder:
        model.write(Path(folder))
        fitted, plain = (
            Player(log, settings, model=name, **_LISTS).play(rows, users, np.concatenate(times))
            for name in (folder, "")
        )
    changed_lists = [
        (user, event) for user, event in plain.drift_events if b'"observed":"explicit"' in event
    ]
    chance = settings.false_alerts_per_1000 / 1_000
    at_random = [np.flatnonzero(rng.random(len(case.rows)) < chance).tolist() for case in cases]
    return Scores(
        "Alerts",
        f"{_CHANGES} changes, {_GUESTS} guests and steady histories, spliced from {len(aside):,} "
        f"users. Fitted on the others: {' '.join(notes)}",
        {
            FITTED: scored(fitted.drift_alerts),
            NO_MODEL: scored(plain.drift_alerts),
            "a changed top list": scored(changed_lists),
            "at random": _score(cases, at_random),
        },
    )


def _splice(log: Histories, users: Rows, rng: np.random.Generator) -> list[_Case]:
    def shuffled(user: int) -> Rows:
        """Short streaks survive, and lasting change does not."""
        rows = log.rows(user)
        runs = np.arange(len(rows)) // _RUN
        return rows[np.argsort(rng.permutation(runs[-1] + 1)[runs], kind="stable")]

    cases: list[_Case] = []
    steady_events = 0
    while steady_events < _STEADY_EVENTS:
        rows = shuffled(users[len(cases) % len(users)])[:_MOST_STEADY]
        cases.append(_Case("steady", rows, len(rows)))
        steady_events += len(rows)
    for _ in range(_CHANGES):
        first, second = map(shuffled, rng.choice(users, 2, replace=False))
        turn = int(rng.integers(60, _LONG_HISTORY + 1))
        cases.append(_Case("changed", np.concatenate([first[:turn], second[:_AFTER]]), turn))
    for _ in range(_GUESTS):
        host, guest = rng.choice(users, 2, replace=False)
        own = np.concatenate([shuffled(host), shuffled(host)])
        own = own[: _GUEST_ARRIVES + _AFTER - _GUEST_EVENTS]
        rows = np.insert(own, _GUEST_ARRIVES, shuffled(guest)[:_GUEST_EVENTS])
        cases.append(_Case("guest", rows, _GUEST_ARRIVES))
    return cases


def _score(cases: list[_Case], places: list[list[int]]) -> dict[str, float | None]:
    false, delays, repeats, guests = 0, [], [], 0
    for case, alerts in zip(cases, places, strict=True):
        hits = [place for place in alerts if place >= case.turn]
        false += len(alerts) - len(hits)
        if hits and case.kind == "guest":
            guests += 1
        elif hits:
            delays.append(min(hits) - case.turn + 1)
            repeats.append(len(hits))
    return {
        "recall": round(len(delays) / _CHANGES, 4),
        "median_delay": float(np.median(delays)) if delays else None,
        "false_per_1000": round(1_000 * false / sum(case.turn for case in cases), 4),
        "alerts_per_change": average(repeats),
        "guests_alerted": guests / _GUESTS,
    }
