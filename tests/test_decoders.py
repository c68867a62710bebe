"""Whatever the bytes, each record is either taken or refused, and a batch changes nothing."""

import json
from contextlib import suppress
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tastedrift import Settings, TastedriftError
from tastedrift.files.catalog import read_catalog
from tastedrift.files.log import read_log
from tastedrift.kafka.intake import Intake, Received
from tastedrift.records import interactions, limits
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.records.paths import parse_source, write_source
from tastedrift.records.refusals import Refusal
from tastedrift.records.time_lists import parse_times
from tastedrift.records.times import NO_TIME, parse_time
from tests.formats import EVENTS
from tests.support.spellings import SPELLINGS

NOW = 1_800_000_000_000_000
GOOD = {"user_id": "u", "time": 1_700_000_000, "item_id": "i", "topics": ["A"], "rating": 4}
TIMES = st.one_of(
    st.integers(-5, 2 * 10**19),
    st.sampled_from([10**11 - 1, 10**11, 10**14, 10**17, 1_700_000_000, 1_700_000_000_000]),
    st.floats(),
    st.datetimes(timezones=st.none() | st.just(UTC)).map(lambda moment: moment.isoformat()),
    st.integers(0, 10**13).map(str),
    st.text("0123456789-:TZ ", max_size=12),
)
VALUES = st.recursive(
    st.none() | st.booleans() | TIMES | st.text(max_size=5) | st.sampled_from(["A > B", "forget"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=4,
)


@st.composite
def spoiled(draw, value):
    """With one part, at any depth, replaced."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)):
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        (value := value.copy())[key] = draw(spoiled(value[key]))
        return value
    return draw(VALUES)


@st.composite
def damaged(draw, data):
    at, length = draw(st.integers(0, len(data))), draw(st.integers(0, 3))
    odd = st.sampled_from([b'"', b"\n", b",", b"[", b"{", b"\r", b"\0", b"\\ud800", b"\xff"])
    return data[:at] + draw(odd | st.binary(max_size=3)) + data[at + length :]


def records_like(*good):
    as_json = st.sampled_from(good).flatmap(spoiled).map(lambda one: json.dumps(one).encode())
    return st.lists(as_json | as_json.flatmap(damaged) | st.none(), max_size=8)


def outcomes(batch, count):
    found = dict(zip(batch.positions, zip(batch.events, batch.times, strict=True), strict=True))
    assert len(found) + len(batch.refused) <= count
    found |= {position: (why.reason, why.detail) for position, why in batch.refused}
    return [repr(found.get(position)) for position in range(count)]


@given(records_like(GOOD))
@settings(max_examples=150)
def test_an_interaction_is_judged_alike_in_any_batch(values):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(interactions, "AT_ONCE", 3)
        together = outcomes(decode_interactions(values, UTC, 5, NOW), len(values))
    assert together == [outcomes(decode_interactions([v], UTC, 5, NOW), 1)[0] for v in values]
    assert "None" not in together


@pytest.mark.parametrize("preset", EVENTS)
@given(data=st.data())
@settings(max_examples=40)
def test_a_mapped_record_is_judged_alike_in_any_batch(preset, data):
    intake = Intake(Settings(preset=preset))
    records = [Received(None, v, 1, ()) for v in data.draw(records_like(*EVENTS[preset]))]
    together = outcomes(intake.interactions(records, NOW).batch, len(records))
    assert together == [outcomes(intake.interactions([r], NOW).batch, 1)[0] for r in records]


@given(records_like({"op": "u", "after": {"id": 1, "category": "A"}}), st.binary(max_size=9))
def test_an_item_is_applied_or_refused(values, key):
    catalog, intake = Catalog(), Intake(Settings(item_preset="debezium"))
    refused = intake.items([Received(key, value, 1, ()) for value in values], catalog)
    assert len(catalog.topics) <= len(values) - len(refused)


@given(st.sampled_from([TIMES, *TIMES.element_strategies]).flatmap(st.lists))
@settings(max_examples=150)
def test_a_column_of_times_is_read_as_each_time_alone(values):
    def alone(value):
        with suppress(Refusal):
            return parse_time(value, zone)
        return NO_TIME

    zone = ZoneInfo("Europe/Berlin")
    assert parse_times(values * 9, zone).tolist() == list(map(alone, values)) * 9


@given(st.sampled_from([v.encode() if isinstance(v, str) else v for v in SPELLINGS.values()])
       .flatmap(damaged).flatmap(damaged))  # fmt: skip
@settings(max_examples=300)
def test_a_damaged_file_is_read_in_order_or_named(tmp_path_factory, data):
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(data)
    with suppress(TastedriftError):
        read_catalog(path)
    try:
        log = read_log(path, Settings())
    except TastedriftError as error:
        assert str(error).startswith(str(path))
    else:
        times = [time for _, batch in log.batches(Settings()) for time in batch.times]
        assert times == sorted(times) and all(log.span[0] <= t <= log.span[1] for t in times)


@given(st.text('ab .>+|[]="', max_size=12))
@settings(max_examples=300)
def test_a_place_is_refused_or_written_back_the_same(text):
    with suppress(TastedriftError):
        source = parse_source(text)
        assert parse_source(write_source(source, " > ")) == source


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "malformed"),
        (b'{"user_id": "\xff", "time": 1}', "malformed"),
        (b"[" * 100_000, "too-large"),
        (GOOD | {"text": "x" * limits.RECORD_BYTES}, "too-large"),
        (GOOD | {"user_id": "x" * (limits.ID_LENGTH + 1)}, "invalid"),
        (GOOD | {"user_id": 1.5}, "invalid"),
        (GOOD | {"user_id": 1e18}, "invalid"),
        (GOOD | {"item_id": ["i"] * (limits.LIST_LENGTH + 1)}, "invalid"),
        (GOOD | {"rating": 5.5}, "invalid"),
        ({"user_id": "u", "time": 1}, "invalid"),
        (GOOD | {"time": "01/02/2024"}, "bad-time"),
        (GOOD | {"time": -1}, "bad-time"),
        (GOOD | {"time": NOW + 2 * 86_400_000_000}, "future-time"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_reasons(value, reason):
    values = [v if isinstance(v, bytes) else json.dumps(v).encode() for v in (GOOD, value, GOOD)]
    mapped = Intake(Settings()).interactions([Received(None, v, 1, ()) for v in values], NOW)
    for batch in (decode_interactions(values, UTC, 5, NOW), mapped.batch):
        assert list(batch.positions) == [0, 2]
        assert [(position, why.reason) for position, why in batch.refused] == [(1, reason)]
