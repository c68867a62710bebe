"""A log that keeps flowing into an app, and a subscriber that sees how far it has come."""

import json
import threading
import time
from collections import defaultdict

from confluent_kafka import Consumer, Producer, TopicPartition

from tests.support.commands import wait_for

EVENTS_A_SECOND = 200
HANG_SECONDS = 120


class Flow:
    def __init__(self, app, records, partitioner):
        self._app, self._records, self.sent, self._allowed = app, records, 0, 0
        self._counted, self._over = {}, threading.Event()
        self.output_times = defaultdict(list)  # by partition
        self._producer = Producer(
            app.client
            | {"enable.idempotence": True, "message.timeout.ms": 0, "partitioner": partitioner}
            | {"reconnect.backoff.max.ms": 500}
        )
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._feed, self._watch)
        ]
        for thread in self._threads:
            thread.start()

    def surge_to(self, share):
        self._allowed = max(self._allowed, round(share * len(self._records)))

    def wait_until_counted(self):
        """Raises TimeoutError unless as many events as are now sent get counted."""
        sent = max(self.sent, min(self._allowed, len(self._records)))
        wait_for(lambda: self._count() >= sent, HANG_SECONDS)

    def close(self):
        self._over.set()
        for thread in self._threads:
            thread.join()
        self._producer.purge()

    def _count(self):
        return sum(self._counted.copy().values())

    def _feed(self):
        while not self._over.is_set():
            # An outage on a slow machine must not use up the log that later faults need.
            if self.sent - self._count() < 2 * EVENTS_A_SECOND:
                self._allowed += EVENTS_A_SECOND // 20
            for record in self._records[self.sent : min(self._allowed, self.sent + 2_000)]:
                topic = self._app.topic("interactions")
                self._producer.produce(topic, json.dumps(record), record["user_id"])
                self.sent += 1
            self._producer.poll(0)
            time.sleep(0.05)

    def _watch(self):
        config = {
            "group.id": "watcher",
            "enable.auto.commit": False,
            "reconnect.backoff.max.ms": 500,
        }
        consumer = Consumer(self._app.client | config | {"isolation.level": "read_committed"})
        topic, partitions = self._app.topic("profile-updates"), self._app.settings["partitions"]
        consumer.assign([TopicPartition(topic, partition, 0) for partition in range(partitions)])
        while not self._over.is_set():
            for record in consumer.consume(1_000, 0.1):
                if not record.error():
                    self.output_times[record.partition()].append(time.monotonic())
                    self._counted[record.key()] = json.loads(record.value())["events"]
        consumer.close()
