"""Topic names: how they are spelled, and the tree that their spelling makes."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, chain
from typing import Annotated

import msgspec

from tastedrift.records import limits
from tastedrift.records.refusals import Refusal, quoted

Topics = Annotated[tuple[str, ...], msgspec.Meta(max_length=limits.LIST_LENGTH)] | str

LEVEL = " > "
_NO_TOPIC = frozenset({"", "(no genres listed)", "(not set)"})


def with_ancestors(topics: Topics) -> tuple[str, ...]:
    """The clean names of the topics and their ancestors, each once, parents first."""
    names = topics.split("|") if isinstance(topics, str) else topics
    return union(
        _lineage(name) if len(name) < 200 else _lineage.__wrapped__(name) for name in names
    )


def union(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(chain.from_iterable(groups)))
    if len(names) > limits.EVENT_TOPICS:
        raise Refusal(
            "too-large",
            f"{len(names):,} topics with their ancestors; the limit is {limits.EVENT_TOPICS:,}",
        )
    return names


@lru_cache(maxsize=65_536)
def _lineage(name: str) -> tuple[str, ...]:
    levels = [level.strip() for level in unicodedata.normalize("NFC", name).split(">")]
    levels = [level for level in levels if level not in _NO_TOPIC]
    if len(levels) > limits.TOPIC_DEPTH:
        raise Refusal("too-large", f"{quoted(name)} has more than {limits.TOPIC_DEPTH} levels")
    if len(msgspec.json.encode(LEVEL.join(levels))) - 2 > limits.TOPIC_NAME_BYTES:
        raise Refusal("too-large", f"{quoted(name)} is over {limits.TOPIC_NAME_BYTES} bytes long")
    return tuple(accumulate(levels, lambda parent, level: parent + LEVEL + level))
