"""A user's themes, tracked from period to period (Iwata et al. 2009), with φ frozen.

Each pattern is shared among the themes once, as it arrives, by its expected counts.
"""

import math

from numpy import float64

from tastedrift.models import mixing
from tastedrift.models.fitted_text import TextModel
from tastedrift.models.kernel import Record, Rows, blank, kernel, listing, record
from tastedrift.models.lexicon import Lexicon
from tastedrift.records import limits

LEAST_ALPHA, FIRST_ALPHA, MOST_ALPHA = 1.0, 30.0, 200.0
POPULATION_SHARE = 0.001
_SHORT_PRIOR = 10.0
_ALPHA_STEPS = 2

RULES = record(mix=mixing.RULES, themes_of="i8")
STATE = record(
    themes=listing(
        record(
            long="f4",  # θ', as of the last close
            short="f4",  # of the last active period alone
            hot="f4",  # of what rose among all users in the period before the open one
            tracked="f4",  # expected counts in the open period, given θ'
            fresh="f4",  # and given only the population
        ),
        limits.THEMES,
        themes_of="i8",  # a fingerprint of the model's themes
        period="i4",
        alpha="f8",
        patterns="f8",  # in the open period
        has_closed="?",
        mix=mixing.STATE,
    ),
    scores=("f8", limits.THEMES),
)


def make_rules(model: TextModel) -> Record:
    mix = blank(mixing.RULES, start=(0.7, 0.2, 0.1), inertia=100, floor=0.02)
    return blank(RULES, mix=mix, themes_of=model.fingerprints[1])


@kernel
def reach(themes: Record, rules: Record, lexicon: Lexicon, period: int, hot: Rows) -> bool:
    """Open `period` unless it, or a later one, is open. True if that closed another."""
    closes = False
    if not has_themes(themes, rules):
        themes.themes_of, themes.n, themes.alpha = rules.themes_of, len(hot), FIRST_ALPHA
        mixing.begin(themes.mix, rules.mix)
        for k in range(themes.n):
            themes.rows[k].long = themes.rows[k].short = lexicon.population[k]
    elif period > themes.period:
        closes = True
        mixing.close_window(themes.mix, rules.mix)
        for k in range(themes.n):
            themes.rows[k].short = short_share(themes, lexicon, k)
        # The first period had no θ' of the user's own to stray from.
        alpha = _next_alpha(themes) if themes.has_closed else themes.alpha
        for k in range(themes.n):
            kept = (1 - POPULATION_SHARE) * long_share(themes, k)
            themes.rows[k].long = kept + POPULATION_SHARE * lexicon.population[k]
        themes.alpha = alpha
    else:
        return False
    themes.period, themes.patterns, themes.has_closed = period, 0, closes
    for k, row in enumerate(themes.rows[: themes.n]):
        row.hot, row.tracked, row.fresh = hot[k], 0, 0
    return closes


@kernel
def count_patterns(themes: Record, lexicon: Lexicon, patterns: Rows) -> None:
    rows, population = themes.rows[: themes.n], lexicon.population
    for pattern in patterns:
        chances = lexicon.chances[pattern]
        long = short = hot = tracked = fresh = 0.0
        for k, row in enumerate(rows):
            long += row.long * chances[k]
            short += row.short * chances[k]
            hot += row.hot * chances[k]
            tracked += (row.tracked + themes.alpha * row.long) * chances[k]
            fresh += (row.fresh + _SHORT_PRIOR * population[k]) * chances[k]
        if themes.has_closed:
            mixing.observe(themes.mix, long, short, hot)
        for k, row in enumerate(rows):
            row.tracked += (row.tracked + themes.alpha * row.long) * chances[k] / tracked
            row.fresh += (row.fresh + _SHORT_PRIOR * population[k]) * chances[k] / fresh
        themes.patterns += 1


@kernel
def has_themes(themes: Record, rules: Record) -> bool:
    """Those of another model do not count."""
    return bool(themes.n > 0 and themes.themes_of == rules.themes_of)


@kernel
def long_share(themes: Record, k: int) -> float:
    row = themes.rows[k]
    return float((row.tracked + themes.alpha * row.long) / (themes.patterns + themes.alpha))


@kernel
def short_share(themes: Record, lexicon: Lexicon, k: int) -> float:
    count = themes.rows[k].fresh + _SHORT_PRIOR * lexicon.population[k]
    return float(count / (themes.patterns + _SHORT_PRIOR))


@kernel
def _next_alpha(themes: Record) -> float:
    alpha = float(themes.alpha)
    for _ in range(_ALPHA_STEPS):
        rise = 0.0
        for row in themes.rows[: themes.n]:
            prior = alpha * float64(row.long)
            rise += prior * (digamma(row.tracked + prior) - digamma(prior))
        alpha = rise / (digamma(themes.patterns + alpha) - digamma(alpha))
        alpha = min(max(alpha, LEAST_ALPHA), MOST_ALPHA)
    return alpha


@kernel
def digamma(x: float) -> float:
    """SciPy's cannot be called from a cached kernel."""
    below = 0.0
    while x < 6:
        below, x = below + 1 / x, x + 1
    square = 1 / (x * x)
    return math.log(x) - 0.5 / x - square * (1 / 12 - square * (1 / 120 - square / 252)) - below
