"""Calendar periods, numbered from 1. Stored state holds these numbers, so their start is fixed."""

from datetime import date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from tastedrift.models.kernel import Record, Rows, count_up_to, kernel
from tastedrift.models.output import put, put_integer, put_span
from tastedrift.records.times import LAST_YEAR, NEVER, from_datetime

_FIRST_DAY = date(1969, 12, 1)  # a Monday, and before 1970 in every zone
_LABELS = {"month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}


class Calendar(NamedTuple):
    """Period p ends at `ends[p]`. Periods counted in transactions have an empty calendar."""

    ends: Rows
    labels: Rows


@cache
def make_calendar(period: str, timezone: str) -> Calendar:
    if period == "transaction":
        return Calendar(np.zeros(0, np.int64), np.zeros((0, 0), np.uint8))
    days = (date(LAST_YEAR, 3, 1) - _FIRST_DAY).days
    if period == "month":
        firsts = [date(1969 + n // 12, n % 12 + 1, 1) for n in range(11, 12 + days // 30)]
    else:
        firsts = [_FIRST_DAY + timedelta(n) for n in range(0, days, 7 if period == "week" else 1)]
    midnight = time(tzinfo=ZoneInfo(timezone))
    ends = [from_datetime(datetime.combine(first, midnight)) for first in firsts]
    labels = np.array([first.strftime(_LABELS[period]) for first in [firsts[0], *firsts]], "S")
    return Calendar(np.array([*ends, NEVER]), labels.view(np.uint8).reshape(len(labels), -1))


@kernel
def period_of(calendar: Calendar, time: int) -> int:
    """0 where periods are counted in transactions."""
    return count_up_to(calendar.ends, time)


@kernel
def closing_time(calendar: Calendar, period: int, clock: int, grace: int) -> int:
    """A period whose moment has already passed stays open until the next such moment."""
    if not len(calendar.ends):
        return NEVER
    if calendar.ends[period] + grace <= clock:
        period = period_of(calendar, clock - grace)
    return int(calendar.ends[period] + grace)


@kernel
def put_period(out: Record, calendar: Calendar, period: int) -> None:
    put(out, b'"')
    if len(calendar.ends):
        put_span(out, calendar.labels[period], 0, calendar.labels.shape[1])
    else:
        put_integer(out, period)
    put(out, b'"')
