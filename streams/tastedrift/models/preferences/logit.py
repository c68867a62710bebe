"""The default learner: an online multinomial logit, whose worths are reported as labels.

An item is worth the sum of its values' worths, and each worth is believed to be normal. There is
one set of beliefs for each of NOISES, and the set that has predicted best of late speaks.
"""

import math

import numpy as np

from tastedrift.models.kernel import Record, kernel
from tastedrift.models.preferences.labels import nearest_label
from tastedrift.models.preferences.state import BELIEFS, FRESH, NOISES

_DOUBT = 0.4  # how much of an item's variance blurs the choice, as noise does
_FORGETTING = 0.0005  # of the certainty about a value, each time that it is shown
_MEMORY = 0.98  # of how well each noise has predicted
_SLIPS = 0.05  # the share of choices that may be random, which bounds one choice's surprise
_TOO_SURPRISED = 6.0  # in nats: a little more than two slips in a row
_TIE = 1e-9
_MARGIN = 0.02  # by how much another label must be nearer, on top of
_MARGIN_DEVIATIONS = 0.7  # so many standard deviations of the value's position


@kernel
def learn(state: Record, scale: Record, taken: int) -> None:
    values = state.values
    if not values.surprise:
        for entry in values.rows[: values.n]:
            entry.worth[FRESH], entry.variance[FRESH] = 0.0, 1.0
    _weigh_options(state)
    _expect(state)
    _update(state, taken)
    _compare_beliefs(state, taken)
    place_values(state, scale)
    _relabel(state, scale)


@kernel
def place_values(state: Record, scale: Record) -> None:
    """Note each value's `position` on the scale of the labels' centres of gravity.

    Choices show only differences within an attribute, and in no unit. So each attribute is
    centred, all are stretched alike to the labels' spread, and each is shifted to fit the scale.
    """
    values, leader, attributes = state.values, state.values.leader, state.attributes
    groups, doubt, squares = 0, 0.0, 0.0
    for group in attributes[: values.n]:
        group.values, group.centre, group.level, group.low, group.high = (
            0,
            0,
            0,
            math.inf,
            -math.inf,
        )
    for entry in values.rows[: values.n]:
        group = attributes[entry.attribute]
        worth, variance = np.float64(entry.worth[leader]), np.float64(entry.variance[leader])
        groups += int(group.values == 0)
        group.values += 1
        group.centre += worth
        group.level += variance * np.float64(entry.prior)  # the starting profile fades
        group.low, group.high = min(group.low, worth), max(group.high, worth)
        doubt += variance
        squares += worth * worth
    for group in attributes[: values.n]:
        if group.values:
            group.centre /= group.values
            squares -= group.values * group.centre**2
    stretch = scale.spread / math.sqrt(squares / (values.n - groups + 1) + doubt / values.n)
    for group in attributes[: values.n]:
        if group.values:
            level = (
                scale.centre + scale.spread * group.level / group.values - stretch * group.centre
            )
            over = max(level + stretch * group.high - scale.rows[scale.n - 1].cog, 0.0)
            under = max(scale.rows[0].cog - level - stretch * group.low, 0.0)
            group.level = level - over + under
    for row in range(values.n):
        entry = values.rows[row]
        worth = np.float64(entry.worth[leader])
        state.notes[row].position = attributes[entry.attribute].level + stretch * worth


@kernel
def _weigh_options(state: Record) -> None:
    """Each option's worth, and how sharply a difference in worth should decide."""
    rows, options, forecast = state.values.rows, state.options, state.forecast
    for beliefs in range(BELIEFS):
        forecast.best[beliefs], doubt = -math.inf, 0.0
        for row in range(state.values.n):
            doubt += state.notes[row].shown * np.float64(rows[row].variance[beliefs])
        noise = NOISES[state.values.leader if beliefs == FRESH else beliefs]
        forecast.sharpness[beliefs] = 1 / math.sqrt(noise * noise + _DOUBT * doubt / options.n)
    for option in options.rows[: options.n]:
        for beliefs in range(BELIEFS):
            option.odds[beliefs] = 0.0
        for cell in range(option.start, option.end):
            entry = rows[state.cells[cell]]
            for beliefs in range(BELIEFS):
                option.odds[beliefs] += entry.worth[beliefs]
        for beliefs in range(BELIEFS):
            forecast.best[beliefs] = max(forecast.best[beliefs], option.odds[beliefs])


