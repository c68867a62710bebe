"""Finding themes: frequent patterns by FP-growth, then φ tracked from period to period."""

import warnings
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.special import digamma

from tastedrift.learning.next_window import group_rows
from tastedrift.learning.posts import Posts
from tastedrift.models.fitted_text import Themes
from tastedrift.models.kernel import Rows
from tastedrift.models.themes.tracking import FIRST_ALPHA, LEAST_ALPHA, MOST_ALPHA, POPULATION_SHARE
from tastedrift.text.extra import library
from tastedrift.text.patterns import Patterns
from tastedrift.text.words import Bags, is_telling, numbered

LEAST_TEXTS = 5  # that hold a pattern, as in the paper
_WORDS_FOR_A_THEME = 5
_MOST_WORDS = 3_000
_MINED_TEXTS, _MINED_TRIPLES = 30_000, 10_000_000  # the most that FP-growth is given
_TIGHTNESS = 0.3  # of the texts with its rarest word, a pattern is in this share or more
_FIRST_BETA, _BETAS = 10_000.0, (1_000.0, 1e6)
_ROUNDS = 5
_NAMING_WORDS = 3

Pattern = tuple[str, ...]


def learn_themes(posts: Posts, most: int, seed: int) -> Themes | None:
    """None if the texts have too few recurring words for two themes."""
    bags = Bags(posts.texts)
    texts_with = bags.texts_with()
    texts_with[2 * texts_with > len(posts.texts)] = 0  # they tell no theme from another
    common = np.argsort(-texts_with, kind="stable")[: np.count_nonzero(texts_with >= LEAST_TEXTS)]
    words = list(islice(filter(is_telling, (bags.words[i] for i in common)), _MOST_WORDS))
    if (count := min(most, len(words) // _WORDS_FOR_A_THEME, len(posts.texts))) < 2:
        return None
    patterns = (*((word,) for word in words), *frequent_patterns(bags, words, seed))
    held = Patterns(patterns).find(bags)
    chances, population = track(posts, held, _first_themes(held, count, seed))
    names = _names(words, chances[: len(words)])
    return Themes(names, patterns, chances.astype(np.float32), population.astype(np.float32))


def frequent_patterns(bags: Bags, words: list[str], seed: int) -> list[Pattern]:
    """Two or three words that often come together, the commonest first."""
    matrix = bags.among(numbered(words))
    rows = np.random.default_rng(seed).permutation(matrix.shape[0])[:_MINED_TEXTS]
    # The pairs in a text grow with the square of its length, and the triples faster still.
    cost = np.diff(matrix.indptr)[rows].astype(float)
    matrix = matrix[rows[: max(np.searchsorted(np.cumsum(cost**3), _MINED_TRIPLES), 1)]]
    table = library("pandas").DataFrame(matrix.astype(bool).toarray())
    support = max((LEAST_TEXTS - 0.5) / len(table), 0.0005)
    if support > 1:
        return []
    found = library("mlxtend.frequent_patterns").fpgrowth(table, support, max_len=3)
    shares = matrix.mean(axis=0)
    tight = [
        (-share, tuple(words[column] for column in sorted(columns)))
        for share, columns in zip(found["support"], found["itemsets"], strict=True)
        if len(columns) > 1 and share >= _TIGHTNESS * shares[list(columns)].min()
    ]
    return [pattern for _, pattern in sorted(tight)[:_MOST_WORDS]]


def track(posts: Posts, held: sparse.csr_array, counts: Rows) -> tuple[Rows, Rows]:
    """φ and everyone's shares after the last period, by EM on expected counts."""
    usual = counts.sum(axis=1, keepdims=True) / counts.sum()
    chances, population = counts / counts.sum(axis=0), counts.sum(axis=0) / counts.sum()
    users = posts.rows["user"].max() + 1
    shares, alphas = np.zeros((users, len(population))), np.full(users, FIRST_ALPHA)
    betas = np.full(len(population), _FIRST_BETA)
    for period in np.unique(posts.rows["period"]):
        rows = posts.rows[posts.rows["period"] == period]
        active, writer = np.unique(rows["user"], return_inverse=True)
        said = group_rows(writer, len(active)) @ held[rows["text"]]
        active, said = active[np.diff(said.indptr) > 0], said[np.diff(said.indptr) > 0]
        if not len(active):
            continue
        old_shares = _normalised(shares[active] + POPULATION_SHARE * population)
        old_chances = (1 - POPULATION_SHARE) * chances + POPULATION_SHARE * usual
        new_shares, chances, alpha = old_shares, old_chances, alphas[active]
        who = np.repeat(np.arange(len(active)), np.diff(said.indptr))
        for _ in range(_ROUNDS):
            likelihoods = np.einsum("ik,ik->i", new_shares[who], chances[said.indices])
            ratios = sparse.csr_array(
                (said.data / likelihoods, said.indices, said.indptr), said.shape
            )
            of_users, of_patterns = (
                new_shares * (ratios @ chances),
                chances * (ratios.T @ new_shares),
            )
            alpha = _precision(alpha, old_shares, of_users).clip(LEAST_ALPHA, MOST_ALPHA)
            betas = _precision(betas, old_chances.T, of_patterns.T).clip(*_BETAS)
            new_shares = _normalised(of_users + alpha[:, None] * old_shares)
            chances = _normalised((of_patterns + betas * old_chances).T).T
        shares[active], alphas[active] = new_shares, alpha
        population = _normalised(of_users.sum(axis=0) + _FIRST_BETA * population)
    return chances, population


def _first_themes(held: sparse.csr_array, count: int, seed: int) -> Rows:
    """Patterns' counts, shared out by a factorisation of single texts, which users' mixes blur."""
    weighed = library("sklearn.feature_extraction.text").TfidfTransformer().fit_transform(held)
    factors = library("sklearn.decomposition").NMF(count, init="nndsvda", random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # it need not converge, to be a start
        sizes = factors.fit_transform(weighed).sum(axis=0)
    counts: Rows = _normalised(factors.components_.T * sizes + 1e-6) * held.sum(axis=0)[:, None]
    return counts


def _precision(old: Rows, means: Rows, counts: Rows) -> Rows:
    """One step to the fixed point of a Dirichlet's precision, for each row."""
    priors = old[:, None] * means
    rises = (priors * (digamma(counts + priors) - digamma(priors))).sum(axis=1)
    new: Rows = rises / np.maximum(digamma(counts.sum(axis=1) + old) - digamma(old), 1e-12)
    return new


def _normalised(counts: Rows) -> Rows:
    shares: Rows = counts / counts.sum(axis=-1, keepdims=True)
    return shares


def _names(words: list[str], chances: Rows) -> tuple[str, ...]:
    """Each theme's top words, favouring those that it has to itself."""
    names: list[str] = []
    for scores in (chances * _normalised(chances)).T:
        top = [words[i] for i in np.argsort(-scores, kind="stable")[:_NAMING_WORDS]]
        name = ", ".join(top)
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return tuple(names)
