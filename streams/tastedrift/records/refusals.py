"""Why a record is refused, and the checks that every kind of input shares."""

import re
from collections.abc import Sequence
from itertools import accumulate, repeat
from operator import itemgetter
from typing import Annotated, Literal, TypeVar, cast

import msgspec

from tastedrift.records import limits

Reason = Literal["malformed", "invalid", "too-large", "bad-time", "future-time", "unknown-item"]
Id = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.ID_LENGTH)] | int

_Shape = TypeVar("_Shape")
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_BRACKET = re.compile(rb"[][{}]")


class Refusal(Exception):
    """One record cannot be used. The rest of its batch goes on."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail


def decode(decoder: msgspec.json.Decoder[_Shape], value: bytes | None) -> _Shape:
    """Read one JSON record, or raise Refusal."""
    if not value:
        raise Refusal("malformed", "the record is empty")
    if len(value) > 2 * limits.NESTING:
        _check_size(value)
    try:
        return decoder.decode(value)
    except msgspec.ValidationError as error:
        raise Refusal("invalid", str(error)) from None
    except msgspec.DecodeError as error:
        raise Refusal("malformed", str(error)) from None
    except UnicodeDecodeError:
        raise Refusal("malformed", "not UTF-8 text; a file can be read with --encoding") from None


def decode_each(
    decoder: msgspec.json.Decoder[_Shape], values: Sequence[bytes | None]
) -> tuple[list[_Shape], Sequence[int], list[tuple[int, Refusal]]]:
    """As `decode` does with each: the records, their positions, and the others' refusals."""
    safe = cast(Sequence[bytes], values) if all(values) else [value or b"" for value in values]
    if not _are_small(safe):  # the others fail below, and so get the full check
        safe = [value if _are_small([value]) else b"" for value in safe]
    records: list[_Shape] = []
    refused: dict[int, Refusal] = {}
    rest = iter(safe)
    while len(records) + len(refused) < len(values):
        try:
            records.extend(map(decoder.decode, rest))  # keeps those before a failure
        except (msgspec.DecodeError, UnicodeDecodeError):
            position = len(records) + len(refused)
            try:
                records.append(decode(decoder, values[position]))
            except Refusal as refusal:
                refused[position] = refusal.with_traceback(None)
    everything = range(len(values))
    positions = [p for p in everything if p not in refused] if refused else everything
    return records, positions, list(refused.items())


def in_input_order(refused: list[tuple[int, Refusal]]) -> list[tuple[int, Refusal]]:
    return sorted(refused, key=itemgetter(0))


def _are_small(values: Sequence[bytes]) -> bool:
    if (longest := max(map(len, values), default=0)) <= 2 * limits.NESTING:
        return True
    brackets = sum(max(map(bytes.count, values, repeat(one))) for one in b"[{")
    return longest <= limits.RECORD_BYTES and brackets <= limits.NESTING


def _check_size(value: bytes) -> None:
    if len(value) > limits.RECORD_BYTES:
        raise Refusal("too-large", f"{len(value):,} bytes; the limit is {limits.RECORD_BYTES:,}")
    if value.count(b"[") + value.count(b"{") > limits.NESTING:
        brackets = _BRACKET.findall(_STRING.sub(b"", value))
        depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
        if max(depths, default=0) > limits.NESTING:
            raise Refusal("too-large", f"nested more than {limits.NESTING} levels deep")


def quoted(value: object) -> str:
    """A user's value as it may stand in a message: short, and without control characters."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:79]}…"
