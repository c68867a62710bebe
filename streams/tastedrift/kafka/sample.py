"""A topic's latest records, for `tastedrift check`. It joins no group and commits nothing."""

import time
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from tastedrift.errors import TastedriftError
from tastedrift.files.names import LOG, MissingField, find_mapping, names_in, places_of
from tastedrift.files.survey import Survey
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.headers import END_OF_LOG
from tastedrift.kafka.intake import TIMESTAMP, Intake, Received
from tastedrift.kafka.reading import TopicReader
from tastedrift.kafka.topics import Topic
from tastedrift.records.items import Catalog
from tastedrift.records.mapping import Mapping
from tastedrift.records.times import from_seconds
from tastedrift.settings import Settings

RECORDS = 100_000
_LOOKED_AT = 2_000


def survey_topic(topic: str, settings: Settings, catalog: Catalog) -> tuple[Survey, Mapping]:
    """The survey's settings have the mapping that was found. Items' topics join the catalog."""
    cluster = Cluster(settings)
    item_topics = {settings.items_topic: settings}
    if topic == cluster.name(Topic.INTERACTIONS):
        item_topics[cluster.name(Topic.ITEMS)] = Settings()
    for name in filter(None, item_topics):
        intake = Intake(item_topics[name])
        with closing(TopicReader(cluster, name)) as reader:
            for messages in reader.to_end():
                intake.items(list(map(Received.of, messages)), catalog)
    messages = _latest(cluster, topic)
    records = list(map(Received.of, messages))
    try:
        settings, mapping = _with_mapping(settings, records[:: len(records) // _LOOKED_AT + 1])
    except TastedriftError as error:
        raise TastedriftError(f"{topic}: {error}") from None
    survey = Survey(replace(settings, input_topics=(topic,)), catalog)
    taken = Intake(settings).interactions(records, from_seconds(time.time()))
    survey.summary.counts["passed_over"] = taken.passed_over
    survey.take(
        taken.batch.in_time_order(),
        lambda at: f"partition {messages[at].partition()}, offset {messages[at].offset()}",
    )
    return survey, mapping


def _latest(cluster: Cluster, topic: str) -> list[Any]:
    partitions = range(cluster.existing_partitions(topic))
    starts, ends = cluster.starts(topic, partitions), cluster.ends(topic, partitions)
    each = RECORDS // len(partitions)
    positions = {p: max(starts[p], ends[p] - each) for p in partitions}
    with closing(TopicReader(cluster, topic, positions)) as reader:
        messages = [message for some in reader.up_to(ends) for message in some]
    messages = [m for m in messages if END_OF_LOG not in dict(Received.of(m).headers)]
    if not messages:
        raise TastedriftError(f"the topic {topic} has no records")
    return messages


def _with_mapping(settings: Settings, records: list[Received]) -> tuple[Settings, Mapping]:
    intake = Intake(settings)
    documents, _, refused = intake.parse(Mapping({}, settings), records, whole=True)
    if not documents:
        raise TastedriftError(f"no record is a JSON object: {refused[0][1]}")
    keys = set().union(*documents)
    if any(name == "ce_specversion" for record in records for name, _ in record.headers):
        keys.add("specversion")
    if preset := LOG.preset_for(settings, keys):
        name: Any = LOG.name_of(preset)
        return (settings := replace(settings, preset=name)), Mapping.of_log(settings)
    names = [*names_in(documents), ("$key",), (TIMESTAMP,), ("$headers",)]
    with suppress(MissingField):
        return _spelled_out(settings, find_mapping(LOG, names, settings, all_names=False))
    settings = replace(settings, fields={"time": TIMESTAMP, **settings.fields})
    return _spelled_out(settings, find_mapping(LOG, names, settings, all_names=False))


def _spelled_out(settings: Settings, mapping: Mapping) -> tuple[Settings, Mapping]:
    return replace(settings, fields=settings.fields | places_of(mapping)), mapping
