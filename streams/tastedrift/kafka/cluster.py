"""The cluster as one app sees it: reaching it, making and checking topics, asking for offsets."""

import time
from collections.abc import Iterable
from contextlib import suppress

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ClusterMetadata,
    ConfigResource,
    NewTopic,
    OffsetSpec,
    ResourceType,
)

from tastedrift.errors import TastedriftError
from tastedrift.kafka.clients import TIMEOUT, cause, confluent_config
from tastedrift.kafka.topics import CONFIGS, Topic, fault_in
from tastedrift.settings import Settings

DEFAULT_PARTITIONS = 8
WAY_OUT = (
    "A user's partition must never change, and Kafka cannot remove partitions: "
    "replay the history into a new --app with the --partitions that you want"
)
_CONNECT_SECONDS = 10
_EARLIEST, _LATEST = OffsetSpec.earliest(), OffsetSpec.latest()  # type: ignore[no-untyped-call]


class Cluster:
    """Connects at once, or raises TastedriftError. Methods block, and may raise KafkaException."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.partitions = 0
        self.named_partitions: dict[str, int] = {}  # of `input_topics` and `items_topic`
        self.topic_ids: dict[str, str] = {}
        self.tombstone_seconds = float("inf")
        errors: list[KafkaError] = []
        self._admin = AdminClient(confluent_config(settings, {"error_cb": errors.append}))
        metadata = self._connect(errors)
        self._brokers = len(metadata.brokers)
        # The embedded broker makes topics on first use, and has no administration.
        self.is_embedded = (metadata.cluster_id or "").startswith("mockCluster")

    def name(self, topic: Topic | str) -> str:
        """One of the app's topics gets its prefix; any other is named in full already."""
        return topic.of(self.settings.app) if isinstance(topic, Topic) else topic

    def holds_items(self, name: str) -> bool:
        return name in (self.name(Topic.ITEMS), self.settings.items_topic)

    def partitions_of(self, topic: Topic | str) -> int:
        return self.partitions if isinstance(topic, Topic) else self.existing_partitions(topic)

    def prepare(self) -> None:
        """Create the topics that are missing, and check all of them. None is ever altered."""
        if self.is_embedded:
            config = confluent_config(self.settings, {"allow.auto.create.topics": True})
            admin = AdminClient(config)
            for topic in Topic:
                admin.list_topics(self.name(topic), TIMEOUT)
        for name in filter(None, (*self.settings.input_topics, self.settings.items_topic)):
            if name in map(self.name, Topic):
                raise TastedriftError(f"{name} is the app's own, so it cannot be a further input")
            self.named_partitions[name] = self.existing_partitions(name)
        counts = self.partition_counts()
        self.partitions = self.settings.partitions or next(
            iter(counts.values()), DEFAULT_PARTITIONS
        )
        self.check_partitions(counts)
        if missing := [topic for topic in Topic if topic not in counts]:
            self._create(missing)
        if not self.is_embedded:
            self._describe()

    def partition_counts(self) -> dict[Topic, int]:
        """Of those of the app's topics that exist."""
        counts = self._all_counts()
        self.named_partitions = {name: counts.get(name, 0) for name in self.named_partitions}
        return {topic: counts[self.name(topic)] for topic in Topic if counts.get(self.name(topic))}

    def existing_partitions(self, topic: Topic | str) -> int:
        if not (count := self._all_counts().get(self.name(topic))):
            hint = "; check --app, or start a worker" if isinstance(topic, Topic) else ""
            raise TastedriftError(f"there is no topic {self.name(topic)}{hint}")
        return count

    def check_partitions(self, counts: dict[Topic, int]) -> None:
        for topic, count in counts.items():
            if count != self.partitions:
                raise TastedriftError(
                    f"{self.name(topic)} has {count} partitions where {self.partitions} are "
                    f"expected, and all of an app's topics need the same number. {WAY_OUT}"
                )

    def starts(self, topic: Topic | str, partitions: Iterable[int]) -> dict[int, int]:
        return self._offsets(topic, partitions, _EARLIEST, committed=False)

    def ends(
        self, topic: Topic | str, partitions: Iterable[int], committed: bool = True
    ) -> dict[int, int]:
        """With `committed`, where a `read_committed` consumer must stop for now."""
        return self._offsets(topic, partitions, _LATEST, committed)

    def _all_counts(self) -> dict[str, int]:
        found = self._admin.list_topics(timeout=TIMEOUT).topics
        self._admin.poll(0)
        return {name: len(topic.partitions) for name, topic in found.items()}

    def _offsets(
        self, topic: Topic | str, partitions: Iterable[int], spec: OffsetSpec, committed: bool
    ) -> dict[int, int]:
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        wanted = {TopicPartition(self.name(topic), partition): spec for partition in partitions}
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                asked = self._admin.list_offsets(
                    wanted, isolation_level=level, request_timeout=TIMEOUT
                )
                return {place.partition: answer.result().offset for place, answer in asked.items()}
            except KafkaException:  # usually a partition that is between leaders
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _connect(self, errors: list[KafkaError]) -> ClusterMetadata:
        deadline = time.monotonic() + _CONNECT_SECONDS
        while True:
            with suppress(KafkaException):
                return self._admin.list_topics(timeout=1)
            self._admin.poll(0)
            reasons = [error for error in errors if error.code() != KafkaError._ALL_BROKERS_DOWN]
            refused = [
                e for e in reasons if e.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL)
            ]
            if refused or time.monotonic() > deadline:
                reason = (refused or reasons)[-1].str() if reasons else "no answer"
                raise TastedriftError(f"cannot reach Kafka at {self.settings.brokers}: {reason}")

    def _create(self, missing: list[Topic]) -> None:
        replicas = self.settings.replication or min(3, self._brokers)
        durable = {"min.insync.replicas": 2} if replicas >= 3 else {}
        wanted = [
            NewTopic(
                self.name(topic),
                self.partitions,
                replicas,
                config={name: str(value) for name, value in (CONFIGS[topic] | durable).items()},
            )
            for topic in missing
        ]
        for name, created in self._admin.create_topics(wanted, request_timeout=TIMEOUT).items():
            try:
                created.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # by another worker
                    raise TastedriftError(f"cannot create {name}: {cause(error)}") from None
        deadline = time.monotonic() + TIMEOUT
        while len(counts := self.partition_counts()) < len(Topic) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.check_partitions(counts)

    def _describe(self) -> None:
        topics = {self.name(topic): topic for topic in Topic}
        described = self._admin.describe_topics(
            TopicCollection([*topics, *self.named_partitions]), request_timeout=TIMEOUT
        )
        self.topic_ids = {n: str(found.result().topic_id) for n, found in described.items()}
        resources = [ConfigResource(ResourceType.TOPIC, name) for name in topics]
        for resource, entries in self._admin.describe_configs(
            resources, request_timeout=TIMEOUT
        ).items():
            config = {name: entry.value for name, entry in entries.result().items()}
            if fault := fault_in(topics[resource.name], config):
                raise TastedriftError(f"topic {resource.name}: {fault}")
            if topics[resource.name] == Topic.CHANGELOG:
                self.tombstone_seconds = int(config["delete.retention.ms"]) / 1_000
