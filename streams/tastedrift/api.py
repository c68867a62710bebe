"""The engine for Python programs: records or a data frame in, the pipeline's outputs out."""

import gc
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import orjson

from tastedrift.engine.local import LocalEngine
from tastedrift.engine.ranking import Ranker
from tastedrift.engine.store import MemoryStore
from tastedrift.errors import TastedriftError
from tastedrift.files.replace import replacing_in
from tastedrift.records.attributes import Attributes
from tastedrift.records.dead_letters import DeadLetter, dead_letter
from tastedrift.records.interactions import Batch, decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.records.outputs import DriftAlert, DriftEvent, HotTopics, Profile, Slot, Span
from tastedrift.records.rankings import Ranking, read_candidates
from tastedrift.records.refusals import Refusal
from tastedrift.records.times import from_seconds, parse_time
from tastedrift.settings import Settings

Records = Mapping[str, Any] | Iterable[Mapping[str, Any] | bytes] | Any
"""One record, several (as mappings or JSON bytes), or a Polars or pandas data frame."""


@dataclass
class Outputs:
    """What the pipeline would have published, as the dictionaries that `schemas/` describes."""

    profiles: dict[str, Profile | None] = field(default_factory=dict)
    """The current profile of each user who changed; None if they were forgotten or expired."""
    drift_events: list[DriftEvent] = field(default_factory=list)
    drift_alerts: list[DriftAlert] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)


