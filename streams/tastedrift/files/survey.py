"""What a log holds, and what the engine would make of it, without running the models."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tastedrift.engine.store import MemoryStore
from tastedrift.engine.texts import read_texts, reader_for
from tastedrift.engine.topic_table import REFUSED, TopicTable
from tastedrift.files.log import Log
from tastedrift.files.sorting import Rows
from tastedrift.models.alerts.detector import BLOCK, burst_weight
from tastedrift.models.alerts.evidence import LEAST_BEFORE
from tastedrift.models.tree.calendar import make_calendar
from tastedrift.records.interactions import Batch, Interaction
from tastedrift.records.items import Catalog
from tastedrift.records.summary import CHOICES, Summary
from tastedrift.records.times import NEVER
from tastedrift.settings import Settings

ALERT_WEIGHT = LEAST_BEFORE + BLOCK
"""The events that an alert needs at least, if they are spread over time."""
_SAMPLES = 3
_burst_weight = getattr(burst_weight, "py_func", burst_weight)  # only kernels can call a kernel


@dataclass(slots=True)
class _History:
    first_period: int
    last_period: int = 0
    events: int = 0
    last_time: int = 0
    weight: float = 0.0
    spent: float = 0.0


@dataclass
class Survey:
    """`take` batches in the order of their times."""

    settings: Settings
    catalog: Catalog
    summary: Summary = field(default_factory=lambda: Summary(Counter(), (NEVER, 0)))
    samples: list[tuple[Interaction, int]] = field(default_factory=list)
    users: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)
    types: Counter[str | None] = field(default_factory=Counter)
    with_topics: int = 0
    periods: set[int] = field(default_factory=set)
    _histories: dict[str, _History] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.topics = TopicTable(MemoryStore(), self.catalog, self.settings.fitted)
        self._reader = reader_for(self.settings, self.settings.fitted)

    def take(self, batch: Batch, place_of: Callable[[int], str]) -> None:
        summary, events = self.summary, batch.events
        if self._reader:
            read_texts(self._reader, batch, self.catalog)
        counts = self.topics.resolve(batch)[1]
        for position, refusal in batch.sorted_refusals():
            summary.refuse(refusal, place_of(position))
        summary.counts["in_order"] += int((counts != REFUSED).sum())
        if not events:
            return
        first, last = summary.span
        summary.span = int(batch.times.min(initial=first)), int(batch.times.max(initial=last))
        self.samples += list(zip(events, batch.times[:_SAMPLES].tolist(), strict=False))
        del self.samples[_SAMPLES:]
        self.users.update(batch.users)
        described = self.catalog.attributes
        summary.counts[CHOICES] += sum(str(e.item_id) in described for e in events if e.shown)
        self.types.update(event.type for event in events)
        for item in {event.item_id for event in events} - {None}:
            self.items.update(map(str, item if isinstance(item, tuple) else [item]))
        self._follow(batch.take(np.flatnonzero(counts > 0).tolist()))

    @property
    def users_with_two_periods(self) -> int:
        """Period drift compares a period with the one before."""
        histories = self._histories.values()
        if self.settings.period == "transaction":
            return sum(one.events >= 2 * self.settings.period_size for one in histories)
        return sum(one.last_period > one.first_period for one in histories)

    @property
    def users_for_alerts(self) -> int:
        return sum(one.weight > ALERT_WEIGHT for one in self._histories.values())

    def _follow(self, batch: Batch) -> None:
        calendar = make_calendar(self.settings.period, self.settings.timezone)
        periods = np.searchsorted(calendar.ends, batch.times, side="right").tolist()
        self.periods.update(periods)
        self.with_topics += len(periods)
        histories = self._histories
        for user, time, period in zip(batch.users, batch.times.tolist(), periods, strict=True):
            one = histories.get(user) or histories.setdefault(user, _History(period))
            one.last_period, one.events = period, one.events + 1
            if one.weight <= ALERT_WEIGHT:
                weight, one.spent = _burst_weight(one.spent, max(time - one.last_time, 0))
                one.weight, one.last_time = one.weight + weight, time


def survey_log(log: Log, settings: Settings, catalog: Catalog) -> Survey:
    survey = Survey(settings, catalog)
    survey.summary.counts["passed_over"] = log.passed_over
    for path, (line, _, refusal) in log.broken:
        survey.summary.refuse(refusal, f"{path.name}, line {line}")
    for rows, parts in log.in_parts(settings):
        for part in parts:
            survey.take(part, partial(_place, log, rows))
    return survey


def _place(log: Log, rows: Rows, position: int) -> str:
    return f"{log.files[rows.file[position]].name}, line {rows.line[position]}"
