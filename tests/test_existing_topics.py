"""Topics that exist already, on Apache Kafka: presets, the mapping, and Apicurio Registry."""

import json
import socket
import threading
from contextlib import ExitStack, closing, suppress
from datetime import datetime

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from deploy.kafka.broker import free_port
from deploy.registry.apicurio import Apicurio
from tastedrift import Engine, Settings
from tastedrift.kafka.registry import Registry, RegistryUnavailable
from tastedrift.records import outputs
from tests.formats import CHANGES, EVENTS, STORY
from tests.support.app import App
from tests.support.commands import run, wait_for, write_lines

BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}
CLICK = {
    "type": "record",
    "name": "Click",
    "fields": [
        {"name": "customer_id", "type": "string"},
        {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "categories", "type": ["null", {"type": "array", "items": "string"}]},
    ],
}
CLICKS = [{"customer_id": e["user_id"], "ts": e["time"], "categories": e["topics"]} for e in STORY]


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Apicurio(tmp_path_factory.mktemp("registry")) as started:
        yield started


def publish(app, name, *records):
    """Into a topic of one partition. A record is a value, or the arguments of `produce`."""
    if app.topic(name) not in app.admin.list_topics(timeout=60).topics:
        kept = {"retention.ms": "-1"}  # some records are stamped with times long past
        app.admin.create_topics([NewTopic(app.topic(name), 1, config=kept)])[
            app.topic(name)
        ].result()
    producer = Producer(app.client)
    for record in records:
        producer.produce(
            app.topic(name), **({"value": record} if type(record) is bytes else record)
        )
    assert producer.flush(60) == 0
    return app.topic(name)


def as_json(records):
    return [json.dumps(record).encode() for record in records]


def in_binary_mode(event):
    headers = {f"ce_{name}": value for name, value in event.items() if name != "data"}
    return {"value": json.dumps(event["data"]), "headers": headers}


def test_each_preset_tells_the_story(broker, tmp_path):
    with ExitStack() as stack:
        apps = {p: stack.enter_context(closing(App(broker.address, tmp_path))) for p in EVENTS}
        for preset, app in apps.items():
            records = as_json(EVENTS[preset])
            if preset == "cloudevents":
                records[1] = in_binary_mode(EVENTS[preset][1])
            app.worker(preset=preset, input_topics=[publish(app, "theirs", *records)], partitions=1)
        for app in apps.values():
            app.workers[0].ready()
            assert app.wait_for_events(3) == Engine().process(STORY).profiles
            assert not app.values("dead-letters")


def test_check_finds_a_mapping_that_the_worker_runs_on_a_debezium_catalog(app, tmp_path):
    tombstone = {"key": json.dumps({"schema": {}, "payload": {"id": 3}})}
    third = {"op": "c", "after": {"id": 3, "category": "Toys"}}
    products = publish(app, "products", *as_json([*CHANGES, third]), tombstone, b"junk")
    views = [{"visitor": {"id": "u"}, "product": {"id": item}} for item in (1, 2, 3, 1)]
    stamped = ({"value": value, "timestamp": 1_700_000_000_000} for value in as_json(views))
    saved, catalog = tmp_path / "saved.toml", {"items_topic": products, "item_preset": "debezium"}
    done = app.command(
        "check", "--topic", publish(app, "views", *stamped), "--save", saved, **catalog
    )
    assert "33.3% of them in the catalog" in done.stdout and "$timestamp" in done.stdout

    app.worker(config=saved).ready()
    plain = [{"user_id": "u", "time": 1_700_000_000, "topics": "Food > Tea"}] * 2
    assert app.wait_for_events(2) == Engine().process(plain).profiles
    letters = wait_for(lambda: len(found := app.values("dead-letters")) == 3 and found)
    assert {(one["reason"], one["value"]) for one in letters} == {
        ("malformed", "junk"),
        *(("unknown-item", json.dumps(view)) for view in views[1:3]),
    }


