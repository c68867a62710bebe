"""Which of the model's frequent patterns a text holds, and which theme it is mostly about."""

import numpy as np
from scipy import sparse

from tastedrift.models.fitted_text import Themes
from tastedrift.models.kernel import Rows
from tastedrift.text.words import Bags, numbered, tabulate


class Patterns:
    def __init__(self, patterns: tuple[tuple[str, ...], ...]) -> None:
        words, members = tabulate(patterns)
        self._columns = numbered(words)
        self._holders, self._sizes = sparse.csr_array(members.T), np.diff(members.indptr)

    def find(self, bags: Bags) -> sparse.csr_array:
        """Text by pattern, each row in the order of the patterns."""
        held = bags.among(self._columns) @ self._holders
        held.data = (held.data == self._sizes[held.indices]).astype(np.float32)
        held.eliminate_zeros()
        held.sort_indices()
        return held


def themes_of_patterns(themes: Themes) -> Rows:
    joint = themes.chances * themes.population
    shares: Rows = joint / joint.sum(axis=1, keepdims=True)
    return shares


class ThemeClassifier:
    def __init__(self, themes: Themes) -> None:
        self._topics = [*((name,) for name in themes.names), ()]
        self._themes_of = themes_of_patterns(themes)

    def __call__(self, patterns: sparse.csr_array) -> list[tuple[str, ...]]:
        best = (patterns @ self._themes_of).argmax(axis=1)
        return [self._topics[k] for k in np.where(np.diff(patterns.indptr), best, -1).tolist()]
