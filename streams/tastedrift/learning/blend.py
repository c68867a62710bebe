"""Fitting the blend, and scoring it on users whom it was not fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy import optimize, sparse

from tastedrift.learning.histories import Histories
from tastedrift.learning.next_window import Forecast, group_rows, table
from tastedrift.learning.scores import Scores
from tastedrift.models.blend.rehearsal import forecast_windows
from tastedrift.models.blend.state import ENDLESS, LIFT_PRIOR, STATE, rules_of
from tastedrift.models.fitted_text import Blend
from tastedrift.models.kernel import Rows, blank
from tastedrift.records import limits
from tastedrift.records.times import DAY
from tastedrift.settings import Settings

LEAST_WINDOWS = 100
_MOST_EVENTS, _MOST_CELLS = 150_000, 4_000_000
_TRIALS, _LIFT_ROUNDS = 150, 100
_LIFT_DOUBT, _BINGE = 30, 100
_GUESS = Blend(short_prior=20, long_prior=50, start=(0.05, 0.25, 0.7), inertia=50)
_COUNTS = "the user's smoothed counts"


@dataclass
class _Windows:
    """Some users' windows after their first, as many as are quick to forecast."""

    log: Histories
    days: float
    usual: Rows  # of the users who teach

    def __post_init__(self) -> None:
        log = self.log
        self._nodes = log.nodes.copy()
        self._nodes["usual"] = self.usual
        self.kinds = np.argsort(-self.usual, kind="stable")[: limits.KINDS - 1]
        self._nodes["kind"][self.kinds] = np.arange(len(self.kinds)) + 1
        self._events = [np.ascontiguousarray(log.events[name]) for name in ("user", "time")]
        self._events += [log.topics.indptr.astype(np.int64), log.topics.indices.astype(np.int32)]
        self._window_of = np.zeros(len(log.events), np.int64)
        self._chances = np.zeros((0, len(self.usual)))
        self.count = min(self._play(_GUESS), _MOST_CELLS // len(self.usual))
        self._chances = np.zeros((self.count, len(self.usual)))
        window_of = np.where(self._window_of < self.count, self._window_of, -1)
        self._seen = sparse.coo_array(group_rows(window_of, self.count) @ log.topics)
        self._users = np.zeros(self.count, np.int64)
        self._users[window_of[window_of >= 0]] = log.events["user"][window_of >= 0]
        # With many topics few windows are forecast, and the events after them need no playing.
        needed = np.flatnonzero(window_of >= 0).max(initial=-1) + 1
        self._events[:2] = [column[:needed] for column in self._events[:2]]

    def forecast(self, blend: Blend) -> Forecast:
        self._play(blend)
        return Forecast.of(self._chances, self._seen, self._users)

    def fitted(self) -> Blend:
        lifts = self._lifts()
        return self.best(lambda factors: replace(_scaled(factors), lifts=lifts), 7)

    def _lifts(self) -> tuple[tuple[float, ...], ...]:
        """By EM: each kind in a user's past hands its share on to those of the next window."""
        in_kind = group_rows(self._nodes["kind"], limits.KINDS).T
        usual, seen = np.maximum(self.usual @ in_kind, 1e-12), (self._seen @ in_kind).toarray()
        seen *= _BINGE / (_BINGE + seen.sum(axis=1, keepdims=True))
        self._play(replace(_GUESS, long_prior=LIFT_PRIOR, start=(0, 1, 0)))
        smoothed = self._chances @ in_kind
        # Some kind is missing from nearly every past, and has only its part of the smoothing.
        rest = np.min(smoothed / usual, axis=1, keepdims=True, where=usual > 1e-12, initial=1)
        past = np.maximum(smoothed - rest * usual, 0)
        handed = prior = (np.eye(limits.KINDS) + usual) / 2
        for _ in range(_LIFT_ROUNDS):
            handed = (
                handed * (past.T @ (seen / (past @ handed + rest * usual))) + _LIFT_DOUBT * prior
            )
            handed /= handed.sum(axis=1, keepdims=True)
        return tuple(map(tuple, np.where(usual > 1e-12, handed / usual, 1).round(6).tolist()))

    def best(self, make: Callable[[Rows], Blend], size: int) -> Blend:
        """The blend of least perplexity. `make` takes factors, which start at 1."""

        def loss(logs: Rows) -> float:
            self._play(make(np.exp(logs)))
            chances = self._chances[self._seen.row, self._seen.col]
            return float(-np.average(np.log(chances), weights=self._seen.data))

        simplex = np.vstack([np.zeros(size), np.eye(size)])
        options = {"initial_simplex": simplex, "maxfev": _TRIALS, "fatol": 1e-5, "xatol": 1}
        found = optimize.minimize(
            loss, simplex[0], method="Nelder-Mead", bounds=[(-4, 4)] * size, options=options
        )
        return make(np.exp(found.x))

    def _play(self, blend: Blend) -> int:
        users, times, starts, topics = self._events
        state, rules = blank(STATE), rules_of(blend, self.days)
        return forecast_windows(
            state, rules, self._nodes, users, times, starts, topics, self._window_of, self._chances
        )


def learn_blend(log: Histories, settings: Settings, seed: int) -> tuple[Blend, str]:
    usual, blend = _usual(log), _GUESS
    windows = _Windows(_returning(log, settings, seed), settings.blend_window_days, usual)
    note = f"The blend keeps its half-life: users came back fewer than {LEAST_WINDOWS} times."
    if windows.count >= LEAST_WINDOWS:
        blend = replace(windows.fitted(), kinds=tuple(log.topic_names[t] for t in windows.kinds))
        note = f"The blend's half-life is {blend.half_life:,.0f} days."
    chosen = np.unique(log.topics.indices).tolist()
    return replace(blend, population={log.topic_names[t]: float(usual[t]) for t in chosen}), note


def score_blend(log: Histories, settings: Settings, seed: int) -> Scores:
    """Each half of the users is forecast with what was fitted on the other."""
    title, found = "The blend: topics of the next window", dict[str, list[Forecast]]()
    halves = np.random.default_rng(seed).permutation(len(log.lengths))[log.events["user"]] % 2
    for half in (0, 1):
        taught, scored = (log.only(np.flatnonzero(halves == side)) for side in (half, 1 - half))
        teaching, scoring = (
            _Windows(_returning(part, settings, seed), settings.blend_window_days, _usual(taught))
            for part in (taught, scored)
        )
        if min(teaching.count, scoring.count) < LEAST_WINDOWS // 2:
            return Scores(
                title, f"Users came back in a later window fewer than {LEAST_WINDOWS} times."
            )
        for name, blend in _contenders(teaching, scoring).items():
            found.setdefault(name, []).append(scoring.forecast(blend))
    forecasts = {name: Forecast.joined(parts) for name, parts in found.items()}
    scores = table(title, forecasts, _COUNTS, seed)
    scores.basis += " The counts get the smoothing that suits the scored users best."
    return scores


def _contenders(teaching: _Windows, scoring: _Windows) -> dict[str, Blend]:
    learned = teaching.fitted()
    counts = Blend(half_life=ENDLESS / DAY, short_prior=1, binge=ENDLESS, start=(0, 1, 0))
    return {
        "learned mix": learned,
        "fixed mix": replace(learned, inertia=ENDLESS),
        "decay alone": teaching.best(
            lambda f: replace(counts, half_life=365 * f[0], long_prior=50 * f[1]), 2
        ),
        "window alone": teaching.best(
            lambda f: Blend(short_prior=50 * f[0], long_prior=1, start=(1, 0, 0)), 1
        ),
        _COUNTS: scoring.best(lambda f: replace(counts, long_prior=50 * f[0]), 1),
        "population": replace(_GUESS, start=(0, 0, 1)),
    }


def _scaled(factors: Rows) -> Blend:
    half_life, short_prior, long_prior, binge, inertia, short, population = factors.tolist()
    start = np.array(_GUESS.start) * (short, 1, population)
    return Blend(
        round(_GUESS.half_life * half_life, 3),
        round(_GUESS.short_prior * short_prior, 3),
        round(_GUESS.long_prior * long_prior, 3),
        round(_GUESS.binge * binge, 3),
        tuple((start / start.sum()).round(6).tolist()),
        round(_GUESS.inertia * inertia, 3),
    )


def _usual(log: Histories) -> Rows:
    counts = np.bincount(log.topics.indices, minlength=len(log.topic_names)) + 0.5
    shares: Rows = counts / counts.sum()
    return shares


def _returning(log: Histories, settings: Settings, seed: int) -> Histories:
    """A sample of the users who have a second window."""
    users, times = np.flatnonzero(log.lengths), log.events["time"]
    spans = times[log.starts[users + 1] - 1] - times[log.starts[users]]
    users = np.random.default_rng(seed).permutation(
        users[spans >= settings.blend_window_days * DAY]
    )
    users = users[: np.searchsorted(np.cumsum(log.lengths[users]), _MOST_EVENTS) + 1]
    return log.only(np.flatnonzero(np.isin(log.events["user"], users)))
