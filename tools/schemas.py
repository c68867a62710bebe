"""schemas/: JSON Schema of each record, the topics as AsyncAPI, and the HTTP API as OpenAPI."""

import json
from importlib.metadata import version
from typing import Any

import msgspec
import yaml

from tastedrift.kafka.topics import CONFIGS, Topic
from tastedrift.records import outputs
from tastedrift.records.dead_letters import DeadLetter
from tastedrift.records.interactions import Interaction
from tastedrift.records.items import Item
from tastedrift.web.openapi import document

RECORDS: dict[Topic, tuple[str, Any]] = {
    Topic.INTERACTIONS: ("interaction", Interaction),
    Topic.ITEMS: ("item", Item),
    Topic.PROFILES: ("profile", outputs.Profile),
    Topic.DRIFT_EVENTS: ("drift-event", outputs.DriftEvent),
    Topic.DRIFT_ALERTS: ("drift-alert", outputs.DriftAlert),
    Topic.HOT_TOPICS: ("hot-topics", outputs.HotTopics),
    Topic.DEAD_LETTERS: ("dead-letter", DeadLetter),
}
_RECEIVED = (Topic.INTERACTIONS, Topic.ITEMS)


def generate() -> dict[str, str]:
    files = {f"schemas/{name}.json": _json_schema(shape) for name, shape in RECORDS.values()}
    return files | {
        "schemas/asyncapi.yaml": yaml.safe_dump(_asyncapi(), sort_keys=False),
        "schemas/openapi.json": _as_json(document()),
    }


def _as_json(schema: Any) -> str:
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def _json_schema(shape: Any) -> str:
    references, definitions = msgspec.json.schema_components(
        [shape] if isinstance(shape, type) else shape.__args__, ref_template="#/definitions/{name}"
    )
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the dialect that AsyncAPI 3 reads
        "oneOf": references,
        "definitions": definitions,
    }
    return _as_json(schema)


def _asyncapi() -> dict[str, Any]:
    channels, operations = {}, {}
    for topic, (name, _) in RECORDS.items():
        config = {"cleanup.policy": [CONFIGS[topic]["cleanup.policy"]]}
        channels[topic.value] = {
            "address": topic.of("{app}"),
            "parameters": {"app": {"description": "The --app option.", "default": "tastedrift"}},
            "messages": {name: {"payload": {"$ref": f"./{name}.json"}}},
            "bindings": {"kafka": {"topicConfiguration": config}},
        }
        action = "receive" if topic in _RECEIVED else "send"
        operations[f"{action}-{topic}"] = {
            "action": action,
            "channel": {"$ref": f"#/channels/{topic}"},
        }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "tastedrift",
            "version": version("tastedrift"),
            "description": "Subscribers must read with isolation.level=read_committed.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": channels,
        "operations": operations,
    }
