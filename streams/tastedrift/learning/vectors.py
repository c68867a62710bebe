"""Vectors for topics and items, in the directions that best tell users apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from tastedrift.learning.histories import Histories
from tastedrift.models.alerts.state import DIMENSIONS, FITTED_DIMENSIONS
from tastedrift.models.fitted import Figures, Model, Vectors
from tastedrift.models.kernel import Rows

TEACHING_EVENTS = 30
MOST_EVENTS_PER_USER = 300
MOST_USERS = 3_000  # to teach, and to calibrate

_MOST_FACTORED_USERS = 100_000
_USER_FACTORS = 48
_FLAGGED_TOPICS = 128  # the commonest get a feature each; the rest share hashed ones
_POPULARITY_KNOTS = np.array([0, 1 / 3, 2 / 3])
_HALF_TRUSTED_ITEMS = 30  # a user with this many items counts half in an item's audience
_AUDIENCE_PRIOR = 2.0
_RIDGE = 0.05
_WIDEST_SPREAD = 4.0
_RUN = 5  # events averaged before measuring scatter, so that streaks count as noise


def learn_vectors(log: Histories, users: Rows, seed: int) -> Model:
    """From these users alone. The rows follow the log's numbers, and the model has no names yet."""
    audiences = _learn_audiences(chosen_by(log, users, log.items), seed)
    of_topics = _topic_features(log, users)
    of_items = audiences.features(np.arange(log.items.shape[1]))
    # Measured from the usual item, so that an event without one is not an odd event.
    usual_item = audiences.counts @ of_items / max(audiences.counts.sum(), 1)

    def features(user: int) -> Rows:
        rows = log.rows(user, MOST_EVENTS_PER_USER)
        baskets, topics = _row_scaled(log.items, rows, 1), _row_scaled(log.topics, rows, 0.5)
        own, columns = np.unique(baskets.indices, return_inverse=True)
        baskets = sparse.csr_array((baskets.data, columns, baskets.indptr), (len(rows), len(own)))
        strangers_view = audiences.features(own, without=user) - usual_item
        return np.column_stack([topics @ of_topics, baskets @ strangers_view])

    teachers = users[log.lengths[users] >= TEACHING_EVENTS]
    teachers = np.random.default_rng(seed).permutation(teachers)[:MOST_USERS]
    centre, axes, spread = _separating_axes(features(user) for user in teachers)
    topic_axes, item_axes = np.split(axes, [of_topics.shape[1]])
    vectors = Vectors(
        (of_topics @ topic_axes).astype(np.float32),
        ((of_items - usual_item) @ item_axes).astype(np.float32),
        np.zeros(0, np.uint64),
    )
    figures = Figures(origin=tuple((-centre @ axes).tolist()), spread=tuple(spread.tolist()))
    return Model(figures, vectors=vectors)


def chosen_by(log: Histories, users: Rows, events: sparse.csr_array) -> sparse.csr_array:
    """A row for each user of the log, with ones at what they chose; empty unless among `users`."""
    count, member = events.shape[0], np.zeros(len(log.lengths), np.float32)
    member[users] = 1
    owned = (np.repeat(member, log.lengths), np.arange(count), log.starts)
    return ((sparse.csr_array(owned, (len(member), count)) @ events) > 0).astype(np.float64)


@dataclass(frozen=True)
class _Audiences:
    """Who chose each item: sums over its users, from which one user can be taken out."""

    tastes: Rows  # per user, already weighted by trust
    trust: Rows
    taste_sums: Rows  # per item
    trust_sums: Rows
    counts: Rows

    def features(self, items: Rows, without: int | None = None) -> Rows:
        """An item's mean user and its popularity.

        Leaving a user out shows their items as the model will show a stranger's.
        """
        tastes, trust, counts = self.taste_sums[items], self.trust_sums[items], self.counts[items]
        if without is not None:
            tastes, trust = tastes - self.tastes[without], trust - self.trust[without]
            counts = counts - 1
        popularity = np.log1p(counts) / self._top_popularity
        mean_user = tastes / (trust[:, None] + _AUDIENCE_PRIOR)
        return np.column_stack([mean_user, np.maximum(0, popularity[:, None] - _POPULARITY_KNOTS)])

    @cached_property
    def _top_popularity(self) -> float:
        return float(np.log1p(self.counts.max(initial=1)))


