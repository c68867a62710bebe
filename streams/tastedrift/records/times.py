"""Times and durations. Inside the product both are whole microseconds."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from tastedrift.records.refusals import Refusal, quoted

SECOND = 1_000_000
DAY = 86_400 * SECOND
NEVER = 2**62
NO_TIME = -1
LAST_YEAR = 2150  # the calendar, and so event time, ends where this year starts

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
END = (datetime(LAST_YEAR, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)?")
_UNITS = {"ms": 0.001, "s": 1, None: 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def parse_time(value: int | float | str, zone: tzinfo) -> int:
    """An epoch number or ISO 8601 text, read in `zone` if it names none. May raise Refusal."""
    try:
        if isinstance(value, str):
            time = _from_text(value.strip(), zone)
        elif value < 100_000_000_000:
            time = round(value * SECOND)
        elif value < 100_000_000_000_000:
            time = round(value * 1_000)
        elif value < 100_000_000_000_000_000:
            time = round(value)
        else:
            time = int(value) // 1_000
    except (ValueError, OverflowError):
        raise Refusal("bad-time", f"{quoted(value)} is no epoch number or ISO 8601 time") from None
    if not 0 <= time < END:
        raise Refusal("bad-time", f"{quoted(value)} is not between 1970 and {LAST_YEAR}")
    return time


def _from_text(text: str, zone: tzinfo) -> int:
    if text[4:5] == "-" or text[8:9] == "T":
        moment = datetime.fromisoformat(text.upper().replace(" UTC", "Z"))
        return from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    return parse_time(int(text) if text.isdigit() else float(text), zone)


def from_datetime(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_seconds(seconds: float) -> int:
    return round(seconds * SECOND)


def format_time(time: int) -> str:
    return (EPOCH + time * MICROSECOND).isoformat().replace("+00:00", "Z")


def parse_duration(value: float | str) -> int:
    """Seconds, or text such as `90s`, `36h` or `7d`. May raise ValueError."""
    if not (match := _DURATION.fullmatch(str(value).strip())):
        raise ValueError(f"{quoted(value)} is no duration; write it like 30s, 15m, 36h or 7d")
    duration = float(match[1]) * _UNITS[match[2]] * SECOND
    if duration > END:
        raise ValueError(f"{quoted(value)} is longer than the calendar")
    return round(duration)
