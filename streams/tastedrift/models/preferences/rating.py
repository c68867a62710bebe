"""What a user's preferences make of items that they might be offered."""

from tastedrift.models.kernel import Record, Rows, kernel, record
from tastedrift.models.preferences import logit, paper
from tastedrift.models.preferences.labels import nearest_label
from tastedrift.models.preferences.options import row_of
from tastedrift.models.preferences.state import NONE, Choices

REASONS = 3

RATING = record(
    label="i8",  # NONE for an item without attributes
    score="f8",
    reasons=(record(value="i8", label="i8", effect="f8"), REASONS),  # strongest first; 0 for none
)
TALLY = record(label="i8", position="f8", attribute="i8", count="i8", summed="f8")
"""Scratch for each of `Choices.values`. An attribute is tallied at its first value."""


@kernel
def rate_items(state: Record, rules: Record, choices: Choices, tallies: Rows, rated: Rows) -> None:
    """Rate each of `choices.listed`."""
    scale, counts = rules.scale, state.label_counts[:]
    if not rules.paper:
        logit.place_values(state, scale)
    for item in choices.listed:
        for number in choices.cells[choices.items[item].start : choices.items[item].end]:
            _look_up(state, rules, choices.values[number], tallies[number])
            attribute = tallies[tallies[number].attribute]
            attribute.count, attribute.summed = 0, 0.0
    for place, item in enumerate(choices.listed):
        paper.clear(scale, counts)
        lead = 0.0
        for number in choices.cells[choices.items[item].start : choices.items[item].end]:
            tally = tallies[number]
            tallies[tally.attribute].count += 1
            tallies[tally.attribute].summed += tally.position
            counts[tally.label] += 1
            lead += tally.position - scale.centre
        rating = rated[place]
        if not item:
            rating.label = NONE
        elif rules.paper:
            paper.rate(scale, counts, rating)
        else:
            rating.score = round(1e9 * (scale.centre + lead / state.values.widest)) / 1e9
            rating.label = nearest_label(scale, rating.score)
    for place, item in enumerate(choices.listed):
        for number in choices.cells[choices.items[item].start : choices.items[item].end]:
            tally, attribute = tallies[number], tallies[tallies[number].attribute]
            effect = (tally.position - attribute.summed / attribute.count) / state.values.widest
            _keep_if_strong(rated[place].reasons[:], number, tally.label, round(1e4 * effect) / 1e4)


@kernel
def _look_up(state: Record, rules: Record, value: Record, tally: Record) -> None:
    row, scale = row_of(state, value), rules.scale
    if row != NONE:
        tally.label = state.values.rows[row].label
    else:
        tally.label = scale.neutral if value.start == NONE else value.start
    tally.position = scale.rows[tally.label].cog
    if not rules.paper and row != NONE:
        tally.position = state.notes[row].position
    elif not rules.paper and value.start == NONE:
        tally.position = scale.centre


@kernel
def _keep_if_strong(reasons: Rows, value: int, label: int, effect: float) -> None:
    for reason in reasons:
        if abs(effect) > abs(reason.effect):
            reason.value, value = value, reason.value
            reason.label, label = label, reason.label
            reason.effect, effect = effect, reason.effect
