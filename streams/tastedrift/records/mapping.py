"""Other people's records become ours, a column at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, repeat, zip_longest
from typing import Any, TypedDict, get_args

import msgspec

from tastedrift.records.dates import in_iso
from tastedrift.records.interactions import FORGET
from tastedrift.records.paths import Joined, Path, Several, Source, descend, parse_source, paths_in
from tastedrift.records.presets import ITEM_PRESETS, LOG_PRESETS, Document, Preset
from tastedrift.records.refusals import Refusal, decode_each
from tastedrift.records.settings import InputSettings, ItemField, LogField
from tastedrift.records.topics import LEVEL

Column = list[Any]
Columns = dict[str, Column]
LOG_FIELDS: tuple[str, ...] = get_args(LogField)
ITEM_FIELDS: tuple[str, ...] = get_args(ItemField)
CLUES = ("item_id", "topics", "text")

_UNSET = ("", "(not set)")
_PLAIN = {str, int, float, type(None)}
_ENCODER = msgspec.json.Encoder(enc_hook=str)


@dataclass
class Mapping:
    sources: dict[str, Source]
    settings: InputSettings
    preset: Preset | None = None

    @classmethod
    def of_log(cls, settings: InputSettings) -> "Mapping":
        """Fields that neither `fields` nor the preset places have their own names."""
        preset = LOG_PRESETS.get(settings.preset or "")
        return cls(_sources(LOG_FIELDS, preset, settings.fields.items()), settings, preset)

    @classmethod
    def of_items(cls, settings: InputSettings) -> "Mapping":
        preset = ITEM_PRESETS.get(settings.item_preset or "")
        return cls(_sources(ITEM_FIELDS, preset, settings.item_fields.items()), settings, preset)

    @property
    def roots(self) -> frozenset[str]:
        """The top-level names that it reads."""
        return frozenset(str(p[0]) for source in self.sources.values() for p in paths_in(source))

    def parse(
        self,
        values: Sequence[bytes | None],
        around: Sequence[Document] | None = None,
        whole: bool = False,
    ) -> tuple[list[Document], Sequence[int], list[tuple[int, Refusal]]]:
        """The documents, their positions, and the refusals. `around` adds keys to each one.

        Unless `whole`, they may lack the keys that the mapping does not read.
        """
        unwrap = self.preset and self.preset.unwrap
        documents, positions, refused = decode_each(
            _decoder(None if unwrap or whole else self.roots), values
        )
        if around:
            for document, position in zip(documents, positions, strict=True):
                document.update(around[position])
        if not unwrap:
            return documents, positions, refused
        rows, kept = [], []
        for document, position in zip(documents, positions, strict=True):
            try:
                rows.append(unwrap(document))
                kept.append(position)
            except Refusal as refusal:
                refused.append((position, refusal.with_traceback(None)))
        return rows, kept, refused

    def pick(self, documents: list[Document]) -> Columns:
        return self.columns(lambda name: list(map(dict.get, documents, repeat(name))))

    def columns(self, column_named: Callable[[str], Column | None]) -> Columns:
        """Our fields, from the columns of the top-level names. Empty ones are left out."""

        found: dict[Path, Column | None] = {}

        def follow(path: Path) -> Column | None:
            if path not in found:
                if len(path) == 1:
                    values = column_named(str(path[0]))
                else:
                    values = (parent := follow(path[:-1])) and descend(parent, path[-1])
                is_empty = not values or (values[0] is None and values.count(None) == len(values))
                found[path] = None if is_empty else values
            return found[path]

        columns: Columns = {}
        for name, source in self.sources.items():
            for several in source:
                if name in columns and all(columns[name]):
                    break
                if values := self._several(name, several, follow):
                    pairs = zip(columns.get(name, ()), values, strict=False)
                    columns[name] = [b if a is None else a for a, b in pairs] or values
        if "time" in columns and (order := self.settings.time_format):
            columns["time"] = in_iso(columns["time"], order)
        return columns

    def interactions_among(
        self, columns: Columns, places: Sequence[int]
    ) -> tuple[Columns, Sequence[int]]:
        """The columns and places of the rows that are not passed over."""
        only = self.settings.event_types
        unwanted = (self.preset and self.preset.no_interest) or frozenset()
        if not only and not unwanted:
            return columns, places
        types = columns.get("type") or [None] * len(places)
        if only:
            wanted = [kind in only or kind == FORGET for kind in types]
        else:
            clues = [columns[name] for name in CLUES if name in columns]
            about = [False] * len(places)
            for clue in clues:
                about = [a or b is not None for a, b in zip(about, clue, strict=True)]
            pairs = zip(about, types, strict=True)
            wanted = [kind not in unwanted if clue else kind == FORGET for clue, kind in pairs]
        if all(wanted):
            return columns, places
        kept = {name: list(compress(values, wanted)) for name, values in columns.items()}
        return kept, list(compress(places, wanted))

    def _several(
        self, name: str, several: Several, follow: Callable[[Path], Column | None]
    ) -> Column | None:
        parts = {joined: one for joined in several if (one := self._joined(name, joined, follow))}
        if not parts:
            return None
        if name == "attributes":
            keys = [str(joined[-1][-1]) for joined in parts]
            return [_attributes(keys, row) for row in zip(*parts.values(), strict=True)]
        if len(parts) == 1:
            return next(iter(parts.values()))
        return [_flat(row) for row in zip(*parts.values(), strict=True)]

    def _joined(
        self, name: str, joined: Joined, follow: Callable[[Path], Column | None]
    ) -> Column | None:
        if not (parts := list(filter(None, map(follow, joined)))):
            return None
        separator = self.settings.topic_separator or "|"
        if len(parts) == 1:
            return _tidy(name, parts[0], separator)
        if name == "topics":
            return [_topics_of_levels(row, separator) for row in zip(*parts, strict=True)]
        return [_sentence(row) for row in zip(*parts, strict=True)]


def to_json(columns: Columns, count: int) -> list[bytes]:
    """One JSON object for each row, without its nulls."""
    if not columns or not count:
        return [b"{}"] * count
    rows = list(map(_row_type(tuple(columns)), *columns.values()))
    return _ENCODER.encode_lines(rows).split(b"\n")[:-1]


def _sources(
    names: Sequence[str], preset: Preset | None, given: Iterable[tuple[str, Any]]
) -> dict[str, Source]:
    written = (preset.fields if preset else {name: name for name in names}) | dict(given)
    return {name: parse_source(written[name]) for name in names if written.get(name)}


@cache
def _decoder(keys: frozenset[str] | None) -> msgspec.json.Decoder[Document]:
    """Keys that no field needs are skipped, which is faster than building their values."""
    if keys is None:
        return msgspec.json.Decoder(Document)
    return msgspec.json.Decoder(TypedDict("Record", dict.fromkeys(keys, Any), total=False))  # type: ignore[operator]


@cache
def _row_type(names: tuple[str, ...]) -> type[msgspec.Struct]:
    fields = [(name, Any, None) for name in names]
    return msgspec.defstruct("Row", fields, omit_defaults=True, gc=False)


def _tidy(name: str, values: Column, separator: str) -> Column:
    if name == "attributes":
        return values
    kinds = set(map(type, values))
    if (
        kinds <= _PLAIN
        and str in kinds
        and ("(not set)" in values or (not all(values) and "" in values))
    ):
        values = [None if value in _UNSET else value for value in values]
    if name == "topics" and (separator != "|" or not kinds <= {str, type(None)}):
        return [_topic_names(value, separator) for value in values]
    if name in ("type", "text", "comment") and not kinds <= {str, type(None)}:
        return [_sentence(value if type(value) is list else [value]) for value in values]
    if name == "time" and not kinds <= _PLAIN:  # a typed table's nested times, or decimals
        return [value if type(value) in _PLAIN else str(value) for value in values]
    if not kinds <= _PLAIN:
        return [_flat(v) if type(v) is list else None if v in _UNSET else v for v in values]
    return values


def _flat(values: Iterable[Any]) -> list[Any] | None:
    flat: list[Any] = []
    for value in values:
        if type(value) is list:
            flat += _flat(value) or ()
        elif value is not None and value not in _UNSET:
            flat.append(value)
    return flat or None


def _topic_names(value: Any, separator: str) -> list[Any] | None:
    names = _flat(value.split(separator) if type(value) is str else [value])
    return names and [str(name) if type(name) in (int, float) else name for name in names]


def _topics_of_levels(levels: Sequence[Any], separator: str) -> list[Any] | None:
    """Several values of a level go side by side with those of the others, and a single one with
    all of them: `A|B` over `x|y` over `z` is `A > x > z` and `B > y > z`."""
    parts = [v.split(separator) if type(v) is str and separator in v else v for v in levels]
    if lists := [part for part in parts if type(part) is list]:
        count = max(map(len, lists))
        spread = (part if type(part) is list else [part] * count for part in parts)
        return _flat(_topics_of_levels(one, separator) for one in zip_longest(*spread))
    names = _topic_names(parts, separator)
    return [LEVEL.join(names)] if names and set(map(type, names)) == {str} else names


def _sentence(parts: Iterable[Any]) -> str | None:
    return " ".join(map(str, _flat(parts) or ())) or None


def _attributes(keys: list[str], values: Sequence[Any]) -> Any:
    merged: Document = {}
    for key, value in zip(keys, values, strict=True):
        if value is not None:
            merged |= value if type(value) is dict else {key: value}
    return merged or None
