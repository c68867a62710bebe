from collections import defaultdict
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tastedrift import Engine
from tests.support import reference
from tests.support.logs import DAY, logs


def event(time, *topics, user="u", **more):
    return {"user_id": user, "time": time, "topics": list(topics), **more}


def weights(interests):
    return {interest["topic"]: interest["weight"] for interest in interests}


def period_events(outputs):
    return [found for found in outputs.drift_events if found["kind"] == "period"]


EXAMPLE = [
    event("2026-03-01", "Military > Vietnam War", rating=5),
    event("2026-03-08", "Military > Vietnam War", rating=4),
    event("2026-03-22", "Military > Vietnam War"),
    event("2026-03-11", "Crime > Police", rating=3),
    event("2026-03-25", "Military > World War II", rating=2),
]


def test_worked_example():
    primary = Engine().process(EXAMPLE).profiles["u"]["primary"]
    assert [(one["topic"], round(one["weight"], 4)) for one in primary] == [
        ("Military > Vietnam War", 5.2533),
        ("Crime > Police", 1.4602),
        ("Military > World War II", 1.3056),
    ]
    assert round(primary[0]["share"], 4) == 0.6315
    (alone,) = Engine(primary_interests=1).process(EXAMPLE).profiles["u"]["primary"]
    assert (alone["topic"], round(alone["weight"], 4)) == ("Military", 6.8593)


def assert_equals_reference(log, period_of=reference.month_of, horizons=(1,), **settings):
    engine = Engine(horizons=horizons, **settings)
    by_user, found = defaultdict(list), defaultdict(list)
    for one in log:
        by_user[one["user_id"]].append(one)
    for one in engine.process(log).drift_events:
        found[one["user_id"], one["kind"]].append(one)
    for user, events in by_user.items():
        counted = list(filter(reference.nodes, events))
        if callable(period_of):
            open_from = max(map(period_of, [log[-1]["time"] - DAY, *(e["time"] for e in counted)]))
        else:
            open_from = len(counted) // period_of
        lists, drifts = reference.tree(events, open_from, period_of, horizons)
        profile = engine.profile(user)
        assert profile["events"] == len(events)
        for name, interests in lists.items():
            assert reference.names(profile[name]) == reference.names(interests)
            for ours, theirs in zip(profile[name], interests, strict=True):
                assert ours["weight"] == pytest.approx(theirs["weight"], abs=2e-9)
                assert ours["share"] == pytest.approx(theirs["share"], abs=2e-9)
        fields = ("horizon", "observed", "forecast", "before", "now", "predicted")
        assert [tuple(map(one.get, fields)) for one in found[user, "period"]] == drifts
        changes = [one["changes"] for one in found[user, "lifecycle"]]
        assert (profile["lifecycle"], changes) == reference.lifecycle(events)


@given(logs(), st.sampled_from([(1,), (1, 3, 24), (6,)]))
def test_months_equal_the_reference(log, horizons):
    assert_equals_reference(log, horizons=horizons)


