"""One way from texts to topics, patterns and keywords, chosen by the settings and the model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scipy import sparse

from tastedrift.models.fitted_text import TextModel
from tastedrift.models.text_settings import TextSettings
from tastedrift.text.extra import library
from tastedrift.text.listed import ListClassifier, check_listed
from tastedrift.text.patterns import Patterns, ThemeClassifier
from tastedrift.text.svm_tree import TreeClassifier
from tastedrift.text.wordnet import WordNetClassifier
from tastedrift.text.words import Bags, is_telling, numbered

Classifier = Callable[[Bags], list[tuple[str, ...]]]


@dataclass
class Reading:
    """Each matrix has a row for each text, if the model has that part."""

    bags: Bags
    patterns: sparse.csr_array | None
    keywords: sparse.csr_array | None


class Reader:
    """Raises TastedriftError when it is made, never later, if it lacks a library or a model."""

    def __init__(self, settings: TextSettings, model: TextModel) -> None:
        library("rjieba")
        if model.themes or settings.wordnet_depth:
            is_telling("the")  # loads the stop words
        self._classifier = _classifier(settings, model)
        self._patterns = Patterns(model.themes.patterns) if model.themes else None
        self._by_theme = ThemeClassifier(model.themes) if model.themes else None
        self._keywords = numbered(model.keywords.words if model.keywords else ())

    def read(self, texts: list[str]) -> Reading:
        bags = Bags(texts)
        patterns = self._patterns.find(bags) if self._patterns else None
        return Reading(bags, patterns, bags.among(self._keywords) if self._keywords else None)

    def topics(self, reading: Reading, needed: set[int]) -> list[tuple[str, ...]]:
        """One entry for each text. Those that are not `needed` may be left empty."""
        texts = reading.bags.texts
        if not needed:
            return [()] * len(texts)
        if isinstance(self._classifier, ListClassifier):  # too slow to waste
            return self._classifier(Bags([t if i in needed else "" for i, t in enumerate(texts)]))
        if self._classifier:
            return self._classifier(reading.bags)
        return self._by_theme(reading.patterns) if self._by_theme else [()] * len(texts)


def _classifier(settings: TextSettings, model: TextModel) -> Classifier | None:
    if settings.wordnet_depth:
        return WordNetClassifier(Path(settings.wordnet), settings.wordnet_depth)
    if model.tree:
        if settings.topic_list and not settings.labelled_text:
            check_listed(model.tree.topics, settings.topic_list)
        return TreeClassifier(model.tree)
    if settings.topic_list:
        return ListClassifier(settings.topic_list, settings.embedding_model)
    return None
