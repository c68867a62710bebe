"""One method's run through a world, and what is measured of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import orjson

from tastedrift.engine.local import LocalEngine
from tastedrift.engine.ranking import Ranker
from tastedrift.engine.store import MemoryStore
from tastedrift.models.kernel import Rows
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.simulate.world import World

ERRORS = ("0", "1", "2", "3", "more")
CLEARLY = 0.2
"""Ideal centres of gravity that are at least this far apart are clearly unequal."""

_FLAP_ROUNDS = 10
_SETTLED_ROUNDS = 20
_SMOOTHED_ROUNDS = 5


@dataclass
class Trial:
    world: World
    labels: Rows  # by user, rounds played (from 0) and value
    regrets: Rows  # by user and round: the best ideal score less that of the item ranked first

    @property
    def ideals(self) -> Rows:
        return np.asarray(self.world.tastes[:, np.r_[0, self.world.phases]])

    def distances(self) -> Rows:
        """Equation 1 after each number of rounds, as a mean over the users."""
        cogs = self.world.cogs
        gaps = np.abs(cogs[self.labels] - cogs[self.ideals]).mean(axis=0)
        means = [gaps[:, values].mean(axis=1) for values in self.world.attributes]
        return np.asarray(np.mean(means, axis=0) / (cogs[-1] - cogs[0]))

    def errors(self, rounds: int) -> list[float]:
        """The shares of values whose label is off by each of ERRORS."""
        steps = np.abs(self.labels[:, rounds] - self.ideals[:, rounds]).clip(max=len(ERRORS) - 1)
        return [float(n / steps.size) for n in np.bincount(steps.ravel(), minlength=len(ERRORS))]

    def in_order(self) -> float | None:
        """The share of an attribute's clearly unequal pairs whose last labels are in order."""
        right, ideal = [], self.world.cogs[self.ideals[:, -1]]
        for values in self.world.attributes:
            cogs, labels = ideal[:, values], self.labels[:, -1, values]
            clear = cogs[:, :, None] - cogs[:, None, :] >= CLEARLY - 1e-9
            right += (labels[:, :, None] > labels[:, None, :])[clear].tolist()
        return float(np.mean(right)) if right else None

    def flaps(self) -> float:
        """Per user: how often a label went back to the one it had left ten rounds ago or less."""
        users, values, rounds = np.nonzero(np.diff(self.labels, axis=1).transpose(0, 2, 1))
        before, after = self.labels[users, rounds, values], self.labels[users, rounds + 1, values]
        soon = (np.diff(users) == 0) & (np.diff(values) == 0) & (np.diff(rounds) <= _FLAP_ROUNDS)
        return float(np.sum(soon & (after[1:] == before[:-1])) / len(self.labels))

    def recovery(self) -> int | None:
        """Rounds after the change until regret has closed 80% of the gap to its earlier level."""
        change, regret = self.world.plan.change_at, self.regrets.mean(axis=0)
        if not change or len(regret) - change < _SMOOTHED_ROUNDS:
            return None
        earlier = regret[:change][-_SETTLED_ROUNDS:].mean()
        smooth = np.convolve(regret[change:], np.ones(_SMOOTHED_ROUNDS), "valid") / _SMOOTHED_ROUNDS
        closed = np.flatnonzero(smooth <= earlier + 0.2 * (regret[change] - earlier))
        return int(closed[0]) + _SMOOTHED_ROUNDS // 2 if len(closed) else None


class Stage:
    """A world's records, decoded once for all the methods that play it."""

    def __init__(self, world: World) -> None:
        self.world, self._catalog, settings = world, Catalog(), world.settings
        for item in world.items():
            self._catalog.put(orjson.dumps(item))
        self._rounds = [
            decode_interactions(list(map(orjson.dumps, world.round(n))), settings.zone, 5, 2**60)
            for n in range(world.plan.rounds)
        ]

    def play(self, ranking: bool = True, **changed: Any) -> Trial:
        """The labels are followed through the drift events. Without `ranking`, regrets stay 0."""
        world = self.world
        start = world.labelled(world.start) if world.plan.start else world.settings.starting_profile
        settings = replace(
            world.settings,
            starting_profile=start,
            model="",
            expire_after=0,
            type_weights={},
            **changed,
        )
        engine = LocalEngine(settings, self._catalog, MemoryStore())
        ranker = Ranker(settings, self._catalog)
        value_of = {pair: number for number, pair in enumerate(world.pairs)}
        label_of = {name: number for number, name in enumerate(settings.label_names)}
        labels = np.empty((world.plan.users, world.plan.rounds + 1, len(value_of)), np.int8)
        labels[:, 0], firsts = world.start, np.zeros(world.chosen.shape, int)
        for number, batch in enumerate(self._rounds):
            for user, event in enumerate(batch.events if ranking else ()):
                shown = event.shown or ()
                first = ranker.rank(engine.partition, str(user), shown)["items"][0]
                firsts[user, number] = shown.index(first["item_id"])
            labels[:, number + 1] = labels[:, number]
            for results in engine.run(batch, profiles=False):
                for name, found in results.drift_events:
                    for change in orjson.loads(found)["changes"]:
                        value = value_of[change["attribute"], change["value"]]
                        labels[int(name), number + 1, value] = label_of[change["to"]]
        of_first = np.take_along_axis(world.scores, firsts[:, :, None], 2)[:, :, 0]
        return Trial(world, labels, (world.scores.max(axis=2) - of_first) * ranking)
