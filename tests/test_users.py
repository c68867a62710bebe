"""Forgetting, expiry, repeated ids, and the limits on one user."""

import pytest

from tastedrift import Engine
from tastedrift.records import limits
from tests.support.logs import DAY


def event(day, *topics, user="alice@example.com", **more):
    return {"user_id": user, "time": day * DAY, "topics": list(topics), **more}


def stored(engine):
    return engine._engine.store.records


def test_forget_leaves_only_a_hash_and_a_time():
    engine = Engine()
    engine.process([event(day, "A", event_id=day) for day in range(200)])
    outputs = engine.process(event(200, type="forget"))
    assert outputs.profiles == {"alice@example.com": None}
    assert engine.profile("alice@example.com") is None
    assert not any(b"alice" in key + value for key, value in stored(engine).items())
    assert {key[:1] for key in stored(engine)} == {b"f", b"p", b"t", b"w"}


@pytest.mark.parametrize("together", [True, False])
def test_older_events_cannot_bring_a_user_back_and_newer_ones_start_afresh(together):
    log = [event(1, "A"), event(5, type="forget"), event(2, "A"), event(5, "A")]
    log += [event(6, "B"), event(3, "A"), event(5, type="forget")]
    engine = Engine()
    for records in [log] if together else log:
        engine.process(records, sort=False)
    (profile,) = engine.profiles()
    assert (profile["events"], list(profile["lifecycle"])) == (1, ["B"])


def test_idle_users_expire():
    engine = Engine(expire_after="90d")
    engine.process(
        [event(0, "A", user="idle"), event(0, "A", user="back"), event(80, "A", user="back")]
    )
    assert "idle" not in engine.advance(89 * DAY).profiles
    assert engine.advance(90 * DAY).profiles == {"idle": None}
    assert engine.advance(170 * DAY).profiles == {"back": None}
    assert {key[:1] for key in stored(engine)} == {b"p", b"t"}


def test_expiry_that_is_switched_on_later_reaches_earlier_users(tmp_path):
    engine = Engine()
    engine.process([event(0, "A", user="idle"), event(400, "A", user="active")])
    engine.save(tmp_path / "saved")
    outputs = Engine.load(tmp_path / "saved", expire_after="90d").advance(401 * DAY)
    assert outputs.profiles == {"idle": None}


@pytest.mark.parametrize("window", [3, 64, 100, 5_000])
def test_an_event_id_counts_once_within_the_window(window):
    engine, count = Engine(event_id_window=window), window + 70

    def send(ids, user="u"):
        engine.process([event(0, "A", user=user, event_id=id_) for id_ in ids])
        return engine.profile(user)["events"]

    assert send([*range(count), count - 1]) == count
    assert send(map(str, range(count - window, count))) == count
    assert send([count - window - 1]) == count + 1
    assert send([count - 1], user="another") == 1


def test_a_bots_records_fit_in_kafka_messages_and_others_go_on():
    engine = Engine(
        horizons=[1, 24], primary_interests=limits.PRIMARY_INTERESTS, patience={"sporadic": 99}
    )
    for month in range(8):
        names = [f"{month}-{n:0>490}" for n in range(6_000)]
        log = [event(31 * month, *names[n : n + 500], user="bot") for n in range(0, 6_000, 500)]
        assert not engine.process([*log, event(31 * month, "A", user="person")]).dead_letters
    assert max(map(len, stored(engine).values())) < limits.MESSAGE_BYTES
    assert len(engine._engine.partition.describe("bot")) < limits.MESSAGE_BYTES
    assert engine.profile("bot")["events"] == 96
    assert len(engine.profile("bot")["lifecycle"]) == limits.LIFECYCLE_TOPICS
    assert engine.profile("person")["primary"][0]["topic"] == "A"


def test_a_users_state_follows_their_own_topics_not_the_trees():
    def size(other_topics):
        engine = Engine()
        engine.process(
            [event(0, f"a{n % 9} > b{n % 90} > c{n % 900} > d{n}", user=n) for n in other_topics]
        )
        before = set(stored(engine))
        engine.process(event(0, "a1 > b1 > c1 > d1"))
        return [len(v) for k, v in stored(engine).items() if k not in before and k[:1] == b"u"]

    assert size(range(2)) == size(range(50_000)) != []
