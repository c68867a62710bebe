"""From events to weights, and from weights to primary interests."""

import numpy as np

from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.topic_tree import NO_PARENT, TopicTree, descends_from, sorts_before
from tastedrift.models.tree.settings import TreeSettings
from tastedrift.models.tree.state import NO_GAP
from tastedrift.records.times import DAY

_NINE_DECIMALS = 1e9


def explicit_weights(settings: TreeSettings, rating_levels: Rows, comment_levels: Rows) -> Rows:
    """q^index (eq. 2 and 3), where 0 stands for no rating or no comment."""
    rated, said = rating_levels, comment_levels
    index = np.where(rated > 0, rated / 5, settings.unrated_index)
    if said.any():
        lower = np.where(rated > 0, np.minimum(rated, said), said)
        index = np.where(said > 0, (lower + said) / 10, index)
    # NumPy's power differs in the last bit from one processor to another; Python's does not.
    ordered = np.sort(index)
    distinct = [*ordered[:1].tolist(), *ordered[1:][ordered[1:] != ordered[:-1]].tolist()]
    powers = np.array([settings.explicit_base**i for i in distinct])
    weights: Rows = powers[np.searchsorted(distinct, index)]
    return weights


@kernel
def weigh(tree: Record, rules: Record, tallies: Rows) -> None:
    """Fill `tree.weights` with p^φ × Σ explicit weights (eq. 6) for the tallies of one window."""
    largest = 0.0
    for tally in tallies:
        largest = max(largest, _implicit_index(tally))
    for i, tally in enumerate(tallies):
        row = tree.weights.rows[i]
        row.topic = tally.topic
        row.weight = rules.implicit_base ** (_implicit_index(tally) / largest) * tally.weight
    tree.weights.n = len(tallies)


@kernel
def _implicit_index(tally: Record) -> float:
    if tally.longest == NO_GAP:
        return float(tally.events)
    return float(tally.events - 1 + (tally.shortest + DAY) / (tally.longest + DAY))


@kernel
def pick_primary(
    tree: Record, rules: Record, topics: TopicTree, weights: Rows, chosen: Record
) -> None:
    """Fill `chosen` with the heaviest topics, less the ancestors that their descendants explain."""
    heap, total = tree.heap, 0.0
    heap.n = len(weights)
    for i, row in enumerate(weights):
        entry = heap.rows[i]
        entry.topic, entry.weight = row.topic, row.weight
        entry.rank = np.rint(row.weight * _NINE_DECIMALS)
        if topics.nodes[row.topic].parent == NO_PARENT:
            total += row.weight
    for i in range(heap.n // 2 - 1, -1, -1):
        _sift_down(heap, topics, i)

    chosen.n = 0
    while True:
        while heap.n and chosen.n < rules.primary_interests:
            best, interest = heap.rows[0], chosen.rows[chosen.n]
            interest.topic, interest.weight = best.topic, best.weight
            interest.share = best.weight / max(total, best.weight)
            chosen.n += 1
            heap.n -= 1
            heap.rows[0] = heap.rows[heap.n]
            _sift_down(heap, topics, 0)
        dropped = _first_explained(rules, topics, chosen)
        if dropped == chosen.n:
            return
        chosen.n -= 1
        for i in range(dropped, chosen.n):
            chosen.rows[i] = chosen.rows[i + 1]


@kernel
def _first_explained(rules: Record, topics: TopicTree, chosen: Record) -> int:
    """The place of the first topic whose chosen descendants weigh enough, or past the last."""
    for i in range(chosen.n):
        ancestor, below = chosen.rows[i], 0.0
        for other in chosen.rows[: chosen.n]:
            if descends_from(topics, other.topic, ancestor.topic):
                below += other.weight
        needed = rules.descendant_share * ancestor.weight
        if below and np.rint((below - needed) * _NINE_DECIMALS) >= 0:
            return i
    return int(chosen.n)


@kernel
def _sift_down(heap: Record, topics: TopicTree, start: int) -> None:
    rows, spare, place = heap.rows, heap.n, start
    rows[spare] = rows[place]
    while 2 * place + 1 < heap.n:
        child = 2 * place + 1
        if child + 1 < heap.n and _outranks(topics, rows[child + 1], rows[child]):
            child += 1
        if not _outranks(topics, rows[child], rows[spare]):
            break
        rows[place] = rows[child]
        place = child
    rows[place] = rows[spare]


@kernel
def _outranks(topics: TopicTree, first: Record, second: Record) -> bool:
    if first.rank != second.rank:
        return bool(first.rank > second.rank)
    return sorts_before(topics, first.topic, second.topic)
