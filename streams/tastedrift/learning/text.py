"""Text's part of `fit` and `evaluate`."""

from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np
from scipy import sparse

from tastedrift.engine.store import MemoryStore
from tastedrift.engine.texts import read_texts, reader_for
from tastedrift.engine.topic_table import TopicTable
from tastedrift.files.labelled import read_labelled
from tastedrift.learning.classifier import MOST_TOPICS, Example, flat_guesses, train_tree
from tastedrift.learning.posts import Posts
from tastedrift.learning.scores import Scores, average
from tastedrift.learning.themes import LEAST_TEXTS, learn_themes
from tastedrift.models.fitted import Model
from tastedrift.models.fitted_text import Keywords, TextModel
from tastedrift.records.interactions import Batch
from tastedrift.records.items import Catalog
from tastedrift.records.topics import LEVEL, with_ancestors
from tastedrift.settings import Settings
from tastedrift.text.extra import INSTALL, is_installed
from tastedrift.text.listed import ListClassifier
from tastedrift.text.svm_tree import TreeClassifier
from tastedrift.text.words import Bags, is_telling, numbered, tabulate

_EMBEDDED_TEXTS = 5_000
_SCORED_EMBEDDINGS = 1_000
_KEYWORD_TEXTS = 100_000
_TOPICS_OF_A_WORD = 10

Labelled = list[tuple[str, tuple[str, ...]]]


def fit_text(
    posts: Posts, catalog: Catalog, settings: Settings, seed: int
) -> tuple[Model, list[str]]:
    """A model with nothing but its parts for text, and sentences on them."""
    if not (posts.texts or catalog.texts or settings.labelled_text):
        return Model(), []
    if not (is_installed() or settings.labelled_text or settings.topic_list):
        return Model(), [f"Text was not read; {INSTALL}"]
    notes, tree = [], None
    labelled = labelled_texts(catalog, settings)
    if settings.topic_list and not settings.labelled_text:
        labelled = _label_by_meaning(posts.texts or list(catalog.texts.values()), settings, seed)
    examples = examples_in(labelled)
    if settings.labelled_text or 2 <= len({topic for _, topic in examples}) <= MOST_TOPICS:
        tree = train_tree(examples, seed)
        notes.append(
            f"Learned to tell {len(tree.topics)} topics apart from {len(labelled):,} texts."
        )
    themes = learn_themes(posts, settings.themes, seed) if settings.themes else None
    if themes:
        notes.append(f"Found {len(themes.names)} themes: {'; '.join(themes.names)}.")
    elif posts.texts and settings.themes:
        notes.append(f"Found no themes: too few words are in {LEAST_TEXTS} different texts.")
    model = Model(text=TextModel(tree=tree, themes=themes))
    keywords = _keywords(labelled + _as_read(posts, catalog, settings, model))
    return Model(text=TextModel(tree=tree, keywords=keywords, themes=themes)), notes


def labelled_texts(catalog: Catalog, settings: Settings) -> Labelled:
    if settings.labelled_text:
        return read_labelled(Path(settings.labelled_text), settings)
    return [
        (text, catalog.topics[item]) for item, text in catalog.texts.items() if catalog.topics[item]
    ]


def examples_in(labelled: Labelled) -> list[Example]:
    """A text stands for each of its narrowest topics, down to a level that has few enough."""
    examples: list[Example] = []
    for depth in range(max((t.count(LEVEL) for _, ts in labelled for t in ts), default=0), -1, -1):
        examples = []
        for text, topics in labelled:
            kept = [topic for topic in topics if topic.count(LEVEL) <= depth]
            parents = {topic.rpartition(LEVEL)[0] for topic in kept}
            examples += [(text, topic) for topic in kept if topic not in parents]
        if len({topic for _, topic in examples}) <= MOST_TOPICS:
            break
    return examples


def score_classifier(labelled: Labelled, settings: Settings, seed: int) -> Scores:
    title, taught, held = "Text to topics", examples_in(labelled[::2]), labelled[1::2]
    sizes = Counter(topic for _, topic in taught)
    if not 2 <= len(sizes) <= MOST_TOPICS or not held:
        return Scores(
            title, f"Every second labelled text must cover from 2 to {MOST_TOPICS} topics."
        )
    texts = [text for text, _ in held]
    guesses: dict[str, list[tuple[str, ...]]] = {
        "SVM tree": TreeClassifier(train_tree(taught, seed))(Bags(texts)),
        "flat SVM": [(topic,) for topic in flat_guesses(taught, texts, seed)],
        "commonest topic": [(sizes.most_common(1)[0][0],)] * len(held),
    }
    basis = f"Trained on every second text, and scored on the other {len(held):,}."
    rows = dict.fromkeys(guesses, range(len(held)))
    if settings.topic_list:
        name, step = "topic_list, no labels", -(-len(held) // _SCORED_EMBEDDINGS)
        by_meaning = ListClassifier(settings.topic_list, settings.embedding_model)
        guesses[name], rows[name] = by_meaning(Bags(texts[::step])), range(0, len(held), step)
        basis += f" Embeddings are slow, so they get {len(rows[name]):,} of those."
    methods = {}
    for name, found in guesses.items():
        pairs = zip(found, rows[name], strict=True)
        right = [any(topic in held[row][1] for topic in guess) for guess, row in pairs]
        methods[name] = {"accuracy": average(right)}
    return Scores(title, basis, methods)


def _label_by_meaning(texts: list[str], settings: Settings, seed: int) -> Labelled:
    """The tree learns from these, and is thousands of times faster than the embeddings."""
    rows = np.random.default_rng(seed).permutation(len(texts))[:_EMBEDDED_TEXTS]
    some = [texts[row] for row in rows]
    found = ListClassifier(settings.topic_list, settings.embedding_model)(Bags(some))
    return [
        (text, with_ancestors(topics)) for text, topics in zip(some, found, strict=True) if topics
    ]


def _as_read(posts: Posts, catalog: Catalog, settings: Settings, model: Model) -> Labelled:
    """Classify first, weigh words after."""
    step = 1 + len(posts.texts) // _KEYWORD_TEXTS
    events = posts.events[::step]
    if events and (reader := reader_for(settings, model)):
        read_texts(reader, Batch(events), catalog)
    rows = np.arange(len(events)).tolist()
    table = TopicTable(MemoryStore(), catalog, Model())
    firsts, counts, numbers = table.resolve(Batch(events, positions=rows))
    names = table.names()
    return [
        (text, tuple(names[number] for number in numbers[first : first + count]))
        for text, first, count in zip(posts.texts[::step], firsts, counts, strict=True)
        if count > 0
    ]


def _keywords(labelled: Labelled) -> Keywords | None:
    labelled = list(dict(labelled).items())
    bags = Bags([text for text, _ in labelled])
    topics, in_topic = tabulate(topics for _, topics in labelled)
    words = list(filter(is_telling, compress(bags.words, bags.texts_with() >= LEAST_TEXTS)))
    held = bags.among(numbered(words))
    both, rarity = sparse.coo_array(held.T @ in_topic), len(labelled) / held.sum(axis=0)
    information = np.log(both.data * rarity[both.row] / in_topic.sum(axis=0)[both.col])
    weights = np.log(rarity[both.row]) * information
    order = np.lexsort((-both.data * information, both.row))
    places = np.arange(len(order)) - np.searchsorted(both.row[order], both.row[order])
    kept = order[(places < _TOPICS_OF_A_WORD) & (weights[order] > 0)]
    if not len(kept):
        return None
    weights = weights[kept].astype(np.float32)
    return Keywords(tuple(words), tuple(topics), both.row[kept], both.col[kept], weights)
