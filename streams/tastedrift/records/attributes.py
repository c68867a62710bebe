"""Items' attributes as text, spelled the same from JSON, a table or a spreadsheet."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import msgspec

from tastedrift.records import limits
from tastedrift.records.refusals import Refusal

Value = str | int | float | bool | None
Attributes = tuple[tuple[str, str], ...]
"""Names and values, sorted by name."""

_WHOLE = re.compile(r"(-?[0-9]+)\.0+")
_TRUTHS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


def clean_attributes(given: Mapping[str, Value] | None) -> Attributes:
    """Leaves out empty values, and those so long that they are prose. May raise Refusal."""
    if not given:
        return ()
    pairs = {pair[0]: pair for name, value in given.items() if (pair := clean_pair(name, value))}
    if len(pairs) > limits.ITEM_ATTRIBUTES:
        raise Refusal(
            "too-large", f"{len(pairs):,} attributes; the limit is {limits.ITEM_ATTRIBUTES:,}"
        )
    return tuple(sorted(pairs.values()))


def clean_pair(name: str, value: Value) -> tuple[str, str] | None:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    name, text = name.strip(), str(value).strip()
    return _cleaned(name, text) if len(name) + len(text) < 2 * limits.ATTRIBUTE_BYTES else None


def as_json(name: str, value: str) -> tuple[bytes, bytes] | None:
    """None if together they are past the limit."""
    both = msgspec.json.encode(name), msgspec.json.encode(value)
    return both if len(both[0]) + len(both[1]) <= limits.ATTRIBUTE_BYTES else None


@lru_cache(maxsize=65_536)  # which also lets items share their pairs
def _cleaned(name: str, value: str) -> tuple[str, str] | None:
    name, value = (unicodedata.normalize("NFC", text) for text in (name, value))
    value = whole[1] if (whole := _WHOLE.fullmatch(value)) else _TRUTHS.get(value, value)
    return (name, value) if name and value and as_json(name, value) else None
