"""Texts as bags of words. Chinese is cut by jieba, and all else at spaces and punctuation."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, count

import numpy as np
from scipy import sparse

from tastedrift.models.kernel import Rows
from tastedrift.records import limits
from tastedrift.text.extra import library

HAN = re.compile("[\u3400-\u9fff]")
_WORD = re.compile(rf"\w{{1,{limits.WORD_LENGTH}}}[+#]{{0,2}}")  # as in c++ and c#
_AUXILIARIES = "does did doesn didn don isn aren wasn won wouldn shouldn couldn haven hasn ve ll"
_ASCII_WORD = re.compile(_WORD.pattern, re.ASCII)
_WORD_OR_MARK = re.compile(rf"{_WORD.pattern}|\S")  # marks such as 《 say much of a Chinese text
_LEFT_UNCUT = re.compile(f"[-+#&._%]|[0-9a-z]{{{limits.WORD_LENGTH}}}")  # by jieba


def words_in(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text[: limits.TEXT_LENGTH].lower())
    text = unicodedata.normalize("NFKC", text[: limits.TEXT_LENGTH]).lower()[: limits.TEXT_LENGTH]
    if HAN.search(text):
        spaced = " ".join(library("rjieba").cut(text))
        return _WORD_OR_MARK.findall(spaced) if _LEFT_UNCUT.search(text) else spaced.split()
    return _WORD.findall(text)


def is_word(token: str) -> bool:
    return token[0].isalnum()


def is_telling(word: str) -> bool:
    """Whether a word could name an interest."""
    return len(word) > 1 and is_word(word) and not word.isdigit() and word not in _stop_words()


@cache
def _stop_words() -> frozenset[str]:
    english = library("sklearn.feature_extraction.text").ENGLISH_STOP_WORDS
    return frozenset(chain(english, _AUXILIARIES.split(), library("stopwordsiso").stopwords("zh")))


@dataclass(frozen=True)
class Bags:
    """`matrix` has a row for each text, with a one for each of `words` that is in it.

    A row keeps the order of its text, so a sum over it is the same in any batch.
    """

    texts: list[str]

    @property
    def words(self) -> list[str]:
        return self._counted[0]

    @property
    def matrix(self) -> sparse.csr_array:
        return self._counted[1]

    def texts_with(self) -> Rows:
        """How many hold each word."""
        return np.bincount(self.matrix.indices, minlength=len(self.words))

    def among(self, columns: Mapping[str, int]) -> sparse.csr_array:
        """The matrix with these columns instead. Other words are left out."""
        known = np.array([columns.get(word, -1) for word in self.words], np.int32)
        found = known[self.matrix.indices]
        starts = np.concatenate([[0], np.cumsum(found >= 0)])[self.matrix.indptr]
        return _ones(found[found >= 0], starts, len(columns))

    @cached_property
    def _counted(self) -> tuple[list[str], sparse.csr_array]:
        return tabulate(map(words_in, self.texts))


def numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: column for column, name in enumerate(names)}


def tabulate(groups: Iterable[Iterable[str]]) -> tuple[list[str], sparse.csr_array]:
    """The distinct names, and which of them each group has."""
    numbers = defaultdict[str, int](count().__next__)
    number, columns, starts = numbers.__getitem__, list[int](), [0]
    for group in groups:
        columns += map(number, dict.fromkeys(group))
        starts.append(len(columns))
    return list(numbers), _ones(np.array(columns, np.int32), np.array(starts), len(numbers))


def _ones(columns: Rows, starts: Rows, width: int) -> sparse.csr_array:
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts.astype(np.int32)), (len(starts) - 1, width))
