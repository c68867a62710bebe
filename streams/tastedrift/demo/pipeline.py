"""A whole pipeline that lasts for one `with` block: the embedded broker and a worker process."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka import Producer

from tastedrift.kafka.worker import load_kernels
from tastedrift.settings import VARIABLE_PREFIX, Settings


@contextmanager
def embedded_pipeline(folder: Path) -> Iterator[tuple[Settings, "subprocess.Popen[bytes]"]]:
    """The broker is librdkafka's mock cluster, which lives in this process and keeps no files."""
    load_kernels(Settings())
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    broker = next(iter(host.list_topics(timeout=10).brokers.values()))
    settings = Settings(brokers=f"{broker.host}:{broker.port}")
    command = [sys.executable, "-m", "tastedrift", "worker", "--brokers", settings.brokers]
    # The user's own settings are for their own cluster.
    variables = {k: v for k, v in os.environ.items() if not k.startswith(VARIABLE_PREFIX)}
    variables[f"{VARIABLE_PREFIX}LOG_LEVEL"] = "warning"
    with subprocess.Popen(
        [*command, "--state", str(folder), "--port", "0"], env=variables
    ) as worker:
        try:
            yield settings, worker
        finally:
            worker.terminate()
