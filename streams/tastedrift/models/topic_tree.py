"""The topic tree as kernels see it: topics are numbers into these arrays."""

from typing import NamedTuple

from tastedrift.models.kernel import Rows, kernel, record

NO_PARENT = -1

NODE = record(
    parent="i4",
    name="i8",  # in `text`, the UTF-8 name runs from here to `quoted`,
    quoted="i8",  # and the same name as JSON from there to `end`
    end="i8",
    signs="u4",  # a hash of the name
    vector_row="i4",  # in the fitted model
    usual="f8",  # its share of everyone's topics, in the fitted model
    kind="i4",  # and its row in the blend's lifts
    keyword_topic="i4",  # its number among the model's keywords
    # Scratch, so that finding a topic in one user's list costs the same in a tree of any size.
    # A stale index is harmless: whoever follows one checks that the row holds this topic.
    open_row="i4",
    rated_row="i4",
    blend_row="i4",
    row="i4",
    occurs="?",
)


class TopicTree(NamedTuple):
    nodes: Rows
    text: Rows


@kernel
def sorts_before(topics: TopicTree, first: int, second: int) -> bool:
    """Whether the first topic's path comes first by code point, which is UTF-8's byte order."""
    a, b = topics.nodes[first], topics.nodes[second]
    for i in range(min(a.quoted - a.name, b.quoted - b.name)):
        if topics.text[a.name + i] != topics.text[b.name + i]:
            return bool(topics.text[a.name + i] < topics.text[b.name + i])
    return bool(a.quoted - a.name < b.quoted - b.name)


@kernel
def descends_from(topics: TopicTree, topic: int, ancestor: int) -> bool:
    parent = topics.nodes[topic].parent
    while parent != NO_PARENT and parent != ancestor:
        parent = topics.nodes[parent].parent
    return bool(parent == ancestor)
