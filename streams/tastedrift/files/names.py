"""Which column is which field: as the settings say, or by its usual names."""

import logging
import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from tastedrift.errors import TastedriftError
from tastedrift.records.mapping import ITEM_FIELDS, LOG_FIELDS, Mapping
from tastedrift.records.paths import Joined, Path, Source, parse_source, paths_in, write_source
from tastedrift.records.presets import ITEM_PRESETS, LOG_PRESETS, Preset
from tastedrift.records.settings import InputSettings

_ITEM = "itemid productid movieid articleid bookid videoid trackid songid contentid postid"
_OTHER_ITEM = "sku asin isbn stockcode item product movie businessid"
_TOPICS = "topics topic genres genre categories category productcategory itemcategory categoryname"
_LEVEL = re.compile(r"(.*?)(?:l|level)?(\d)")
_NESTING = 3


class MissingField(TastedriftError):
    def __init__(self, message: str, missing: int, found: int) -> None:
        super().__init__(message)
        self.missing, self.found = missing, found


@dataclass(frozen=True)
class Shape:
    """The fields of a log or a catalog. A field's usual names come in groups, likeliest first."""

    fields: tuple[str, ...]
    required: tuple[str, ...]
    usual: dict[str, tuple[str, ...]]
    presets: dict[str, Preset]
    prefix: str
    """Of its settings and options."""

    @property
    def option(self) -> str:
        return f"--{self.prefix.replace('_', '-')}field"

    def given(self, settings: InputSettings) -> dict[str, str | tuple[str, ...]]:
        return dict(getattr(settings, f"{self.prefix}fields"))

    def name_of(self, preset: Preset | None) -> str | None:
        return next((name for name, one in self.presets.items() if one is preset), None)

    def preset_for(self, settings: InputSettings, keys: Iterable[str]) -> Preset | None:
        """The one in the settings, or else the one whose marks are among these top-level keys."""
        if name := getattr(settings, f"{self.prefix}preset"):
            return self.presets[name]
        present = set(keys)
        if self is LOG and present >= set(self.required):  # our own format
            return None
        marked = (p for p in self.presets.values() if any(mark <= present for mark in p.marks))
        return next(marked, None)


LOG = Shape(
    LOG_FIELDS,
    ("user_id", "time"),
    {
        "user_id": (
            "userid customerid visitorid memberid clientid accountid reviewerid householdid uid",
            "user customer username visitor userpseudoid anonymousid",
        ),
        "time": (
            "time timestamp datetime eventtime eventtimestamp ts occurredat unixreviewtime",
            "date createdat eventdate orderdate invoicedate purchasedate transactiondate",
        ),
        "item_id": (f"{_ITEM} itemids", _OTHER_ITEM),
        "topics": (_TOPICS,),
        "type": ("eventtype", "type", "event eventname action"),
        "rating": ("rating", "stars"),
        "text": ("text", "query searchterm"),
        "comment": ("comment", "review reviewtext"),
        "comment_level": ("commentlevel",),
        "shown": ("shown", "impression"),
        "event_id": ("eventid",),
    },
    LOG_PRESETS,
    "",
)
CATALOG = Shape(
    ITEM_FIELDS,
    ("item_id",),
    {
        "item_id": (_ITEM, "id", _OTHER_ITEM),
        "topics": (_TOPICS, "department tags class"),
        "title": ("title", "movietitle", "productname", "itemname", "name"),
        "text": ("text", "productdescription", "description"),
        "attributes": ("attributes",),
    },
    ITEM_PRESETS,
    "item_",
)


def find_mapping(
    shape: Shape,
    names: Sequence[Path],
    settings: InputSettings,
    preset: Preset | None = None,
    all_names: bool = True,
) -> Mapping:
    """Raises MissingField, or TastedriftError where two columns could be one field.

    A header has `all_names`; in records, a key may yet turn up.
    """
    given = shape.given(settings)
    placed = (preset.fields if preset else {}) | given
    sources = {name: _bound(source, names) for name, source in placed.items()}
    taken = {path for name in given for path in paths_in(sources[name])}
    free = [path for path in names if path not in taken]
    rivals = {}
    for name in () if preset else (name for name in shape.fields if name not in given):
        if found := usual_columns(shape, name, free):
            rivals[name] = found
            sources[name] = tuple((_with_levels(name, path, free),) for path in found)

    roots = {path[0] for path in names}
    needed = [*shape.required, *(name for name in given if all_names and given[name])]
    if missing := [
        n for n in needed if not any(p[0] in roots for p in paths_in(sources.get(n, ())))
    ]:
        what = f"{given[missing[0]]!r}, which is set as " if missing[0] in given else "for "
        of_preset = f" of the preset {shape.name_of(preset)}" if preset else ""
        raise MissingField(
            f"no column {what}{missing[0]}{of_preset} among {_listed(names, ', '):.300}; "
            f"name it with {shape.option} {missing[0]}=COLUMN",
            len(missing),
            len(rivals),
        )
    if shape is LOG and settings.catalog_has_topics and sources.get("item_id"):
        guessed = rivals.get("topics", ())
        if guessed and _key(guessed[0]) not in ("topics", "topic"):
            del rivals["topics"]
            _say_left_out(written("topics", sources.pop("topics"))[0])
    for name, found in rivals.items():
        spellings = {_key(path) for path in found}
        if len(found if all_names else spellings) > 1:
            raise TastedriftError(
                f"columns {_listed(found, ' and ')} could both be {name}; "
                f"choose with {shape.option} {name}=COLUMN"
            )
    return Mapping({n: sources[n] for n in shape.fields if sources.get(n)}, settings, preset)


