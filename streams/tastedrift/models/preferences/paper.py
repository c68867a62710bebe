"""The on-line and off-line adaptation of Marin, Isern and Moreno (2011), section 4."""

from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.preferences.labels import ulowa
from tastedrift.models.preferences.state import NONE


@kernel
def adapt(state: Record, rules: Record) -> None:
    values, notes = state.values, state.notes
    over_ranked = _count_over_ranked(state, rules.scale)
    online = over_ranked >= rules.least_over_ranked
    if rules.offline:
        values.passed += 0 if online else over_ranked
        values.taken += 1
    passed_due = values.passed >= rules.least_over_ranked
    taken_due = values.taken >= rules.stored_selections

    for row in range(values.n):
        entry, note = values.rows[row], notes[row]
        repeats, note.up, note.down = note.down, 0, 0
        if online:
            if note.chosen and repeats / over_ranked < rules.repetition_share:
                note.up = over_ranked - repeats
            if not note.chosen:
                note.down = _if_repeated(rules, repeats, over_ranked)
        elif rules.offline and not note.chosen:
            entry.passed += repeats
        if rules.offline and note.chosen:
            entry.taken += 1
        if passed_due:
            note.down += _if_repeated(rules, entry.passed, values.passed)
            entry.passed = 0
        if taken_due:
            note.up += _if_repeated(rules, entry.taken, values.taken)
            entry.taken = 0
    if passed_due:
        values.passed = 0
    if taken_due:
        values.taken = 0
    _weigh_evidence(state, rules, 1)
    _weigh_evidence(state, rules, -1)


@kernel
def rate(scale: Record, counts: Rows, option: Record) -> None:
    """Give an option the ULOWA of the counted labels, and their mean centre for breaking ties."""
    total, summed = 0, 0.0
    for label in range(scale.n):
        total += counts[label]
        summed += counts[label] * scale.rows[label].cog
    option.label = ulowa(scale, counts, total)
    option.score = round(1e9 * summed / max(total, 1)) / 1e9


@kernel
def clear(scale: Record, counts: Rows) -> None:
    for label in range(scale.n):
        counts[label] = 0


@kernel
def _count_over_ranked(state: Record, scale: Record) -> int:
    """The items that the profile ranks above a chosen one; equals stay in the order shown.

    Leaves in `down` how many of them have each value.
    """
    options, counts = state.options.rows[: state.options.n], state.label_counts[:]
    last = NONE
    for place, option in enumerate(options):
        clear(scale, counts)
        for row in state.cells[option.start : option.end]:
            counts[state.values.rows[row].label] += 1
        rate(scale, counts, option)
        if option.chosen and (last == NONE or not _is_better(option, options[last])):
            last = place
    for row in range(state.values.n):
        state.notes[row].down = 0
    over_ranked, chosen = 0, options[last]
    for place, option in enumerate(options):
        above = not _is_better(chosen, option) if place < last else _is_better(option, chosen)
        if above and not option.chosen:
            over_ranked += 1
            for row in state.cells[option.start : option.end]:
                state.notes[row].down += 1
    return over_ranked


@kernel
def _is_better(one: Record, other: Record) -> bool:
    return bool(one.label > other.label or (one.label == other.label and one.score > other.score))


@kernel
def _if_repeated(rules: Record, repeats: int, items: int) -> int:
    return int(repeats) if repeats / items > rules.repetition_share else 0


@kernel
def _weigh_evidence(state: Record, rules: Record, direction: int) -> None:
    """Count the pc strongest pieces of evidence in one direction; a counter at k moves a label."""
    for _ in range(rules.changes_per_choice):
        strongest, repeats = NONE, 0
        for row in range(state.values.n):
            evidence = state.notes[row].up if direction > 0 else state.notes[row].down
            if evidence > repeats:
                strongest, repeats = row, evidence
        if strongest == NONE:
            return
        entry, note = state.values.rows[strongest], state.notes[strongest]
        if direction > 0:
            note.up = 0
        else:
            note.down = 0
        entry.counter += direction * repeats
        if direction * entry.counter >= rules.evidence_needed:
            entry.label = min(max(entry.label + direction, 0), rules.scale.n - 1)
            entry.counter = 0
