"""Alerts with no fitted model."""

import random
from collections import Counter
from datetime import datetime

import msgspec
import pytest

from tastedrift import DriftAlert, Engine, TastedriftError
from tests.support.logs import DAY
from tests.support.tastes import GENRES, START, by_topic, daily, in_time_order, restless


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


def alerts_of(logs, **settings):
    return Engine(**settings).process(in_time_order(*logs)).drift_alerts


def test_one_lasting_change_gives_one_alert_that_says_when_and_what():
    rng = random.Random(1)
    logs = [
        daily(n, by_topic(rng, 80, "Comedy", "Romance") + by_topic(rng, 60, "Horror", "War"))
        for n in range(100)
    ]
    alerts = [one for one in alerts_of(logs) if seconds(one["time"]) >= START + 80 * DAY]
    assert len({one["user_id"] for one in alerts}) >= 95
    assert len(alerts) <= 110
    assert sum(abs(seconds(one["since"]) - START - 80 * DAY) <= 8 * DAY for one in alerts) >= 90
    assert (
        sum(one["rising"][0]["topic"] in ("Horror", "War") for one in alerts if one["rising"]) >= 95
    )
    for alert in alerts:
        assert msgspec.convert(alert, DriftAlert) == alert
        assert all(move["topic"] in alert["summary"] for move in alert["rising"][:1])


@pytest.mark.parametrize("rare_topics", [0, 500])
def test_shares_equal_a_recount_or_say_that_they_are_bounds(rare_topics):
    rng, logs = random.Random(2), {str(n): restless(n, 3, seed=n) for n in range(30)}
    for one in in_time_order(*logs.values()) if rare_topics else ():
        one["topics"] = [f"rare {rng.randrange(rare_topics)}", *one["topics"]]
    moves = Counter()
    for alert in alerts_of(logs.values()):
        since, now, log = seconds(alert["since"]), seconds(alert["time"]), logs[alert["user_id"]]
        before = [one["topics"] for one in log if one["time"] < since]
        after = [one["topics"] for one in log if since <= one["time"] <= now]
        assert alert["events"] == len(after)
        for move in alert["rising"] + alert["falling"]:
            shares = [sum(move["topic"] in t for t in side) / len(side) for side in (before, after)]
            moves[move["exact"]] += 1
            assert (move in alert["rising"]) == (shares[1] > shares[0])
            if move["exact"]:
                assert [move["before"], move["after"]] == pytest.approx(shares, abs=1e-8)
            else:
                assert move["before"] >= shares[0] - 1e-8 and move["after"] <= shares[1] + 1e-8
    assert moves[True] > 20 and bool(moves[False]) == bool(rare_topics)


def test_the_knob_bounds_the_alerts_of_steady_users():
    rng = random.Random(3)
    logs = [daily(n, by_topic(rng, 200, *rng.sample(GENRES, 3))) for n in range(150)]
    rates = [len(alerts_of(logs, false_alerts_per_1000=knob)) / 30 for knob in (0.2, 1, 5)]
    assert rates[0] < rates[1] < rates[2]
    assert rates[0] <= 0.3 and rates[1] <= 1.5 and rates[2] <= 7.5
    with pytest.raises(TastedriftError, match="false_alerts_per_1000"):
        Engine(false_alerts_per_1000=0)


def test_an_evening_is_no_change_but_the_same_events_over_weeks_are():
    def alerted(step):
        rng, logs = random.Random(4), []
        for user in range(50):
            guest = daily(user, by_topic(rng, 40, "Horror"))
            guest = [one | {"time": START + 80 * DAY + n * step} for n, one in enumerate(guest)]
            logs += [daily(user, by_topic(rng, 80, "Comedy", "Drama")), guest]
            logs.append(daily(user, by_topic(rng, 20, "Comedy", "Drama"), START + 121 * DAY))
        return {one["user_id"] for one in alerts_of(logs)}

    assert len(alerted(step=300)) <= 5
    assert len(alerted(step=DAY)) >= 45


def test_late_events_are_no_evidence():
    engine, rng = Engine(), random.Random(5)
    engine.process(daily("u", [{"topics": ["Comedy"]}] * 200))
    assert not engine.process(daily("u", by_topic(rng, 100, "War"))).drift_alerts
    assert engine.process(daily("u", by_topic(rng, 100, "War"), START + 200 * DAY)).drift_alerts


def test_the_sentence_names_a_subtopic_only_where_it_says_more():
    events = [{"topics": ["Music > Jazz"]}] * 60
    events += [{"topics": [f"Sport > {kind}"]} for kind in ("Golf", "Judo", "Polo")] * 20
    summary = alerts_of([daily("u", events)])[0]["summary"]
    assert "more Sport (from" in summary and "Sport >" not in summary
    assert "less Music > Jazz (from" in summary and "Music (" not in summary


def test_a_users_last_alerts_are_kept_until_they_are_forgotten():
    log, engine = restless("u", 9), Engine()
    alerts = engine.process(log).drift_alerts
    assert len(alerts) > 5 and engine.alerts("u") == alerts[-5:]
    assert engine.alerts("nobody") == []

    forget = {"user_id": "u", "time": log[-1]["time"], "type": "forget"}
    engine.process(forget)
    at_once = Engine()
    assert at_once.process([*log, forget]).drift_alerts == alerts
    for one in engine, at_once:
        assert {key[:1] for key in one._engine.store.records} <= {b"f", b"p", b"t", b"w"}


def test_expiry_takes_the_alerts_too():
    log, engine = restless("u", 1), Engine(expire_after="90d")
    assert engine.process(log).drift_alerts
    engine.advance(log[-1]["time"] + 200 * DAY)
    assert {key[:1] for key in engine._engine.store.records} == {b"p", b"t"}


def test_a_bot_that_overflows_the_counts_starts_afresh():
    steady = daily("u", [{"topics": ["A"]}] * 40)
    burst = [{"user_id": "u", "time": START + 40 * DAY, "topics": ["A"]}] * 70_000
    later = daily("u", [{"topics": ["A"]}] * 48 + [{"topics": ["B"]}] * 40, START + 41 * DAY)
    (alert,) = alerts_of([steady, burst, later])
    assert [(move["topic"], round(move["before"], 2)) for move in alert["falling"]] == [("A", 1)]


def test_a_newcomers_record_holds_only_what_is_in_use():
    def size(events):
        engine = Engine(period="transaction", period_size=1_000)
        engine.process(daily("u", [{"topics": GENRES}] * events))
        stored = next(value for _, value in engine._engine.store.scan(b"u"))
        assert stored[0] & 128  # squeezed, which would hide rows of zeros; so count them back in
        place = unsqueezed = 5 + int.from_bytes(stored[1:5], "little")
        while place < len(stored):
            place, unsqueezed = place + 1 + stored[place].bit_count(), unsqueezed + 8
        return unsqueezed

    assert size(1) == size(3) < size(100) - 400
