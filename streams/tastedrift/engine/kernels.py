"""The engine's compiled core: load a user, run their events through the models, save them."""

from enum import IntEnum
from typing import NamedTuple

from tastedrift.engine.event_ids import is_repeat, remember
from tastedrift.engine.state import CURRENT_LAYOUT, EVENT_IDS_LAYOUT, HISTORY_LAYOUT, pack, unpack
from tastedrift.models import ratings
from tastedrift.models.alerts import detector, wording
from tastedrift.models.alerts import state as alerts
from tastedrift.models.blend import state as blend
from tastedrift.models.blend import windows
from tastedrift.models.blend.profile import put_blend
from tastedrift.models.event import EVENT
from tastedrift.models.fitted import Vectors
from tastedrift.models.kernel import Record, Rows, blank, entry_point, kernel, record
from tastedrift.models.lexicon import NO_TEXTS, Lexicon, Texts
from tastedrift.models.lifecycle import stages
from tastedrift.models.output import (
    Piece,
    end_piece,
    is_full,
    put,
    put_integer,
    put_user_and_time,
)
from tastedrift.models.preferences import state as preferences
from tastedrift.models.preferences.profile import count_choice, put_preferences
from tastedrift.models.preferences.state import NO_CHOICES, Choices
from tastedrift.models.themes import tracking
from tastedrift.models.themes.profile import put_themes
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree import periods
from tastedrift.models.tree import state as tree
from tastedrift.models.tree.calendar import Calendar
from tastedrift.models.tree.profile import put_timeline, put_tree, put_window
from tastedrift.models.tree.windows import gather_with_open
from tastedrift.records.times import DAY, NEVER, parse_duration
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
)

TASK = record(
    clock="i8",  # the partition's time after the batch
    no_event=EVENT,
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
    current=_RUN,  # their stored records
    history=_RUN,
    older_ids=_RUN,
    existed="?",
    exists="?",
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
    )


@entry_point
def run_people(
    out: Record,
    work: Record,
    work_bytes: Rows,
    rules: Record,
    topics: TopicTree,
    calendar: Calendar,
    vectors: Vectors,
    lexicon: Lexicon,
    task: Record,
    people: Rows,
    stored: Rows,
    events: Events,
) -> None:
    """Take each person through their events and on to the task's clock.

    A person who needs a history that was not passed in, or who finds `out` full, is saved as far
    as they got and left not `done`, for the next call.
    """
    out.used = out.pieces.n = 0
    out.stages[:] = 0
    for row, person in enumerate(people):
        if is_full(out):
            return
        out.person, out.user_hash = row, person.hash
        _load(work, work_bytes, topics, person, stored)
        stages.count_stages(out, work.lifecycle, -1)
        while not is_full(out):
            if wording.is_raised(work.alerts):
                if _lacks_history(work, person):
                    break
                _put_alert(out, work, topics)
                person.save_current = True
                continue
            more = person.events.start < person.events.end
            event = events.rows[events.order[person.events.start]] if more else task.no_event
            clock = event.clock if more else task.clock
            closes = periods.is_overdue(work.tree, clock)
            if not closes and _expiry(work, rules) <= clock:
                _erase(out, work, work_bytes, person, 0)
            if more and not closes:
                event.outcome = _screen(work, rules, event)
            counts = more and not closes and event.outcome == Outcome.IN_ORDER.value

            if closes or (counts and periods.needs_history(work.tree, rules.tree, event)):
                if _lacks_history(work, person):
                    break
                person.save_history = person.has_history = work.track.has_history = True
            if closes:
                replayed = work.tree.open.due <= task.replayed_until
                periods.close_period(
                    out, work.user, work.tree, rules.tree, topics, calendar, replayed
                )
            elif counts:
                _apply(out, work, rules, topics, calendar, vectors, person, event, events)
                if event.chosen_count and event.weight:
                    count_choice(
                        out, work.user, work.preferences, rules.preferences, events.choices, event
                    )
                if event.topic_count and event.outcome != Outcome.LATE.value:
                    _follow_interests(work, rules, topics, lexicon, event, events)
            elif not more:
                person.done = True
                break
            elif event.outcome == Outcome.FORGET.value:
                _erase(out, work, work_bytes, person, max(event.time, work.track.last_event) + 1)
            if closes or counts:
                person.save_current = person.changed = True
            if not closes:
                person.events.start += 1

        stages.count_stages(out, work.lifecycle, 1)
        person.exists = work.user.events > 0
        if person.exists:
            _save(out, work, work_bytes, rules, task, person)
            if person.done and person.changed and task.profiles:
                _put_profile(out, work, rules, topics, calendar, lexicon, task)


