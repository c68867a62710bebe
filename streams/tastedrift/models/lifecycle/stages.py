"""Topics rise from sporadic through new to regular, and fall through old to past."""

from typing import get_args

import numpy as np

from tastedrift.models.fitted import Model
from tastedrift.models.kernel import Record, Rows, blank, kernel, listing, record
from tastedrift.models.lifecycle.settings import DECAY, PATIENCE, THRESHOLDS, LifecycleSettings
from tastedrift.models.output import (
    Piece,
    begin_finding,
    end_piece,
    put,
    put_comma,
    put_number,
    put_topic,
)
from tastedrift.models.topic_tree import TopicTree, sorts_before
from tastedrift.records import limits
from tastedrift.records.outputs import Stage

SPORADIC, NEW, REGULAR, OLD, PAST, NO_STAGE = range(6)
_NAMES = (*(f'"{stage}"'.encode() for stage in get_args(Stage)), b"null")
_RISING, _FALLING = (NO_STAGE, SPORADIC, NEW, REGULAR), (NO_STAGE, PAST, OLD, REGULAR)
_LADDERS = np.array([_RISING, _RISING, _FALLING, _FALLING, _FALLING, _RISING], np.uint8)  # by stage
_HIGHEST_BIT = np.array([bits.bit_length() for bits in range(8)], np.uint8)
_ONE_IF = np.array([0.0, 1.0])

STATE = record(
    live=listing(
        record(topic="i4", weight="f8", absences="u4", stage="u1"), limits.LIFECYCLE_TOPICS
    ),
    changes=listing(
        record(topic="i4", before="u1", after="u1"), limits.LIFECYCLE_TOPICS
    ),  # scratch
)
RULES = record(patience=("u4", 5), decay=("f8", 5), threshold=("f8", 5), ceiling="f8")


def make_rules(settings: LifecycleSettings, model: Model) -> Record:
    return blank(
        RULES,
        patience=list((PATIENCE | model.figures.patience | settings.patience).values()),
        decay=list((DECAY | settings.decay).values()),
        threshold=list((THRESHOLDS | settings.thresholds).values()),
        ceiling=settings.ceiling,
    )


@kernel
def update_lifecycle(
    out: Record,
    user: Record,
    lifecycle: Record,
    rules: Record,
    topics: TopicTree,
    event: Record,
    event_topics: Rows,
) -> None:
    """One transaction: its topics gain, the others age, and notable changes are published."""
    live = lifecycle.live
    for topic in event_topics:
        topics.nodes[topic].occurs = True
    for entry in live.rows[: live.n]:
        # Arithmetic in place of branches, which the processor could not predict.
        node = topics.nodes[entry.topic]
        occurs, node.occurs = int(node.occurs), False
        entry.absences = (int(entry.absences) + 1) * (1 - occurs)
        decays = int(entry.absences >= rules.patience[entry.stage])
        change = _ONE_IF[occurs] - _ONE_IF[decays] * rules.decay[entry.stage]
        entry.weight = min(entry.weight + change, rules.ceiling)
    for topic in event_topics:
        if topics.nodes[topic].occurs and live.n < limits.LIFECYCLE_TOPICS:
            fresh = live.rows[live.n]
            fresh.topic, fresh.weight, fresh.absences, fresh.stage = topic, 1.0, 0, NO_STAGE
            live.n += 1
        topics.nodes[topic].occurs = False

    _stage_anew(lifecycle, rules, topics)
    if lifecycle.changes.n:
        begin_finding(out, user, event.time, event.replayed)
        _put_changes(out, topics, lifecycle.changes)
        end_piece(out, Piece.LIFECYCLE_DRIFT.value, user.time)


@kernel
def _stage_anew(lifecycle: Record, rules: Record, topics: TopicTree) -> None:
    live, kept = lifecycle.live, 0
    lifecycle.changes.n = 0
    for entry in live.rows[: live.n]:
        stage = _next_stage(rules, entry.stage, entry.weight)
        if stage != entry.stage:
            if NEW <= stage <= OLD or NEW <= entry.stage <= OLD:
                _note_change(lifecycle.changes, topics, entry, stage)
            entry.stage = stage
        if stage != NO_STAGE:
            live.rows[kept] = entry
            kept += 1
    live.n = kept


@kernel
def _next_stage(rules: Record, stage: int, weight: float) -> int:
    ladder = _LADDERS[stage]
    reached = int(weight >= rules.threshold[ladder[1]])
    reached += 2 * int(weight >= rules.threshold[ladder[2]])
    reached += 4 * int(weight >= rules.threshold[REGULAR])
    return int(ladder[_HIGHEST_BIT[reached]])


@kernel
def _note_change(changes: Record, topics: TopicTree, entry: Record, stage: int) -> None:
    """Keeps the changes in the order of their names."""
    place = changes.n
    while place and sorts_before(topics, entry.topic, changes.rows[place - 1].topic):
        changes.rows[place] = changes.rows[place - 1]
        place -= 1
    change = changes.rows[place]
    change.topic, change.before, change.after = entry.topic, entry.stage, stage
    changes.n += 1


@kernel
def _put_changes(out: Record, topics: TopicTree, changes: Record) -> None:
    put(out, b',"kind":"lifecycle","changes":[')
    for i in range(changes.n):
        put_comma(out, i)
        put(out, b'{"topic":')
        put_topic(out, topics, changes.rows[i].topic)
        put(out, b',"from":')
        put(out, _NAMES[changes.rows[i].before])
        put(out, b',"to":')
        put(out, _NAMES[changes.rows[i].after])
        put(out, b"}")
    put(out, b"]}")


@kernel
def count_stages(out: Record, lifecycle: Record, sign: int) -> None:
    for entry in lifecycle.live.rows[: lifecycle.live.n]:
        out.counts.stages[entry.stage] += sign


@kernel
def put_lifecycle(out: Record, lifecycle: Record, topics: TopicTree) -> None:
    put(out, b',"lifecycle":{')
    for i in range(lifecycle.live.n):
        entry = lifecycle.live.rows[i]
        put_comma(out, i)
        put_topic(out, topics, entry.topic)
        put(out, b':{"stage":')
        put(out, _NAMES[entry.stage])
        put(out, b',"weight":')
        put_number(out, entry.weight)
        put(out, b"}")
    put(out, b"}")
