"""The catalog in memory. Topics are numbered in the order of their names, which settles ties."""

from pathlib import Path

import orjson


def _with_ancestors(topics: list[str]) -> set[str]:
    paths = [topic.split(" > ") for topic in topics if topic != "(no genres listed)"]
    return {" > ".join(path[: depth + 1]) for path in paths for depth in range(len(path))}


_ITEMS = {
    item["item_id"]: _with_ancestors(item["topics"])
    for item in orjson.loads(Path("items.json").read_bytes())
}
NAMES = sorted(set().union(*_ITEMS.values()))
_NUMBERS = {name: number for number, name in enumerate(NAMES)}
TOPICS_OF = {item: frozenset(map(_NUMBERS.get, names)) for item, names in _ITEMS.items()}
ANCESTORS = [frozenset(map(_NUMBERS.get, _with_ancestors([name]) - {name})) for name in NAMES]
ROOTS = frozenset(topic for topic, above in enumerate(ANCESTORS) if not above)
