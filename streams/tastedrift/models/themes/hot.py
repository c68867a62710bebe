"""Hot topics: the words that rise among all users in a period (ours).

Counts add up, so each partition keeps its own and any reader can sum them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy.special import xlogy

from tastedrift.models.kernel import Rows, record
from tastedrift.records import limits
from tastedrift.records.outputs import HotTopic

EARLIER_PERIODS = 3
SHOWN = 10
_LEAST_USERS = 5
_LEAST_RISE = 3
_LEAST_EVIDENCE = 20  # G, which chance exceeds for about one word in 250,000
_EVERYWHERE = 0.05  # of all texts: a word in so many is a burst even if they are all the same
BITS = 32

WORD = record(
    hash="u4",
    texts="u4",
    missed="u4",  # at most so many more, while a full list had no room for it
    users="u4",  # each user sets one bit
    wordings="u4",  # and so does each different text
)


@dataclass(frozen=True, eq=False)
class Counts:
    """One period's words. One that a single user wrote is counted without its name."""

    texts: int
    words: Rows  # by hash
    names: dict[int, str]

    @property
    def unlisted(self) -> int:
        """The most texts that a word can be in without being among `words`."""
        full = len(self.words) == limits.COUNTED_WORDS
        return int(_at_most(self.words).min()) if full else 0

    def encode(self, period: int) -> bytes:
        return msgspec.msgpack.encode((period, self.texts, self.words.tobytes(), self.names))

    @classmethod
    def decode(cls, stored: bytes) -> "tuple[int, Counts]":
        shape = tuple[int, int, bytes, dict[int, str]]
        period, texts, words, names = msgspec.msgpack.decode(stored, type=shape)
        return period, cls(texts, np.frombuffer(words, WORD), names)


NOTHING = Counts(0, np.zeros(0, WORD), {})


def add_up(parts: Iterable[Counts]) -> Counts:
    """If there are too many words, the rarest give way, as in Space-Saving (Metwally et al.)."""
    parts = [NOTHING, *parts]

    def joined(name: str) -> Rows:
        return np.concatenate([part.words[name] for part in parts])

    hashes = joined("hash")
    order = np.argsort(hashes, kind="stable")
    firsts = np.flatnonzero(np.diff(hashes[order], prepend=-1))
    words = np.zeros(len(firsts), WORD)
    words["hash"] = hashes[order[firsts]]
    words["texts"] = np.add.reduceat(joined("texts")[order], firsts)
    for name in ("users", "wordings"):
        words[name] = np.bitwise_or.reduceat(joined(name)[order], firsts)
    missed = np.concatenate([part.words["missed"].astype(int) - part.unlisted for part in parts])
    words["missed"] = np.add.reduceat(missed[order], firsts) + sum(p.unlisted for p in parts)
    if len(words) > limits.COUNTED_WORDS:
        words = words[np.sort(np.argsort(_at_most(words), kind="stable")[-limits.COUNTED_WORDS :])]
    known: dict[int, str] = {}
    for part in parts:
        known |= part.names
    shared = words["hash"][np.bitwise_count(words["users"]) > 1].tolist()
    names = {hash_: known[hash_] for hash_ in shared if hash_ in known}
    return Counts(sum(part.texts for part in parts), words, names)


def hot_topics(sources: Sequence[Mapping[int, Counts]], period: int) -> list[HotTopic]:
    """The words whose share of texts rose most surely over the periods before, by a G-test."""

    def total(periods: range) -> Counts:
        return add_up(source[p] for source in sources for p in periods if p in source)

    now, before = total(range(period, period + 1)), total(range(period - EARLIER_PERIODS, period))
    if not now.texts or not len(before.words):
        return []
    words = now.words[np.bitwise_count(now.words["users"]) >= _LEAST_USERS]
    rows = np.minimum(np.searchsorted(before.words["hash"], words["hash"]), len(before.words) - 1)
    found = before.words[rows]
    earlier = np.where(found["hash"] == words["hash"], _at_most(found), before.unlisted) * 1.0
    texts = words["texts"].astype(float)
    share = (texts + earlier) / (now.texts + before.texts)
    evidence = 2 * (
        xlogy(texts, texts / (share * now.texts)) + xlogy(earlier, earlier / (share * before.texts))
    )
    evidence /= np.where(texts < _EVERYWHERE * now.texts, np.sqrt(_repeats(words)), 1)
    expected = np.maximum(earlier, 0.5) * now.texts / before.texts
    hot = np.flatnonzero((evidence >= _LEAST_EVIDENCE) & (texts >= _LEAST_RISE * expected))
    return [
        HotTopic(word=name, texts=int(texts[i]), expected=round(float(expected[i]), 2))
        for i in hot[np.argsort(-evidence[hot], kind="stable")]
        if (name := now.names.get(int(words["hash"][i])))
    ][:SHOWN]


def _repeats(words: Rows) -> Rows:
    """How often each word's texts are repeated, by linear counting (Whang et al. 1990)."""
    with np.errstate(divide="ignore"):
        different = -BITS * np.log1p(np.bitwise_count(words["wordings"]) / -float(BITS))
    repeats: Rows = words["texts"] / np.clip(different, 1, words["texts"])
    return repeats


def _at_most(words: Rows) -> Rows:
    counts: Rows = words["texts"] + words["missed"]
    return counts