@cache
def _say_left_out(column: str) -> None:
    logging.getLogger(__name__).warning(
        "Topics come from the catalog; for the log's own, pass --field %s",
        shlex.quote(f"topics={column}"),
    )


def names_in(documents: Iterable[Any], above: Path = ()) -> list[Path]:
    """The places of the values in these records."""
    values: dict[str, list[Any]] = {}
    for document in documents:
        for key, value in document.items():
            values.setdefault(key, []).append(value)
    names: list[Path] = []
    for key, some in values.items():
        nested = [value for value in some if type(value) is dict]
        inner = key != "attributes" and len(above) < _NESTING and names_in(nested, (*above, key))
        names += inner or [(*above, key)]
    return names


def written(name: str, source: Source) -> list[str]:
    """A field's place as the settings write it."""
    return write_source(source, " > " if name == "topics" else " + ")


def places_of(mapping: Mapping) -> dict[Any, Any]:
    """The `fields` setting that gives this mapping."""
    ways = {name: written(name, source) for name, source in mapping.sources.items()}
    return {name: one if len(one) > 1 else one[0] for name, one in ways.items() if one != [name]}


def _named(key: str, names: Sequence[Path]) -> Path | None:
    return next((path for path in names if _key(path) == key), None)


def usual_columns(shape: Shape, field: str, names: Sequence[Path]) -> list[Path]:
    if (field,) in names:
        return [(field,)] * names.count((field,))
    groups = [group.split() for group in shape.usual[field]]
    for group in groups:
        found = [path for path in names if _key(path) in group]
        if field == "topics":  # the first of several levels
            found = found or [p for p in names if _level(p) in [(key, 1) for key in group]]
        if field != "user_id":
            found = [path for path in found if _key(path) == _key((field,))] or found
        if found:
            return found
    if field in (*shape.required, "item_id"):
        return [path for path in names if len(path) > 1 and _key(path[-1:]) in groups[0]]
    return []


def _with_levels(field: str, first: Path, names: Sequence[Path]) -> Joined:
    """`category`, then `category_l2` or `subcategory`, are the levels of one topic."""
    if field != "topics":
        return (first,)
    stem = _level(first)[0]
    stems = {stem, stem.removesuffix("s"), stem.replace("ies", "y")}
    lower = [path for path in names if _level(path)[0] in stems and _level(path)[1] > 1]
    lower.sort(key=_level)
    lower += filter(None, (_named(f"sub{one}", names) for one in sorted(stems)))
    return (first, *lower)


def _bound(source: str | tuple[str, ...], names: Sequence[Path]) -> Source:
    """With each name spelled as the file spells it."""

    def bind(path: Path) -> Path:
        if path in names or any(isinstance(step, tuple) for step in path):
            return path
        return _named(_key(path), names) or (
            *(_named(_key(path[:1]), names) or path)[:1],
            *path[1:],
        )

    bound: Source = ()
    for text in [source] if isinstance(source, str) else source:
        for several in ((((text,),),),) if (text,) in names and text else parse_source(text):
            bound += (tuple(tuple(map(bind, joined)) for joined in several),)
    return bound


def _key(path: Path) -> str:
    """Case, spaces and punctuation do not matter, nor does RecBole's type after a name."""
    name = unicodedata.normalize("NFKC", "".join(map(str, path))).casefold()
    return re.sub(r":(token|float)(_seq)?\s*$|[^\w$]|_", "", name)


def _level(path: Path) -> tuple[str, int]:
    found = _LEVEL.fullmatch(key := _key(path))
    return (found[1], int(found[2])) if found else (key, 0)


def _listed(names: Sequence[Path], between: str) -> str:
    return between.join(repr(".".join(map(str, path))) for path in names)
