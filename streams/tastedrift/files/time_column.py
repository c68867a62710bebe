"""How a log writes its times, as far as only the whole column can tell."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo

from tastedrift.errors import TastedriftError
from tastedrift.records.dates import ORDERS, date_in, in_iso, readings
from tastedrift.records.mapping import Column
from tastedrift.records.time_lists import Times, parse_times
from tastedrift.records.times import DAY, NO_TIME, SECOND, format_time

_SPREADSHEET_DAYS = range(25_569, 73_051)  # 1970 to 2100
_YEARS = range(1900, 2100)
_NO_DAY = "write whole dates, or for seconds pass --time-format epoch"
_LOOKALIKES: dict[str, tuple[Callable[[int], bool], str]] = {
    "a spreadsheet's day number": (
        lambda number: number in _SPREADSHEET_DAYS,
        "pass --time-format spreadsheet or epoch",
    ),
    "a year": (lambda number: number in _YEARS, _NO_DAY),
    "a year and month": (lambda n: n // 100 in _YEARS and 1 <= n % 100 <= 12, _NO_DAY),
}
_MOST = 0.9
_SAMPLE = 1_000


class TimeColumn:
    """Reads a column block by block, and narrows down the order of day, month and year."""

    def __init__(self, time_format: str | None, zone: tzinfo, now: int) -> None:
        self._given, self._zone, self._today = time_format, zone, format_time(now + DAY)[:10]
        self._orders = list(ORDERS)
        self._proof = ""
        self._dates: dict[str, int] = {}  # with the first line of each
        self._used: set[str] = set()
        self._is_compact: bool | None = None

    @property
    def order(self) -> str | None:
        """The order that the dates have shown, if it mattered."""
        return self._orders[0] if any(map(self._differs, self._dates)) else None

    def read(self, values: Column, lines: Sequence[int]) -> tuple[Column, Times]:
        """The values, or a copy if some had to be rewritten, and their times."""
        times = parse_times(values, self._zone)
        if self._given:
            return values, times
        if self._is_compact is None and values.count(None) < len(values):
            self._judge_numbers(values[:_SAMPLE], times, lines)
        if self._is_compact:
            rewritten = [_from_compact(value) or value for value in values]
        elif NO_TIME in times:
            listed = times.tolist()
            rows = zip(values, listed, lines, strict=True)
            self._learn({v: line for v, time, line in rows if time == NO_TIME and type(v) is str})
            rewritten = in_iso(values, self._orders[0])
            rewritten = [
                r if t == NO_TIME else v for r, v, t in zip(rewritten, values, listed, strict=True)
            ]
        else:
            return values, times
        return (
            (values, times)
            if rewritten == values
            else (rewritten, parse_times(rewritten, self._zone))
        )

    def settle(self) -> bool:
        """At the end of the column: whether it was read in the order that it turned out to have.

        If not, it must be read again. Raises TastedriftError if the order is still in doubt.
        """
        for text, line in self._dates.items():
            if len({readings(text)[order] for order in self._orders}) > 1:
                choices = " or ".join(self._orders)
                raise TastedriftError(
                    f"the date {text} at line {line} could be {choices}, and no other date tells; "
                    f"pass --time-format {choices}"
                )
        used, self._used = self._used, set()
        return used <= {self._orders[0]}

    def _differs(self, text: str) -> bool:
        return len(readings(text)) < len(ORDERS) or len(set(readings(text).values())) > 1

    def _learn(self, texts: dict[str, int]) -> None:
        for text, line in texts.items():
            if not (written := date_in(text)) or written in self._dates:
                continue
            days = readings(written)
            fitting = [o for o in days if o != "year-first" or days[o].isoformat() <= self._today]
            if not fitting or (len(days) == len(ORDERS) and not self._differs(written)):
                continue
            self._dates[written] = line
            if not (left := [order for order in self._orders if order in fitting]):
                raise TastedriftError(
                    f"the date {written} at line {line} is {fitting[0]}, but {self._proof}; "
                    "pass --time-format with the right one, and the others become dead letters"
                )
            if left != self._orders:
                self._orders, self._proof = left, f"{written} at line {line} is {left[0]}"
        if self._dates:
            self._used.add(self._orders[0])

    def _judge_numbers(self, values: Column, times: Times, lines: Sequence[int]) -> None:
        """Numbers that are dates would all be taken for moments of the 1970s."""
        filled = [value for value in values if value is not None]
        self._is_compact = sum(bool(_from_compact(value)) for value in filled) > _MOST * len(filled)
        if any(type(value) is str and "," in value for value in filled):
            values = [value.replace(",", ".") if type(value) is str else value for value in values]
            times = parse_times(values, self._zone)
        good = [row for row in range(len(values)) if times[row] != NO_TIME]
        numbers = [row for row in good if ":" not in str(values[row])]
        for kind, (fits, way_out) in _LOOKALIKES.items():
            alike = [row for row in numbers if fits(int(times[row]) // SECOND)]
            if len(alike) > _MOST * len(good):
                raise TastedriftError(
                    f"the time {values[alike[0]]} at line {lines[alike[0]]} could be {kind} "
                    f"or epoch seconds; {way_out}"
                )


def _from_compact(value: object) -> str | None:
    """20240131, perhaps followed by the hour, minute and second."""
    text = str(value)
    if len(text) in (8, 12, 14) and text.isdigit() and "1970" <= text < "2100":
        with suppress(ValueError):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '0000'}").isoformat()
    return None
