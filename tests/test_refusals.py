"""A worker that would misread or lose something says so, and exits."""

import time

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import ConfigResource, NewPartitions, NewTopic

from tastedrift.kafka.topics import Topic
from tests.support.commands import refusal, wait_for

VISITS = [{"user_id": user, "time": 0, "topics": ["A"]} for user in range(20)]


def last_words(worker):
    assert worker.process.wait(60) == 1, worker.log
    assert "Traceback" not in worker.log
    return worker.log.splitlines()[-1]


def done(futures):
    return [future.result() for future in futures.values()]


def with_state(app):
    worker = app.worker().ready()
    app.send(VISITS)
    app.wait_for_events(len(VISITS))
    return worker


def test_settings_that_would_misread_the_state_are_refused(app):
    with_state(app).stop()
    assert "period = 'month', not 'week'" in last_words(app.worker(period="week"))
    assert "new --app" in last_words(app.worker(partitions=3))


def test_workers_that_disagree_do_not_share_an_app(app):
    app.settings["session_timeout"] = "6s"
    first = app.worker().ready()
    assert "period = 'week'" in last_words(app.worker(period="week"))
    assert first.phases() == {"serving": 2}


def test_a_changed_partition_count_is_refused_with_the_way_out(app):
    worker = with_state(app)
    done(app.admin.create_partitions([NewPartitions(app.topic("interactions"), 3)]))
    assert "new --app" in last_words(worker)
    others = [NewPartitions(app.topic(t), 3) for t in Topic if t != Topic.INTERACTIONS]
    done(app.admin.create_partitions(others))
    line = last_words(app.worker(partitions=3))
    assert "partitions = 2" in line and "new --app" in line


@pytest.mark.parametrize(
    ("topic", "config", "named"),
    [
        ("state-changelog", {"cleanup.policy": "delete"}, "set it to compact"),
        ("interactions", {"cleanup.policy": "compact"}, "set it to delete"),
    ],
)
def test_an_administrators_topic_is_checked_and_not_altered(app, topic, config, named):
    done(app.admin.create_topics([NewTopic(app.topic(topic), 2, config=config)]))
    line = last_words(app.worker())
    assert app.topic(topic) in line and named in line
    (found,) = done(app.admin.describe_configs([ConfigResource("topic", app.topic(topic))]))
    assert found["cleanup.policy"].value == config["cleanup.policy"]


def test_input_that_was_deleted_unread_stops_the_worker(app):
    with_state(app).stop()
    app.send(VISITS)
    done(
        app.admin.delete_records([TopicPartition(app.topic("interactions"), p, -1) for p in (0, 1)])
    )
    assert "skip_lost_input" in last_words(app.worker())
    app.worker(skip_lost_input=True).ready()
    app.send(VISITS)
    assert {profile["events"] for profile in app.wait_for_events(40).values()} == {2}


def test_a_disk_that_was_away_too_long_or_is_anothers_is_rebuilt(app):
    config = {"cleanup.policy": "compact", "delete.retention.ms": "1000"}
    done(app.admin.create_topics([NewTopic(app.topic("state-changelog"), 2, config=config)]))
    first = with_state(app)
    first.stop()
    time.sleep(1)
    second = app.worker(first.state).ready()
    assert "longer than delete.retention.ms" in second.log
    assert second.metric("tastedrift_restored_records_total") == len(app.read("state-changelog"))
    second.stop()

    done(app.admin.delete_topics([app.topic(topic) for topic in Topic]))
    wait_for(lambda: not any(app.name in name for name in app.admin.list_topics(timeout=30).topics))
    third = app.worker(first.state).ready()
    assert "another changelog" in third.log
    app.send(VISITS)
    assert {profile["events"] for profile in app.wait_for_events(20).values()} == {1}


def test_a_missing_topic_is_one_clear_line(app):
    assert "start a worker" in app.refusal("tail", "drift-alerts")
    assert "drift-alerts" in refusal("tail", "alerts")
