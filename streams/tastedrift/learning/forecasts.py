"""Profiles scored on the last fifth of each user's history, which they have not seen."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import orjson

from tastedrift.learning.histories import Histories
from tastedrift.learning.pace import period_numbers
from tastedrift.learning.player import Player
from tastedrift.learning.scores import FITTED, Scores, average
from tastedrift.models.kernel import Rows
from tastedrift.records.outputs import Interest, Profile
from tastedrift.settings import Settings

LEAST_EVENTS = 5

_MOST_EVENTS = 300_000  # of the users who are scored
_MOST_EVENTS_PER_USER = 10_000
_WINDOW = 5  # the lifecycle paper's best sliding window
_SETTLED = ("new", "regular", "old")


@dataclass
class _Stretch:
    """A user's events of one period, or what is left of it in their last fifth."""

    rows: Rows
    opens_period: bool
    before: Profile
    ratings: dict[str, float]  # those expected before it
    after: Profile = field(init=False)


@dataclass
class Future:
    past: Rows
    stretches: list[_Stretch] = field(default_factory=list)


def is_past(log: Histories) -> Rows:
    """Whether each event is in the first four fifths of its user's."""
    return np.asarray(log.places < (log.lengths * 4 // 5)[log.events["user"]])


def play_futures(log: Histories, settings: Settings, seed: int, ratings: bool) -> list[Future]:
    """Run each user's past, then the rest period by period, noting their profile in between."""
    users = np.random.default_rng(seed).permutation(np.flatnonzero(log.lengths >= LEAST_EVENTS))
    users = users[np.cumsum(log.lengths[users].clip(max=_MOST_EVENTS_PER_USER)) <= _MOST_EVENTS]
    past, periods, player = is_past(log), period_numbers(log, settings), Player(log, settings)
    waiting, futures = {}, {}
    for user in users.tolist():
        rows = log.rows(user)
        earlier = rows[past[rows]][-_MOST_EVENTS_PER_USER * 4 // 5 :]
        later = rows[~past[rows]][: _MOST_EVENTS_PER_USER // 5]
        waiting[user] = [earlier, *np.split(later, np.flatnonzero(np.diff(periods[later])) + 1)]
        futures[user] = Future(earlier)
    while waiting:
        rows = np.concatenate([parts.pop(0) for parts in waiting.values()])
        profiles = player.play(rows, profiles=True).profiles
        for user, parts in waiting.items():
            profile, stretches = orjson.loads(profiles[str(user)] or b""), futures[user].stretches
            if stretches:
                stretches[-1].after = profile
            if parts:
                opens = periods[parts[0][0]] != periods[parts[0][0] - 1]
                rated = ratings and "usual_rating" in profile
                expected = _expected_ratings(player, user) if rated else {}
                stretches.append(_Stretch(parts[0], bool(opens), profile, expected))
        waiting = {user: parts for user, parts in waiting.items() if parts}
    return list(futures.values())


def _expected_ratings(player: Player, user: int) -> dict[str, float]:
    topics = chain.from_iterable(slot["topics"] for slot in player.timeline(user))
    return {one["topic"]: one["expected_rating"] for one in topics}


def score_prediction(futures: dict[str, list[Future]], settings: Settings) -> Scores:
    title = "Next period's primary interests"
    by_method = {
        method: [stretch for one in each for stretch in one.stretches if stretch.opens_period]
        for method, each in futures.items()
    }
    whole = by_method[FITTED]
    if not whole:
        return Scores(title, "Not scored: no period begins in the last fifth of a user's history.")
    # The prediction is made as a period closes, so the first profile to show it is the next one's.
    # Counted periods close at once, before the next begins.
    counted = settings.period == "transaction"
    last, actual = [s.before["primary"] for s in whole], [s.after["primary"] for s in whole]
    predicted = {
        method: [(s.before if counted else s.after)["predicted"] for s in stretches]
        for method, stretches in by_method.items()
    }
    truths = list(map(_drift, last, actual))

    def accuracies(forecasts: list[str]) -> dict[str, float | None]:
        pairs = list(zip(forecasts, truths, strict=True))
        return {
            f"{kind}_drift_accuracy": average([(a == kind) == (b == kind) for a, b in pairs])
            for kind in ("explicit", "implicit")
        }

    def scored(lists: list[list[Interest]]) -> dict[str, float | None]:
        errors, named = [], []
        for ours, truth in zip(lists, actual, strict=True):
            guess, real = _weights(ours), _weights(truth)
            errors.append(sum(abs(guess.get(t, 0) - real.get(t, 0)) for t in guess | real))
            named += [topic in guess for topic in real]
        figures = {"weight_error": average(errors), "interests_named": average(named)}
        return figures | accuracies(list(map(_drift, last, lists)))

    usual = max(("none", "implicit", "explicit"), key=truths.count)
    return Scores(
        title,
        f"{len(whole):,} periods that begin in the last fifth of a user's history.",
        {
            **{method: scored(lists) for method, lists in predicted.items()},
            "same as last period": scored(last),
            f"always {usual}": accuracies([usual] * len(whole)),
        },
    )


def _weights(interests: list[Interest]) -> dict[str, float]:
    return {one["topic"]: one["weight"] for one in interests}


def _drift(first: list[Interest], second: list[Interest]) -> str:
    a, b = _weights(first), _weights(second)
    return "explicit" if a.keys() != b.keys() else "implicit" if list(a) != list(b) else "none"


def score_ratings(log: Histories, futures: list[Future]) -> Scores:
    """Each user's mean rating of a topic in a period, against what was expected (eq. 11)."""
    errors: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    ratings = log.events["rating"]
    for future in futures:
        first = future.stretches[0]
        if "usual_rating" not in first.before:
            continue
        for stretch in future.stretches:
            rated = stretch.rows[ratings[stretch.rows] > 0]
            given = defaultdict(list)
            for topics, rating in zip(log.topics_of(rated), ratings[rated].tolist(), strict=True):
                for topic in topics:
                    given[topic].append(rating)
            for measure, known in (("error", stretch), ("error_if_never_updated", first)):
                earlier = ratings[future.past[0] : known.rows[0]]
                mean = earlier[earlier > 0].mean()
                for topic, values in given.items():
                    truth = sum(values) / len(values)
                    expected = known.ratings.get(topic, known.before["usual_rating"])
                    errors["tastedrift"][measure].append(abs(expected - truth))
                    errors["the user's mean rating"][measure].append(abs(mean - truth))
    if not errors:
        return Scores("Expected ratings", "Not scored: no user has both earlier and later ratings.")
    return Scores(
        "Expected ratings",
        f"Mean absolute error on {len(errors['tastedrift']['error']):,} means of a user's ratings "
        "of one topic in one period, over the last fifth of their history.",
        {
            method: {measure: average(values) for measure, values in by_measure.items()}
            for method, by_measure in errors.items()
        },
    )


def score_lifecycle(log: Histories, by_method: dict[str, list[Future]]) -> Scores:
    """A later event is a hit if it has a topic of the set that was made before the last fifth."""
    title, futures = "Lifecycle", by_method[FITTED]
    if not futures:
        return Scores(title, f"Not scored: no user has {LEAST_EVENTS} events.")
    later = [log.topics_of(np.concatenate([s.rows for s in f.stretches])) for f in futures]

    def scored(sets: list[set[str]]) -> dict[str, float | None]:
        pairs = zip(sets, later, strict=True)
        hits = [not chosen.isdisjoint(topics) for chosen, events in pairs for topics in events]
        sizes = np.repeat(list(map(len, sets)), list(map(len, later)))
        return {"hit_ratio": average(hits), "mean_set_size": average(sizes.tolist())}

    ours = {method: scored(list(map(_settled, each))) for method, each in by_method.items()}
    windows = [set(chain(*log.topics_of(future.past[-_WINDOW:]))) for future in futures]
    counts = log.topics[np.flatnonzero(is_past(log))].sum(axis=0)
    top = np.argsort(-counts, kind="stable")[: max(1, round(ours[FITTED]["mean_set_size"] or 0))]
    return Scores(
        title,
        f"{sum(map(len, later)):,} events in the last fifth of {len(futures):,} users' histories.",
        {
            **ours,
            f"topics of the last {_WINDOW} events": scored(windows),
            "the most popular topics": scored([{log.topic_names[n] for n in top}] * len(futures)),
        },
    )


def _settled(future: Future) -> set[str]:
    stages = future.stretches[0].before["lifecycle"]
    return {topic for topic, one in stages.items() if one["stage"] in _SETTLED}
