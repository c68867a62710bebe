"""The prediction: an exponential moving average of each topic's weight (eq. 7)."""

from tastedrift.models.kernel import Record, kernel
from tastedrift.models.topic_tree import TopicTree
from tastedrift.records import limits


@kernel
def update_averages(tree: Record, rules: Record, topics: TopicTree) -> None:
    """Take in `tree.weights`, the weights of the open period, as it closes."""
    averages = tree.averages
    alpha = rules.alpha if tree.open.closed else 1.0
    fade = (1 - alpha) ** float(tree.open.period - tree.open.closed)  # silent periods count as 0
    for i in range(averages.n):
        averages.rows[i].weight *= fade
        topics.nodes[averages.rows[i].topic].row = i
    for new in tree.weights.rows[: tree.weights.n]:
        row = topics.nodes[new.topic].row
        if row >= averages.n or averages.rows[row].topic != new.topic:
            row = averages.n
            averages.rows[row].topic, averages.rows[row].weight = new.topic, 0.0
            averages.n += 1
        averages.rows[row].weight += alpha * new.weight

    floor = rules.prediction_floor
    _forget_below(averages, floor)
    while averages.n > limits.PERIOD_TOPICS:
        floor *= 2
        _forget_below(averages, floor)


@kernel
def _forget_below(averages: Record, floor: float) -> None:
    kept = 0
    for average in averages.rows[: averages.n]:
        if average.weight >= floor:
            averages.rows[kept] = average
            kept += 1
    averages.n = kept