@kernel
def _load(work: Record, work_bytes: Rows, topics: TopicTree, person: Record, stored: Rows) -> None:
    unpack(work_bytes, CURRENT_LAYOUT, stored[person.current.start : person.current.end])
    unpack(work_bytes, HISTORY_LAYOUT, stored[person.history.start : person.history.end])
    unpack(work_bytes, EVENT_IDS_LAYOUT, stored[person.older_ids.start : person.older_ids.end])
    person.has_history = person.history.start < person.history.end
    person.save_current = person.save_history = person.save_older_ids = False
    work.track.not_before = max(work.track.not_before, person.not_before)
    periods.index_open_period(work.tree, topics)
    ratings.index_ratings(work.liking, topics)


@kernel
def _lacks_history(work: Record, person: Record) -> bool:
    return bool(work.track.has_history and not person.has_history)


@kernel
def _screen(work: Record, rules: Record, event: Record) -> int:
    """Why an event does not count, or IN_ORDER if it does."""
    if event.time < work.track.not_before:
        return Outcome.FORGOTTEN.value
    if event.forget:
        return Outcome.FORGET.value
    if event.id and is_repeat(work, event.id, rules.event_id_window):
        return Outcome.DUPLICATE.value
    return Outcome.IN_ORDER.value


@kernel
def _apply(
    out: Record,
    work: Record,
    rules: Record,
    topics: TopicTree,
    calendar: Calendar,
    vectors: Vectors,
    person: Record,
    event: Record,
    events: Events,
) -> None:
    user = work.user
    event_topics = events.topics[event.first_topic : event.first_topic + event.topic_count]
    if event.id and remember(work, event.id, rules.event_id_window):
        person.save_older_ids = True
    if periods.is_left_behind(work.tree, event):
        periods.close_period(out, user, work.tree, rules.tree, topics, calendar, event.replayed)
    user.events += 1
    user.time = max(user.time, event.time)
    work.track.last_event = max(work.track.last_event, event.time)
    if not event.topic_count:
        return
    work.alerts.open.lifetime_events += 1
    if periods.is_late(work.tree, event):
        event.outcome = Outcome.LATE.value
        periods.count_late_event(work.tree, rules.tree, topics, event, event_topics)
        return
    if not periods.count_event(work.tree, topics, event, event_topics):
        event.outcome = Outcome.OUT_OF_ORDER.value
    stages.update_lifecycle(out, user, work.lifecycle, rules.lifecycle, topics, event, event_topics)
    if event.rating:
        ratings.count_rating(work.liking, topics, event.rating, event_topics)
    item_rows = events.items[event.first_item : event.first_item + event.item_count]
    detector.watch_event(
        work.alerts,
        rules.alerts,
        vectors,
        topics.nodes,
        person.hash,
        event,
        event_topics,
        item_rows,
    )
    if periods.is_complete(work.tree, rules.tree):
        periods.close_period(out, user, work.tree, rules.tree, topics, calendar, event.replayed)


