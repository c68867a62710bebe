"""A partition's count of words in its latest periods, and the hot topics that follow from it."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from tastedrift.engine.store import WORD_COUNTS, Store
from tastedrift.engine.texts import Read
from tastedrift.models.fitted_text import Themes
from tastedrift.models.kernel import Rows
from tastedrift.models.themes.hot import (
    BITS,
    EARLIER_PERIODS,
    NOTHING,
    WORD,
    Counts,
    add_up,
    hot_topics,
)
from tastedrift.models.tree.calendar import Calendar, make_calendar
from tastedrift.records.outputs import HotTopic, HotTopics
from tastedrift.settings import Settings
from tastedrift.text.patterns import themes_of_patterns
from tastedrift.text.words import is_telling

KEPT_PERIODS = 8


def theme_calendar(settings: Settings) -> Calendar:
    """All users must share the periods, so months stand in for those counted in transactions."""
    period = "month" if settings.period == "transaction" else settings.period
    return make_calendar(period, settings.timezone)


def describe(calendar: Calendar, period: int, topics: list[HotTopic]) -> HotTopics:
    return HotTopics(period=calendar.labels[period].tobytes().decode(), topics=topics)


class WordCounts:
    """Counts change in memory; `take_unsaved` gives their records to whoever stores them."""

    def __init__(self, store: Store, settings: Settings, themes: Themes) -> None:
        self.others: Iterable[Mapping[int, Counts]] = ()
        """The counts of the other partitions, as far as they are known."""
        self.unsaved: set[int] = set()
        self._own = dict(Counts.decode(stored) for _, stored in store.scan(WORD_COUNTS))
        self._calendar, self._population = theme_calendar(settings), themes.population
        singles = zip(themes.patterns, themes_of_patterns(themes), strict=True)
        self._themes_of = {words[0]: shares for words, shares in singles if len(words) == 1}
        self._known: dict[int, tuple[list[Counts | None], list[HotTopic]]] = {}

    def count(self, read: Read, events: Rows, users: list[str]) -> tuple[Rows, list[HotTopics]]:
        """Fill in `theme_period` and `hot_row`. Returns those rows, and the periods that ended."""
        events["theme_period"] = np.searchsorted(self._calendar.ends, events["time"], side="right")
        periods, events["hot_row"] = np.unique(events["theme_period"], return_inverse=True)
        bags = read.reading.bags
        hashes = np.array(list(map(_word_hash, bags.words)), np.uint32)
        bits = np.array([1 << xxh3_64_intdigest(user.encode()) % BITS for user in users], np.uint32)
        counts = (events["topic_count"] > 0) & (np.diff(bags.matrix.indptr)[read.text_of] > 0)
        shares, ended = np.zeros((len(periods), len(self._population))), []
        for row, period in enumerate(periods.tolist()):
            shares[row] = self._theme_shares(self._hot(period - 1))
            if len(rows := np.flatnonzero(counts & (events["hot_row"] == row))):
                if self._own and period > max(self._own):
                    ended += self.latest()
                texts = bags.matrix[read.text_of[rows]]
                self._add(period, _counts_of(texts, bags.words, hashes, bits[rows]))
        return shares, ended

    def latest(self) -> list[HotTopics]:
        """That of the latest period with text, if there is one."""
        return [describe(self._calendar, p, self._hot(p)) for p in sorted(self._own)[-1:]]

    def take_unsaved(self) -> dict[bytes, bytes]:
        periods, self.unsaved = sorted(self.unsaved & self._own.keys()), set()
        return {WORD_COUNTS + bytes([p % KEPT_PERIODS]): self._own[p].encode(p) for p in periods}

    def _add(self, period: int, counts: Counts) -> None:
        self._own[period] = add_up([self._own.get(period, NOTHING), counts])
        oldest = max(self._own) - KEPT_PERIODS + 1
        self._own = {number: kept for number, kept in self._own.items() if number >= oldest}
        self.unsaved.add(period)

    def _hot(self, period: int) -> list[HotTopic]:
        """Worked out again only once the counts behind it have been replaced."""
        sources = [self._own, *self.others]
        behind = [s.get(period - back) for s in sources for back in range(EARLIER_PERIODS + 1)]
        if period not in self._known or self._known[period][0] != behind:
            self._known = dict(list(self._known.items())[-1:])
            self._known[period] = behind, hot_topics(sources, period)
        return self._known[period][1]

    def _theme_shares(self, topics: list[HotTopic]) -> Rows:
        """With nothing hot that the model knows, everyone's usual shares."""
        shares = self._population.astype(float)
        for topic in topics:
            shares += (topic["texts"] - topic["expected"]) * self._themes_of.get(topic["word"], 0)
        total: Rows = shares / shares.sum()
        return total


def _counts_of(texts: sparse.csr_array, words: list[str], hashes: Rows, bits: Rows) -> Counts:
    counted = np.zeros(len(words), WORD)
    wordings = 1 << (texts @ (hashes % BITS)).astype(np.uint32) % BITS
    for name, of_text in (("users", bits), ("wordings", wordings)):
        marks = np.zeros(len(words), np.uint32)
        np.bitwise_or.at(marks, texts.indices, np.repeat(of_text, np.diff(texts.indptr)))
        counted[name] = marks
    counted["hash"] = hashes
    counted["texts"] = np.bincount(texts.indices, minlength=len(words))
    kept = np.flatnonzero((counted["texts"] > 0) & (hashes > 0))
    names = dict(zip(hashes[kept].tolist(), map(words.__getitem__, kept.tolist()), strict=True))
    return Counts(len(bits), counted[kept], names)


@lru_cache(maxsize=100_000)
def _word_hash(word: str) -> int:
    """0 for one that is not counted."""
    return xxh3_64_intdigest(word.encode()) >> 32 if is_telling(word) else 0
