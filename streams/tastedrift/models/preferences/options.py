"""One choice in terms of a user's own rows, which makes room for values that are new to them."""

from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.output import copy_bytes
from tastedrift.models.preferences.state import BELIEFS, NONE, Choices
from tastedrift.records import limits

_CHOSEN, _LISTED = 1, 2
_MOST_SEEN = 2**31


@kernel
def lay_out(state: Record, scale: Record, choices: Choices, shown: Rows, chosen: Rows) -> int:
    """Fill `options` with each shown item that has attributes, once, and note the chosen values.

    Returns how many were chosen, or 0 unless something was both taken and passed over.
    """
    items, options = choices.items, state.options
    for item in chosen:
        items[item].mark = _CHOSEN
    options.n = taken = 0
    for item in shown:
        if item and items[item].mark != _LISTED:
            option = options.rows[options.n]
            option.start, option.end = items[item].start, items[item].end
            option.chosen = items[item].mark == _CHOSEN
            taken += int(option.chosen)
            options.n += 1
            items[item].mark = _LISTED
    for item in shown:
        items[item].mark = 0
    if taken == 0 or taken == options.n:
        return 0

    for row in range(state.values.n):
        state.notes[row].shown, state.notes[row].chosen = 0, 0.0
    options.cells = 0
    for turn in range(2):  # the chosen first, in case there is no room for all
        for option in options.rows[: options.n]:
            if option.chosen == (turn == 0):
                _take_values(state, scale, choices, option)
    return taken


@kernel
def row_of(state: Record, value: Record) -> int:
    rows = state.values.rows
    if value.row < state.values.n and rows[value.row].hash == value.hash:
        return int(value.row)
    for row in range(state.values.n):
        if rows[row].hash == value.hash:
            value.row = row
            return row
    return NONE


@kernel
def same_attribute(names: Rows, one: Record, other_names: Rows, other: Record) -> bool:
    if one.split != other.split:
        return False
    place = 0
    while place < one.split and names[one.name + place] == other_names[other.name + place]:
        place += 1
    return bool(place == one.split)


@kernel
def _take_values(state: Record, scale: Record, choices: Choices, option: Record) -> None:
    start = used = state.options.cells
    for cell in range(option.start, option.end):
        number = choices.cells[cell]
        row = row_of(state, choices.values[number])
        if row == NONE:
            row = _admit(state, scale, choices.text, choices.values[number])
            if row == NONE:
                continue
        note, entry = state.notes[row], state.values.rows[row]
        if not note.shown:
            entry.seen = min(int(entry.seen) + 1, _MOST_SEEN)
        note.shown += 1
        if option.chosen:
            note.chosen += 1
        state.cells[used] = row
        used += 1
    option.start, option.end, state.options.cells = start, used, used
    if option.chosen:
        state.values.widest = max(state.values.widest, used - start)


@kernel
def _admit(state: Record, scale: Record, text: Rows, value: Record) -> int:
    """In a full list, the value seen least gives way and hands on its count (Space-Saving)."""
    values, names = state.values, state.names
    row, seen = int(values.n), 0
    if row < limits.PREFERENCE_VALUES:
        values.n += 1
    else:
        row = NONE
        for other in range(values.n):
            if not state.notes[other].shown and (row == NONE or values.rows[other].seen < seen):
                row, seen = other, int(values.rows[other].seen)
        if row == NONE:
            return NONE
        _drop_name(state, values.rows[row].name, values.rows[row].length)

    entry = values.rows[row]
    entry.attribute = _attribute_for(state, row, text, value)
    entry.hash, entry.name, entry.split, entry.length = (
        value.hash,
        names.n,
        value.split,
        value.length,
    )
    copy_bytes(text[value.name : value.name + value.length], names.rows[names.n :])
    names.n += value.length
    entry.seen, entry.counter, entry.passed, entry.taken = seen, 0, 0, 0
    entry.label, entry.prior = scale.neutral, 0.0
    if value.start != NONE:
        entry.label = value.start
        entry.prior = (scale.rows[value.start].cog - scale.centre) / scale.spread
    for beliefs in range(BELIEFS):
        entry.worth[beliefs], entry.variance[beliefs] = entry.prior, 1.0
    state.notes[row].shown, state.notes[row].chosen, value.row = 0, 0.0, row
    return row


@kernel
def _drop_name(state: Record, start: int, length: int) -> None:
    names = state.names
    copy_bytes(names.rows[start + length : names.n], names.rows[start:])
    names.n -= length
    for entry in state.values.rows[: state.values.n]:
        if entry.name > start:
            entry.name -= length


@kernel
def _attribute_for(state: Record, row: int, text: Rows, value: Record) -> int:
    """That of another value of the same attribute, or else the lowest that is free."""
    for attribute in range(state.values.n):
        state.attributes[attribute].values = 0
    for other in range(state.values.n):
        entry = state.values.rows[other]
        if other != row:
            if same_attribute(state.names.rows[:], entry, text, value):
                return int(entry.attribute)
            state.attributes[entry.attribute].values = 1
    free = 0
    while state.attributes[free].values:
        free += 1
    return free
