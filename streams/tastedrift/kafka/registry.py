"""Avro and JSON Schema behind a schema registry, in Confluent's wire format."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any

import msgspec
import orjson
from confluent_kafka.serialization import MessageField, SerializationContext
from msgspec import inspect

from tastedrift.errors import TastedriftError
from tastedrift.records import limits
from tastedrift.records.refusals import Refusal
from tastedrift.records.shapes import Member, kinds_of, member, members, shape_of
from tastedrift.settings import Settings

_TIMEOUT = 5
_BY_ID: dict[str, Any] = {"subject.name.strategy": lambda *_: None}  # reading needs no subject
_DRAFT = "http://json-schema.org/draft-07/schema#"  # the latest that every registry knows
_NO_SUCH_SCHEMA = 40403
_HEADER_BYTES = 5  # a zero, and the schema's id
_AVRO_NAMES = {
    inspect.StrType: "string",
    inspect.IntType: "long",
    inspect.FloatType: "double",
    inspect.BoolType: "boolean",
}


class RegistryUnavailable(TastedriftError):
    """The registry did not answer, or turned us away. No record is at fault: try them again."""


def is_framed(value: bytes | None) -> bool:
    return value is not None and len(value) > _HEADER_BYTES and value[0] == 0


class Registry:
    """Its methods block when they meet a schema for the first time, and may then raise
    RegistryUnavailable. Use it from one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        from confluent_kafka.schema_registry import SchemaRegistryClient

        if not settings.registry_url:
            raise TastedriftError(f"output_format {settings.output_format} needs a registry_url")
        config: dict[str, Any] = {"url": settings.registry_url, "timeout": _TIMEOUT}
        if settings.registry_username:
            login = f"{settings.registry_username}:{settings.registry_password}"
            config["basic.auth.user.info"] = login
        if settings.registry_ca_file:
            config["ssl.ca.location"] = settings.registry_ca_file
        try:
            self._client = SchemaRegistryClient(config | {"max.retries": 0})
        except (ValueError, OSError) as error:
            raise TastedriftError(f"the registry's settings cannot be used: {error}") from None
        self._format = settings.output_format
        self._readers: dict[bytes, Callable[[bytes], bytes]] = {}
        self._writers: dict[str, Callable[[bytes], bytes]] = {}

    def to_json(self, values: Sequence[bytes | None]) -> list[bytes | Refusal | None]:
        """Values that are not in the wire format stay as they are."""
        heads = [value[:_HEADER_BYTES] if value and is_framed(value) else b"" for value in values]
        readers = {head: self._reader(head) for head in set(heads) if head}
        return [
            _read(readers[head], value) if head and value else value
            for head, value in zip(heads, values, strict=True)
        ]

    def writer(self, topic: str, declared: Any) -> Callable[[bytes], bytes]:
        """Turns the JSON of an output into `output_format`, under the subject `<topic>-value`."""
        if topic not in self._writers:
            self._writers[topic] = self._new_writer(topic, declared)
        return self._writers[topic]

    def _reader(self, head: bytes) -> Callable[[bytes], bytes] | Refusal:
        from confluent_kafka.schema_registry.json_schema import JSONDeserializer

        if head in self._readers:
            return self._readers[head]
        number = int.from_bytes(head)
        try:
            schema = self._client.get_schema(number)
        except Exception as error:
            if getattr(error, "error_code", None) == _NO_SUCH_SCHEMA:
                return Refusal("malformed", f"the registry has no schema {number}")
            _raise_if_unavailable(error)
            raise RegistryUnavailable(f"no schema registry answers: {error!r:.300}") from None
        if schema.schema_type == "JSON":
            # The mapping checks what it takes; the rest of a record is its sender's business.
            self._readers[head] = JSONDeserializer(
                None, None, self._client, _BY_ID | {"validate": False}, json_decode=bytes
            )
        elif schema.schema_type in (None, "AVRO"):
            avro = self._avro_reader(schema)
            self._readers[head] = lambda value: msgspec.json.encode(avro(value))
        else:
            return Refusal("malformed", f"schema {number} is neither Avro nor JSON Schema")
        return self._readers[head]

    def _avro_reader(self, schema: Any) -> Callable[[bytes], Any]:
        """The client's reader expands the schema anew for each value, which takes longer than
        reading it. So that is left with whatever is not a record that stands by itself."""
        import fastavro
        from confluent_kafka.schema_registry.avro import AvroDeserializer

        with suppress(Exception):  # the client will say what is wrong with the schema
            parsed = fastavro.parse_schema(orjson.loads(schema.schema_str))
            if isinstance(parsed, dict) and parsed["type"] == "record":
                return lambda value: fastavro.schemaless_reader(
                    BytesIO(value[_HEADER_BYTES:]), parsed, None
                )
        reader: Callable[[bytes], Any] = AvroDeserializer(self._client, conf=_BY_ID)
        return reader

    def _new_writer(self, topic: str, declared: Any) -> Callable[[bytes], bytes]:
        from confluent_kafka.schema_registry.avro import AvroSerializer
        from confluent_kafka.schema_registry.json_schema import JSONSerializer

        name = topic.rpartition(".")[2].title().replace("-", "")
        context = SerializationContext(topic, MessageField.VALUE)
        config: dict[str, Any] = {"subject.name.strategy.type": "TOPIC"}
        parse: Callable[[bytes], Any]
        if self._format == "avro":
            text = orjson.dumps(avro_schema(shape_of(declared), f"tastedrift.{name}")).decode()
            serializer, parse = AvroSerializer(self._client, text, conf=config), orjson.loads
        else:
            kinds, parts = msgspec.json.schema_components(
                kinds_of(declared), ref_template="#/definitions/{name}"
            )
            text = orjson.dumps({"$schema": _DRAFT, "anyOf": kinds, "definitions": parts}).decode()
            config["validate"] = False
            serializer = JSONSerializer(text, self._client, conf=config, json_encode=bytes)
            parse = bytes

        def write(value: bytes) -> bytes:
            try:
                return serializer(parse(value), context)  # type: ignore[no-any-return]
            except Exception as error:
                _raise_if_unavailable(error)
                raise

        return write


