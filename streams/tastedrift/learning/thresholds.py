"""The threshold for each false-alert rate, from real histories shuffled so that none changes."""

from collections.abc import Callable

import numpy as np

from tastedrift.learning.histories import Histories
from tastedrift.learning.vectors import MOST_EVENTS_PER_USER, chosen_by
from tastedrift.models.alerts import state
from tastedrift.models.alerts.evidence import NO_EVIDENCE
from tastedrift.models.alerts.rehearsal import Lists, rested_evidence
from tastedrift.models.alerts.settings import RATES
from tastedrift.models.fitted import Model
from tastedrift.models.kernel import Rows, blank

_FOLDS = 5
_EVENTS = 1_000_000
_LONGEST_STREAK = 8  # a passing mood, which must raise no alert

# Calibration counts only events that could be alerted, and nobody's first 32 can. It also
# measures stricter than held-out users at low rates. These factors offset both.
_CALIBRATED_RATES = np.array(RATES) * [1.45, 1.45, 1.45, 1.3, 1.15, 1.15, 1.15, 1.15]


def calibrate(
    log: Histories, users: Rows, model_of: Callable[[Rows], Model], rng: np.random.Generator
) -> tuple[float, ...]:
    """Each of the users is watched under a model that `model_of` learned without them."""
    repeats = max(1, _EVENTS // log.lengths[users].clip(max=MOST_EVENTS_PER_USER).sum())
    peaks = []
    for fold in np.array_split(users, _FOLDS):
        others = np.setdiff1d(np.arange(len(log.lengths)), fold)
        known = chosen_by(log, others, log.items).sum(axis=0) > 0
        peaks += _steady_peaks(log, model_of(others), known, np.repeat(fold, repeats), rng)
    return _thresholds(np.concatenate(peaks, axis=1))


def _steady_peaks(
    log: Histories, model: Model, known_items: Rows, users: Rows, rng: np.random.Generator
) -> list[Rows]:
    """For each event that could be alerted: the user's peak of evidence before it, and with it."""
    watch, rules, nodes = blank(state.STATE), state.make_rules(model, 1), log.nodes.copy()
    nodes["vector_row"] = np.arange(len(nodes))
    topics = Lists(log.topics.indptr.astype(np.int64), log.topics.indices.astype(np.int32))
    known = known_items[log.items.indices]
    known_so_far = np.concatenate([[0], np.cumsum(known)])
    items = Lists(known_so_far[log.items.indptr], log.items.indices[known].astype(np.int32))
    peaks = []
    for user in users:
        order = _in_shuffled_streaks(log.rows(user, MOST_EVENTS_PER_USER), rng)
        evidence = np.empty(len(order), np.float32)
        rested_evidence(watch, rules, model.vectors, nodes, topics, items, order, evidence)
        peak = np.maximum.accumulate(evidence)
        peaks.append(np.stack([peak[:-1], peak[1:]])[:, peak[1:] > NO_EVIDENCE])
    return peaks


def _in_shuffled_streaks(rows: Rows, rng: np.random.Generator) -> Rows:
    """An order in which short streaks survive and lasting change does not."""
    count = len(rows)
    streak = np.repeat(np.arange(count), rng.integers(2, _LONGEST_STREAK + 1, count))[:count]
    return rows[np.argsort(rng.permutation(count)[streak], kind="stable")]


def _thresholds(peaks: Rows) -> tuple[float, ...]:
    """For each rate, the lowest threshold above which first alerts come no more often."""
    earlier, later = np.sort(peaks, axis=1)
    candidates = np.unique(later)
    exposed = np.searchsorted(earlier, candidates, side="right")
    alerts = exposed - np.searchsorted(later, candidates, side="right")
    rates = np.maximum.accumulate((1_000 * alerts / exposed)[::-1])[::-1]
    lowest = [float(candidates[np.argmax(rates <= rate)]) for rate in _CALIBRATED_RATES]
    # Rounded up and clear of it, since in a log of few kinds of event many peaks are equal.
    return tuple(round(threshold + 0.001, 3) for threshold in lowest)