@kernel
def _expect(state: Record) -> None:
    """Turn worths into odds, and sum those of all options, of the chosen, and for each value."""
    forecast, notes = state.forecast, state.notes
    for beliefs in range(BELIEFS):
        forecast.total[beliefs] = forecast.of_chosen[beliefs] = 0.0
        for row in range(state.values.n):
            notes[row].odds[beliefs] = 0.0
    for option in state.options.rows[: state.options.n]:
        for beliefs in range(BELIEFS):
            behind = option.odds[beliefs] - forecast.best[beliefs]
            odds = option.odds[beliefs] = math.exp(forecast.sharpness[beliefs] * behind)
            forecast.total[beliefs] += odds
            forecast.of_chosen[beliefs] += odds if option.chosen else 0.0
        for cell in range(option.start, option.end):
            note = notes[state.cells[cell]]
            for beliefs in range(BELIEFS):
                note.odds[beliefs] += option.odds[beliefs]


@kernel
def _update(state: Record, taken: int) -> None:
    """One step along the gradient for each worth, as long as its variance allows."""
    for beliefs in range(BELIEFS):
        sharpness, per_odds = state.forecast.sharpness[beliefs], 1 / state.forecast.total[beliefs]
        for row in range(state.values.n):
            entry, note = state.values.rows[row], state.notes[row]
            if note.shown:
                chance, variance = (
                    note.odds[beliefs] * per_odds,
                    np.float64(entry.variance[beliefs]),
                )
                step = variance * sharpness * (note.chosen * (1 / taken) - chance)
                entry.worth[beliefs] = np.float64(entry.worth[beliefs]) + step
                variance /= 1 + variance * sharpness * sharpness * chance * (1 - chance)
                entry.variance[beliefs] = variance + _FORGETTING * (1 - variance)


@kernel
def _compare_beliefs(state: Record, taken: int) -> None:
    """Sum by how much the fresh beliefs beat the leader's (CUSUM). At enough, they replace all."""
    values, forecast, leader = state.values, state.forecast, state.values.leader
    for beliefs in range(BELIEFS):
        chance = forecast.of_chosen[beliefs] / forecast.total[beliefs]
        gain = math.log((1 - _SLIPS) * chance * state.options.n / taken + _SLIPS)  # over a guess
        if beliefs == FRESH:
            values.surprise += gain
        else:
            values.fit[beliefs] = _MEMORY * values.fit[beliefs] + gain
            values.surprise -= gain if beliefs == leader else 0.0
    for beliefs in range(FRESH):
        if values.fit[beliefs] > values.fit[values.leader] + _TIE:
            values.leader = beliefs
    if values.surprise > _TOO_SURPRISED:
        for entry in values.rows[: values.n]:
            entry.prior = 0.0
            for beliefs in range(FRESH):
                entry.worth[beliefs] = entry.worth[FRESH]
                entry.variance[beliefs] = entry.variance[FRESH]
    if not _TIE < values.surprise <= _TOO_SURPRISED:
        values.surprise = 0.0


@kernel
def _relabel(state: Record, scale: Record) -> None:
    """A label holds until another is clearly nearer, so that it does not flap."""
    lowest, highest = scale.rows[0].cog, scale.rows[scale.n - 1].cog
    for row in range(state.values.n):
        entry, position = state.values.rows[row], state.notes[row].position
        position = min(max(position, lowest), highest)
        deviation = scale.spread * math.sqrt(np.float64(entry.variance[state.values.leader]))
        slack = abs(position - scale.rows[entry.label].cog) - _MARGIN
        slack -= _MARGIN_DEVIATIONS * deviation
        if slack > 0 and state.attributes[entry.attribute].values > 1:
            nearest = nearest_label(scale, position)
            if abs(position - scale.rows[nearest].cog) < slack:
                entry.label = nearest
