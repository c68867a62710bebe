"""A single Apache Kafka broker on loopback, for `make kafka`, the tests and the benchmarks.

python -m deploy.kafka.broker PORT DATA_FOLDER
"""

import base64
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

_POM = Path(__file__).with_name("pom.xml")
_START_SECONDS = 120


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def fetch_jars() -> Path:
    """Has Maven fetch Kafka the first time, into the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tastedrift"
    jars = cache / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:8]}"
    if not jars.exists():
        print("Fetching Apache Kafka with Maven", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={scratch}/jars"]
            subprocess.run(["mvn", "-q", "-B", "-f", shutil.copy(_POM, scratch), *goal], check=True)
            Path(scratch, "jars").rename(jars)
    return jars


class Broker:
    """In KRaft mode, as its own controller. `properties` add to or replace the defaults."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        properties: Mapping[str, str] | None = None,
        format_options: Sequence[str] = (),
    ) -> None:
        self.folder, self.port = folder.resolve(), port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._format_options = format_options
        self._process: subprocess.Popen[bytes] | None = None
        controller = f"127.0.0.1:{free_port()}"
        self.properties = {
            "node.id": "1",
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(self.folder / "data"),
            "offsets.topic.replication.factor": "1",
            "offsets.topic.num.partitions": "4",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            "transaction.state.log.num.partitions": "4",
            "share.coordinator.state.topic.replication.factor": "1",
            "group.initial.rebalance.delay.ms": "0",
            **(properties or {}),
        }

    def command(self) -> list[str]:
        """Prepares the folder, and returns what runs the broker."""
        self.folder.mkdir(parents=True, exist_ok=True)
        config = self.folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        java = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{fetch_jars()}/*"]
        if not (self.folder / "data" / "meta.properties").exists():
            cluster_id = (
                base64.urlsafe_b64encode(b"a" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
            )
            storage = ["kafka.tools.StorageTool", "format", "-t", cluster_id, "-c", str(config)]
            subprocess.run(
                [*java, *storage, *self._format_options], check=True, capture_output=True
            )
        return [*java, "kafka.Kafka", str(config)]

    def start(self) -> Self:
        command, log = self.command(), self.folder / "broker.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(command, stdout=output, stderr=output)
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-3_000:]}")

    def stop(self, cleanly: bool = False) -> None:
        if self._process:
            (self._process.terminate if cleanly else self._process.kill)()
            self._process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


if __name__ == "__main__":
    broker = Broker(Path(sys.argv[2]), int(sys.argv[1]))
    arguments = broker.command()
    print(f"Apache Kafka at {broker.address}, with its data in {broker.folder}", flush=True)
    os.execvp(arguments[0], arguments)
