"""A log's choices: ranges for numeric attributes, and how well each choice could be foreseen."""

import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
from msgspec.structs import replace as replace_figures

from tastedrift.engine.item_rows import items_in
from tastedrift.engine.local import LocalEngine
from tastedrift.engine.ranking import Ranker
from tastedrift.engine.store import MemoryStore
from tastedrift.files.log import Log
from tastedrift.learning.scores import Scores, average
from tastedrift.models.fitted import Model
from tastedrift.models.preferences.bins import learn_bins
from tastedrift.records.interactions import FORGET, Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings

_TITLE = "Choices"
_MOST_SHOWN = 500_000  # items, over all the choices that are scored
_MOST_CHOICES_PER_USER = 500
_LEARNERS = {"tastedrift": "logit", "the paper's method": "paper"}


@dataclass
class _Choice:
    event: Interaction
    shown: list[str]
    chosen: set[str]
    by_popularity: int

    def place_in(self, order: list[str]) -> int:
        return next(place for place, item in enumerate(order, 1) if item in self.chosen)


def fit_bins(catalog: Catalog, settings: Settings, model: Model) -> tuple[Model, list[str]]:
    """Add ranges for the catalog's numeric attributes to a model."""
    bins = learn_bins(catalog.attributes.values(), settings.unbinned)
    return replace(model, figures=replace_figures(model.figures, bins=bins)), [
        f"The attribute {name!r} is cut into ranges at {', '.join(f'{e:.15g}' for e in edges)}."
        for name, edges in bins.items()
    ]


def score_choices(log: Log, catalog: Catalog, settings: Settings, seed: int) -> Scores | None:
    """Each choice is ranked before the engine learns of it. The ranges know only the catalog."""
    if not catalog.attributes:
        return None
    users = _sample(_read_choices(log, catalog, settings), seed)
    if not users:
        return Scores(
            _TITLE, "Not scored: no event has `shown`, with an item taken and one passed over."
        )
    rounds = [list(filter(None, some)) for some in zip_longest(*users)]
    with tempfile.TemporaryDirectory() as folder:
        fit_bins(catalog, settings, Model())[0].write(Path(folder))
        settings = replace(settings, model=folder)
        places = {
            name: _places(rounds, catalog, replace(settings, learner=learner))  # type: ignore[arg-type]
            for name, learner in _LEARNERS.items()
        }
    choices = [choice for some in rounds for choice in some]
    places["displayed order"] = [choice.place_in(choice.shown) for choice in choices]
    places["popularity"] = [choice.by_popularity for choice in choices]
    length = np.mean([len(choice.shown) for choice in choices])
    return Scores(
        _TITLE,
        f"Where the chosen item would have stood among the {length:.1f} shown on average, in "
        f"{len(choices):,} choices of {len(users):,} users, each ranked from earlier choices only. "
        "People tend to take what is displayed first, which flatters that order.",
        {
            name: {
                "mean_place": average(found),
                "first": average([place == 1 for place in found]),
                "top_three": average([place <= 3 for place in found]),
                "reciprocal_rank": average([1 / place for place in found]),
            }
            for name, found in places.items()
        },
    )


def _read_choices(log: Log, catalog: Catalog, settings: Settings) -> list[list[_Choice]]:
    """Each user's first choices. Popularity is how often anyone had taken the item until then."""
    taken, users = Counter[str](), defaultdict[str, list[_Choice]](list)
    forgotten_at, ids = dict[str, int](), defaultdict[str, set[str]](set)
    for _, batch in log.batches(settings):
        for event, user, time in zip(batch.events, batch.users, batch.times.tolist(), strict=True):
            if event.type == FORGET:
                forgotten_at[user] = time
                users.pop(user, None)
                ids.pop(user, None)
            if time <= forgotten_at.get(user, -1):
                continue
            if not settings.type_weights.get(event.type or "", 1):
                continue
            if event.event_id is not None:
                if str(event.event_id) in ids[user]:
                    continue
                ids[user].add(str(event.event_id))
            chosen = set(items_in(event.item_id)) & catalog.topics.keys()
            if chosen and event.shown and len(users[user]) < _MOST_CHOICES_PER_USER:
                shown = list(dict.fromkeys(map(str, event.shown)))
                if len(shown) > len(chosen):
                    choice = _Choice(event, shown, chosen, 0)
                    popular = sorted(shown, key=taken.__getitem__, reverse=True)
                    choice.by_popularity = choice.place_in(popular)
                    users[user].append(choice)
            taken.update(chosen)
    return list(filter(None, users.values()))


def _sample(users: list[list[_Choice]], seed: int) -> list[list[_Choice]]:
    shuffled = [users[user] for user in np.random.default_rng(seed).permutation(len(users))]
    shown = np.cumsum([sum(len(choice.shown) for choice in choices) for choices in shuffled])
    return shuffled[: np.count_nonzero(shown <= _MOST_SHOWN)]


def _places(rounds: list[list[_Choice]], catalog: Catalog, settings: Settings) -> list[int]:
    """A round holds one choice of each user. Time stands still, so that nobody expires."""
    engine, ranker = LocalEngine(settings, catalog, MemoryStore()), Ranker(settings, catalog)
    places = []
    for choices in rounds:
        users = [str(choice.event.user_id) for choice in choices]
        for user, choice in zip(users, choices, strict=True):
            ranked = ranker.rank(engine.partition, user, choice.shown)["items"]
            places.append(choice.place_in([item["item_id"] for item in ranked]))
        events = [choice.event for choice in choices]
        batch = Batch(events, users, np.zeros(len(users), np.int64), range(len(users)))
        for _ in engine.run(batch, profiles=False):
            pass
    return places
