"""Text to the nearest in meaning of the topics that the user lists."""

from functools import lru_cache

import numpy as np

from tastedrift.errors import TastedriftError
from tastedrift.records import limits
from tastedrift.records.topics import with_ancestors
from tastedrift.text.encoder import load_encoder
from tastedrift.text.words import Bags, is_word, words_in


def parts_of(entries: tuple[str, ...]) -> list[list[str]]:
    """Each entry is a topic, or a topic, `=` and words that describe it."""
    return [[part.strip() for part in entry.split("=", 1)] for entry in entries]


def check_listed(topics: tuple[str, ...], entries: tuple[str, ...]) -> None:
    """A fitted tree takes the list's place, so it must not give topics that the list lacks."""
    listed = with_ancestors(tuple(part[0] for part in parts_of(entries)))
    if others := [topic for topic in topics if topic not in listed]:
        raise TastedriftError(
            f"the model gives topics that topic_list lacks, such as {others[0]!r}; run `fit` again"
        )


class ListClassifier:
    def __init__(self, entries: tuple[str, ...], model: str) -> None:
        parts = parts_of(entries)
        if len({part[-1] for part in parts}) < 2:
            raise TastedriftError("setting topic_list: name two topics or more")
        self._encoder, self._topics = load_encoder(model), [(part[0],) for part in parts]
        meanings = [part[-1].replace(" >", ",") for part in parts]
        # The model knows sentences better than names, but a frame in another language misleads it.
        frame = "This text is about {}." if all(map(str.isascii, meanings)) else "{}"
        vectors = np.array([self._encoder.encode(frame.format(meaning)) for meaning in meanings])
        # Without what they all share, a vague topic is no longer near to every text.
        vectors -= vectors.mean(axis=0)
        self._vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        self._topics_of = lru_cache(maxsize=20_000)(self._nearest)

    def __call__(self, bags: Bags) -> list[tuple[str, ...]]:
        return [self._topics_of(text[: limits.TEXT_LENGTH]) for text in bags.texts]

    def _nearest(self, text: str) -> tuple[str, ...]:
        if not any(map(is_word, words_in(text))):
            return ()
        return self._topics[int((self._vectors @ self._encoder.encode(text)).argmax())]
