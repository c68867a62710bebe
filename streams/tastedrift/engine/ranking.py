"""Candidate items in a user's order: by their preferences, or else by their topics."""

import math
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from tastedrift.engine.choice_table import ChoiceTable
from tastedrift.engine.partition import Partition
from tastedrift.engine.rounds import scratch
from tastedrift.engine.state import CURRENT_LAYOUT, unpack
from tastedrift.models.kernel import Record, Rows, entry_point
from tastedrift.models.preferences.rating import RATING, REASONS, rate_items
from tastedrift.models.preferences.state import NONE, Choices, make_rules
from tastedrift.records.items import Catalog
from tastedrift.records.outputs import Profile
from tastedrift.records.rankings import Ranked, Ranking
from tastedrift.settings import Settings


class Ranker:
    """For one thread, though another may change the catalog meanwhile."""

    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._catalog, self._table = catalog, ChoiceTable(settings, catalog)
        self._rules, self._labels = make_rules(settings), settings.label_names

    def compile(self) -> None:
        """Blocks for some seconds if this was never done, so that `rank` will not."""
        self._rate(b"", [])

    def rank(self, partition: Partition, user: str, candidates: Sequence[str | int]) -> Ranking:
        ids = list(dict.fromkeys(map(str, candidates)))
        current = partition.current(user)
        ranking = Ranking(user_id=user, ranked_by="given", known_user=bool(current), items=[])
        if current and (items := self._by_preferences(current, ids)):
            ranking["ranked_by"] = "preferences"
        elif current and (items := self._by_topics(partition.describe(user), ids)):
            ranking["ranked_by"] = "topics"
        else:
            items = list(map(_unjudged, ids))
        ranking["items"] = items
        return ranking

    def _rate(self, current: bytes, ids: list[str]) -> Rows | None:
        choices, rated = self._table.listing(ids, len(ids)), np.zeros(len(ids), RATING)
        stored, tallies = np.frombuffer(bytearray(current), np.uint8), self._table.tallies.rows
        done = _rate(
            scratch.work, scratch.work_bytes, stored, self._rules, tallies, rated, *choices
        )
        return rated if done and choices.listed.any() else None

    def _by_preferences(self, current: bytes, ids: list[str]) -> list[Ranked] | None:
        """Equals go by id. Items without attributes come last, as given."""
        if (rated := self._rate(current, ids)) is None:
            return None
        labels, scores = rated["label"].tolist(), rated["score"].tolist()
        reasons, pairs, names = rated["reasons"].tolist(), self._table.pairs, self._labels
        order = sorted(
            (-labels[i], -scores[i], item, i) for i, item in enumerate(ids) if labels[i] != NONE
        )
        ranked: list[Ranked] = [
            {
                "item_id": item,
                "label": names[labels[i]],
                "score": scores[i],
                "because": [
                    {
                        "attribute": pairs[value][0],
                        "value": pairs[value][1],
                        "label": names[label],
                        "effect": effect,
                    }
                    for value, label, effect in reasons[i]
                    if effect
                ],
                "topics": [],
            }
            for _, _, item, i in order
        ]
        return ranked + [_unjudged(item) for i, item in enumerate(ids) if labels[i] == NONE]

    def _by_topics(self, profile: bytes | None, ids: list[str]) -> list[Ranked] | None:
        """A score is the topics' interest over the root of their number. Equals stay as given."""
        interest = _interest_in_topics(msgspec.json.decode(profile)) if profile else {}
        ranked, weight_of = list(map(_unjudged, ids)), interest.__getitem__
        for item in ranked:
            if topics := self._catalog.topics.get(item["item_id"]):
                liked = sorted(filter(interest.__contains__, topics), key=weight_of, reverse=True)
                item["score"] = round(sum(map(weight_of, liked)) / math.sqrt(len(topics)), 9)
                item["topics"] = liked[:REASONS]
        if not any(item["topics"] for item in ranked):
            return None
        return sorted(ranked, key=lambda item: 1 if item["score"] is None else -item["score"])


def _unjudged(item: str) -> Ranked:
    return {"item_id": item, "label": None, "score": None, "because": [], "topics": []}


def _interest_in_topics(profile: Profile) -> dict[str, float]:
    """The mean of a topic's shares now, in the long term, and among the lifecycle's weights."""
    interest = defaultdict[str, float](float)
    for one in profile["primary"] + profile["primary_long_term"]:
        interest[one["topic"]] += one["share"] / 3
    alive = {t: one["weight"] for t, one in profile["lifecycle"].items() if one["weight"] > 0}
    total = sum(alive.values())
    for topic, weight in alive.items():
        interest[topic] += weight / total / 3
    return dict(interest)


@entry_point
def _rate(
    work: Record,
    work_bytes: Rows,
    stored: Rows,
    rules: Record,
    tallies: Rows,
    rated: Rows,
    # `Choices` in parts, since Numba takes far longer to recognise a named tuple.
    values: Rows,
    text: Rows,
    items: Rows,
    cells: Rows,
    listed: Rows,
) -> bool:
    """False for a user who has made no choice."""
    unpack(work_bytes, CURRENT_LAYOUT, stored)
    if not work.preferences.values.choices:
        return False
    rate_items(work.preferences, rules, Choices(values, text, items, cells, listed), tallies, rated)
    return True
