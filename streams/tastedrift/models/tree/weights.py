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
    of_one_event = (
        rules.implicit_base ** (1 / largest) if len(tallies) else 0.0
    )  # most, in a wide tree
    for i, tally in enumerate(tallies):
        row, index = tree.weights.rows[i], _implicit_index(tally)
        factor = of_one_event if index == 1 else rules.implicit_base ** (index / largest)
        row.topic, row.weight = tally.topic, factor * tally.weight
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
    total = 0.0
    for row in weights:
        total += row.weight if topics.nodes[row.topic].parent == NO_PARENT else 0.0
    best, most = tree.best, rules.primary_interests
    chosen.n = best.n = taken = place = 0
    while True:
        while taken < len(weights) and chosen.n < most:
            if place == best.n:
                spares = 2 * most if taken or len(weights) > 4 * most else 0  # for those dropped
                _find_next_best(best, topics, weights, most + spares)
                place = 0
            interest = chosen.rows[chosen.n]
            interest.topic, interest.weight = best.rows[place].topic, best.rows[place].weight
            interest.share = interest.weight / max(total, interest.weight)
            chosen.n, taken, place = chosen.n + 1, taken + 1, place + 1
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
def _find_next_best(best: Record, topics: TopicTree, weights: Rows, wanted: int) -> None:
    """Fill `best`, in order, with the heaviest of those that rank below all it held before."""
    rows, found = best.rows, 0
    last, ceiling = (rows[best.n - 1].topic, rows[best.n - 1].rank) if best.n else (0, np.inf)
    for row in weights:
        rank = np.rint(row.weight * _NINE_DECIMALS)
        if not _outranks(topics, last, ceiling, row.topic, rank):
            continue
        place = found
        while place and _outranks(
            topics, row.topic, rank, rows[place - 1].topic, rows[place - 1].rank
        ):
            rows[place] = rows[place - 1]
            place -= 1
        rows[place].topic, rows[place].weight, rows[place].rank = row.topic, row.weight, rank
        found = min(found + 1, wanted)
    best.n = found


@kernel
def _outranks(topics: TopicTree, topic: int, rank: float, other: int, other_rank: float) -> bool:
    return bool(rank > other_rank or (rank == other_rank and sorts_before(topics, topic, other)))