@given(logs(), st.sampled_from([("day", 1, 0), ("week", 7, 3)]))
def test_days_and_weeks_equal_the_reference(log, period):
    name, days, since_monday = period
    assert_equals_reference(log, lambda time: (time // DAY + since_monday) // days, period=name)


@given(logs(), st.sampled_from([1, 2, 7]))
def test_transaction_periods_equal_the_reference(log, size):
    assert_equals_reference(log, size, period="transaction", period_size=size)


def test_a_real_log_equals_the_reference(ratings):
    topics = {item["item_id"]: item["topics"] for item in ratings.items()}
    log = ratings.interactions()
    users = set(sorted({one["user_id"] for one in log})[::6])
    assert_equals_reference(
        [e | {"topics": topics[e["item_id"]]} for e in log if e["user_id"] in users]
    )


def test_a_silent_user_closes_when_the_grace_is_over():
    engine = Engine()
    engine.process([event("2026-01-10", "A"), event("2026-02-10", "B")])
    assert not engine.process(event("2026-03-01T23:59:59Z", "C", user="other")).drift_events
    outputs = engine.process(event("2026-03-02", "C", user="other"))
    (found,) = outputs.drift_events
    assert (found["period"], found["time"]) == ("2026-02", "2026-03-01T00:00:00Z")
    assert (found["before"], found["now"], found["observed"]) == (["A"], ["B"], "explicit")
    assert outputs.profiles["u"]["time"] == "2026-03-01T00:00:00Z"


def test_more_silent_users_than_one_step_wakes_all_close():
    engine = Engine()
    engine.process([event("2026-01-10", "A", user=number) for number in range(10_000)])
    profiles = engine.advance("2026-03-01").profiles
    assert len(profiles) == 10_000 and all(one["predicted"] for one in profiles.values())


@pytest.mark.parametrize(
    ("period", "zone", "time", "label", "end"),
    [
        ("month", "America/New_York", "2026-04-01T03:59:59Z", "2026-03", "2026-04-01T04:00:00Z"),
        ("month", "Asia/Tokyo", "2026-03-31T15:00:00Z", "2026-04", "2026-04-30T15:00:00Z"),
        ("week", "UTC", "2021-01-03T12:00:00Z", "2020-W53", "2021-01-04T00:00:00Z"),
        ("day", "Europe/Berlin", "2026-03-29 00:30", "2026-03-29", "2026-03-29T22:00:00Z"),
    ],
)
def test_periods_follow_the_zone(period, zone, time, label, end):
    engine = Engine(period=period, timezone=zone)
    engine.process([event(0, "A"), event(time, "B")])
    (found,) = period_events(engine.advance("2026-12-01"))
    assert (found["period"], found["time"]) == (label, end)


def test_a_late_event_adds_to_its_slot_and_to_nothing_else():
    engine = Engine()
    before = engine.process([event("2026-01-05", "A"), event("2026-02-05", "B")]).profiles["u"]
    outputs = engine.process([event("2026-01-06", "A"), event("2026-01-20", "A")])
    after = outputs.profiles["u"]
    assert after["events"] == 4 and not outputs.drift_events
    for name in ("time", "primary", "primary_long_term", "predicted", "lifecycle"):
        assert after[name] == before[name]
    assert weights(engine.interests("u", 2)["interests"]) == pytest.approx(
        {"A": 1.15 * 3 * 1.75**0.6, "B": 1.15 ** (1 / 3) * 1.75**0.6}
    )


def test_an_event_out_of_order_counts_in_full_but_adds_no_gap():
    log = [event(day * DAY, topic) for day, topic in [(10, "A"), (12, "A"), (1, "A"), (13, "B")]]
    profile = Engine().process(log, sort=False).profiles["u"]
    assert weights(profile["primary"])["B"] == pytest.approx(1.15 ** (1 / 3) * 1.75**0.6)
    assert profile["lifecycle"]["A"]["weight"] == 3


def test_events_without_topics_or_weight_count_only_as_events():
    engine = Engine(type_weights={"impression": 0, "buy": 3})
    before = engine.process(event("2026-01-31", "A", type="buy")).profiles["u"]
    assert weights(before["primary"]) == pytest.approx({"A": 3 * 1.15 * 1.75**0.6})
    empty = [event("2026-02-01", "(not set)"), event("2026-02-01", "B", type="impression")] * 3
    after = engine.process(empty).profiles["u"]
    assert (after["events"], after["predicted"]) == (7, [])
    assert (after["primary"], after["lifecycle"]) == (before["primary"], before["lifecycle"])


def counting_engine():
    """Every event weighs exactly 1."""
    return Engine(explicit_base=1, implicit_base=1)


def start_of(month):
    return datetime(1990 + month // 12, month % 12 + 1, 1, tzinfo=UTC)


@given(
    st.lists(st.tuples(st.integers(0, 383), st.sampled_from("ABC")), min_size=30, max_size=150),
    st.booleans(),
    st.integers(1, 400),
)
def test_slots_lose_and_double_nothing(drawn, in_order, periods):
    engine = counting_engine()
    engine.process([event(start_of(month), topic) for month, topic in drawn], sort=in_order)
    span = engine.interests("u", periods)
    last, first = max(drawn)[0], max(drawn)[0] - span["periods"] + 1
    assert (span["first"], span["last"]) == (f"{start_of(first):%Y-%m}", f"{start_of(last):%Y-%m}")
    assert first <= max(last - periods + 1, min(drawn)[0])
    assert periods > 12 or span["periods"] <= periods
    covered = [topic for month, topic in drawn if month >= first]
    assert weights(span["interests"]) == {topic: covered.count(topic) for topic in covered}


def test_32_years_take_20_slots_that_widen_with_age():
    engine = counting_engine()
    engine.process([event(start_of(month), "A") for month in range(384)])
    spans = sorted({engine.interests("u", periods)["periods"] for periods in range(1, 385)})
    assert len(spans) <= 20 and spans[:13] == list(range(1, 14)) and spans[-1] == 384
    assert all(
        engine.interests("u", periods)["periods"] <= 3 * periods for periods in range(1, 385)
    )
