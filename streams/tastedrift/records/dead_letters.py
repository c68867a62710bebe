"""Dead letters: refused input, whole, with the reason and where it came from."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from tastedrift.records.refusals import Reason, Refusal

Headers = Sequence[tuple[str, bytes | None]]
_KEPT_BYTES = 50_000


class Origin(TypedDict, total=False):
    """A topic, partition and offset; a file and line; or an index into what `Engine` was given."""

    topic: str
    partition: int
    offset: int
    timestamp: Annotated[int, Meta(description="The Kafka record's, in milliseconds.")]
    file: str
    line: int
    index: int


class DeadLetter(TypedDict):
    """A record that was refused and not counted."""

    reason: Reason
    detail: str
    origin: Origin
    encoding: Annotated[
        Literal["utf-8", "base64"], Meta(description="Of `key`, `value` and the headers' values.")
    ]
    key: str | None
    value: str | None
    headers: list[tuple[str, str | None]]
    truncated: NotRequired[
        Annotated[
            bool, Meta(description="Too large for a Kafka message; the origin has all of it.")
        ]
    ]


def dead_letter(
    refusal: Refusal,
    origin: Origin,
    value: bytes | None,
    key: bytes | None = None,
    headers: Headers = (),
    max_bytes: int | None = None,
) -> bytes:
    """The JSON of one dead letter, cut short only if it would be over `max_bytes`."""
    letter = {"reason": refusal.reason, "detail": refusal.detail, "origin": origin}
    if max_bytes is None or len(value or b"") < max_bytes:
        whole = msgspec.json.encode(letter | _as_text(key, value, headers))
        if max_bytes is None or len(whole) <= max_bytes:
            return whole
    start = _as_text(key and key[:_KEPT_BYTES], value and value[:_KEPT_BYTES], ())
    return msgspec.json.encode(letter | start | {"truncated": True})


def original(letter: DeadLetter) -> tuple[bytes | None, bytes | None, Headers]:
    """The key, value and headers of the record that was refused."""
    convert = str.encode if letter["encoding"] == "utf-8" else b64decode
    parts = [letter["key"], letter["value"], *(value for _, value in letter["headers"])]
    key, value, *rest = [None if part is None else convert(part) for part in parts]
    return key, value, list(zip((name for name, _ in letter["headers"]), rest, strict=True))


def _as_text(key: bytes | None, value: bytes | None, headers: Headers) -> dict[str, object]:
    parts = [key, value, *(value for _, value in headers)]
    try:
        encoding, texts = "utf-8", [None if part is None else part.decode() for part in parts]
    except UnicodeDecodeError:
        encoding = "base64"
        texts = [None if part is None else b64encode(part).decode() for part in parts]
    named = list(zip((name for name, _ in headers), texts[2:], strict=True))
    return {"encoding": encoding, "key": texts[0], "value": texts[1], "headers": named}