def avro_schema(shape: Member, name: str) -> Any:
    kind = shape.type
    schema: Any
    if isinstance(kind, inspect.TypedDictType):
        fields = [
            {"name": field, "type": avro_schema(one, f"{name}_{field}")}
            | ({"default": None} if one.nullable else {})
            for field, one in members(kind).items()
        ]
        schema = {"type": "record", "name": name, "fields": fields}
    elif isinstance(kind, inspect.ListType):
        schema = {"type": "array", "items": avro_schema(member(kind.item_type), name)}
    elif isinstance(kind, inspect.DictType):
        schema = {"type": "map", "values": avro_schema(member(kind.value_type), name)}
    else:
        schema = _AVRO_NAMES[type(kind)]
    return ["null", schema] if shape.nullable else schema


def _read(reader: Callable[[bytes], bytes] | Refusal, value: bytes) -> bytes | Refusal:
    if isinstance(reader, Refusal):
        return reader
    if len(value) > limits.RECORD_BYTES:
        return Refusal("too-large", f"{len(value):,} bytes; the limit is {limits.RECORD_BYTES:,}")
    try:
        return reader(value)
    except Exception as error:  # Avro's readers fail in many ways on bytes that do not fit
        _raise_if_unavailable(error)
        return Refusal("malformed", f"does not fit its schema: {error!r:.200}")


def _raise_if_unavailable(error: Exception) -> None:
    """The client raises its own error for an answer, and passes on those of its HTTP library."""
    from confluent_kafka.schema_registry.error import SchemaRegistryError

    if isinstance(error, SchemaRegistryError):
        raise RegistryUnavailable(f"the schema registry answers: {error!s:.300}") from None
    if type(error).__module__.startswith("httpx"):
        raise RegistryUnavailable(f"cannot reach the schema registry: {error!s:.300}") from None
