"""Made-up users with ideal profiles, the alternatives that they see, and what they choose."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tastedrift.errors import TastedriftError
from tastedrift.models.kernel import Record, Rows, entry_point
from tastedrift.models.preferences.labels import make_scale, ulowa
from tastedrift.records import limits
from tastedrift.records.attributes import clean_pair
from tastedrift.settings import Settings

Labelled = dict[str, dict[str, str]]
"""A profile's `preferences`."""

APPOINTMENTS = {
    "day": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "time": ["morning", "afternoon", "night"],
    "parking": ["free", "paid", "none"],
    "distance": ["very near", "near", "far", "very far"],
    "doctors": ["excellent", "notable", "good", "normal", "bad", "very bad"],
}
"""The paper's example: proposals for a visit to a specialist."""
CORPUS = 3_000

_MOST_CELLS = 30_000_000


@dataclass(frozen=True)
class Plan:
    users: int = 100
    rounds: int = 200
    alternatives: int = 15
    ideal: Labelled | None = None  # else a random one for each user
    start: Labelled | Literal["random"] | None = None  # else that of the settings
    change_at: int = 0  # the round after which each user's taste is a new random one
    noise: float = 0  # the scale of the Gumbel noise on an alternative's ideal score
    chooser: Literal["mean", "ulowa"] = "mean"
    seed: int = 0


@dataclass
class World:
    """Raises TastedriftError for a plan that cannot be played. Values and labels are numbers."""

    plan: Plan
    settings: Settings
    pairs: list[tuple[str, str]] = field(init=False)
    corpus: Rows = field(init=False)  # by item and attribute
    tastes: Rows = field(init=False)  # by user, before or after the change, and value
    shown: Rows = field(init=False)  # by user, round and place
    scores: Rows = field(init=False)  # of those, by the ideal profile
    chosen: Rows = field(init=False)  # a place, by user and round
    start: Rows = field(init=False)

    def __post_init__(self) -> None:
        plan, rng = self.plan, np.random.default_rng(self.plan.seed)
        given = plan.ideal or (plan.start if isinstance(plan.start, dict) else None)
        self.pairs = list(self._numbered(given)) if given else _pairs(APPOINTMENTS)
        self._check()
        labels = len(self.cogs)
        self.corpus = np.stack([rng.choice(one, CORPUS) for one in self.attributes], axis=1)
        self.tastes = rng.integers(labels, size=(plan.users, 2, len(self.pairs)))
        if plan.ideal:
            self.tastes[:, 0] = list(self._numbered(plan.ideal).values())
        self.start = rng.integers(labels, size=len(self.pairs))
        if plan.start != "random":
            named = self._numbered(plan.start or self.settings.starting_profile)
            if plan.start and (strangers := sorted(named.keys() - set(self.pairs))):
                raise TastedriftError("the ideal profile lacks {} = {}".format(*strangers[0]))
            self.start[:] = [named.get(pair, self._scale["neutral"]) for pair in self.pairs]
        # In order of id, so that the paper's method sees ties as its own ranking displays them.
        draws = np.sort(rng.integers(CORPUS - plan.alternatives + 1, size=self._shape))
        self.shown = draws + np.arange(plan.alternatives)
        self.scores = np.stack([self._scores(user) for user in range(plan.users)])
        self.chosen = (self.scores + plan.noise * rng.gumbel(size=self._shape)).argmax(axis=2)

    @cached_property
    def cogs(self) -> Rows:
        return np.array(self._scale["rows"]["cog"][: self._scale["n"]])

    @cached_property
    def attributes(self) -> list[Rows]:
        """The values of each."""
        names = np.array([name for name, _ in self.pairs])
        return [np.flatnonzero(names == name) for name in dict.fromkeys(names.tolist())]

    @cached_property
    def phases(self) -> Rows:
        """By round: 1 once the taste has changed."""
        return (np.arange(self.plan.rounds) >= (self.plan.change_at or np.inf)).astype(int)

    def labelled(self, labels: Rows) -> Labelled:
        profile: Labelled = {}
        for (attribute, value), label in zip(self.pairs, labels.tolist(), strict=True):
            profile.setdefault(attribute, {})[value] = self.settings.label_names[label]
        return profile

    def items(self) -> list[dict[str, Any]]:
        return [
            {"item_id": item_id(item), "attributes": dict(self.pairs[value] for value in values)}
            for item, values in enumerate(self.corpus.tolist())
        ]

    def round(self, number: int) -> list[dict[str, Any]]:
        """Each user's interaction, a minute after their last."""
        lists = (list(map(item_id, items)) for items in self.shown[:, number].tolist())
        return [
            {"user_id": str(user), "time": 60 * number, "item_id": shown[place], "shown": shown}
            for user, (shown, place) in enumerate(zip(lists, self.chosen[:, number], strict=True))
        ]

    @property
    def _shape(self) -> tuple[int, int, int]:
        return self.plan.users, self.plan.rounds, self.plan.alternatives

    @cached_property
    def _scale(self) -> Record:
        return make_scale(self.settings)

    def _scores(self, user: int) -> Rows:
        """The mean centre of gravity of an item's labels, or the centre of their ULOWA."""
        labels = self.tastes[user][self.phases[:, None, None], self.corpus[self.shown[user]]]
        means: Rows = self.cogs[labels].mean(axis=2)
        if self.plan.chooser == "mean":
            return means
        merged = np.zeros(means.size, np.int64)
        _ulowas(self._scale, labels.reshape(means.size, -1), np.zeros(limits.LABELS, int), merged)
        return np.asarray(self.cogs[merged.reshape(means.shape)] + 1e-6 * means)

    def _numbered(self, profile: Labelled) -> dict[tuple[str, str], int]:
        names, numbered = self.settings.label_names, {}
        for attribute, value in _pairs(profile):
            label = profile[attribute][value]
            if not (pair := clean_pair(attribute, value)):
                raise TastedriftError(f"{attribute!r:.80} = {value!r:.80} is empty or too long")
            if label not in names:
                raise TastedriftError(
                    f"{attribute} = {value} has {label!r}, which is none of {', '.join(names)}"
                )
            numbered[pair] = names.index(label)
        return numbered

    def _check(self) -> None:
        plan, values = self.plan, len(self.pairs)
        if not 2 <= values <= limits.PREFERENCE_VALUES:
            raise TastedriftError(f"a profile needs 2 to {limits.PREFERENCE_VALUES} values")
        if np.isnan(plan.noise):
            raise TastedriftError("the noise must be a number")
        if plan.change_at >= plan.rounds:
            raise TastedriftError(f"the taste must change before round {plan.rounds}, the last")
        if plan.users * plan.rounds * max(values, plan.alternatives) > _MOST_CELLS:
            raise TastedriftError(
                f"users × rounds × alternatives, or × values, may be at most {_MOST_CELLS:,}"
            )


item_id = [f"{number:04}" for number in range(CORPUS)].__getitem__


def _pairs(values: Labelled | dict[str, list[str]]) -> list[tuple[str, str]]:
    return [(attribute, value) for attribute in values for value in values[attribute]]


@entry_point
def _ulowas(scale: Record, labels: Rows, counts: Rows, merged: Rows) -> None:
    for item in range(len(labels)):
        counts[:] = 0
        for label in labels[item]:
            counts[label] += 1
        merged[item] = ulowa(scale, counts, labels.shape[1])
