"""Text to a topic by a binary tree of linear SVMs, each parting one topic from the rest.

A word's features are itself and its runs of letters. A text's are the sum of its words', so the
scores of a word are worked out once, and a text costs one addition for each of its words.
"""

import numpy as np
from scipy import sparse

from tastedrift.models.fitted_text import SvmTree
from tastedrift.models.kernel import Rows
from tastedrift.text.words import HAN, Bags, is_word, numbered

_CACHED_SCORES = 5_000_000


def features_of(word: str) -> list[str]:
    marked = f"<{word}>"
    source, sizes = marked, [3, 4]
    if HAN.match(word):
        source, sizes = word, [1, 2] if len(word) > 2 else [1]
    return [marked, *(source[i : i + n] for n in sizes for i in range(len(source) - n + 1))]


def word_vectors(words: list[str], columns: dict[str, int], rarity: Rows) -> sparse.csr_array:
    found = [[columns[f] for f in features_of(word) if f in columns] for word in words]
    sizes = np.array(list(map(len, found)), np.int64)
    indices = np.array([column for row in found for column in row], np.int32)
    # Or a long word would outweigh a short one just by having more runs of letters.
    lengths = np.where([bool(HAN.match(word)) for word in words], 4, sizes)
    values = rarity[indices] / np.sqrt(np.repeat(lengths, sizes), dtype=np.float32)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return sparse.csr_array((values, indices, starts), (len(words), len(columns)))


def squared_lengths(vectors: sparse.csr_array) -> Rows:
    squares = sparse.csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape)
    lengths: Rows = squares @ np.ones(vectors.shape[1], np.float32)
    return lengths


def descend(margins: Rows) -> Rows:
    """The first node from the top that claims each text or, if none does, the nearest miss."""
    claims = margins > 0
    leaves: Rows = np.where(claims.any(axis=1), claims.argmax(axis=1), margins.argmax(axis=1))
    return leaves


class TreeClassifier:
    def __init__(self, tree: SvmTree) -> None:
        self._tree = tree
        self._columns = numbered(tree.features)
        self._topics = [*((topic,) for topic in tree.topics), ()]
        self._scores: dict[str, bytes] = {}

    def __call__(self, bags: Bags) -> list[tuple[str, ...]]:
        sums = bags.matrix @ self._scores_of(bags.words)
        margins, lengths, known = sums[:, :-2], np.sqrt(sums[:, -2:-1]), sums[:, -1] > 0
        leaves = descend(margins / np.maximum(lengths, 1e-9) + self._tree.offsets)
        return [self._topics[leaf] for leaf in np.where(known, leaves, -1).tolist()]

    def _scores_of(self, words: list[str]) -> Rows:
        """For each word its part of each margin, its squared length, and whether it is known."""
        tree, width = self._tree, len(self._tree.offsets) + 2
        if len(self._scores) * max(width, 32) > _CACHED_SCORES:
            self._scores = {}
        scores = self._scores  # another thread may replace it
        if new := [word for word in words if word not in scores]:
            vectors = word_vectors(new, self._columns, tree.rarity)
            known = [is_word(word) and f"<{word}>" in self._columns for word in new]
            rows = np.column_stack([vectors @ tree.weights, squared_lengths(vectors), known])
            scores.update(zip(new, map(bytes, rows.astype(np.float32)), strict=True))
        joined = b"".join(map(scores.__getitem__, words))
        return np.frombuffer(joined, np.float32).reshape(len(words), width)
