"""The topic partitions that one of the app's partitions reads, and where it goes on in each."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from tastedrift.errors import TastedriftError
from tastedrift.kafka.checkpoint import Checkpoint
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.topics import Topic

_log = logging.getLogger(__name__)


class Feed(NamedTuple):
    topic: str
    partition: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.partition}"


def reader_of(cluster: Cluster, feed: Feed) -> int:
    """Existing topics may have any number of partitions, so theirs are dealt out in turn."""
    return feed.partition % cluster.partitions


def all_sources(cluster: Cluster) -> list[str]:
    """Every feed from which a record could be moved."""
    counts = {cluster.name(Topic.INTERACTIONS): cluster.partitions}
    counts |= {topic: cluster.named_partitions[topic] for topic in cluster.settings.input_topics}
    return [str(Feed(topic, number)) for topic, count in counts.items() for number in range(count)]


def extent(cluster: Cluster, feed: Feed) -> tuple[int, int]:
    """Its first offset and its end, counting open transactions. Blocks."""
    starts = cluster.starts(feed.topic, [feed.partition])
    ends = cluster.ends(feed.topic, [feed.partition], committed=False)
    return starts[feed.partition], ends[feed.partition]


def resume(cluster: Cluster, checkpoint: Checkpoint, feeds: Iterable[Feed]) -> dict[Feed, int]:
    """The checkpoint's offsets, unless a topic has lost what follows them. Blocks."""
    offsets, known_ids = {}, dict(checkpoint.topic_ids)
    for feed in feeds:
        (start, end), topic_id = extent(cluster, feed), cluster.topic_ids.get(feed.topic, "")
        offset = checkpoint.offsets.get(str(feed), start)
        if known_ids.get(feed.topic, topic_id) != topic_id or offset > end:
            offset = _after_loss(cluster, feed, "was deleted and made again", start)
        elif offset < start:
            offset = _after_loss(cluster, feed, f"lost {start - offset:,} unread offsets", start)
        offsets[feed] = checkpoint.offsets[str(feed)] = offset
        checkpoint.topic_ids[feed.topic] = topic_id
    return offsets


def _after_loss(cluster: Cluster, feed: Feed, what: str, start: int) -> int:
    loss = f"partition {feed.partition} of {feed.topic} {what}"
    if not (cluster.holds_items(feed.topic) or cluster.settings.skip_lost_input):
        raise TastedriftError(f"{loss}; to go on with what it holds, set skip_lost_input")
    _log.warning("%s", loss)
    return start
