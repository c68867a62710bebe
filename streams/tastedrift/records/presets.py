"""The formats of other systems, as mappings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tastedrift.records.refusals import Refusal

Document = dict[str, Any]
DELETED = "$deleted"
HEADERS = "$headers"


@dataclass(frozen=True)
class Preset:
    fields: dict[str, str | tuple[str, ...]]
    marks: tuple[frozenset[str], ...]
    """A file whose records have all the keys of one of these is in this format."""
    no_interest: frozenset[str] | None = None
    """Set for a stream of all kinds of events: these types, and events about nothing, are passed
    over."""
    unwrap: Callable[[Document], Document] | None = None
    """What the fields are looked up in, if not the record itself. May raise Refusal."""


def _marks(*groups: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(group.split()) for group in groups)


def _structured(event: Document) -> Document:
    """In Kafka's binary mode, a CloudEvent's value is its data and its attributes are headers."""
    headers = event.get(HEADERS)
    if not isinstance(headers, dict) or "ce_specversion" not in headers or "specversion" in event:
        return event
    attributes = {name[3:]: value for name, value in headers.items() if name.startswith("ce_")}
    return event | attributes | {"data": event}


def _changed_row(change: Document) -> Document:
    """Debezium's row, with or without Connect's schema around it, and flattened or not."""
    if "schema" in change and isinstance(change.get("payload"), dict):
        change = change["payload"]
    if "op" not in change or not change.keys() & {"before", "after", "source"}:
        return change | {DELETED: change.get("__deleted") in ("true", True)}
    row = change.get("before" if change["op"] == "d" else "after")
    if not isinstance(row, dict):
        raise Refusal("invalid", "the change has no row; a truncate must be sent as deletes")
    return row | {DELETED: change["op"] == "d"}


_PRODUCT = "contexts_com_snowplowanalytics_snowplow_ecommerce_product_1"
_EVENT = "unstruct_event_com_snowplowanalytics_snowplow_"

LOG_PRESETS = {
    "segment": Preset(
        {
            "user_id": ("userId", "anonymousId"),
            "time": ("timestamp", "originalTimestamp", "receivedAt"),
            "item_id": ("properties.product_id", "properties.products.product_id"),
            "topics": ("properties.products.category", "properties.category"),
            "type": ("event", "type"),
            "rating": "properties.rating",
            "text": "properties.query",
            "comment": "properties.review_body",
            "event_id": "messageId",
        },
        _marks("messageId type", "anonymousId type", "userId event properties"),
        frozenset(
            {
                "Product List Viewed",
                "Product List Filtered",
                "Product Removed",
                "Product Removed from Wishlist",
                "Order Refunded",
                "Order Cancelled",
            }
        ),
    ),
    "snowplow": Preset(
        {
            "user_id": ("user_id", "domain_userid"),
            "time": ("derived_tstamp", "collector_tstamp"),
            "item_id": (f"{_PRODUCT}.id", "ti_sku"),
            "topics": (f"{_PRODUCT}.category", "ti_category"),
            "type": (f"{_EVENT}ecommerce_snowplow_ecommerce_action_1.type", "event_name", "event"),
            "text": f"{_EVENT}site_search_1.terms",
            "event_id": "event_id",
        },
        _marks("collector_tstamp", "derived_tstamp"),
        frozenset({"list_view", "promo_view", "remove_from_cart", "refund", "trns_error"}),
    ),
    "ga4": Preset(
        {
            "user_id": ("user_id", "user_pseudo_id"),
            "time": "event_timestamp",
            "item_id": "items.item_id",
            "topics": " > ".join(f"items.item_category{level}" for level in ("", 2, 3, 4, 5)),
            "type": "event_name",
            "text": "event_params[key=search_term].value.string_value",
        },
        _marks("user_pseudo_id event_timestamp items", "user_pseudo_id event_params"),
        frozenset({"view_item_list", "view_promotion", "remove_from_cart", "refund"}),
    ),
    "cloudevents": Preset(
        {
            "user_id": ("data.user_id", "data.userId"),
            "time": ("time", "$timestamp"),
            "item_id": ("data.item_id", "data.itemId"),
            "type": "type",
            "event_id": "source + id",  # an id is unique only within its source
            **{
                name: f"data.{name}"
                for name in ("topics", "rating", "text", "comment", "comment_level", "shown")
            },
        },
        _marks("specversion"),
        unwrap=_structured,
    ),
}

ITEM_PRESETS = {
    "debezium": Preset(
        {
            "item_id": ("item_id", "id", "product_id"),
            "topics": ("topics", "categories", "category", "genres"),
            "title": ("title", "name"),
            "text": ("text", "description"),
        },
        _marks("op after", "op before", "schema payload", "__deleted"),
        unwrap=_changed_row,
    )
}
