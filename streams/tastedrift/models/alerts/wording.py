"""What an alert says. A kernel writes the figures; Python adds the sentence, as alerts are rare."""

import math

import msgspec
import orjson

from tastedrift.models.alerts.counts import row_of
from tastedrift.models.alerts.state import MOST_NAMED
from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.output import (
    Piece,
    begin_finding,
    end_piece,
    put,
    put_comma,
    put_integer,
    put_number,
    put_time,
    put_topic,
)
from tastedrift.models.topic_tree import TopicTree, sorts_before
from tastedrift.records.outputs import DriftAlert, Move
from tastedrift.records.topics import LEVEL

_LEAST_MOVE = 0.1
_LEAST_SCORE = 2.0  # standard errors; below it, a topic's move is not worth naming
_IN_A_SENTENCE = 2


@kernel
def is_raised(watch: Record) -> bool:
    return bool(watch.counts.raised.start)


@kernel
def put_alert(out: Record, user: Record, watch: Record, topics: TopicTree, lifetime: Rows) -> None:
    """Write the alert that was raised. `lifetime` tallies all that the user has done."""
    raised = watch.counts.raised
    watch.rising.n = watch.falling.n = 0
    for tally in lifetime:
        _weigh_move(watch, topics, tally)
    begin_finding(out, user, raised.time, raised.replayed)
    put(out, b',"since":')
    put_time(out, watch.blocks.rows[raised.start - 1].start)
    put(out, b',"events":')
    put_integer(out, int(watch.counts.events[raised.start]))
    put(out, b',"strength":')
    put_number(out, round(raised.strength * 100.0) / 100)
    _put_moves(out, topics, b',"rising":[', watch.rising)
    _put_moves(out, topics, b',"falling":[', watch.falling)
    put(out, b"}")
    end_piece(out, Piece.ALERT.value, user.time)
    raised.start = raised.time = raised.strength = raised.replayed = 0


@kernel
def _weigh_move(watch: Record, topics: TopicTree, tally: Record) -> None:
    counts, start = watch.counts, watch.counts.raised.start
    row, later, exact = row_of(counts, tally.topic), 0, start < counts.complete_starts
    if row < counts.n:
        later, exact = int(counts.rows[row].events[start]), start < counts.rows[row].exact_starts
    events, lifetime_events = int(counts.events[start]), int(watch.open.lifetime_events)
    earlier_events = lifetime_events - events
    before = min(max(int(tally.events) - later, 0) / earlier_events, 1.0)
    after, share = later / events, int(tally.events) / lifetime_events
    error = math.sqrt(share * (1 - share) * (1 / events + 1 / earlier_events))
    # A count that may be too low can prove a rise, but never a fall.
    proven = abs(after - before) if exact else after - before
    if proven >= max(_LEAST_MOVE, _LEAST_SCORE * error):
        moves = watch.rising if after > before else watch.falling
        place = moves.n
        while place and _goes_before(topics, tally.topic, proven, moves.rows[place - 1]):
            moves.rows[place] = moves.rows[place - 1]
            place -= 1
        move = moves.rows[place]
        move.topic, move.before, move.after, move.exact = tally.topic, before, after, exact
        moves.n = min(moves.n + 1, MOST_NAMED)


@kernel
def _goes_before(topics: TopicTree, topic: int, size: float, other: Record) -> bool:
    other_size = abs(other.after - other.before)
    return sorts_before(topics, topic, other.topic) if size == other_size else size > other_size


@kernel
def _put_moves(out: Record, topics: TopicTree, field: bytes, moves: Record) -> None:
    put(out, field)
    for i in range(moves.n):
        put_comma(out, i)
        put(out, b'{"topic":')
        put_topic(out, topics, moves.rows[i].topic)
        put(out, b',"before":')
        put_number(out, moves.rows[i].before)
        put(out, b',"after":')
        put_number(out, moves.rows[i].after)
        put(out, b',"exact":true}' if moves.rows[i].exact else b',"exact":false}')
    put(out, b"]")


def with_summary(figures: bytes, by_items: bool) -> bytes:
    """The whole alert. `by_items` says that the evidence may lie in which items were chosen."""
    alert: DriftAlert = orjson.loads(figures)
    sides = (("more", alert["rising"]), ("less", alert["falling"]))
    if parts := [f"{word} {_listed(moves)}" for word, moves in sides if moves]:
        what = f"has chosen {', and '.join(parts)}"
    elif by_items:
        what = "has chosen different kinds of items, with no clear rise or fall in any one topic"
    else:
        what = "has shifted a little in several topics, with no clear rise or fall in any one"
    alert["summary"] = f"Since {alert['since'][:10]}, this user {what}."
    return msgspec.json.encode(alert)  # orjson's bytes would each keep kilobytes of spare room


def _listed(moves: list[Move]) -> str:
    """The largest moves. Of a topic and its subtopic, one is enough."""
    named = [move for move in moves if not any(_covers(other, move) for other in moves)]
    return " and ".join(map(_worded, named[:_IN_A_SENTENCE]))


def _covers(first: Move, second: Move) -> bool:
    """The larger move covers its relative; of equal ones, the subtopic says more."""
    size, other_size = (abs(move["after"] - move["before"]) for move in (first, second))
    if first["topic"].startswith(second["topic"] + LEVEL):
        return size >= other_size
    return second["topic"].startswith(first["topic"] + LEVEL) and size > other_size


def _worded(move: Move) -> str:
    most, least = ("", "") if move["exact"] else ("at most ", "at least ")
    return f"{move['topic']} (from {most}{move['before']:.0%} to {least}{move['after']:.0%})"
