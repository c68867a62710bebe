"""Fitting the model that all users share."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec.structs import replace as replace_figures

from tastedrift.engine.store import short_hashes, user_hashes
from tastedrift.files.catalog import CatalogFile
from tastedrift.files.log import Log
from tastedrift.files.replace import replacing_in
from tastedrift.learning import pace
from tastedrift.learning.blend import learn_blend
from tastedrift.learning.choices import fit_bins
from tastedrift.learning.histories import Histories, NoTopics, read_histories
from tastedrift.learning.posts import NO_POSTS, read_posts
from tastedrift.learning.text import fit_text
from tastedrift.learning.thresholds import calibrate
from tastedrift.learning.vectors import MOST_USERS, TEACHING_EVENTS, learn_vectors
from tastedrift.models.fitted import Model, Names, Vectors, period_name
from tastedrift.models.kernel import Rows
from tastedrift.models.tree.settings import ALPHA
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings

_CALIBRATING_EVENTS = 60
_LEAST_CALIBRATORS = 20
_LEAST_TEACHERS = 40


def fit_model(
    log: Log, items: CatalogFile | None, settings: Settings, folder: Path, seed: int = 0
) -> list[str]:
    """Write a model into `folder`. Returns sentences on what the log allowed.

    What the log is too small for keeps its default. Raises TastedriftError if nothing is usable.
    """
    with replacing_in(folder) as unfinished:
        catalog = items.catalog if items else Catalog()
        text, on_text = fit_text(read_posts(log, catalog, settings), catalog, settings, seed)
        try:
            histories = read_histories(log, items, settings, text, on_text)
        except NoTopics:
            model, on_bins = fit_bins(catalog, settings, text)
            model.write(unfinished)
            return [f"Model {model.id}, from the catalog alone: no event has a topic.", *on_bins]
        model, on_alerts = fit_alerts(histories, seed)
        model, on_pace = fit_pace(histories, settings, seed, model)
        model, on_bins = fit_bins(catalog, settings, model)
        blend, on_blend = learn_blend(histories, settings, seed)
        model = replace(model, text=replace_figures(text.text, blend=blend))
        model.write(unfinished)
    left_out = f" Refused rows, left out: {histories.refused:,}." if histories.refused else ""
    users = np.count_nonzero(histories.lengths)
    return [
        f"Model {model.id}, from {len(histories.events):,} events of {users:,} users.{left_out}",
        *on_alerts,
        *on_pace,
        *on_bins,
        on_blend,
        *on_text,
    ]


def fit_without_log(settings: Settings, folder: Path, seed: int) -> list[str]:
    """A model that only gives topics to texts."""
    with replacing_in(folder) as unfinished:
        model, notes = fit_text(NO_POSTS, Catalog(), settings, seed)
        model.write(unfinished)
    return notes


def fit_alerts(log: Histories, seed: int) -> tuple[Model, list[str]]:
    rng, everyone = np.random.default_rng(seed), np.arange(len(log.lengths))
    calibrators = rng.permutation(everyone[log.lengths >= _CALIBRATING_EVENTS])[:MOST_USERS]
    if len(calibrators) < _LEAST_CALIBRATORS:
        lack = _lack(len(calibrators), _CALIBRATING_EVENTS, _LEAST_CALIBRATORS)
        return Model(), [f"Alerts keep their built-in defaults: {lack}."]
    teachers = int(np.count_nonzero(log.lengths >= TEACHING_EVENTS))

    def model_of(users: Rows) -> Model:
        return learn_vectors(log, users, seed) if teachers >= _LEAST_TEACHERS else Model()

    thresholds = calibrate(log, calibrators, model_of, rng)
    model = model_of(everyone)
    if model.figures.spread:
        model = _named(model, log)
        topics, items = len(model.names.topics), len(model.names.items)
        learned = f"Learned vectors for {topics:,} topics and {items:,} items."
    else:
        learned = f"Learned no vectors: {_lack(teachers, TEACHING_EVENTS, _LEAST_TEACHERS)}."
    model = replace(model, figures=replace_figures(model.figures, thresholds=thresholds))
    return model, [learned, f"Calibrated alerts on {len(calibrators):,} users."]


def fit_pace(
    log: Histories, settings: Settings, seed: int, model: Model
) -> tuple[Model, list[str]]:
    """Add α and the patiences to a model."""
    alpha = pace.learn_alpha(log, settings, np.random.default_rng(seed))
    patience, period = pace.learn_patience(log), period_name(settings)
    figures = replace_figures(
        model.figures, alpha={period: alpha} if alpha else {}, patience=patience
    )
    listed = ", ".join(f"{stage} {absences}" for stage, absences in patience.items())
    return replace(model, figures=figures), [
        f"The prediction's α is {alpha}, where the period is {period}."
        if alpha
        else f"The prediction keeps α = {ALPHA}: users came back in a later period fewer than "
        f"{pace.LEAST_PERIODS} times.",
        f"The lifecycle's patience is {listed}."
        if patience
        else f"The lifecycle keeps its patience: topics recurred fewer than "
        f"{pace.LEAST_RECURRENCES} times.",
    ]


def _lack(users: int, events: int, needed: int) -> str:
    return f"that takes {needed} users with {events} events or more, and the log has {users}"


def _named(model: Model, log: Histories) -> Model:
    """Keep the rows of what was really chosen, and say whose they are."""
    topics, items = (np.unique(matrix.indices) for matrix in (log.topics, log.items))
    choosers = np.unique(log.events["user"][np.diff(log.items.indptr) > 0])
    hashes = short_hashes(user_hashes(log.user_names[user] for user in choosers))
    return Model(
        replace_figures(model.figures, learned_until=int(log.events["time"].max())),
        Names(tuple(log.topic_names[n] for n in topics), tuple(log.item_names[n] for n in items)),
        Vectors(model.vectors.topics[topics], model.vectors.items[items], np.sort(hashes)),
    )
