"""The detector's own kernels over whole histories, so that fitting sees what the stream will."""

from typing import NamedTuple

from tastedrift.models.alerts.detector import REST, burst_weight, observe, restart
from tastedrift.models.alerts.evidence import NO_EVIDENCE
from tastedrift.models.fitted import Vectors
from tastedrift.models.kernel import Record, Rows, entry_point


class Lists(NamedTuple):
    """List n is `values[starts[n] : starts[n + 1]]`."""

    starts: Rows
    values: Rows


@entry_point
def rested_evidence(
    watch: Record,
    rules: Record,
    vectors: Vectors,
    nodes: Rows,
    topics: Lists,
    items: Lists,
    order: Rows,
    evidence: Rows,
) -> None:
    """Fill in the evidence after each event of one new user, who takes them in this order.

    Every event has its full weight, which is the pace that raises the most false alerts.
    """
    restart(watch, rules)
    for n, event in enumerate(order):
        event_topics = topics.values[topics.starts[event] : topics.starts[event + 1]]
        item_rows = items.values[items.starts[event] : items.starts[event + 1]]
        _, evidence[n] = observe(
            watch, rules, vectors, nodes, n * REST, event_topics, item_rows, NO_EVIDENCE
        )


@entry_point
def history_weights(times: Lists, totals: Rows) -> None:
    """Fill in what each user's events weigh together, at the pace at which they really came."""
    for user in range(len(totals)):
        spent, last = 0.0, 0
        for time in times.values[times.starts[user] : times.starts[user + 1]]:
            weight, spent = burst_weight(spent, time - last)
            totals[user] += weight
            last = time
