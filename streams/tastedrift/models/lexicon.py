"""The fitted model's words and themes, and a batch's texts, as kernels see them."""

from typing import NamedTuple

import msgspec
import numpy as np

from tastedrift.models.fitted_text import TextModel
from tastedrift.models.kernel import Record, Rows, kernel, record
from tastedrift.models.output import put_span

KEYWORD = record(name="i4", topic="i4", weight="f8")  # one word in one of the model's topics


class Lexicon(NamedTuple):
    text: Rows  # the themes' names and then the words, as JSON
    name_starts: Rows
    keywords: Rows
    keyword_starts: Rows  # of each word's rows
    chances: Rows  # φ, pattern by theme
    population: Rows


class Texts(NamedTuple):
    """Events point into these."""

    words: Rows
    patterns: Rows
    hot: Rows  # each theme's share of what is hot, a row for each period


NO_TEXTS = Texts(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros((0, 0)))


def make_lexicon(model: TextModel) -> Lexicon:
    names, keywords, starts = list[str](), np.zeros(0, KEYWORD), np.zeros(1, np.int64)
    chances, population = np.zeros((0, 0)), np.zeros(0)
    if themes := model.themes:
        names += themes.names
        chances, population = themes.chances.astype(float), themes.population.astype(float)
    if known := model.keywords:
        keywords = np.zeros(len(known.weights), KEYWORD)
        keywords["name"], keywords["topic"] = known.word_of + len(names), known.topic_of
        keywords["weight"] = known.weights
        starts = np.searchsorted(known.word_of, np.arange(len(known.words) + 1))
        names += known.words
    quoted = list(map(msgspec.json.encode, names))
    text = np.frombuffer(bytearray().join(quoted), np.uint8)
    return Lexicon(text, np.cumsum([0, *map(len, quoted)]), keywords, starts, chances, population)


@kernel
def put_name(out: Record, lexicon: Lexicon, name: int) -> None:
    put_span(out, lexicon.text, lexicon.name_starts[name], lexicon.name_starts[name + 1])
