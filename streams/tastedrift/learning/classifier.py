"""Training the tree of SVMs, and judging it beside a flat SVM."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tastedrift.errors import TastedriftError
from tastedrift.models.fitted_text import SvmTree
from tastedrift.models.kernel import Rows
from tastedrift.text.extra import library
from tastedrift.text.svm_tree import features_of, squared_lengths, word_vectors
from tastedrift.text.words import Bags, numbered, tabulate

MOST_TOPICS = 200
_MOST_FEATURES = 200_000
_COST = 0.5
_PRIOR = 0.25
_BAYES = 0.5  # the size of naive Bayes's weights, beside an SVM's own

Example = tuple[str, str]
"""A text and its topic."""


@dataclass(frozen=True)
class Features:
    columns: dict[str, int]
    rarity: Rows

    @classmethod
    def of(cls, bags: Bags) -> "Features":
        names, in_words = tabulate(map(features_of, bags.words))
        texts = np.bincount((bags.matrix @ in_words).indices, minlength=len(names))
        kept = np.argsort(-texts, kind="stable")[:_MOST_FEATURES]
        rarity = (1 + np.log((1 + len(bags.texts)) / (1 + texts[kept]))) ** 2
        return cls(numbered(names[n] for n in kept.tolist()), rarity.astype(np.float32))

    def vectors(self, bags: Bags) -> sparse.csr_array:
        words = word_vectors(bags.words, self.columns, self.rarity)
        lengths = np.sqrt(np.maximum(bags.matrix @ squared_lengths(words), 1e-9))
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ bags.matrix @ words, dtype=float)


def train_tree(examples: list[Example], seed: int) -> SvmTree:
    """Raises TastedriftError for examples that cannot teach one."""
    sizes = Counter(topic for _, topic in examples)
    if not 2 <= len(sizes) <= MOST_TOPICS:
        raise TastedriftError(
            f"the classifier needs from 2 to {MOST_TOPICS} topics, not {len(sizes):,}"
        )
    bags, topics = Bags([text for text, _ in examples]), sorted(sizes)
    if not bags.words:
        raise TastedriftError("the classifier's texts have no words")
    features = Features.of(bags)
    vectors = features.vectors(bags)
    labels = np.searchsorted(topics, [topic for _, topic in examples])
    order = by_separability(vectors, labels)
    # Each node also learns to refuse the topics above it, whose texts may slip past (ours).
    weights, offsets = _one_against_rest(vectors, [labels == label for label in order], seed)
    leaves = tuple(topics[label] for label in order)
    return SvmTree(leaves, tuple(features.columns), features.rarity, weights, offsets)


def by_separability(vectors: sparse.csr_array, labels: Rows) -> list[int]:
    """In turn, the class furthest from those left, by the mean of ‖m_i − m_j‖ − r_i − r_j."""
    means, radii = [], []
    for label in range(labels.max() + 1):
        members = vectors[labels == label]
        means.append(mean := members.mean(axis=0))
        squares = squared_lengths(members) - 2 * (members @ mean) + mean @ mean
        radii.append(np.sqrt(np.maximum(squares, 0)).mean())
    distances = library("sklearn.metrics").euclidean_distances(means) - np.add.outer(radii, radii)
    np.fill_diagonal(distances, 0)
    left, order = list(range(len(means))), []
    while left:
        order.append(left.pop(int(distances[np.ix_(left, left)].sum(axis=1).argmax())))
    return order


def flat_guesses(examples: list[Example], texts: list[str], seed: int) -> list[str]:
    """The topic with the widest margin, among SVMs that are trained just as the tree's are."""
    bags, labels = Bags([text for text, _ in examples]), np.array([topic for _, topic in examples])
    features, topics = Features.of(bags), np.unique(labels)
    sides = [labels == topic for topic in topics]
    weights, offsets = _one_against_rest(features.vectors(bags), sides, seed)
    return list(topics[(features.vectors(Bags(texts)) @ weights + offsets).argmax(axis=1)])


def _one_against_rest(vectors: sparse.csr_array, sides: list[Rows], seed: int) -> tuple[Rows, Rows]:
    """Naive Bayes stretches each SVM's features and adds to its weights (Wang and Manning 2012)."""
    present, weights, offsets = (vectors > 0).astype(float), [], []
    svm = library("sklearn.svm").LinearSVC(C=_COST, dual=True, tol=0.01, random_state=seed)
    for side in sides:
        inside, outside = side @ present + _PRIOR, ~side @ present + _PRIOR * (len(sides) - 1)
        odds = np.log(inside / inside.sum() * outside.sum() / outside)
        stretch = np.sqrt(np.abs(odds))
        svm.fit(vectors @ sparse.diags_array(stretch), side)
        own = svm.coef_[0] * stretch
        scale = _BAYES * np.abs(own).sum() / max(np.abs(odds).sum(), 1e-9)
        weights.append((own + scale * odds).astype(np.float32))
        offsets.append(svm.intercept_[0])
    return np.column_stack(weights), np.array(offsets, np.float32)
