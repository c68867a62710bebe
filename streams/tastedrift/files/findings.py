"""What `tastedrift check` prints."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from tastedrift.files.catalog import CatalogFile
from tastedrift.files.names import CATALOG, LOG, Shape, places_of, written
from tastedrift.files.survey import ALERT_WEIGHT, Survey
from tastedrift.records.mapping import Mapping
from tastedrift.records.times import format_time
from tastedrift.records.topics import LEVEL
from tastedrift.settings import Settings

_KEPT = (
    "rating_max period period_size timezone event_types type_weights topic_separator time_format "
    "encoding sheet input_topics items_topic"
)
_SHOWN_TYPES = 8


def describe(survey: Survey, mapping: Mapping, items: CatalogFile | None) -> Iterator[str]:
    yield "Fields"
    yield from _fields(mapping, LOG)
    if items and items.mapping:
        yield "Fields of the catalog"
        yield from _fields(items.mapping, CATALOG)
    yield "First rows, as understood"
    for event, time in survey.samples:
        values = msgspec.structs.asdict(event) | {"time": format_time(time)}
        record = {name: value for name, value in values.items() if value is not None}
        yield f"  {msgspec.json.encode(record).decode():.300}"
    yield "Contents"
    yield from _contents(survey)
    yield "Refused"
    refused = survey.summary.refused
    for reason, count in refused.most_common():
        yield _row(reason, count, f"such as {survey.summary.examples[reason]}")
    for path, (line, _, why) in items.broken[:1] if items else ():
        yield _row(
            "items", len(items.broken if items else ()), f"such as {path.name}, line {line}: {why}"
        )
    if not refused and not (items and items.broken):
        yield "  nothing"
    if survey.with_topics:
        yield "History"
        yield from _history(survey)


def starting_settings(settings: Settings, mapping: Mapping, items: CatalogFile | None) -> str:
    """TOML under which the worker, which guesses nothing, reads records as `check` did."""
    defaults, values = Settings(), dict[str, Any]()
    for name in _KEPT.split():
        if name == "period" or getattr(settings, name) != getattr(defaults, name):
            values[name] = getattr(settings, name)
    tables = {}
    for shape, found in ((LOG, mapping), (CATALOG, items.mapping if items else None)):
        places: dict[str, Any] = shape.given(settings)
        if preset := shape.name_of(found.preset if found else shape.preset_for(settings, ())):
            values[f"{shape.prefix}preset"] = preset
        elif found:
            places |= places_of(found)
        tables[f"{shape.prefix}fields"] = places
    lines = [f"{name} = {_toml(value)}" for name, value in values.items()]
    for table, places in tables.items():
        lines += ["", f"[{table}]"] if places else []
        lines += [f"{name} = {_toml(place)}" for name, place in places.items()]
    return "\n".join(lines) + "\n"


def _fields(mapping: Mapping, shape: Shape) -> Iterator[str]:
    if preset := shape.name_of(mapping.preset):
        yield f"  as the preset {preset} has them"
    for name, source in mapping.sources.items():
        yield f"  {name:<14}{', else '.join(written(name, source))}"


def _contents(survey: Survey) -> Iterator[str]:
    summary, names = survey.summary, survey.topics.names()
    span = "from {} to {}".format(*map(format_time, summary.span)) if survey.users else ""
    yield _row("events", summary.applied, span)
    if count := summary.counts["passed_over"]:
        yield _row("passed over", count, "records that are no interactions")
    yield _row("users", len(survey.users))
    if survey.items:
        found = len(survey.items & survey.catalog.topics.keys())
        share = f"{_share(found, len(survey.items))} of them in the catalog"
        yield _row("items", len(survey.items), share if survey.catalog.topics else "no catalog")
    deepest = sorted(names[:1_000], key=lambda name: -name.count(LEVEL))[:3]
    examples = f", such as {', '.join(map(repr, deepest))}" if names else ""
    share = _share(survey.with_topics, summary.applied)
    yield _row("topics", len(names), f"on {share} of the events{examples}")
    if survey.types.keys() - {None}:
        common = survey.types.most_common(_SHOWN_TYPES)
        yield _row("types", len(survey.types), ", ".join(f"{t or 'none'} {n:,}" for t, n in common))


def _history(survey: Survey) -> Iterator[str]:
    period, users = survey.settings.period, len(survey.users)
    if period != "transaction":
        yield _row(f"{period}s", len(survey.periods), "with events")
    if count := survey.users_with_two_periods:
        yield _row(
            "period drift", count, f"users ({_share(count, users)}) have two periods or more"
        )
    else:
        yield _row("period drift", 0, "too short: no user has two periods; set a shorter `period`")
    needed = f"over {ALERT_WEIGHT:g} events, where a burst counts as two"
    if count := survey.users_for_alerts:
        yield _row("alerts", count, f"users ({_share(count, users)}) have enough: {needed}")
    else:
        yield _row("alerts", 0, f"too short: no user has {needed}")


def _row(label: str, count: int, remark: str = "") -> str:
    return f"  {label:<13}{count:>11,}  {remark}".rstrip()


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% is all."""
    return f"{1_000 * part // max(whole, 1) / 10:g}%"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
