"""Workers on Apache Kafka, doing their main job."""

import json
import signal

from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import ConfigResource, NewTopic

from tests.support.commands import run, tastedrift, wait_for, write_lines


def event(user, time, *topics, **more):
    return {"user_id": user, "time": time, "topics": list(topics), **more}


def test_a_log_through_two_workers_equals_run(app, ratings, tmp_path):
    app.settings["partitions"] = 8
    workers = [app.worker(), app.worker()]
    wait_for(lambda: all(w.phases() == {"serving": 4, "standing by": 4} for w in workers))
    summary = app.command("replay", ratings.log, "--catalog", ratings.catalog, "--wait").stdout

    outputs, rows = app.outputs(), len(ratings.interactions())
    assert outputs == run(ratings.log, tmp_path / "run", "--catalog", ratings.catalog)
    assert sum(profile["events"] for profile in outputs.profiles.values()) == rows
    assert f"{rows:,}" in summary
    assert all(found["replayed"] for found in app.values("drift-events"))
    assert all(
        r.key().decode() == json.loads(r.value())["user_id"] for r in app.read("drift-events")
    )
    assert not app.read("interactions-moved")
    counted = [worker.metric("tastedrift_events_total") for worker in workers]
    assert all(counted) and sum(counted) == rows

    printed = app.command("tail", "drift-events", "--json", "--from-start", "--until-end").stdout
    assert sorted(printed.splitlines()) == sorted(
        r.value().decode() for r in app.read("drift-events")
    )
    assert app.command("tail", "drift-events", "--until-end").stdout == ""
    assert [worker.stop() for worker in workers] == [0, 0]


def test_a_standby_takes_over_without_reading_the_changelog_again(app):
    first, second = app.worker(), app.worker()
    wait_for(lambda: all(w.phases() == {"serving": 1, "standing by": 1} for w in (first, second)))
    log = [event(user, 0, "A") for user in range(5_000)]
    app.send(log)
    app.wait_for_events(5_000)
    written = len(app.read("state-changelog"))

    def restored(*workers):
        return sum(worker.metric("tastedrift_restored_records_total") for worker in workers)

    wait_for(lambda: restored(first, second) == written)
    before = restored(second)
    first.stop()
    wait_for(lambda: second.phases() == {"serving": 2})
    assert restored(second) == before
    app.send(log)
    assert {profile["events"] for profile in app.wait_for_events(10_000).values()} == {2}


def test_topics_get_their_policies_and_the_group_shows_its_offsets(app):
    worker = app.worker().ready()
    policies = {
        "compact": ["items", "profile-updates", "state-changelog", "progress"],
        "delete": [
            "interactions",
            "interactions-moved",
            "drift-events",
            "drift-alerts",
            "dead-letters",
        ],
    }
    for policy, topics in policies.items():
        asked = app.admin.describe_configs([ConfigResource("topic", app.topic(t)) for t in topics])
        assert {found.result()["cleanup.policy"].value for found in asked.values()} == {policy}

    app.send([event(user, 0, "A") for user in range(10)])

    def read_by_group():
        asked = app.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(app.name)])
        return sum(place.offset for place in asked[app.name].result().topic_partitions)

    wait_for(lambda: read_by_group() == 10)
    assert worker.get("/health")[0] == 200
    assert "another worker uses" in app.refusal("worker", "--state", worker.state, "--port", 0)
    assert "--port" in app.refusal(
        "worker", "--state", app.folder / "other", "--port", worker.port, log_level="warning"
    )
    assert worker.stop(signal.SIGINT) == 0


def test_items_published_first_are_found_and_changes_affect_later_events(app):
    app.worker().ready()
    for count, topic in enumerate("ABC", 1):
        app.send([{"item_id": "x", "topics": [topic]}], "items", key="item_id")
        app.send([{"user_id": "u", "time": count, "item_id": "x"}])
        profile = app.wait_for_events(count)["u"]
    assert [interest["topic"] for interest in profile["primary"]] == ["A", "B", "C"]


def test_live_findings_are_not_marked_as_replayed(app, tmp_path):
    app.worker().ready()
    history = [event("u", "2026-01-05", "A"), event("u", "2026-02-05", "B")]
    app.command("replay", write_lines(tmp_path / "log.jsonl", history), "--wait")
    app.send([event("u", "2026-03-05", "C")])
    app.wait_for_events(3)
    assert [(e["period"], e["replayed"]) for e in app.values("drift-events")] == [
        ("2026-02", False)
    ]


def test_forget_writes_tombstones_and_outlasts_a_rebuild(app):
    worker = app.worker().ready()
    app.send([event("alice", f"2026-0{month}-05", "A") for month in (1, 2, 3)])
    app.wait_for_events(3)
    assert any(b"alice" in (value or b"") for value in app.latest("state-changelog").values())
    app.send([event("alice", "2026-03-06", type="forget")])
    wait_for(lambda: app.latest("profile-updates") == {b"alice": None})
    changelog = app.latest("state-changelog")
    assert not any(b"alice" in key + (value or b"") for key, value in changelog.items())
    assert all(value is None for key, value in changelog.items() if key[:1] in b"uhe")

    worker.stop()
    app.worker().ready()
    app.send([event("alice", "2026-03-01", "A"), event("alice", "2026-03-07", "B")])
    profile = app.wait_for_events(1)["alice"]
    assert (profile["events"], list(profile["lifecycle"])) == (1, ["B"])


def test_the_demo_runs_on_the_embedded_broker():
    printed = tastedrift("demo", brokers="127.0.0.1:1").stdout
    assert "Planted" in printed


def test_state_is_restored_from_a_compacted_changelog(app):
    eager = {"segment.ms": "100", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "100"}
    changelog = NewTopic(
        app.topic("state-changelog"), 2, config=eager | {"cleanup.policy": "compact"}
    )
    app.admin.create_topics([changelog])[changelog.topic].result()
    worker, rounds = app.worker().ready(), 0
    app.send([event("gone", 0, "A"), event("gone", 1, type="forget")])

    def compacted():
        nonlocal rounds
        rounds += 1
        app.send([event(user, rounds * 40 * 86_400, "A") for user in range(10)])
        app.wait_for_events(10 * rounds)
        return rounds > 5 and len(app.read("state-changelog")) < 10 * rounds

    wait_for(compacted)
    worker.stop()
    app.worker().ready()
    app.send([event("gone", 0, "A"), *(event(user, "2026-01-01", "A") for user in range(10))])
    profiles = app.wait_for_events(10 * rounds + 10)
    assert [profile["events"] for profile in profiles.values()] == [rounds + 1] * 10
