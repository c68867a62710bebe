"""A user's periods: counting an event into one, closing one, and the drift that a close finds."""

from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.output import (
    Piece,
    begin_finding,
    end_piece,
    put,
    put_comma,
    put_integer,
    put_topic,
)
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree.calendar import Calendar, put_period
from tastedrift.models.tree.prediction import update_averages
from tastedrift.models.tree.weights import pick_primary, weigh
from tastedrift.models.tree.windows import add_to_slot, gather, start_tally, widen_gaps
from tastedrift.records import limits

_NONE, _IMPLICIT, _EXPLICIT = range(3)


@kernel
def index_open_period(tree: Record, topics: TopicTree) -> None:
    """Call once after loading a user, before counting their events."""
    for i in range(tree.open.n):
        topics.nodes[tree.open.rows[i].topic].open_row = i


@kernel
def is_late(tree: Record, event: Record) -> bool:
    return bool(0 < event.period < max(tree.open.period, tree.open.closed + 1))


@kernel
def is_overdue(tree: Record, clock: int) -> bool:
    return bool(tree.open.period > 0 and tree.open.due <= clock)


@kernel
def is_left_behind(tree: Record, event: Record) -> bool:
    return bool(event.topic_count and 0 < tree.open.period < event.period)


@kernel
def is_complete(tree: Record, rules: Record) -> bool:
    return bool(0 < rules.period_size <= tree.open.events)


@kernel
def needs_history(tree: Record, rules: Record, event: Record) -> bool:
    """Whether counting this event would close a period or add to a closed one."""
    completes = 0 < rules.period_size <= tree.open.events + 1
    return is_left_behind(tree, event) or bool(
        event.topic_count and (completes or is_late(tree, event))
    )


@kernel
def count_event(
    tree: Record, topics: TopicTree, event: Record, event_topics: Rows, due: int
) -> bool:
    """Add an event that is not late to the open period. Returns whether it came in order.

    If the event opens the period, the partition's time will close it at `due`.
    """
    period = tree.open
    if not period.period:
        period.period = event.period if event.period else period.closed + 1
        period.due = due
    in_order = bool(event.time >= period.latest)
    period.latest = max(period.latest, event.time)
    period.events += 1
    for topic in event_topics:
        node = topics.nodes[topic]
        if node.open_row < period.n and period.rows[node.open_row].topic == topic:
            tally = period.rows[node.open_row]
            tally.events += 1
            tally.weight += event.weight
            if in_order:
                widen_gaps(tally, event.time - tally.when, event.time - tally.when)
            tally.when = max(tally.when, event.time)
        elif period.n < limits.PERIOD_TOPICS:
            node.open_row = period.n
            start_tally(period.rows[period.n], topic, event.weight, event.time)
            period.n += 1
    return in_order


@kernel
def count_late_event(
    tree: Record, rules: Record, topics: TopicTree, event: Record, event_topics: Rows
) -> None:
    for i, topic in enumerate(event_topics):
        start_tally(tree.window.rows[i], topic, event.weight, event.time)
    add_to_slot(tree, rules, topics, event.period, tree.window.rows[: len(event_topics)])
    if not tree.open.period and event.period == tree.open.closed:
        pick_from_slots(tree, rules, topics, event.period, 1, tree.primary)


@kernel
def pick_from_slots(
    tree: Record, rules: Record, topics: TopicTree, last: int, periods: int, chosen: Record
) -> None:
    """The primary interests of the closed periods up to `last`."""
    gather(tree, topics, last - periods + 1, last)
    weigh(tree, rules, tree.window.rows[: tree.window.n])
    pick_primary(tree, rules, topics, tree.weights.rows[: tree.weights.n], chosen)


@kernel
def close_period(
    out: Record,
    user: Record,
    tree: Record,
    rules: Record,
    topics: TopicTree,
    calendar: Calendar,
    replayed: bool,
) -> None:
    """Move the open period into its slot, predict the next one, and publish any drift."""
    period, previous = tree.open.period, tree.open.closed
    end = calendar.ends[period] if len(calendar.ends) else tree.open.latest
    user.time = max(user.time, end)

    # First, since making room for the new slot may merge the previous one.
    pick_from_slots(tree, rules, topics, previous, 1, tree.before)
    weigh(tree, rules, tree.open.rows[: tree.open.n])
    pick_primary(tree, rules, topics, tree.weights.rows[: tree.weights.n], tree.primary)
    update_averages(tree, rules, topics)
    pick_primary(tree, rules, topics, tree.averages.rows[: tree.averages.n], tree.predicted)
    add_to_slot(tree, rules, topics, period, tree.open.rows[: tree.open.n])
    pick_from_slots(tree, rules, topics, period, rules.long_term, tree.long_term)
    tree.open.closed = period
    tree.open.period = tree.open.events = tree.open.n = tree.open.latest = tree.open.due = 0

    for horizon in rules.horizons[:]:
        if not horizon or not previous:
            break
        now = tree.primary
        if horizon > 1:
            now = tree.now
            pick_from_slots(tree, rules, topics, period, horizon, now)
            pick_from_slots(tree, rules, topics, period - horizon, horizon, tree.before)
        observed, forecast = _drift(tree.before, now), _drift(now, tree.predicted)
        if tree.before.n and (observed != _NONE or forecast != _NONE):
            begin_finding(out, user, end, replayed)
            put(out, b',"kind":"period","period":')
            put_period(out, calendar, period)
            put(out, b',"horizon":')
            put_integer(out, horizon)
            _put_drift(out, b',"observed":', observed)
            _put_drift(out, b',"forecast":', forecast)
            _put_names(out, topics, b',"before":[', tree.before)
            _put_names(out, topics, b',"now":[', now)
            _put_names(out, topics, b',"predicted":[', tree.predicted)
            put(out, b"}")
            end_piece(out, Piece.PERIOD_DRIFT.value, user.time)


@kernel
def _drift(first: Record, second: Record) -> int:
    """Explicit if the sets of topics differ, implicit if only their order does (definition 3)."""
    shared = in_place = 0
    for i in range(first.n):
        for j in range(second.n):
            if first.rows[i].topic == second.rows[j].topic:
                shared += 1
                in_place += i == j
    if shared < max(first.n, second.n):
        return _EXPLICIT
    return _IMPLICIT if in_place < shared else _NONE


@kernel
def _put_drift(out: Record, field: bytes, drift: int) -> None:
    put(out, field)
    put(out, (b'"none"', b'"implicit"', b'"explicit"')[drift])


@kernel
def _put_names(out: Record, topics: TopicTree, field: bytes, interests: Record) -> None:
    put(out, field)
    for i in range(interests.n):
        put_comma(out, i)
        put_topic(out, topics, interests.rows[i].topic)
    put(out, b"]")
