"""Records as other people's producers write them."""

import json
from base64 import b64decode

import pytest
from confluent_kafka.admin import NewTopic

from tastedrift.kafka.partitioner import partitions_of
from tastedrift.kafka.sources import Sources
from tastedrift.records.times import NEVER
from tests.support.commands import run, wait_for, write_lines


def visits(users, **more):
    return [{"user_id": f"u{user}", "time": 0, "topics": ["A"], **more} for user in range(users)]


def test_any_key_partitioner_and_compression_counts_once(app):
    app.settings["partitions"] = 3
    app.worker().ready()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        app.send(visits(100), config={"compression.type": codec})
    app.wait_for_events(400)
    assert not app.read("interactions-moved")

    app.send(visits(100), key=None)
    app.send(visits(100), key="time")
    app.send(visits(100), config={"partitioner": "consistent_random"})
    app.send(visits(100, event_id="again") * 2, key=None)
    app.send(visits(100, event_id="again") + visits(100))
    app.wait_for_events(900)
    wait_for(lambda: app.workers[0].metric("tastedrift_events_total", outcome="duplicate") == 200)
    assert {profile["events"] for profile in app.profiles().values()} == {9}
    updates = app.read("profile-updates")
    homes = partitions_of([update.key().decode() for update in updates], 3)
    assert [update.partition() for update in updates] == homes


def test_a_backlog_under_another_partitioner_equals_run(app, ratings, tmp_path):
    """Each source runs through all the years, so the fastest would make the rest late."""
    app.settings |= {"partitions": 4, "source_idle_after": "3s"}
    app.worker().ready().stop()
    *log, last = ratings.interactions()
    app.send(ratings.items(), "items", key="item_id")
    app.send(log, config={"partitioner": "consistent_random"})
    worker = app.worker()
    app.wait_for_events(len(log))
    assert worker.metric("tastedrift_events_total", outcome="late") == 0
    app.command("replay", write_lines(tmp_path / "last.jsonl", [last]), "--wait")
    expected = run(ratings.log, tmp_path / "run", "--catalog", ratings.catalog)
    wait_for(lambda: app.outputs() == expected, 30, interval=1)


def test_time_follows_the_slowest_source_that_is_not_idle():
    sources = Sources(["a", "b", "c"], {}, idle_after=30, now=0)
    sources.hear("a", 900, now=0)
    assert sources.hold(0) == NEVER
    sources.expect_several(now=1)
    sources.hear("b", 500, now=20)
    assert sources.hold(20) == 0  # c may still show itself
    sources.hear("a", 950, now=30)
    assert sources.hold(40) == 500
    assert Sources(["a", "b"], sources.to_store(40), 30, now=1_000).hold(1_000) == 500
    sources.keep_waiting(since=40, now=100)
    assert sources.hold(100) == 500
    assert sources.hold(115) == NEVER


@pytest.mark.parametrize("partitions", [1, 5])
def test_an_existing_topic_is_read_by_name_whatever_its_partitions(app, partitions):
    app.admin.create_topics([NewTopic(app.topic("clicks"), partitions)])[
        app.topic("clicks")
    ].result()
    app.settings["input_topics"] = app.topic("clicks")
    app.send([*visits(50), {"user_id": "u0", "time": 0, "item_id": "x"}], "clicks", key=None)
    workers = [app.worker(), app.worker()]
    wait_for(lambda: all(worker.phases()["serving"] == 1 for worker in workers))
    app.send(visits(50), "clicks")
    assert {profile["events"] for profile in app.wait_for_events(100).values()} == {2}

    (letter,) = wait_for(lambda: app.values("dead-letters"))
    assert letter["origin"]["topic"] == app.topic("clicks")
    app.send([{"item_id": "x", "topics": ["B"]}], "items", key="item_id")
    assert "the workers' --config" in app.refusal("redrive", input_topics="")
    app.command("redrive")
    assert app.wait_for_events(101)["u0"]["events"] == 3
    assert len(app.read("clicks")) == 101


def test_bad_records_become_dead_letters_and_the_rest_go_on(app):
    app.worker().ready()
    bad = {
        b"{not json": "malformed",
        b"\xff\xfe\x00": "malformed",
        None: "malformed",
        b'{"time": 0, "topics": []}': "invalid",
        b'{"user_id": "u0", "time": "soon", "topics": []}': "bad-time",
        b'{"user_id": "u0", "time": "2140-01-01", "topics": []}': "future-time",
        b'{"user_id": "u1", "time": 0, "item_id": "nowhere"}': "unknown-item",
        b'{"user_id": "u0", "x": ' + b"[" * 100_000: "too-large",
        b" " * 900_000: "too-large",
    }
    good = [json.dumps(record).encode() for record in visits(4)]
    huge = b'"' * 20_000_000
    for partition in (0, 1):
        records = [*good[:2], *bad, huge, *good[2:]]
        options = {"partition": partition, "headers": [("trace", b"t1")]}
        app.send(records, config={"compression.type": "zstd"}, **options)
    app.send([{"item_id": "x", "topics": 7}], "items", key="item_id")
    app.wait_for_events(8)
    wait_for(lambda: len(app.read("dead-letters")) == 2 * len(bad) + 3)

    inputs = {
        (r.topic(), r.partition(), r.offset()): r
        for t in ("interactions", "items")
        for r in app.read(t)
    }
    for letter in app.values("dead-letters"):
        origin = letter["origin"]
        record = inputs.pop((origin["topic"], origin["partition"], origin["offset"]))
        decode = b64decode if letter["encoding"] == "base64" else str.encode
        if record.value() == huge:
            assert letter["truncated"] and letter["reason"] == "too-large"
        else:
            assert (letter["value"] and decode(letter["value"])) == record.value()
            assert letter["reason"] == bad.get(record.value(), "invalid")
            assert [(n, decode(v)) for n, v in letter["headers"]] == (record.headers() or [])
    assert (
        "unknown-item" in app.command("tail", "dead-letters", "--from-start", "--until-end").stdout
    )