def _learn_audiences(chosen: sparse.csr_array, seed: int) -> _Audiences:
    sizes, counts = chosen.sum(axis=1), chosen.sum(axis=0)
    tastes = np.zeros((len(sizes), 0))
    trust = sizes / (sizes + _HALF_TRUSTED_ITEMS)
    if chosen.nnz:
        # Damping keeps the busiest users and the best-sellers from filling every factor.
        by_user, by_item = np.maximum(sizes, 1) ** -0.5, (counts + 3) ** -0.25
        damped = sparse.diags_array(by_user) @ chosen @ sparse.diags_array(by_item)
        busiest = np.argsort(-sizes, kind="stable")[:_MOST_FACTORED_USERS]
        factors = min(_USER_FACTORS, int(np.count_nonzero(sizes)), int(np.count_nonzero(counts)))
        scales, axes = _main_axes(damped[busiest], factors, seed)
        tastes = damped @ axes / np.maximum(scales, 1e-6)
        tastes /= np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9
        trust /= np.average(trust, weights=sizes)
        tastes = (tastes - np.average(tastes, axis=0, weights=trust * sizes)) * trust[:, None]
    return _Audiences(tastes, trust, chosen.T @ tastes, chosen.T @ trust, counts)


def _main_axes(matrix: sparse.csr_array, count: int, seed: int) -> tuple[Rows, Rows]:
    """The largest singular values and their right vectors, by subspace iteration (Halko 2011)."""
    basis = np.random.default_rng(seed).normal(size=(matrix.shape[0], count + 10))
    for _ in range(5):
        basis = linalg.qr(matrix @ (matrix.T @ basis), mode="economic")[0]
    axes, scales, _ = linalg.svd(matrix.T @ basis, full_matrices=False)
    return scales[:count], axes[:, :count]


def _topic_features(log: Histories, users: Rows) -> Rows:
    counts, hashes = chosen_by(log, users, log.topics).sum(axis=0), log.nodes["signs"]
    flagged = np.lexsort((hashes, -counts))[:_FLAGGED_TOPICS]
    flags = np.zeros((len(counts), len(flagged)), np.float32)
    flags[flagged, np.arange(len(flagged))] = 1
    signs = (2.0 * (hashes[:, None] >> np.arange(DIMENSIONS) & 1) - 1) / np.sqrt(DIMENSIONS)
    signs[flagged] = 0
    features: Rows = np.column_stack([flags, signs]) * (counts > 0)[:, None]
    return features


def _row_scaled(events: sparse.csr_array, rows: Rows, power: float) -> sparse.csr_array:
    """A run of rows, each divided by a power of its number of ones."""
    starts = events.indptr[rows[0] : rows[-1] + 2]
    sizes, columns = np.diff(starts), events.indices[starts[0] : starts[-1]]
    scales = np.repeat(np.maximum(sizes, 1.0) ** -power, sizes)
    return sparse.csr_array((scales, columns, starts - starts[0]), (len(rows), events.shape[1]))


def _separating_axes(users: Iterator[Rows]) -> tuple[Rows, Rows, Rows]:
    """Fisher's discriminants with users as classes: the centre, the axes, their spreads."""
    within: Any = 0.0
    means, sizes = [], []
    for events in users:
        count = len(events) // _RUN
        runs = events[: count * _RUN].reshape(count, _RUN, -1).mean(axis=1)
        means.append(runs.mean(axis=0))
        sizes.append(count * _RUN)
        runs -= means[-1]
        within = within + runs.T @ runs * (_RUN * sizes[-1] / (count - 1))
    within /= sum(sizes)
    centre = np.average(means, axis=0, weights=sizes)
    between = np.cov(means, rowvar=False, aweights=sizes) - within * len(sizes) / sum(sizes)
    variances = np.diag(within)
    within += np.diag(_RIDGE * variances + 1e-4 * variances.mean() + 1e-9)
    spread, axes = linalg.eigh(between, within)
    spread, axes = spread[::-1][:FITTED_DIMENSIONS], axes[:, ::-1][:, :FITTED_DIMENSIONS]
    kept = max(1, int(np.count_nonzero(spread > 1e-3)))
    spread = spread[:kept].clip(min=1e-3)
    # Users who hardly vary would otherwise lie beyond the range that the detector stores.
    shrunk = spread.clip(max=_WIDEST_SPREAD)
    return centre, np.ascontiguousarray(axes[:, :kept] * np.sqrt(shrunk / spread)), shrunk
