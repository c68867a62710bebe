"""The real worker, rigged to send itself a signal at one step of its commit.

The file `<state>.trap` names the step and the signal. The only other difference is a small
RocksDB write buffer, so that a short trial also meets flushes and compactions.
"""

import os
import signal
import sys
import threading
from pathlib import Path

from confluent_kafka import Producer

from tastedrift.cli import main
from tastedrift.kafka import disk, state_folder, transaction
from tastedrift.kafka.clients import producer_config

TRAP = Path(sys.argv[sys.argv.index("--state") + 1] + ".trap")


def spring(step, producer=None, after=0.0):
    try:
        wanted, name = TRAP.read_text().split()
        if wanted != step:
            return
        TRAP.unlink()
    except (FileNotFoundError, ValueError):
        return
    if producer is not None:
        producer.flush(30)  # so that the records really are in the log
    if after:
        threading.Timer(after, os.kill, [os.getpid(), signal.Signals[name]]).start()
    else:
        os.kill(os.getpid(), signal.Signals[name])


class RiggedProducer:
    def __init__(self, producer, transactions):
        self._producer, self._transactions = producer, transactions

    def __getattr__(self, name):
        return getattr(self._producer, name)

    def init_transactions(self, timeout):
        if self._transactions:
            self._producer.init_transactions(timeout)

    def begin_transaction(self):
        self._findings = self._changes = 0
        spring("before-begin")
        if self._transactions:
            self._producer.begin_transaction()

    def produce(self, topic, *arguments, **options):
        self._findings += ".drift-" in topic
        if topic.endswith("changelog"):
            if self._findings and self._changes < 2:
                spring(("after-outputs", "inside-changelog")[self._changes], self._producer)
            self._changes += 1
        self._producer.produce(topic, *arguments, **options)

    def commit_transaction(self, timeout):
        spring("before-commit", self._producer)
        spring("during-commit", self._producer, after=0.001)
        if self._transactions:
            self._producer.commit_transaction(timeout)
        else:
            self._producer.flush(timeout)
        spring("before-disk")


def rig():
    new_producer, commit = transaction.new_producer, transaction.Committer.commit
    transactions = not os.environ.get("TASTEDRIFT_TRIAL_WITHOUT_TRANSACTIONS")

    def rigged_producer(cluster, partition):
        if transactions:
            return RiggedProducer(new_producer(cluster, partition), True)
        return RiggedProducer(Producer(producer_config(cluster.settings)), False)

    def rigged_commit(*arguments):
        commit(*arguments)
        spring("after-disk")

    def small_options(partitions):
        options = disk.shared_options(partitions)
        options.set_write_buffer_size(64 << 10)
        return options

    transaction.new_producer, transaction.Committer.commit = rigged_producer, rigged_commit
    state_folder.shared_options = small_options


if __name__ == "__main__":
    rig()
    main()
