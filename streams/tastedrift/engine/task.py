"""What the compiled core is given: the rules, a task, people and their events."""

from enum import IntEnum
from typing import NamedTuple

from tastedrift.models.alerts import state as alerts
from tastedrift.models.blend import state as blend
from tastedrift.models.kernel import Record, Rows, blank, record
from tastedrift.models.lexicon import NO_TEXTS, Texts
from tastedrift.models.lifecycle import stages
from tastedrift.models.preferences import state as preferences
from tastedrift.models.preferences.state import NO_CHOICES, Choices
from tastedrift.models.themes import tracking
from tastedrift.models.tree import state as tree
from tastedrift.records.times import parse_duration
from tastedrift.settings import Settings


class Outcome(IntEnum):
    IN_ORDER = 0
    OUT_OF_ORDER = 1
    LATE = 2
    DUPLICATE = 3
    FORGET = 4
    FORGOTTEN = 5


RULES = record(
    tree=tree.RULES,
    lifecycle=stages.RULES,
    alerts=alerts.RULES,
    preferences=preferences.RULES,
    blend=blend.RULES,
    themes=tracking.RULES,
    event_id_window="i8",
    expire_after="i8",
    grace="i8",
)

TASK = record(
    clock="i8",  # the partition's time after the batch
    replayed_until="i8",
    profiles="?",  # whether to write the profile of each user who changed
    window="i8",  # if not 0, write their interests over so many periods instead
    timeline="?",  # or the topics of each of their slots
)

_RUN = record(start="i8", end="i8")
PERSON = record(
    hash="u8",
    not_before="i8",
    events=_RUN,  # in the batch's `order`; the kernel moves `start` as it goes
    has_history="?",  # in the workspace
    changed="?",
    save_current="?",
    save_history="?",
    save_older_ids="?",
    done="?",
    wake="i8",  # set if the user must be put on the wake list of this time
)


class Events(NamedTuple):
    rows: Rows
    order: Rows  # rows grouped by user
    topics: Rows
    items: Rows
    choices: Choices = NO_CHOICES
    texts: Texts = NO_TEXTS


def make_rules(settings: Settings) -> Record:
    return blank(
        RULES,
        tree=tree.make_rules(settings, settings.fitted),
        lifecycle=stages.make_rules(settings, settings.fitted),
        alerts=alerts.make_rules(settings.fitted, settings.false_alerts_per_1000),
        preferences=preferences.make_rules(settings),
        blend=blend.make_rules(settings, settings.fitted.text),
        themes=tracking.make_rules(settings.fitted.text),
        event_id_window=settings.event_id_window,
        expire_after=parse_duration(settings.expire_after),
        grace=parse_duration(settings.grace),
    )
