"""Liking, beside attention: the rating that a user is expected to give a topic."""

from tastedrift.models.kernel import Record, Rows, kernel, listing, record
from tastedrift.models.output import put, put_number
from tastedrift.models.topic_tree import TopicTree
from tastedrift.records import limits

_RECENT_RATE = 0.05
_RECENT_SHARE = 0.6  # of the usual rating; the rest is the mean of all
_SHRINKAGE = 10  # a topic's offset starts as so many ratings that were just as usual
_MEMORY = 255

STATE = listing(
    record(topic="i4", offset="f4", ratings="u1"),
    limits.RATED_TOPICS,
    ratings="u4",
    overall="f4",
    recent="f4",
    lowest="f4",
    highest="f4",
)


@kernel
def index_ratings(liking: Record, topics: TopicTree) -> None:
    """Call once after loading a user."""
    for i in range(liking.n):
        topics.nodes[liking.rows[i].topic].rated_row = i


@kernel
def count_rating(liking: Record, topics: TopicTree, rating: float, event_topics: Rows) -> None:
    if liking.ratings:
        for topic in event_topics:
            row = _row_of(liking, topics, topic)
            entry = liking.rows[row if row < liking.n else _admit(liking, topics, topic)]
            entry.ratings = min(int(entry.ratings) + 1, _MEMORY)
            surprise = rating - liking.recent - entry.offset
            entry.offset += surprise / (int(entry.ratings) + _SHRINKAGE)
    liking.lowest = min(liking.lowest, rating) if liking.ratings else rating
    liking.highest = max(liking.highest, rating)
    liking.ratings += 1
    liking.overall += (rating - liking.overall) / liking.ratings
    liking.recent += (rating - liking.recent) * max(_RECENT_RATE, 1 / liking.ratings)


@kernel
def put_usual_rating(out: Record, liking: Record) -> None:
    if liking.ratings:
        put(out, b',"usual_rating":')
        _put_rating(out, liking, 0.0)


@kernel
def put_expected_rating(out: Record, liking: Record, topics: TopicTree, topic: int) -> None:
    if liking.ratings:
        row = _row_of(liking, topics, topic)
        put(out, b',"expected_rating":')
        _put_rating(out, liking, 0.0 + liking.rows[row].offset if row < liking.n else 0.0)


@kernel
def _put_rating(out: Record, liking: Record, offset: float) -> None:
    usual = _RECENT_SHARE * liking.recent + (1 - _RECENT_SHARE) * liking.overall
    put_number(out, round(100 * min(max(usual + offset, liking.lowest), liking.highest)) / 100)


@kernel
def _row_of(liking: Record, topics: TopicTree, topic: int) -> int:
    """The topic's row, or past the last."""
    row = topics.nodes[topic].rated_row
    return int(row if row < liking.n and liking.rows[row].topic == topic else liking.n)


@kernel
def _admit(liking: Record, topics: TopicTree, topic: int) -> int:
    """In a full list, the topic with the fewest ratings gives way."""
    row = int(liking.n)
    if row < limits.RATED_TOPICS:
        liking.n += 1
    else:
        row = 0
        for other in range(liking.n):
            if liking.rows[other].ratings < liking.rows[row].ratings:
                row = other
    entry = liking.rows[row]
    entry.topic, entry.offset, entry.ratings = topic, 0, 0
    topics.nodes[topic].rated_row = row
    return row
