"""How fast this log's users move: α of the prediction, and the lifecycle's patience."""

import numpy as np

from tastedrift.learning.histories import Histories
from tastedrift.learning.player import Player
from tastedrift.models.kernel import Rows
from tastedrift.models.lifecycle.settings import PATIENCE
from tastedrift.models.tree.calendar import make_calendar
from tastedrift.models.tree.settings import LONGEST_WINDOW
from tastedrift.records.outputs import Slot, Stage
from tastedrift.records.times import parse_time
from tastedrift.settings import Settings

LEAST_PERIODS = 50
LEAST_RECURRENCES = 200

_ALPHAS = np.arange(1, 101) / 100
_MOST_EVENTS = 100_000  # in the sample that alpha is learned from
_MOST_EVENTS_PER_USER = 1_000
_SUITED_GAP = 2  # the paper's patiences suit films' genres, whose median gap this is


def period_numbers(log: Histories, settings: Settings) -> Rows:
    """The period of each event."""
    if settings.period == "transaction":
        return np.asarray(log.places // settings.period_size + 1)
    ends = make_calendar(settings.period, settings.timezone).ends
    numbers: Rows = np.searchsorted(ends, log.events["time"], side="right")
    return numbers


def learn_alpha(log: Histories, settings: Settings, rng: np.random.Generator) -> float | None:
    """The α with the least squared error on each user's next active period (eq. 9)."""
    periods, active = period_numbers(log, settings), np.flatnonzero(log.lengths)
    returning = periods[log.starts[active]] < periods[log.starts[active + 1] - 1]
    users = rng.permutation(active[returning])
    users = users[np.cumsum(log.lengths[users].clip(max=_MOST_EVENTS_PER_USER)) <= _MOST_EVENTS]
    player = Player(log, settings, model="", long_term=LONGEST_WINDOW)
    if len(users):
        player.play(np.concatenate([log.rows(user, _MOST_EVENTS_PER_USER) for user in users]))
    cost, predictions = np.zeros(len(_ALPHAS)), 0
    for user in users:
        slots = player.timeline(user)
        numbered = [(_last_period(slot, settings), slot) for slot in slots]
        exact = [(n, slot) for n, slot in numbered if numbered[-1][0] - n < LONGEST_WINDOW]
        cost += _squared_errors(exact)
        predictions += len(exact) - 1
    return float(_ALPHAS[cost.argmin()]) if predictions >= LEAST_PERIODS else None


def _last_period(slot: Slot, settings: Settings) -> int:
    if slot["end"] is None:
        return int(slot["last"])
    ends = make_calendar(settings.period, settings.timezone).ends
    return int(np.searchsorted(ends, parse_time(slot["end"], settings.zone)))


def _squared_errors(periods: list[tuple[int, Slot]]) -> Rows:
    """One user's, for each α at once."""
    names = dict.fromkeys(one["topic"] for _, slot in periods for one in slot["topics"])
    column = dict(zip(names, range(len(names)), strict=True))
    alphas, cost, previous = _ALPHAS[:, None], np.zeros(len(_ALPHAS)), 0
    averages = np.zeros((len(_ALPHAS), len(column)))
    for period, slot in periods:
        weights = np.zeros(len(column))
        for one in slot["topics"]:
            weights[column[one["topic"]]] = one["weight"]
        if previous:
            cost += ((averages - weights) ** 2).sum(axis=1)
            averages = averages * (1 - alphas) ** (period - previous) + alphas * weights
        else:
            averages += weights
        previous = period
    return cost


def learn_patience(log: Histories) -> dict[Stage, int]:
    """The paper's, scaled up by the median gap between a user's events of one topic."""
    pairs = log.topics.tocsc().tocoo()  # topic by topic, with ascending events
    events, topics = pairs.coords
    users = log.events["user"][events]
    # An ancestor recurs whenever any of its descendants does, which would hide how rare they are.
    is_leaf = ~np.isin(np.arange(len(log.nodes)), log.nodes["parent"])
    recurs = (np.diff(topics) == 0) & (np.diff(users) == 0) & is_leaf[topics[1:]]
    if np.count_nonzero(recurs) < LEAST_RECURRENCES:
        return {}
    scale = max(1.0, float(np.median(np.diff(events)[recurs])) / _SUITED_GAP)
    return {stage: round(absences * scale) for stage, absences in PATIENCE.items()}
