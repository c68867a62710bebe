"""Records of topics that are not ours, read by the mapping and the schema registry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import msgspec

from tastedrift.kafka.registry import Registry, is_framed
from tastedrift.records.dead_letters import Headers
from tastedrift.records.interactions import Batch, decode_interactions, from_columns, in_parts
from tastedrift.records.items import Catalog, decode_item
from tastedrift.records.mapping import Mapping, to_json
from tastedrift.records.presets import DELETED, HEADERS, Document
from tastedrift.records.refusals import Refusal, in_input_order
from tastedrift.settings import Settings

Refused = list[tuple[int, Refusal]]
KEY, TIMESTAMP = "$key", "$timestamp"


class Record(Protocol):
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def headers(self) -> Headers: ...


class Received(NamedTuple):
    """A Record, made from a message of confluent-kafka."""

    key: bytes | None
    value: bytes | None
    timestamp: int
    headers: Headers

    @classmethod
    def of(cls, message: Any) -> "Received":
        try:
            headers = message.headers() or ()
        except (SystemError, UnicodeDecodeError):  # a name that is not UTF-8
            headers = ()
        return cls(message.key(), message.value(), message.timestamp()[1], headers)


@dataclass
class Taken:
    batch: Batch
    """Its positions, and those of its refusals, are indexes into the records."""
    passed_over: int
    """Records that are no interactions, such as a page view with no product."""


class Intake:
    """Raises TastedriftError for a bad mapping. Its methods may block on the registry, and raise
    RegistryUnavailable before they have changed anything."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._log, self._items = Mapping.of_log(settings), Mapping.of_items(settings)
        self._registry = Registry(settings) if settings.registry_url else None

    def interactions(self, records: Sequence[Record], now: int) -> Taken:
        parts, passed_over = [], 0
        for part in in_parts(len(records)):
            some = self._interactions(records[part.start : part.stop], now)
            parts.append(some.batch.placed(part))
            passed_over += some.passed_over
        return Taken(Batch.joined(parts), passed_over)

    def _interactions(self, records: Sequence[Record], now: int) -> Taken:
        mapping, rules = self._log, (self._settings.zone, self._settings.rating_max, now)
        documents, parsed, refused = self.parse(mapping, records)
        columns, positions = mapping.interactions_among(mapping.pick(documents), parsed)
        batch = from_columns(columns, *rules) or decode_interactions(
            to_json(columns, len(positions)), *rules
        )
        batch.placed(positions).refused += refused
        return Taken(batch, len(parsed) - len(positions))

    def items(self, records: Sequence[Record], catalog: Catalog | None = None) -> Refused:
        """Apply the changes to `catalog`, in order, or without one just check them."""
        keys = self.as_json([record.key if record.value is None else None for record in records])
        documents, positions, refused = self.parse(self._items, records)
        values = to_json(self._items.pick(documents), len(documents))
        changes = {
            position: (value, document.get(DELETED) is True)
            for position, value, document in zip(positions, values, documents, strict=True)
        }
        refused = [(at, why) for at, why in refused if records[at].value is not None]
        for position, key in enumerate(keys):
            if isinstance(key, Refusal):
                refused.append((position, key))
            elif key is not None:
                changes[position] = (self._item_keyed(key), True)
        for position, (value, deleted) in sorted(changes.items()):
            try:
                item_id, _ = decode_item(value)
            except Refusal as refusal:
                refused.append((position, refusal.with_traceback(None)))
                continue
            if catalog and deleted:
                catalog.delete(item_id)
            elif catalog:
                catalog.put(value)
        return in_input_order(refused)

    def as_json(self, values: Sequence[bytes | None]) -> Sequence[bytes | Refusal | None]:
        """Values in the registry's wire format as JSON, and the others as they are."""
        return self._registry.to_json(values) if self._registry else values

    def parse(
        self, mapping: Mapping, records: Sequence[Record], whole: bool = False
    ) -> tuple[list[Document], Sequence[int], Refused]:
        """`Mapping.parse`, for Kafka records."""
        read = self.as_json([record.value for record in records])
        values: Any = read
        if self._registry:
            values = [None if isinstance(value, Refusal) else value for value in read]
        documents, positions, refused = mapping.parse(values, self._around(mapping, records), whole)
        for index, (position, _) in enumerate(refused):
            if isinstance(value := read[position], Refusal):
                refused[index] = position, value
            elif is_framed(value):
                why = "the record is in a schema registry's wire format; set registry_url"
                refused[index] = position, Refusal("malformed", why)
        return documents, positions, refused

    def _around(self, mapping: Mapping, records: Sequence[Record]) -> list[Document] | None:
        """What the mapping takes from each Kafka record outside its value."""
        roots, parts = mapping.roots, dict[str, Sequence[Any]]()
        if TIMESTAMP in roots:
            parts[TIMESTAMP] = [r.timestamp if r.timestamp > 0 else None for r in records]
        if KEY in roots:
            parts[KEY] = list(map(_key, self.as_json([record.key for record in records])))
        if HEADERS in roots or (mapping is self._log and self._settings.preset == "cloudevents"):
            parts[HEADERS] = [{name: _text(value) for name, value in r.headers} for r in records]
        rows = zip(*parts.values(), strict=True)
        return [dict(zip(parts, row, strict=True)) for row in rows] or None

    def _item_keyed(self, key: bytes) -> bytes:
        """The item that a tombstone's key names: as a text, or as a row's primary key."""
        found = _key(key)
        if isinstance(found, dict):
            row = found.get("payload", found) if "schema" in found else found
            if isinstance(row, dict):
                only = list(row.values()) if len(row) == 1 else [None]
                found = self._items.pick([row]).get("item_id", only)[0]
            else:
                found = row
        return msgspec.json.encode({"item_id": found})


def _key(key: bytes | Refusal | None) -> Any:
    if not isinstance(key, bytes):
        return None
    try:
        return msgspec.json.decode(key) if key[:1] in (b"{", b'"') else _text(key)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _text(key)


def _text(value: bytes | None) -> str | None:
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return None
