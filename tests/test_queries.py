"""Expected ratings, a user's timeline, and the counts of topics by stage."""

from collections import Counter
from datetime import UTC, datetime
from itertools import groupby

import msgspec
import pytest
from hypothesis import given

from tastedrift import Engine
from tastedrift.records import limits
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.outputs import Slot
from tests.support import reference
from tests.support.logs import logs, with_forgets_and_ids
from tests.support.tastes import daily


def expected(profile):
    return {one["topic"]: one.get("expected_rating") for one in profile["primary_long_term"]}


def test_a_much_watched_topic_can_be_disliked():
    events = [{"topics": ["Soap"], "rating": 4}] * 2 + [{"topics": ["Noir"], "rating": 10}]
    profile = Engine(rating_max=10).process(daily("u", events * 60)).profiles["u"]
    assert list(expected(profile)) == ["Soap", "Noir"]
    assert expected(profile) == pytest.approx({"Soap": 4, "Noir": 10}, abs=0.6)
    assert profile["usual_rating"] == pytest.approx(6, abs=0.2)


def test_one_rating_says_little_of_its_topic_and_none_says_nothing():
    engine = Engine()
    assert "rating" not in str(engine.process(daily("u", [{"topics": ["A"]}] * 40)).profiles)
    events = [{"topics": ["A"], "rating": 3}] * 30 + [{"topics": ["B"], "rating": 5}]
    events += [{"topics": ["C"], "rating": 0}] * 40
    profile = engine.process(daily("v", events, start=1_600_000_000)).profiles["v"]
    assert 0.1 < expected(profile)["B"] - profile["usual_rating"] < 0.3
    assert expected(profile)["C"] == profile["usual_rating"]


def test_rare_topics_do_not_push_out_a_much_rated_one():
    events = [{"topics": ["Noir"], "rating": 5}, {"topics": ["Soap"], "rating": 1}] * 30
    events += [{"topics": [f"t{n}"], "rating": 3} for n in range(2 * limits.RATED_TOPICS)]
    profile = Engine(long_term=48).process(daily("u", events)).profiles["u"]
    assert expected(profile)["Noir"] > 4 and expected(profile)["Soap"] < 2


@given(logs())
def test_the_timeline_equals_the_reference_slot_by_slot(log):
    engine = Engine()
    engine.process(log)
    events = [one for one in log if one["user_id"] == "u" and reference.nodes(one)]
    slots, counted = engine.timeline("u"), 0
    assert msgspec.convert(slots, list[Slot]) == slots
    assert not any(slot["open"] for slot in slots[:-1])
    for slot in slots:
        start, end = (datetime.fromisoformat(slot[name]) for name in ("start", "end"))
        assert (slot["first"], start.day, end.day) == (f"{start:%Y-%m}", 1, 1)
        inside = [one for one in events if start.timestamp() <= one["time"] < end.timestamp()]
        months = groupby(inside, lambda one: reference.month_of(one["time"]))
        weights = reference.weights([list(month) for _, month in months])
        assert {one["topic"]: one["weight"] for one in slot["topics"]} == pytest.approx(weights)
        tops = [one["share"] for one in slot["topics"] if " > " not in one["topic"]]
        assert sum(tops) == pytest.approx(1)
        counted += len(inside)
    assert counted == len(events)


def test_counted_periods_have_no_times():
    engine = Engine(period="transaction", period_size=2)
    engine.process(daily("u", [{"topics": ["A"]}] * 3))
    slots = [
        (s["last"], s["end"], s["open"], s["topics"][0]["events"]) for s in engine.timeline("u")
    ]
    assert slots == [("1", None, False, 2), ("2", None, True, 1)]


@given(logs(with_forgets_and_ids()))
def test_the_changes_by_stage_add_up_to_the_profiles(log):
    engine, counts = Engine(expire_after="60d"), Counter()
    for start in range(0, len(log), 7):
        records = [msgspec.json.encode(one) for one in log[start : start + 7]]
        for results in engine._engine.run(decode_interactions(records, UTC, 5, 2**60)):
            counts.update(results.counts)
    stages = [one["stage"] for user in engine.profiles() for one in user["lifecycle"].values()]
    by_stage = {name: count for name, count in counts.items() if "stage:" in name and count}
    assert by_stage == Counter(f"stage:{stage}" for stage in stages)
