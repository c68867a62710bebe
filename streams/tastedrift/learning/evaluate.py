"""The product judged on a log, beside simple baselines, and never on what it learned from."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tastedrift.files.catalog import CatalogFile
from tastedrift.files.log import Log
from tastedrift.learning import forecasts, splices
from tastedrift.learning.blend import score_blend
from tastedrift.learning.choices import score_choices
from tastedrift.learning.fit import fit_pace
from tastedrift.learning.histories import NoTopics, read_histories
from tastedrift.learning.posts import read_posts
from tastedrift.learning.scores import FITTED, NO_MODEL, Scores
from tastedrift.learning.text import fit_text, labelled_texts, score_classifier
from tastedrift.learning.theme_scores import score_themes
from tastedrift.models.fitted import Model
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings
from tastedrift.text.extra import is_installed


@dataclass
class Evaluation:
    events: int
    users: int
    refused: int
    reach: Scores
    alerts: Scores
    prediction: Scores
    ratings: Scores
    lifecycle: Scores
    choices: Scores | None  # None unless the catalog has attributes
    blend: Scores | None = None
    classifier: Scores | None = None
    themes: Scores | None = None


def evaluate(log: Log, items: CatalogFile | None, settings: Settings, seed: int = 0) -> Evaluation:
    """Fits its own models: the one in `settings` may have seen this log."""
    choices = score_choices(log, items.catalog, settings, seed) if items else None
    catalog = items.catalog if items else Catalog()
    posts = read_posts(log, catalog, settings)
    text, on_text = fit_text(posts, catalog, settings, seed)
    try:
        histories = read_histories(log, items, settings, text, on_text)
    except NoTopics as lack:
        if not choices or not choices.methods:
            raise
        none = Scores("Topics", "Not scored: no event has a topic.")
        return Evaluation(0, 0, lack.refused, none, none, none, none, none, choices)
    reads_text, labelled = is_installed(), labelled_texts(catalog, settings)
    past = histories.only(np.flatnonzero(forecasts.is_past(histories)))
    with tempfile.TemporaryDirectory() as folder:
        fit_pace(past, settings, seed, Model())[0].write(Path(folder))
        fitted, plain = (
            forecasts.play_futures(histories, replace(settings, model=name), seed, not name)
            for name in (folder, "")
        )
    futures = {FITTED: fitted, NO_MODEL: plain}
    return Evaluation(
        len(histories.events),
        int(np.count_nonzero(histories.lengths)),
        histories.refused,
        splices.score_reach(histories),
        splices.score_alerts(histories, settings, seed),
        forecasts.score_prediction(futures, settings),
        forecasts.score_ratings(histories, plain),
        forecasts.score_lifecycle(histories, futures),
        choices,
        score_blend(histories, settings, seed),
        score_classifier(labelled, settings, seed) if reads_text and labelled else None,
        score_themes(posts, settings, seed)
        if reads_text and posts.texts and settings.themes
        else None,
    )
