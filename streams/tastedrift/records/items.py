"""Items, and the catalog that holds their topics and attributes."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from tastedrift.records import limits
from tastedrift.records.attributes import Attributes, clean_attributes
from tastedrift.records.refusals import Id, decode
from tastedrift.records.topics import Topics, with_ancestors


class Item(msgspec.Struct, gc=False):
    """Something that users interact with. Keyed by `item_id`; a null value deletes it."""

    item_id: Id
    topics: Annotated[Topics | None, Meta(description="Levels are joined by ` > `.")] = None
    title: str | int | float | None = None
    text: str | None = None
    attributes: dict[str, str | int | float | bool | None] | None = None


class Description(NamedTuple):
    topics: tuple[str, ...]  # with their ancestors
    attributes: Attributes
    text: str


_DECODER = msgspec.json.Decoder(Item, strict=False)


def decode_item(value: bytes | None) -> tuple[str, Description]:
    """An item's id, and what the catalog keeps of it. May raise Refusal."""
    item = decode(_DECODER, value)
    topics, text = with_ancestors(item.topics or ()), ""
    if item.text or (item.title and not topics):  # a title alone is a last resort
        text = f"{item.title or ''} {item.text or ''}".strip()[: limits.TEXT_LENGTH]
    return str(item.item_id), Description(topics, clean_attributes(item.attributes), text)


class Catalog:
    """What each item is. `version` rises with each change, so that caches can follow."""

    def __init__(self) -> None:
        self.topics: dict[str, tuple[str, ...]] = {}
        self.attributes: dict[str, Attributes] = {}  # of the items that have any
        self.texts: dict[str, str] = {}
        self.version = 0

    def put(self, value: bytes) -> str:
        """Add or replace an item, and return its id. May raise Refusal."""
        item_id, (topics, attributes, text) = decode_item(value)
        self.texts.pop(item_id, None)
        if text:
            self.texts[item_id] = text
        if self.topics.get(item_id) != topics or self.attributes.get(item_id, ()) != attributes:
            self.topics[item_id] = topics
            if attributes:
                self.attributes[item_id] = attributes
            else:
                self.attributes.pop(item_id, None)
            self.version += 1
        return item_id

    def delete(self, item_id: str) -> None:
        self.topics.pop(item_id, None)
        self.attributes.pop(item_id, None)
        self.texts.pop(item_id, None)
        self.version += 1
