"""Apicurio Registry on loopback and in memory, for the tests. It has Confluent's API."""

import shutil
import subprocess
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Self

from deploy.kafka.broker import fetch_jars, free_port

_VERSION = "2.3.1.Final"
_START_SECONDS = 120


def fetch_registry() -> Path:
    """Has Maven fetch it the first time, into the cache that Kafka is in."""
    cache = fetch_jars().parent
    home = cache / f"apicurio-{_VERSION}"
    if not home.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            artifact = f"io.apicurio:apicurio-registry-app:{_VERSION}:tar.gz:all"
            goal = ["dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={scratch}"]
            subprocess.run(["mvn", "-q", "-B", *goal], check=True, cwd=scratch)
            shutil.unpack_archive(next(Path(scratch).glob("*.tar.gz")), Path(scratch, "home"))
            Path(scratch, "home").rename(home)
    return next(home.glob("*-runner.jar"))


class Apicurio:
    def __init__(self, folder: Path) -> None:
        self._folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}/apis/ccompat/v6"

    def __enter__(self) -> Self:
        java = ["java", "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        java += ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self.port}"]
        log = self._folder / "registry.log"
        with log.open("wb") as output:
            command = [*java, "-jar", str(fetch_registry())]
            self._process = subprocess.Popen(
                command, stdout=output, stderr=output, cwd=self._folder
            )
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/subjects", timeout=10):
                return self
            time.sleep(0.2)
        self.__exit__()
        raise RuntimeError(f"the registry did not start:\n{log.read_text()[-3_000:]}")

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
