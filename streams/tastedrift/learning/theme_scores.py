"""Tracked themes against static LDA, on the last fifth of a log's texts."""

import numpy as np
from scipy import sparse

from tastedrift.engine.store import MemoryStore
from tastedrift.engine.texts import Read, point_into
from tastedrift.engine.word_counts import WordCounts
from tastedrift.learning.next_window import Forecast, group_rows, table
from tastedrift.learning.posts import Posts
from tastedrift.learning.scores import Scores
from tastedrift.learning.themes import learn_themes
from tastedrift.models.event import EVENT
from tastedrift.models.fitted_text import TextModel, Themes
from tastedrift.models.kernel import Rows, blank
from tastedrift.models.lexicon import make_lexicon
from tastedrift.models.themes import tracking
from tastedrift.models.themes.rehearsal import forecast_periods
from tastedrift.settings import Settings
from tastedrift.text.extra import library
from tastedrift.text.patterns import Patterns
from tastedrift.text.reader import Reading
from tastedrift.text.words import Bags

_TITLE, _LDA = "Themes: patterns of the next period", "static LDA"
_LEAST_WINDOWS, _MOST_WINDOWS = 20, 3_000
_PRIORS = (10, 30, 100, 300, 1_000, 3_000, 10_000)


def score_themes(posts: Posts, settings: Settings, seed: int) -> Scores:
    first = np.quantile(posts.rows["period"], 0.8, method="higher")
    past = posts.only(posts.rows["period"] < first)
    if not (themes := learn_themes(past, settings.themes, seed)):
        return Scores(_TITLE, "The earlier periods have too few recurring words for themes.")
    bags = Bags(posts.texts)
    reading = Reading(bags, found := Patterns(themes.patterns).find(bags), None)
    rows = posts.rows[np.diff(found.indptr)[posts.rows["text"]] > 0]
    held, users, periods = found[rows["text"]], rows["user"], rows["period"]

    returns = np.diff(users, prepend=-1) == 0
    opens = ~returns | (np.diff(periods, prepend=-1) != 0)
    starts = np.flatnonzero(opens & returns & (periods >= first))
    if len(starts) < _LEAST_WINDOWS:
        return Scores(
            _TITLE, f"Users came back in the last periods fewer than {_LEAST_WINDOWS} times."
        )
    starts = np.sort(np.random.default_rng(seed).permutation(starts)[:_MOST_WINDOWS])
    wanted = np.full(len(rows), -1)
    wanted[starts] = np.arange(len(starts))
    seen = group_rows(wanted[np.flatnonzero(opens)][np.cumsum(opens) - 1], len(starts)) @ held
    lives = zip(np.searchsorted(users, users[starts]), starts, strict=True)
    before = sparse.vstack([sparse.csr_array(np.ones((1, b - a))) @ held[a:b] for a, b in lives])

    def scored(chances: Rows) -> Forecast:
        return Forecast.of(chances, sparse.coo_array(seen), users[starts])

    parts, weights = _play(rows, reading, themes, settings, wanted)
    fixed = tracking.make_rules(TextModel()).mix.start
    shares = {
        "learned mix": np.einsum("wp,wpk->wk", weights, parts),
        "fixed mix": np.einsum("p,wpk->wk", fixed, parts),
        **{f"{name} alone": parts[:, i] for i, name in enumerate(("tracked", "short-term", "hot"))},
    }
    forecasts = {name: scored(share @ themes.chances.T) for name, share in shares.items()}
    documents = group_rows(np.where(periods < first, users, -1), users.max() + 1) @ held
    usual = (documents.sum(axis=0) + 0.5) / (documents.sum() + 0.5 * held.shape[1])
    totals = before.sum(axis=1)[:, None]

    def best_smoothed(own: Rows) -> Forecast:
        tried = (scored((own * totals + prior * usual) / (totals + prior)) for prior in _PRIORS)
        return min(tried, key=lambda forecast: forecast.losses.sum())

    forecasts[_LDA] = scored(lda := _static_lda(documents, before, len(themes.names), seed))
    forecasts[f"{_LDA}, smoothed"] = best_smoothed(lda)
    forecasts["the user's smoothed counts"] = best_smoothed(before.toarray() / totals)
    forecasts["population"] = scored(np.tile(usual, (len(starts), 1)))
    scores = table(_TITLE, forecasts, _LDA, seed)
    scores.basis += " Baselines get the smoothing that suits these windows best."
    return scores


def _play(
    rows: Rows, reading: Reading, themes: Themes, settings: Settings, wanted: Rows
) -> tuple[Rows, Rows]:
    model, read = TextModel(themes=themes), Read(reading, rows["text"])
    events, users = np.zeros(len(rows), EVENT), np.ascontiguousarray(rows["user"])
    events["time"], events["topic_count"] = rows["time"], 1
    counts = WordCounts(MemoryStore(), settings, themes)
    texts = point_into(read, events)._replace(
        hot=counts.count(read, events, list(map(str, users)))[0]
    )
    parts = np.zeros((wanted.max() + 1, 3, len(themes.names)))
    weights, state = np.zeros(parts.shape[:2]), blank(tracking.STATE["themes"])
    rules, lexicon = tracking.make_rules(model), make_lexicon(model)
    forecast_periods(state, rules, lexicon, texts, events, users, wanted, parts, weights)
    return parts, weights


def _static_lda(
    documents: sparse.csr_array, before: sparse.csr_array, count: int, seed: int
) -> Rows:
    """Trained on each user's past as one document, and shown all they wrote before each window."""
    lda = library("sklearn.decomposition").LatentDirichletAllocation(count, random_state=seed)
    lda.fit(documents[np.diff(documents.indptr) > 0])
    chances: Rows = lda.transform(before) @ (
        lda.components_ / lda.components_.sum(1, keepdims=True)
    )
    return chances
