"""What is read a column at a time must equal what is read value by value."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest

from tastedrift import Engine, Settings
from tastedrift.files.log import read_log
from tastedrift.records.time_lists import parse_times

SHAPES = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.%f",
    "%Y-%m-%dT%H:%M:%S.%f789Z",
    "%Y-%m-%dT%H:%M:%S-03:30",
    "%Y-%m-%dT%H:%M:%S+0%w:00",
    "%Y-%m-%d",
]
ZONES = [ZoneInfo(name) for name in ("UTC", "Etc/GMT+5", "Europe/London")]
ODD = ["2021-02-29", "2021-13-01", "0000-01-01", "2150-01-02", "٢021-01-01", "2021-01-0\n"]


def one_by_one(values, zone):
    return [parse_times([value], zone)[0] for value in values]


@pytest.mark.parametrize("zone", ZONES, ids=str)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_column_of_times_is_read_like_each_of_them(shape, zone):
    rng = random.Random(1)
    moments = [datetime.fromtimestamp(rng.uniform(1e6, 5e9), zone) for _ in range(600)]
    moments += [datetime(2021, 3, 28, 1, 30), datetime(2021, 10, 31, 1, 30)]  # the clocks change
    texts = [moment.strftime(shape) for moment in moments]
    expected = one_by_one(texts, zone)
    assert min(expected) > 0 and parse_times(texts, zone).tolist() == expected

    last = texts[-1]
    clocks = [last.replace("01:30:00", clock) for clock in ("24:00:00", "01:60:00", "23:59:60")]
    for odd in [*(day + last[10:] for day in ODD), *clocks, None, 1_600_000_000, ""]:
        assert parse_times([*texts, odd], zone).tolist() == expected + one_by_one([odd], zone), odd


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_pandas_times_are_read_like_their_text(zone, unit):
    times = pd.date_range("2024-01-31 20:00", periods=20, freq="h", tz=zone, unit=unit)
    frame = pd.DataFrame({"user_id": range(21), "time": [*times, pd.NaT], "topics": "Jazz"})
    records = [
        {"user_id": n, "time": time.isoformat(), "topics": "Jazz"} for n, time in enumerate(times)
    ]
    found, expected = (Engine(timezone="Europe/Paris").process(one) for one in (frame, records))
    assert len(found.profiles) == 20 and found.profiles == expected.profiles
    assert [letter["origin"] for letter in found.dead_letters] == [{"index": 20}]


@pytest.mark.parametrize("group", [70_000, 10**6])
def test_parquet_rows_keep_their_numbers_whatever_the_row_groups(tmp_path, group):
    numbers = pl.int_range(1, 210_001)
    table = pl.select(user_id=numbers % 7, time=1_600_000_000 + numbers, topics=pl.lit("Jazz"))
    table.write_parquet(tmp_path / "log.parquet", row_group_size=group)
    slices = list(read_log(tmp_path / "log.parquet", Settings()).slices())
    assert sum(len(rows.line) for rows in slices) == len(table)
    assert all((rows.time // 10**6 - 1_600_000_000 == rows.line).all() for rows in slices)