class _Saved(msgspec.Struct, tag="tastedrift.Engine"):
    records: dict[bytes, bytes]
    catalog: dict[str, tuple[str, ...]]
    attributes: dict[str, Attributes]
    texts: dict[str, str]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records make no cycles, but very many objects for the collector to search."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Engine:
    """Keeps every user's state in memory. Use it from one thread at a time.

    `catalog` is a file, or items as records or a frame. Settings are given by name, as in
    `Engine(period="week")`, or together as a `Settings`.
    """

    def __init__(
        self,
        catalog: Records | str | Path | None = None,
        settings: Settings | None = None,
        **named: Any,
    ) -> None:
        if isinstance(named.get("model"), Path):
            named["model"] = str(named["model"])
        self.settings = Settings.of(asdict(settings) | named if settings else named)
        self._engine = LocalEngine(self.settings, Catalog(), MemoryStore())
        self._ranker = Ranker(self.settings, self._engine.catalog)
        if catalog is not None:
            self.add_items(catalog)

    def add_items(self, items: Records | str | Path) -> None:
        """Add or replace items. A bad one raises TastedriftError."""
        if isinstance(items, str | Path):
            from tastedrift.files.catalog import read_catalog

            items = read_catalog(Path(items), self.settings).whole().records.values()
        for index, record in enumerate(_as_json(items, self.settings)):
            try:
                self._engine.catalog.put(record)
            except Refusal as refusal:
                raise TastedriftError(f"item {index}: {refusal}") from None

    @_collector_paused()
    def process(self, interactions: Records, *, sort: bool = True) -> Outputs:
        """Apply interactions in time order or, with `sort=False`, as they come, like the worker."""
        settings = self.settings
        records = _as_json(interactions, settings, self._engine.catalog)
        now = from_seconds(time.time())
        batch = decode_interactions(records, settings.zone, settings.rating_max, now)
        if sort and len(records) > 1:
            batch = batch.in_time_order()
        outputs = self._run(batch)
        for index, refusal in batch.sorted_refusals():
            letter = dead_letter(refusal, {"index": index}, records[index])
            outputs.dead_letters.append(orjson.loads(letter))
        return outputs

    def advance(self, to: datetime | str | float) -> Outputs:
        """Move event time on, which closes the periods of users who have fallen silent."""
        try:
            until = parse_time(
                to.isoformat() if isinstance(to, datetime) else to, self.settings.zone
            )
        except Refusal as refusal:
            raise TastedriftError(refusal.detail) from None
        return self._run(Batch(), until)

    def profile(self, user_id: str | int) -> Profile | None:
        found: Profile | None = orjson.loads(
            self._engine.partition.describe(str(user_id)) or b"null"
        )
        return found

    def profiles(self) -> Iterator[Profile]:
        return map(orjson.loads, self._engine.partition.all_profiles())

    def interests(self, user_id: str | int, periods: int) -> Span | None:
        """The primary interests of the user's latest periods; None if they had no topic."""
        if periods < 1:
            raise TastedriftError("periods must be 1 or more")
        text = self._engine.partition.describe(str(user_id), min(periods, 2**31))
        found: Span | None = orjson.loads(text or b"null")
        return found

    def timeline(self, user_id: str | int) -> list[Slot]:
        """The weight and share of each of the user's topics, slot by slot, oldest first."""
        slots: list[Slot] = orjson.loads(self._engine.partition.timeline(str(user_id)) or b"[]")
        return slots

    def alerts(self, user_id: str | int) -> list[DriftAlert]:
        """The user's last five alerts, oldest first."""
        return [orjson.loads(alert) for alert in self._engine.partition.alerts(str(user_id))]

    def rank(self, user_id: str | int, candidates: Iterable[str | int]) -> Ranking:
        """Up to 1,000 items in the user's order, best first, with the reasons. Changes nothing."""
        if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable):
            raise TastedriftError("candidates must be a list of item ids")
        try:
            items = read_candidates(_encode({"items": list(candidates)}))
        except Refusal as refusal:
            raise TastedriftError(f"candidates: {refusal}") from None
        return self._ranker.rank(self._engine.partition, str(user_id), items)

    def hot_topics(self) -> HotTopics | None:
        """The words that rise among all users in the latest period; None without themes."""
        return next(iter(self._engine.partition.hot_topics()), None)

    def save(self, path: str | Path) -> None:
        """Write the users' state and the catalog to one file."""
        if counts := self._engine.partition.word_counts:
            self._engine.store.records |= counts.take_unsaved()
        catalog = self._engine.catalog
        saved = _Saved(
            self._engine.store.records, catalog.topics, catalog.attributes, catalog.texts
        )
        with replacing_in(Path(path).parent) as folder:
            (folder / Path(path).name).write_bytes(msgspec.msgpack.encode(saved))

    @classmethod
    def load(cls, path: str | Path, settings: Settings | None = None, **named: Any) -> "Engine":
        """Go on from a saved file. Pass its settings again; any that misread it are refused."""
        try:
            saved = msgspec.msgpack.decode(Path(path).read_bytes(), type=_Saved)
        except msgspec.DecodeError as error:
            raise TastedriftError(f"{path} is not a saved engine: {error}") from None
        except OSError as error:
            raise TastedriftError(f"{path}: {error.strerror}") from None
        engine = cls(None, settings, **named)
        catalog = engine._engine.catalog
        catalog.topics, catalog.attributes = saved.catalog, saved.attributes
        catalog.texts = saved.texts
        engine._engine = LocalEngine(engine.settings, catalog, MemoryStore(saved.records))
        return engine

    def _run(self, batch: Batch, until: int = 0) -> Outputs:
        outputs = Outputs()
        for results in self._engine.run(batch, until):
            for user, profile in results.profiles.items():
                outputs.profiles[user] = orjson.loads(profile or b"null")
            outputs.drift_events += [orjson.loads(event) for _, event in results.drift_events]
            outputs.drift_alerts += [orjson.loads(alert) for _, alert in results.drift_alerts]
        return outputs


def _as_json(records: Records, settings: Settings, catalog: Catalog | None = None) -> list[bytes]:
    """Interactions that go with a `catalog`, or else items."""
    if isinstance(records, Mapping | bytes):
        records = [records]
    elif isinstance(records, str | Path):
        raise TastedriftError("pass records or a data frame; `tastedrift run` reads log files")
    elif hasattr(records, "columns"):
        from tastedrift.files.catalog import beside
        from tastedrift.files.names import CATALOG, LOG
        from tastedrift.files.tables import from_frame, to_records

        if catalog:
            return to_records(from_frame(records), LOG, beside(catalog, settings))
        return to_records(from_frame(records), CATALOG, settings)
    return [record if isinstance(record, bytes) else _encode(record) for record in records]


def _encode(record: object) -> bytes:
    try:
        text = orjson.dumps(record, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)
    except TypeError:
        return ascii(record).encode()  # no JSON, so it becomes a dead letter
    return bytes(memoryview(text))  # orjson's own bytes keep kilobytes of spare room each


def _plain(value: Any) -> object:
    """What orjson does not know: pandas times, decimals, sets and other mappings."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.isoformat() if hasattr(value, "isoformat") else float(value)