@kernel
def _follow_interests(
    work: Record, rules: Record, topics: TopicTree, lexicon: Lexicon, event: Record, events: Events
) -> None:
    event_topics = events.topics[event.first_topic : event.first_topic + event.topic_count]
    windows.reach(work.blend, rules.blend, event.time)
    windows.count_topics(work.blend, rules.blend, topics.nodes, event_topics)
    texts, themes = events.texts, work.themes.themes
    words = texts.words[event.words.start : event.words.end]
    patterns = texts.patterns[event.patterns.start : event.patterns.end]
    if len(words):
        windows.count_words(
            work.blend.words, rules.blend, lexicon, topics.nodes, event_topics, words
        )
    if len(patterns):
        tracking.reach(themes, rules.themes, lexicon, event.theme_period, texts.hot[event.hot_row])
        tracking.count_patterns(themes, lexicon, patterns)


@kernel
def _put_alert(out: Record, work: Record, topics: TopicTree) -> None:
    gather_with_open(work.tree, topics, 0)
    lifetime = work.tree.window.rows[: work.tree.window.n]
    wording.put_alert(out, work.user, work.alerts, topics, lifetime)


@kernel
def _put_profile(
    out: Record,
    work: Record,
    rules: Record,
    topics: TopicTree,
    calendar: Calendar,
    lexicon: Lexicon,
    task: Record,
) -> None:
    if task.timeline:
        put_timeline(out, work.tree, work.liking, rules.tree, topics, calendar)
    elif task.window:
        put_window(out, work.tree, work.liking, rules.tree, topics, calendar, task.window)
    else:
        put(out, b"{")
        put_user_and_time(out, work.user, work.user.time)
        put(out, b',"events":')
        put_integer(out, work.user.events)
        ratings.put_usual_rating(out, work.liking)
        put_tree(out, work.tree, work.liking, rules.tree, topics)
        stages.put_lifecycle(out, work.lifecycle, topics)
        put_preferences(out, work.preferences, rules.preferences.scale)
        put_blend(out, work.blend, rules.blend, topics, lexicon)
        put_themes(out, work.themes, rules.themes, lexicon)
        put(out, b"}")
    end_piece(out, Piece.PROFILE.value, 0)


@kernel
def _erase(out: Record, work: Record, work_bytes: Rows, person: Record, not_before: int) -> None:
    """Empty the user but for their id. A `not_before` other than 0 is kept beyond that."""
    id_length, person.not_before = work.user.n, max(not_before, work.track.not_before)
    unpack(work_bytes, CURRENT_LAYOUT, work_bytes[:0])
    unpack(work_bytes, HISTORY_LAYOUT, work_bytes[:0])
    unpack(work_bytes, EVENT_IDS_LAYOUT, work_bytes[:0])
    work.user.n, work.track.not_before = id_length, person.not_before
    person.save_history = person.save_older_ids = False
    end_piece(out, Piece.ERASED.value, 0)


@kernel
def _expiry(work: Record, rules: Record) -> int:
    """The first midnight, in UTC, by which the user has been idle too long and is closed."""
    if not rules.expire_after or not work.user.events or _closing_time(work) < NEVER:
        return NEVER
    return int(-(-(work.track.last_event + rules.expire_after) // DAY) * DAY)


@kernel
def _closing_time(work: Record) -> int:
    return int(work.tree.open.due) if work.tree.open.period else NEVER


@kernel
def _save(
    out: Record, work: Record, work_bytes: Rows, rules: Record, task: Record, person: Record
) -> None:
    wake = min(_closing_time(work), _expiry(work, rules))
    # A user who is already listed for an earlier time is listed anew when that time comes.
    if person.done and wake < NEVER and not task.clock < work.track.listed <= wake:
        person.wake = work.track.listed = wake
        person.save_current = True
    if person.save_current:
        pack(out, work_bytes, CURRENT_LAYOUT, Piece.CURRENT.value)
    if person.save_history:
        pack(out, work_bytes, HISTORY_LAYOUT, Piece.HISTORY.value)
    if person.save_older_ids:
        pack(out, work_bytes, EVENT_IDS_LAYOUT, Piece.EVENT_IDS.value)
