"""Tilted-time windows: recent periods each have a slot, and older ones share ever wider slots."""

import math

from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree.state import NO_GAP, OLD_SLOTS
from tastedrift.records import limits


@kernel
def start_tally(tally: Record, topic: int, weight: float, when: int) -> None:
    """Make `tally` that of a single event."""
    tally.topic, tally.events, tally.weight, tally.when = topic, 1, weight, when
    tally.shortest = tally.longest = NO_GAP


@kernel
def widen_gaps(tally: Record, shortest: int, longest: int) -> None:
    if longest != NO_GAP:
        tally.shortest = shortest if tally.longest == NO_GAP else min(tally.shortest, shortest)
        tally.longest = max(tally.longest, longest)


@kernel
def add_to_slot(tree: Record, rules: Record, topics: TopicTree, period: int, tallies: Rows) -> None:
    """Add tallies to the slot that covers `period`, which is made if there is none."""
    slots, stored = tree.slots, tree.tallies
    place = 0
    while place < slots.n and slots.rows[place].last < period:
        place += 1
    covered = place < slots.n and slots.rows[place].first <= period
    if not covered:
        for i in range(slots.n, place, -1):
            slots.rows[i] = slots.rows[i - 1]
        slots.rows[place].first = slots.rows[place].last = period
        slots.n += 1
    for tally in tallies:
        stored.rows[stored.n] = tally
        stored.rows[stored.n].when = slots.rows[place].last
        stored.n += 1
    if covered:
        _combine(tree, topics, slots.rows[place])
    _merge_old_slots(tree, rules, topics)
    while stored.n > limits.HISTORY_TALLIES and slots.n > 1:
        _evict_oldest_slot(tree)
    stored.n = min(stored.n, limits.HISTORY_TALLIES)


@kernel
def gather(tree: Record, topics: TopicTree, first: int, last: int) -> None:
    """Fill `tree.window` with the sum of the slots that end in the periods `first` to `last`."""
    tree.window.n = 0
    for tally in tree.tallies.rows[: tree.tallies.n]:
        if first <= tally.when <= last:
            add_to_window(tree, topics, tally)


@kernel
def gather_with_open(tree: Record, topics: TopicTree, first: int) -> None:
    """Fill `tree.window` with all from the period `first` on, the open one included."""
    gather(tree, topics, first, max(tree.open.period, tree.open.closed))
    for tally in tree.open.rows[: tree.open.n]:
        add_to_window(tree, topics, tally)


@kernel
def add_to_window(tree: Record, topics: TopicTree, tally: Record) -> None:
    window, node = tree.window, topics.nodes[tally.topic]
    if node.row < window.n and window.rows[node.row].topic == tally.topic:
        total = window.rows[node.row]
        total.events += tally.events
        total.weight += tally.weight
        widen_gaps(total, tally.shortest, tally.longest)
    else:
        node.row = window.n
        window.rows[window.n] = tally
        window.n += 1


@kernel
def _merge_old_slots(tree: Record, rules: Record, topics: TopicTree) -> None:
    """Merge the neighbours that are narrowest for their age, so that widths grow geometrically."""
    slots = tree.slots
    newest = slots.rows[slots.n - 1].last
    while True:
        old, best, narrowest = 0, 0, math.inf
        while old < slots.n and newest - slots.rows[old].last >= rules.exact_periods:
            if old:
                width = slots.rows[old].last - slots.rows[old - 1].first + 1
                for_its_age = width / (newest - slots.rows[old].last)
                if for_its_age < narrowest:
                    best, narrowest = old, for_its_age
            old += 1
        if old <= OLD_SLOTS:
            return
        slots.rows[best].first = slots.rows[best - 1].first
        _combine(tree, topics, slots.rows[best])
        _remove_slot(slots, best - 1)


@kernel
def _combine(tree: Record, topics: TopicTree, slot: Record) -> None:
    """Leave one tally for each topic among all those that the slot covers."""
    gather(tree, topics, slot.first, slot.last)
    stored = tree.tallies
    _remove_tallies(stored, slot)
    for tally in tree.window.rows[: tree.window.n]:
        tally.when = slot.last
        stored.rows[stored.n] = tally
        stored.n += 1


@kernel
def _evict_oldest_slot(tree: Record) -> None:
    _remove_tallies(tree.tallies, tree.slots.rows[0])
    _remove_slot(tree.slots, 0)


@kernel
def _remove_tallies(stored: Record, slot: Record) -> None:
    kept = 0
    for tally in stored.rows[: stored.n]:
        if not slot.first <= tally.when <= slot.last:
            stored.rows[kept] = tally
            kept += 1
    stored.n = kept


@kernel
def _remove_slot(slots: Record, place: int) -> None:
    slots.n -= 1
    for i in range(place, slots.n):
        slots.rows[i] = slots.rows[i + 1]
