"""Times as people and spreadsheets write them, rewritten in ISO 8601."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

ORDERS = ("day-first", "month-first", "year-first")

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_WRITTEN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>(?:\d{1,4}|[a-z]{3,9})[-/., ]+(?:\d{1,2}|[a-z]{3,9})[-/., ]+\d{1,4})"
    r"(?:(?:,? +|t|:)(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:[.,]\d+)?)?"
    r"\s*(?P<half>[ap]m)?\s*(?P<zone>z|utc|gmt)?\s*(?P<offset>[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"\d{1,3}([,.'\s])\d{3}(?:\1\d{3}){2,}|(\d{9,}),(\d+)")
_DAY_ZERO = datetime(1899, 12, 30)


def in_iso(times: list[Any], time_format: str | None) -> list[Any]:
    """What cannot be rewritten stays as it is, for the decoder to take or refuse."""
    if time_format == "spreadsheet":
        return [_from_day_number(time) or time for time in times]
    return [(type(time) is str and _rewrite(time, time_format)) or time for time in times]


def date_in(text: str) -> str | None:
    """The part of a written time that is its date."""
    return found["date"] if (found := _WRITTEN.fullmatch(text.strip())) else None


@lru_cache(maxsize=65_536)
def readings(text: str) -> dict[str, date]:
    """The day that a written date is, under each of the ORDERS that makes it one."""
    first, second, third = parts = re.split(r"[-/., ]+", text.lower())
    if len(first) == 4 and first.isdigit():
        ways = dict.fromkeys(ORDERS, (first, second, third))
    elif first.isalpha():
        ways = dict.fromkeys(ORDERS, (third, first, second))
    elif second.isalpha():
        ways = dict.fromkeys(ORDERS, (third, second, first))
    else:
        ways = {"day-first": (third, second, first), "month-first": (third, first, second)}
        if len(parts[2]) <= 2 and "." not in text:
            ways["year-first"] = (first, second, third)
    return {order: day for order, way in ways.items() if (day := _day(*way))}


def _day(year: str, month: str, day: str) -> date | None:
    try:
        century = {2: 1900 if int(year) >= 70 else 2000, 4: 0}[len(year)]
        return date(century + int(year), _MONTH_OF.get(month) or int(month), int(day))
    except (ValueError, KeyError):
        return None


@lru_cache(maxsize=65_536)
def _iso_date(text: str, order: str | None) -> str | None:
    days = readings(text)
    if order in ORDERS:
        return days[order].isoformat() if order in days else None
    agreed = len(days) > 1 and len(set(days.values())) == 1
    return next(iter(days.values())).isoformat() if agreed else None


def _rewrite(text: str, order: str | None) -> str | None:
    if not (found := _WRITTEN.fullmatch(text.strip())):
        if number := _GROUPED.fullmatch(text):
            return text.replace(number[1], "") if number[1] else f"{number[2]}.{number[3]}"
        return None
    written, hour, minute, second, half, zone, offset = found.groups()
    if not (day := _iso_date(written, order)) or not hour:
        return day
    if half:
        if int(hour) > 12:
            return None
        hour = str(int(hour) % 12 + 12 * (half.lower() == "pm"))
    return f"{day}T{hour:0>2}:{minute}{second or ':00'}{offset or ('Z' if zone else '')}"


def _from_day_number(value: Any) -> str | None:
    try:
        days = float(str(value).replace(",", "."))
        # Ten decimals of a day, as spreadsheets save them, are exact to the millisecond only.
        return (_DAY_ZERO + timedelta(milliseconds=round(days * 86_400_000))).isoformat()
    except (ValueError, OverflowError):
        return None
