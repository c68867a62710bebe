"""What the engine calls: learning from a choice, and writing a user's preferences."""

from tastedrift.models.kernel import Record, kernel
from tastedrift.models.output import Piece, begin_finding, end_piece, put, put_comma, put_span
from tastedrift.models.preferences import logit, paper
from tastedrift.models.preferences.labels import put_label
from tastedrift.models.preferences.options import lay_out
from tastedrift.models.preferences.state import Choices


@kernel
def count_choice(
    out: Record, user: Record, state: Record, rules: Record, choices: Choices, event: Record
) -> None:
    shown = choices.listed[event.first_shown : event.first_shown + event.shown_count]
    chosen = choices.listed[event.first_chosen : event.first_chosen + event.chosen_count]
    taken = lay_out(state, rules.scale, choices, shown, chosen)
    if not taken:
        return
    state.values.choices += 1
    out.counts.taught += 1
    for row in range(state.values.n):
        state.notes[row].was = state.values.rows[row].label
    if rules.paper:
        paper.adapt(state, rules)
    else:
        logit.learn(state, rules.scale, taken)
    _put_changes(out, user, state, rules.scale, event)


@kernel
def put_preferences(out: Record, state: Record, scale: Record) -> None:
    put(out, b',"preferences":{')
    rows, attributes = state.values.rows[: state.values.n], 0
    for attribute in range(len(rows)):
        state.attributes[attribute].values = 0
    for first in range(len(rows)):
        group = state.attributes[rows[first].attribute]
        if group.values:
            continue
        put_comma(out, attributes)
        attributes += 1
        _put_attribute(out, state, rows[first])
        put(out, b":{")
        for entry in rows[first:]:
            if entry.attribute == rows[first].attribute:
                put_comma(out, group.values)
                group.values += 1
                _put_value(out, state, entry)
                put(out, b":")
                put_label(out, scale, entry.label)
        put(out, b"}")
    put(out, b"}")


@kernel
def _put_changes(out: Record, user: Record, state: Record, scale: Record, event: Record) -> None:
    changes = 0
    for row in range(state.values.n):
        entry = state.values.rows[row]
        if entry.label == state.notes[row].was:
            continue
        if not changes:
            begin_finding(out, user, event.time, event.replayed)
            put(out, b',"kind":"preference","changes":[')
        put_comma(out, changes)
        changes += 1
        put(out, b'{"attribute":')
        _put_attribute(out, state, entry)
        put(out, b',"value":')
        _put_value(out, state, entry)
        put(out, b',"from":')
        put_label(out, scale, state.notes[row].was)
        put(out, b',"to":')
        put_label(out, scale, entry.label)
        put(out, b"}")
    if changes:
        put(out, b"]}")
        end_piece(out, Piece.PREFERENCE_DRIFT.value, user.time)


@kernel
def _put_attribute(out: Record, state: Record, entry: Record) -> None:
    put_span(out, state.names.rows[:], int(entry.name), entry.name + entry.split)


@kernel
def _put_value(out: Record, state: Record, entry: Record) -> None:
    put_span(out, state.names.rows[:], entry.name + entry.split, entry.name + entry.length)
