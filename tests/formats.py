"""One story in each preset's format, written after that format's documentation.

On 1 March 2024 the user `007` looks at some tea, then buys tea and a toy. A stranger, `anon`,
looks at the toy. Other records say nothing of anyone's interests.
"""

_TIMES = ["2024-03-01T10:00:00.000Z", "2024-03-01T11:00:00.000Z", "2024-03-01T12:00:00.000Z"]
_MICROSECONDS = [str((1_709_287_200 + 3_600 * hours) * 10**6) for hours in range(3)]
_TEA, _TOY = ("t1", "Food > Tea"), ("k2", "Toys")

STORY = [
    {"user_id": "007", "time": _TIMES[0], "topics": ["Food > Tea"]},
    {"user_id": "007", "time": _TIMES[1], "topics": ["Food > Tea", "Toys"]},
    {"user_id": "anon", "time": _TIMES[2], "topics": ["Toys"]},
]


def _segment(number, user, event, **properties):
    return {
        "type": "track",
        "event": event,
        "messageId": f"m-{event}-{number}",
        "userId": user,
        "anonymousId": "anon",
        "timestamp": _TIMES[number],
        "receivedAt": "2024-03-02T00:00:00.000Z",
        "context": {"library": {"name": "analytics.js", "version": "5.2.0"}, "locale": "en-GB"},
        "properties": properties,
    }


def _product(item):
    return {"product_id": item[0], "category": item[1], "name": "Something", "price": 4.2}


def _snowplow(number, user, action, *items):
    prefix = "com_snowplowanalytics_snowplow_ecommerce"
    products = [{"id": i, "category": c, "price": 4.2, "currency": "EUR"} for i, c in items]
    return {
        "app_id": "shop",
        "event": "unstruct",
        "event_name": "snowplow_ecommerce_action",
        "event_id": f"e-{action}-{number}",
        "collector_tstamp": "2024-03-02T00:00:00.000Z",
        "derived_tstamp": _TIMES[number],
        "user_id": user,
        "domain_userid": "anon",
        f"unstruct_event_{prefix}_snowplow_ecommerce_action_1": {"type": action},
        f"contexts_{prefix}_product_1": products,
    }


def _ga4(number, user, name, *items):
    def item(item_id, topic):
        levels = [*topic.split(" > "), *["(not set)"] * 4]
        names = ["item_category", *(f"item_category{level}" for level in range(2, 6))]
        return {"item_id": item_id, "item_name": "Something"} | dict(
            zip(names, levels, strict=False)
        )

    return {
        "event_date": "20240301",
        "event_timestamp": _MICROSECONDS[number],
        "event_name": name,
        "event_params": [{"key": "ga_session_id", "value": {"int_value": "17"}}],
        "user_pseudo_id": "anon",
        "items": [item(*one) for one in items],
    } | ({"user_id": user} if user else {})


def _cloud_event(number, source):
    data = {name: STORY[number][name] for name in ("user_id", "topics")}
    attributes = {"specversion": "1.0", "type": "org.example.viewed", "time": _TIMES[number]}
    return attributes | {"source": source, "id": "1", "data": data}


EVENTS = {
    "segment": [
        _segment(0, "007", "Product Viewed", **_product(_TEA)),
        _segment(0, "007", "Product List Viewed", category="Deals", products=[_product(_TOY)]),
        {"type": "identify", "userId": "007", "timestamp": _TIMES[0], "traits": {"plan": "pro"}},
        *[_segment(1, "007", "Order Completed", products=[_product(_TEA), _product(_TOY)])] * 2,
        _segment(2, None, "Product Viewed", **_product(_TOY)),
    ],
    "snowplow": [
        _snowplow(0, "007", "product_view", _TEA),
        _snowplow(0, "007", "list_view", _TOY),
        {"event": "page_ping", "domain_userid": "anon", "collector_tstamp": _TIMES[0]},
        _snowplow(1, "007", "transaction", _TEA, _TOY),
        _snowplow(2, None, "product_view", _TOY),
    ],
    "ga4": [
        _ga4(0, "007", "view_item", _TEA),
        _ga4(0, "007", "view_item_list", _TOY),
        _ga4(0, None, "session_start"),
        _ga4(1, "007", "purchase", _TEA, _TOY),
        _ga4(2, None, "view_item", _TOY),
    ],
    "cloudevents": [_cloud_event(0, "/web"), _cloud_event(1, "/till"), _cloud_event(2, "/web")],
}


def _change(op, before=None, after=None):
    source = {"connector": "postgresql", "db": "shop", "table": "products"}
    return {
        "before": before,
        "after": after,
        "source": source,
        "op": op,
        "ts_ms": 1_709_287_200_000,
    }


CHANGES = [
    _change("r", after={"id": 1, "name": "Sencha", "category": "Food"}),
    _change("c", after={"id": 2, "name": "Kite", "category": "Toys"}),
    {
        "schema": {"type": "struct", "name": "shop.public.products.Envelope"},
        "payload": _change("u", after={"id": 1, "name": "Sencha", "category": "Food > Tea"}),
    },
    _change("d", before={"id": 2, "name": "", "category": None}),
]
"""Debezium's changes to a table, which leave item 1 under `Food > Tea`."""
