"""The engine's compiled core: load a user, run their events through the models, save them."""

from tastedrift.engine.event_ids import is_repeat, remember
from tastedrift.engine.profile import put_profile
from tastedrift.engine.state import CURRENT_LAYOUT, EVENT_IDS_LAYOUT, HISTORY_LAYOUT, pack, unpack
from tastedrift.engine.task import Events, Outcome
from tastedrift.models import ratings
from tastedrift.models.alerts import detector, wording
from tastedrift.models.blend import windows
from tastedrift.models.fitted import Vectors
from tastedrift.models.kernel import Record, Rows, entry_point, kernel
from tastedrift.models.lexicon import Lexicon
from tastedrift.models.lifecycle import stages
from tastedrift.models.output import (
    Piece,
    end_piece,
    is_full,
)
from tastedrift.models.preferences.profile import count_choice
from tastedrift.models.prefetch import prefetch
from tastedrift.models.themes import tracking
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree import periods
from tastedrift.models.tree.calendar import Calendar, closing_time
from tastedrift.models.tree.windows import gather_with_open
from tastedrift.records.times import DAY, NEVER

_AHEAD = 3  # a user's events lie all over the batch, so each would wait for memory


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
    stored_ends: Rows,
    events: Events,
) -> None:
    """Take each person through their events and on to the task's clock.

    `stored` holds everyone's current records, then perhaps their histories, then their older ids.
    A person who needs a history that was not passed in, or who finds `out` full, is saved as far
    as they got and left not `done`, for the next call.
    """
    out.used = out.pieces.n = 0
    for row, person in enumerate(people):
        if is_full(out):
            return
        out.person, out.user_hash = row, person.hash
        _load(work, work_bytes, topics, person, stored, stored_ends[row:], len(people))
        _count_user(out, work, -1)
        while not is_full(out):
            if wording.is_raised(work.alerts):
                if _lacks_history(work, person):
                    break
                _put_alert(out, work, topics)
                person.save_current = True
                continue
            more = person.events.start < person.events.end
            clock = events.rows[events.order[person.events.start]].clock if more else task.clock
            if periods.is_overdue(work.tree, clock):
                if not _open_history(work, person):
                    break
                replayed = work.tree.open.due <= task.replayed_until
                periods.close_period(
                    out, work.user, work.tree, rules.tree, topics, calendar, replayed
                )
                person.save_current = person.changed = True
                continue
            if _expiry(work, rules) <= clock:
                _erase(out, work, work_bytes, person, 0)
            if not more:
                person.done = True
                break

            event = events.rows[events.order[person.events.start]]
            prefetch(
                events.rows, events.order[min(person.events.start + _AHEAD, len(events.order) - 1)]
            )
            outcome = _screen(work, rules, event)
            if outcome == Outcome.FORGET.value:
                _erase(out, work, work_bytes, person, max(event.time, work.track.last_event) + 1)
            elif outcome == Outcome.IN_ORDER.value:
                if periods.needs_history(work.tree, rules.tree, event) and not _open_history(
                    work, person
                ):
                    break
                outcome = _apply(out, work, rules, topics, calendar, vectors, person, event, events)
                if event.chosen_count and event.weight:
                    count_choice(
                        out, work.user, work.preferences, rules.preferences, events.choices, event
                    )
                if event.topic_count and outcome != Outcome.LATE.value:
                    _follow_interests(work, rules, topics, lexicon, event, events)
                person.save_current = person.changed = True
            out.counts.outcomes[outcome] += 1
            out.counts.shown += event.shown_count > 0
            person.events.start += 1

        _count_user(out, work, 1)
        if work.user.events:
            _save(out, work, work_bytes, rules, task, person)
            if person.done and person.changed and task.profiles:
                put_profile(out, work, rules, topics, calendar, lexicon, task)


@kernel
def _load(
    work: Record,
    work_bytes: Rows,
    topics: TopicTree,
    person: Record,
    stored: Rows,
    ends: Rows,
    people: int,
) -> None:
    _unpack_at(work_bytes, CURRENT_LAYOUT, stored, ends)
    person.has_history = _unpack_at(work_bytes, HISTORY_LAYOUT, stored, ends[people:])
    _unpack_at(work_bytes, EVENT_IDS_LAYOUT, stored, ends[2 * people :])
    person.save_current = person.save_history = person.save_older_ids = False
    work.track.not_before = max(work.track.not_before, person.not_before)
    periods.index_open_period(work.tree, topics)
    ratings.index_ratings(work.liking, topics)


@kernel
def _unpack_at(work_bytes: Rows, layout: Rows, stored: Rows, ends: Rows) -> bool:
    """Returns whether there was such a record."""
    start, end = (ends[0], ends[1]) if len(ends) > 1 else (0, 0)
    unpack(work_bytes, layout, stored[start:end])
    return bool(start < end)


@kernel
def _count_user(out: Record, work: Record, sign: int) -> None:
    out.counts.users += sign if work.user.events else 0
    stages.count_stages(out, work.lifecycle, sign)


@kernel
def _lacks_history(work: Record, person: Record) -> bool:
    return bool(work.track.has_history and not person.has_history)


@kernel
def _open_history(work: Record, person: Record) -> bool:
    """Get ready to change their closed periods. False if those were not passed in."""
    if _lacks_history(work, person):
        return False
    person.save_history = person.has_history = work.track.has_history = True
    return True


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
) -> int:
    """Returns the event's outcome."""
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
        return Outcome.IN_ORDER.value
    work.alerts.open.lifetime_events += 1
    if periods.is_late(work.tree, event):
        periods.count_late_event(work.tree, rules.tree, topics, event, event_topics)
        return Outcome.LATE.value
    due = closing_time(calendar, event.period, event.clock, rules.grace)
    in_order = periods.count_event(work.tree, topics, event, event_topics, due)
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
    return Outcome.IN_ORDER.value if in_order else Outcome.OUT_OF_ORDER.value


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
