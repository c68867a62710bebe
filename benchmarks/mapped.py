"""CPU per event of the worker on existing topics, beside the same events in its own format."""

import json
from collections.abc import Callable
from contextlib import closing
from typing import Any

from confluent_kafka.admin import NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from benchmarks.measuring import IN_BULK, bench, cpu_seconds
from benchmarks.workloads import Workload, histories
from deploy.registry.apicurio import Apicurio
from tastedrift.records.times import SECOND, format_time
from tests.support.app import App
from tests.support.commands import wait_for

USERS, WARM_UP, EVENTS, ROUNDS = 5_000, 20_000, 200_000, 3

Event = dict[str, Any]
_NESTED = {"user_id": "who.id", "time": "ts", "item_id": "on.sku", "rating": "on.stars"}
_AVRO = {"user_id": "string", "time": "long", "item_id": "string", "rating": "double"}


def nested(event: Event) -> bytes:
    on = {"sku": event["item_id"], "stars": event["rating"]}
    return json.dumps({"who": {"id": event["user_id"]}, "ts": event["time"], "on": on}).encode()


def segment(event: Event) -> bytes:
    record = {
        "type": "track",
        "event": "Product Reviewed",
        "userId": event["user_id"],
        "anonymousId": "7f0c3a52-6a1e-4a0e-9d55-0c9f4d1b2e77",
        "timestamp": format_time(event["time"] * SECOND),
        "properties": {"product_id": event["item_id"], "rating": event["rating"]},
        "context": {
            "library": {"name": "analytics.js", "version": "5.2.0"},
            "page": {"path": "/films", "title": "Films", "url": "https://example.org/films"},
            "locale": "en-GB",
        },
    }
    return json.dumps(record).encode()


def avro(url: str) -> Callable[[Event], bytes]:
    fields = [{"name": name, "type": kind} for name, kind in _AVRO.items()]
    schema = json.dumps({"type": "record", "name": "Rating", "fields": fields})
    config = {"subject.name.strategy.type": "TOPIC"}
    serializer = AvroSerializer(SchemaRegistryClient({"url": url}), schema, conf=config)
    return lambda event: serializer(event, SerializationContext("ratings", MessageField.VALUE))


def microseconds(app: App, log: Workload, values: list[bytes], settings: dict[str, Any]) -> float:
    topic = app.topic(name := "theirs" if settings else "interactions")
    if settings:
        app.admin.create_topics([NewTopic(topic, 8)])[topic].result()
    worker = app.worker(**settings, input_topics=[topic] if settings else []).ready()
    app.send(log.items, "items", key="item_id")
    records, spent = [(key, value) for (key, _), value in zip(log.records, values, strict=True)], []
    for start, end in ((0, WARM_UP), (WARM_UP, WARM_UP + EVENTS)):
        app.send_pairs(records[start:end], name, IN_BULK)
        wait_for(lambda end=end: worker.metric("tastedrift_events_total") >= end, 600, interval=1)
        spent.append(cpu_seconds(worker.process.pid))
    assert not app.read("dead-letters")
    return 1e6 * (spent[1] - spent[0]) / EVENTS


if __name__ == "__main__":
    with bench() as (broker, folder, ratings), Apicurio(folder) as registry:
        log = histories(ratings, USERS, WARM_UP + EVENTS, days=90)
        events = [json.loads(value) for _, value in log.records]
        forms: dict[str, tuple[list[bytes], dict[str, Any]]] = {
            "own format": ([value for _, value in log.records], {}),
            "nested fields": (list(map(nested, events)), {"fields": _NESTED}),
            "Segment": (list(map(segment, events)), {"preset": "segment"}),
            "Avro": (list(map(avro(registry.url), events)), {"registry_url": registry.url}),
        }
        costs: dict[str, list[float]] = {name: [] for name in forms}
        for name in [*forms] * ROUNDS:
            with closing(App(broker.address, folder, partitions=8)) as app:
                costs[name].append(microseconds(app, log, *forms[name]))
    own = sorted(costs["own format"])[ROUNDS // 2]
    for name, found in costs.items():
        median = sorted(found)[ROUNDS // 2]
        each = ", ".join(f"{one:.1f}" for one in found)
        print(f"{name:<14}{median:6.1f} µs  {own / median:4.0%} of the speed  ({each})")
