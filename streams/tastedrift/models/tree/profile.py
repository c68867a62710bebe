"""What the topic tree says of a user: its share of the profile, and queries over n periods."""

from tastedrift.models.kernel import Record, kernel
from tastedrift.models.output import put, put_comma, put_integer, put_number, put_topic
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree.calendar import Calendar, put_period
from tastedrift.models.tree.weights import pick_primary, weigh
from tastedrift.models.tree.windows import add_to_window, gather


@kernel
def put_tree(out: Record, tree: Record, rules: Record, topics: TopicTree) -> None:
    primary = tree.primary
    if tree.open.period:
        primary = tree.now
        weigh(tree, rules, tree.open.rows[: tree.open.n])
        pick_primary(tree, rules, topics, tree.weights.rows[: tree.weights.n], primary)
    _put_interests(out, topics, b',"primary":[', primary)
    _put_interests(out, topics, b',"primary_long_term":[', tree.long_term)
    _put_interests(out, topics, b',"predicted":[', tree.predicted)


@kernel
def put_window(
    out: Record, tree: Record, rules: Record, topics: TopicTree, calendar: Calendar, periods: int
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
    gather(tree, topics, first, last)
    for tally in tree.open.rows[: tree.open.n]:
        add_to_window(tree, topics, tally)
    weigh(tree, rules, tree.window.rows[: tree.window.n])
    pick_primary(tree, rules, topics, tree.weights.rows[: tree.weights.n], tree.now)
    put(out, b'{"first":')
    put_period(out, calendar, first)
    put(out, b',"last":')
    put_period(out, calendar, last)
    put(out, b',"periods":')
    put_integer(out, last - first + 1)
    _put_interests(out, topics, b',"interests":[', tree.now)
    put(out, b"}")


@kernel
def _put_interests(out: Record, topics: TopicTree, field: bytes, interests: Record) -> None:
    put(out, field)
    for i in range(interests.n):
        put_comma(out, i)
        put(out, b'{"topic":')
        put_topic(out, topics, interests.rows[i].topic)
        put(out, b',"weight":')
        put_number(out, interests.rows[i].weight)
        put(out, b',"share":')
        put_number(out, interests.rows[i].share)
        put(out, b"}")
    put(out, b"]")