def test_a_folder_in_other_formats_replays_as_it_runs(app, tmp_path):
    (folder := tmp_path / "export").mkdir()
    write_lines(folder / "a.json", EVENTS["ga4"])
    (folder / "b.csv").write_text("Customer;Date;Genre\n007;25/03/2024;Toys\n007;1;2;3\n")
    app.worker(partitions=1)
    assert "passed over" in app.command("replay", folder, "--wait", partitions=1).stdout
    replayed = app.outputs()
    assert replayed == run(folder, tmp_path / "out")
    assert replayed.profiles["007"]["events"] == 3
    assert replayed.dead_letters[0]["origin"] == {"file": str(folder / "b.csv"), "line": 3}


def relay(listener, port):
    """Passes each connection on to the registry."""

    def copy(source, target):
        with suppress(OSError), source:
            while data := source.recv(65_536):
                target.sendall(data)

    with suppress(OSError):
        while True:
            pair = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for ends in (pair, pair[::-1]):
                threading.Thread(target=copy, args=ends, daemon=True).start()


def test_the_worker_waits_for_the_registry_then_reads_and_writes_through_it(app, registry):
    client = SchemaRegistryClient({"url": registry.url})
    avro = AvroSerializer(client, json.dumps(CLICK), conf=BY_TOPIC)
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    by_schema = JSONSerializer(json.dumps(schema), client, conf=BY_TOPIC)
    first, second = (SerializationContext(app.topic(n), MessageField.VALUE) for n in "ab")
    typed = [click | {"ts": datetime.fromisoformat(click["ts"])} for click in CLICKS]
    values = [avro(typed[0], first), by_schema(CLICKS[1], second), avro(typed[2], first)]
    topic = publish(app, "clicks", b"\0\0\0\xff\xffunknown", values[0][:8], *values)

    port = free_port()
    worker = app.worker(
        input_topics=[topic],
        fields={"user_id": "customer_id", "time": "ts", "topics": "categories"},
        registry_url=registry.url.replace(str(registry.port), str(port)),
        output_format="avro",
        partitions=1,
    )
    wait_for(lambda: "cannot reach the schema registry" in worker.log)
    assert not app.read("dead-letters") and not app.read("profile-updates")

    with socket.create_server(("127.0.0.1", port)) as listener:
        threading.Thread(target=relay, args=(listener, registry.port), daemon=True).start()
        latest = wait_for(lambda: len(found := app.latest("profile-updates")) == 2 and found)
    read, story = AvroDeserializer(client, conf=BY_TOPIC), Engine().process(STORY).profiles
    assert {key.decode(): without_nulls(read(v)) for key, v in latest.items()} == without_nulls(
        story
    )
    assert [letter["detail"][:23] for letter in app.values("dead-letters")] == [
        "the registry has no sch",
        "does not fit its schema",
    ]


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(one) for key, one in value.items() if one is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("form", ["avro", "json-schema"])
def test_every_output_is_read_back_by_the_registrys_own_client(registry, form):
    log = [{"user_id": "u", "time": n * 86_400, "topics": "AB"[n // 100]} for n in range(200)]
    made = Engine().process(log)
    client = SchemaRegistryClient({"url": registry.url})
    read = (
        AvroDeserializer(client, conf=BY_TOPIC)
        if form == "avro"
        else JSONDeserializer(None, None, client, BY_TOPIC)
    )
    ours = Registry(Settings(registry_url=registry.url, output_format=form))
    for name, shape, records in (
        ("profiles", outputs.Profile, list(made.profiles.values())),
        ("events", outputs.DriftEvent, made.drift_events),
        ("alerts", outputs.DriftAlert, made.drift_alerts),
    ):
        context = SerializationContext(f"{form}.{name}", MessageField.VALUE)
        write = ours.writer(f"{form}.{name}", shape)
        again = [read(write(value), context) for value in as_json(records)]
        assert records and without_nulls(again) == without_nulls(records)


def test_an_address_that_is_no_registry_blames_no_record(registry):
    lost = Registry(Settings(registry_url=f"{registry.url}/elsewhere"))
    with pytest.raises(RegistryUnavailable):
        lost.to_json([b"\0\0\0\0\1x"])
