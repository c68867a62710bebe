"""A file of texts, each with its topic."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block
from tastedrift.files.names import MissingField, Shape
from tastedrift.files.reader import read_blocks
from tastedrift.files.sources import Sources
from tastedrift.records.mapping import to_json
from tastedrift.records.refusals import Refusal, decode
from tastedrift.records.settings import InputSettings
from tastedrift.records.topics import Topics, with_ancestors

_USUAL: dict[str, tuple[str, ...]] = {
    "text": ("text", "title"),
    "topics": ("topic topics", "label category class"),
}
_SHAPE = Shape(("text", "topics"), ("text", "topics"), _USUAL, {}, "item_")


class _Labelled(msgspec.Struct):
    text: str | None = None
    topics: Topics | None = None


_DECODER = msgspec.json.Decoder(_Labelled)


def read_labelled(path: Path, settings: InputSettings) -> list[tuple[str, tuple[str, ...]]]:
    """Each text that has topics, with their ancestors. A bad row, or none, is a TastedriftError."""
    rows: list[tuple[str | None, tuple[str, ...]]] = []
    own = InputSettings(encoding=settings.encoding, topic_separator=settings.topic_separator)
    with ExitStack() as cleanup:
        sources = Sources(path, cleanup)
        for one in sources.paths:
            with sources.open(one) as file:
                try:
                    for block in read_blocks(file, _SHAPE, own):
                        rows += _rows_of(block)
                except MissingField:
                    raise TastedriftError(
                        "labelled text needs the columns text and topic"
                    ) from None
    if not (labelled := [(text, topics) for text, topics in rows if text and topics]):
        raise TastedriftError(f"{path} has no row with both a text and a topic")
    return labelled


def _rows_of(block: Block) -> Iterator[tuple[str | None, tuple[str, ...]]]:
    for line, _, refusal in block.broken:
        raise TastedriftError(f"line {line}: {refusal}")
    records = block.records or to_json(block.columns(), len(block.lines))
    for line, record in zip(block.lines, records, strict=True):
        try:
            row = decode(_DECODER, record)
            yield row.text, with_ancestors(row.topics or ())
        except Refusal as refusal:
            raise TastedriftError(f"line {line}: {refusal}") from None
