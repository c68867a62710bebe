"""What the topic tree says of a user: its share of the profile, and queries over n periods."""

from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.output import put, put_comma, put_integer, put_number, put_time, put_topic
from tastedrift.models.ratings import put_expected_rating
from tastedrift.models.topic_tree import NO_PARENT, TopicTree
from tastedrift.models.tree.calendar import Calendar, put_period
from tastedrift.models.tree.weights import pick_primary, weigh
from tastedrift.models.tree.windows import gather, gather_with_open


@kernel
def put_tree(out: Record, tree: Record, liking: Record, rules: Record, topics: TopicTree) -> None:
    primary = tree.primary
    if tree.open.period:
        primary = tree.now
        weigh(tree, rules, tree.open.rows[: tree.open.n])
        pick_primary(tree, rules, topics, tree.weights.rows[: tree.weights.n], primary)
    _put_interests(out, liking, topics, b',"primary":[', primary)
    _put_interests(out, liking, topics, b',"primary_long_term":[', tree.long_term)
    _put_interests(out, liking, topics, b',"predicted":[', tree.predicted)


@kernel
def put_window(
    out: Record,
    tree: Record,
    liking: Record,
    rules: Record,
    topics: TopicTree,
    calendar: Calendar,
    periods: int,
) -> None:
    """The interests of the user's latest `periods`, widened to whole slots, and their span."""
    last = max(tree.open.period, tree.open.closed)
    if not last:
        put(out, b"null")
        return
    first = last - periods + 1
    for slot in tree.slots.rows[: tree.slots.n]:
        if slot.first < first <= slot.last:
            first = slot.first
    first = max(first, tree.slots.rows[0].first if tree.slots.n else last)
    gather_with_open(tree, topics, first)
    weigh(tree, rules, tree.window.rows[: tree.window.n])
    pick_primary(tree, rules, topics, tree.weights.rows[: tree.weights.n], tree.now)
    put(out, b'{"first":')
    put_period(out, calendar, first)
    put(out, b',"last":')
    put_period(out, calendar, last)
    put(out, b',"periods":')
    put_integer(out, last - first + 1)
    _put_interests(out, liking, topics, b',"interests":[', tree.now)
    put(out, b"}")


@kernel
def put_timeline(
    out: Record, tree: Record, liking: Record, rules: Record, topics: TopicTree, calendar: Calendar
) -> None:
    """Every topic of each slot, oldest first, and then of the open period."""
    put(out, b"[")
    for i in range(tree.slots.n):
        slot = tree.slots.rows[i]
        put_comma(out, i)
        _begin_slot(out, calendar, slot.first, slot.last, False)
        gather(tree, topics, slot.first, slot.last)
        _end_slot(out, tree, liking, rules, topics, tree.window.rows[: tree.window.n])
    if tree.open.period:
        put_comma(out, tree.slots.n)
        _begin_slot(out, calendar, tree.open.period, tree.open.period, True)
        _end_slot(out, tree, liking, rules, topics, tree.open.rows[: tree.open.n])
    put(out, b"]")


@kernel
def _begin_slot(out: Record, calendar: Calendar, first: int, last: int, is_open: bool) -> None:
    put(out, b'{"first":')
    put_period(out, calendar, first)
    put(out, b',"last":')
    put_period(out, calendar, last)
    if len(calendar.ends):
        put(out, b',"start":')
        put_time(out, calendar.ends[first - 1])
        put(out, b',"end":')
        put_time(out, calendar.ends[last])
    else:
        put(out, b',"start":null,"end":null')
    put(out, b',"open":true' if is_open else b',"open":false')


@kernel
def _end_slot(
    out: Record, tree: Record, liking: Record, rules: Record, topics: TopicTree, tallies: Rows
) -> None:
    weigh(tree, rules, tallies)
    total = 0.0
    for row in tree.weights.rows[: tree.weights.n]:
        if topics.nodes[row.topic].parent == NO_PARENT:
            total += row.weight
    put(out, b',"topics":[')
    for i, row in enumerate(tree.weights.rows[: tree.weights.n]):
        put_comma(out, i)
        _begin_interest(
            out, liking, topics, row.topic, row.weight, row.weight / max(total, row.weight)
        )
        put(out, b',"events":')
        put_integer(out, int(tallies[i].events))
        put(out, b"}")
    put(out, b"]}")


@kernel
def _begin_interest(
    out: Record, liking: Record, topics: TopicTree, topic: int, weight: float, share: float
) -> None:
    put(out, b'{"topic":')
    put_topic(out, topics, topic)
    put(out, b',"weight":')
    put_number(out, weight)
    put(out, b',"share":')
    put_number(out, share)
    put_expected_rating(out, liking, topics, topic)


@kernel
def _put_interests(
    out: Record, liking: Record, topics: TopicTree, field: bytes, interests: Record
) -> None:
    put(out, field)
    for i in range(interests.n):
        put_comma(out, i)
        interest = interests.rows[i]
        _begin_interest(out, liking, topics, interest.topic, interest.weight, interest.share)
        put(out, b"}")
    put(out, b"]")
