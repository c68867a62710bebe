"""Following one of an app's topics."""

from collections.abc import Iterator
from contextlib import closing

from confluent_kafka import Message

from tastedrift.errors import TastedriftError
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.reading import TopicReader
from tastedrift.kafka.topics import Topic
from tastedrift.settings import Settings


def follow(
    settings: Settings, name: str, from_start: bool, until_end: bool
) -> Iterator[list[Message]]:
    """Committed records, as they come. `name` may leave out the app's prefix."""
    try:
        topic = Topic(name.removeprefix(f"{settings.app}."))
    except ValueError:
        raise TastedriftError(f"no topic {name!r}; there are {', '.join(Topic)}") from None
    cluster = Cluster(settings)
    partitions = range(cluster.existing_partitions(topic))
    positions = dict.fromkeys(partitions, 0) if from_start else cluster.ends(topic, partitions)
    with closing(TopicReader(cluster, topic, positions)) as reader:
        yield from reader.to_end()
        while not until_end:
            yield reader.poll(0.5)
