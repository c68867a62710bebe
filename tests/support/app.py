"""One app on a broker, seen from outside: worker processes, a producer and a subscriber.

Nothing here uses the product's own Kafka code, so it can vouch for that code.
"""

import json
import signal
import subprocess
import urllib.error
import urllib.request
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from prometheus_client.parser import text_string_to_metric_families

from deploy.kafka.broker import free_port
from tests.support.commands import COMMAND, Outputs, environment, refusal, tastedrift, wait_for


class Worker:
    def __init__(self, state, settings, command=COMMAND, **popen):
        self.state, self.port = Path(state), free_port()
        self._log = self.state.with_name(f"{self.state.name}-{self.port}.log")
        arguments = [*command, "worker", "--state", str(state), "--port", str(self.port)]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                arguments, env=environment(settings), stdout=log, stderr=log, **popen
            )

    @property
    def log(self):
        return self._log.read_text()

    def get(self, path):
        """The status and body, or (0, "") if nothing answers."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=5) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as reply:
            return reply.code, reply.read().decode()
        except OSError:
            return 0, ""

    def phases(self):
        """How many partitions are in each phase."""
        assert self.process.poll() is None, self.log
        status, body = self.get("/health")
        return Counter(json.loads(body)["partitions"].values() if status else ())

    def ready(self):
        wait_for(lambda: self.phases()["serving"] and self.get("/ready")[0] == 200)
        return self

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


class App:
    def __init__(self, brokers, folder, client=None, **settings):
        self.name, self.folder = f"app-{uuid.uuid4().hex[:8]}", Path(folder)
        self.settings = {"brokers": brokers, "app": self.name, "partitions": 2} | settings
        self.client = {"bootstrap.servers": brokers, "log_level": 0} | (client or {})
        self.admin = AdminClient(self.client)
        self.workers = []

    def topic(self, name):
        return f"{self.name}.{name}"

    def worker(self, state=None, command=COMMAND, popen=None, **settings):
        state = self.folder / (state or f"{self.name}-state-{len(self.workers)}")
        self.workers.append(Worker(state, self.settings | settings, command, **(popen or {})))
        return self.workers[-1]

    def command(self, *arguments, **settings):
        return tastedrift(*arguments, **(self.settings | settings))

    def refusal(self, *arguments, **settings):
        return refusal(*arguments, **(self.settings | settings))

    def send(self, records, topic="interactions", key="user_id", **options):
        """Dictionaries are keyed by their field `key`; bytes go with no key."""
        pairs = (
            (key and str(record[key]), json.dumps(record))
            if isinstance(record, dict)
            else (None, record)
            for record in records
        )
        self.send_pairs(pairs, topic, **options)

    def send_pairs(self, pairs, topic="interactions", config=None, **options):
        defaults = {"partitioner": "murmur2_random", "enable.idempotence": True}
        limits = {"message.max.bytes": 10**8, "queue.buffering.max.messages": 0}
        failures = []
        report = {
            "delivery.report.only.error": True,
            "on_delivery": lambda e, _: failures.append(e),
        }
        producer, name = (
            Producer(self.client | defaults | limits | report | (config or {})),
            self.topic(topic),
        )
        for key, value in pairs:
            producer.produce(name, value, key, **options)
        assert producer.flush(120) == 0 and not failures, failures

    def read(self, topic, isolation="read_committed"):
        """Every record now in a topic."""
        return list(self.scan(self.topic(topic), isolation))

    def scan(self, name, isolation="read_committed"):
        """The same one by one, by the topic's full name."""
        config = {
            "group.id": "verifier",
            "isolation.level": isolation,
            "enable.partition.eof": True,
        }
        quick = {"enable.auto.commit": False, "fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 10}
        with closing(Consumer(self.client | config | quick)) as consumer:
            waiting = set(self.admin.list_topics(timeout=60).topics[name].partitions)
            consumer.assign([TopicPartition(name, partition, -2) for partition in waiting])
            while waiting:
                message = consumer.poll(60)
                assert message is not None, f"no answer for {name}"
                if not message.error():
                    yield message
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    waiting.discard(message.partition())

    def values(self, topic):
        return [json.loads(record.value()) for record in self.read(topic)]

    def latest(self, topic):
        """What compaction would leave, with None for a tombstone."""
        return {record.key(): record.value() for record in self.scan(self.topic(topic))}

    def profiles(self):
        latest = self.latest("profile-updates")
        return {key.decode(): json.loads(value) for key, value in latest.items() if value}

    def wait_for_events(self, count):
        """Returns the profiles, once they have counted at least so many events."""

        def counted():
            profiles = self.profiles()
            return sum(profile["events"] for profile in profiles.values()) >= count and profiles

        return wait_for(counted)

    def outputs(self):
        findings = self.values("drift-events") + self.values("drift-alerts")
        return Outputs(self.profiles(), findings, self.values("dead-letters"))

    def close(self):
        for worker in self.workers:
            worker.stop(signal.SIGKILL)
