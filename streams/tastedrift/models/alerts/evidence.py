"""How strongly the mean after a start differs from the mean before it, given the user's noise."""

import math

from tastedrift.models.alerts.state import DIMENSIONS, MEAN_STEP, SUM_STEP
from tastedrift.models.kernel import Record, Rows, kernel

LEAST_BEFORE = 24.0  # the weight that a user needs before a change
NO_EVIDENCE = -1e9

_PRIOR_BLOCKS = 4.0  # how many blocks the first guess at a user's noise is worth
_POOLED_BLOCKS = 10.0  # how many blocks their overall noise is worth in each dimension
_NOISE_FLOOR = 0.02  # keeps rounding from looking like change in a user who never varies
_CAUTION = 1.3  # widens the fitted noise, which favours recent starts: earlier alerts
_LENGTH_BONUS = 0.75  # without a model, how much a longer run is preferred


@kernel
def noise_of(watch: Record, rules: Record) -> float:
    """The user's variance per event and dimension, with their streaks included."""
    guess = 1.0 if rules.fitted else watch.open.event_scatter / max(watch.open.event_weight, 0.01)
    noise = (watch.closed.scatter + _PRIOR_BLOCKS * guess) / (watch.closed.pairs + _PRIOR_BLOCKS)
    return float(max(noise, _NOISE_FLOOR))


@kernel
def likeliest_start(watch: Record, rules: Record, floor: float) -> tuple[int, float]:
    """The change point with the most evidence, and that evidence; `floor` if none has more."""
    best, most = 0, floor
    if watch.open.total_weight < LEAST_BEFORE:
        return best, most
    noise, weight = noise_of(watch, rules), sum_since(watch, rules, 0)
    deviation = _deviation_of_root(watch.closed)
    for start in range(1, watch.blocks.n + 1):
        weight += _add_block(watch, rules, start)
        if watch.open.total_weight - weight < LEAST_BEFORE:
            break
        if rules.fitted:
            evidence = _new_taste_evidence(watch, rules, weight, noise)
        else:
            evidence = _shift_evidence(watch, rules, weight, noise, deviation, most)
        if evidence > most:
            best, most = start, evidence
    return best, most


@kernel
def sum_since(watch: Record, rules: Record, start: int) -> float:
    """Fill `watch.after`, and return its weight."""
    for d in range(rules.dimensions):
        watch.after[d] = watch.open.sums[d] * SUM_STEP
    weight = 0.0 + watch.open.weight
    for block in range(1, start + 1):
        weight += _add_block(watch, rules, block)
    return float(weight)


@kernel
def _add_block(watch: Record, rules: Record, start: int) -> float:
    block = watch.blocks.rows[start - 1]
    scale = block.weight * MEAN_STEP
    for d in range(rules.dimensions):
        watch.after[d] += scale * block.means[d]
    return float(block.weight)


@kernel
def _new_taste_evidence(watch: Record, rules: Record, weight: float, noise: float) -> float:
    """Log Bayes factor of two tastes against one, each drawn from the population's Gaussian."""
    fit, cost = 0.0, 1.0
    scale = _CAUTION / (watch.closed.pairs + _POOLED_BLOCKS)
    for d in range(rules.dimensions):
        own_noise = scale * (watch.fitted.scatter[d] + _POOLED_BLOCKS * noise)
        prior = own_noise / rules.spread[d]  # the population's mean is worth this many events
        later, whole = prior + weight, prior + watch.open.total_weight
        earlier = whole - weight
        split = watch.after[d] ** 2 / later + (watch.whole[d] - watch.after[d]) ** 2 / earlier
        fit += (split - watch.whole[d] ** 2 / whole) / own_noise
        cost *= later * earlier / (whole * prior)
    return (fit - math.log(cost)) / 2


@kernel
def _deviation_of_root(closed: Record) -> float:
    """Of the cube root of a shift by chance (Satterthwaite 1946; Wilson and Hilferty 1931).

    Allowing for the user's variety lets one threshold serve four topics and four thousand.
    """
    narrowness = closed.aligned / closed.aligned_most if closed.aligned_most > 0 else 1.0
    return math.sqrt(2 / 9 * max(narrowness, 1 / DIMENSIONS))


@kernel
def _shift_evidence(
    watch: Record, rules: Record, weight: float, noise: float, deviation: float, floor: float
) -> float:
    """The shift as a normal score, or `floor` if it is surely less."""
    total = watch.open.total_weight
    per_chance = weight * (total - weight) / (noise * total)
    ratio = squared_shift(watch, rules, weight) * per_chance
    # The root and the logarithm lie below their tangents at 1, which settle most cases for less.
    needed = floor - deviation - _LENGTH_BONUS * (weight * (1 / LEAST_BEFORE) - 1)
    if ratio < 1 + 3 * deviation * needed:
        return floor
    score = (ratio ** (1 / 3) - 1) / deviation + deviation
    return float(score + _LENGTH_BONUS * math.log(weight / LEAST_BEFORE))


@kernel
def squared_shift(watch: Record, rules: Record, weight: float) -> float:
    """Between the mean of `watch.after`, which has this weight, and the mean before it."""
    total = watch.open.total_weight
    share, scale = weight / total, total / (weight * (total - weight))
    for d in range(rules.dimensions):
        excess = watch.after[d] - watch.whole[d] * share
        watch.terms[d] = excess * excess
    return float(add_up(watch.terms[: rules.dimensions]) * (scale * scale / rules.dimensions))


@kernel
def add_up(terms: Rows) -> float:
    """Four sums that need not wait for each other, in the same order on every processor."""
    a = b = c = d = 0.0
    for four in range(len(terms) // 4):
        a, b = a + terms[4 * four], b + terms[4 * four + 1]
        c, d = c + terms[4 * four + 2], d + terms[4 * four + 3]
    for term in terms[len(terms) // 4 * 4 :]:
        a += term
    return (a + b) + (c + d)
