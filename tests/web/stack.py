"""docker-compose.yml's services as plain processes, with the same commands and variables.

Only places differ: a service's name becomes loopback, a port a free one, a volume a folder.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from deploy.kafka.broker import Broker, free_port
from tests.support.commands import environment
from tools import ROOT

SECRETS = {"TASTEDRIFT_TOKEN": "only-for-this-test", "GRAFANA_PASSWORD": "likewise"}


def compose_config(**variables):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "demo", "config"]
    return subprocess.run(
        [*command, "--format", "json"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"]} | variables,
        capture_output=True,
        text=True,
    )


class Stack(ExitStack):
    def __init__(self, folder, **variables):
        super().__init__()
        self.folder = folder
        self.services = json.loads(compose_config(**SECRETS, **variables).stdout)["services"]
        self.ports = {port: free_port() for port in (6066, 6067, 9090, 9092, 19092, 19093)}

    def moved(self, name, text):
        """Text from a service's configuration, as it must be here."""
        for volume in self.services[name].get("volumes", ()):
            here = self.folder / name / Path(volume["source"]).name / volume["type"]
            text = re.sub(rf"(^|=){volume['target']}", rf"\g<1>{here}", text)
        hosts = "|".join(["0.0.0.0", "localhost", *self.services])
        text = re.sub(rf"\b({hosts})(?=:\d)|^(0.0.0.0|worker-\d)$", "127.0.0.1", text)
        ports = "|".join(map(str, self.ports))
        return re.sub(rf"(^|:)({ports})\b", lambda m: f"{m[1]}{self.ports[int(m[2])]}", text)

    def variables(self, name):
        given = self.services[name].get("environment", {})
        return {key: self.moved(name, value) for key, value in given.items()}

    def start_kafka(self):
        """Apache's image turns KAFKA_A_B into the property a.b."""
        properties = {
            key.removeprefix("KAFKA_").lower().replace("_", "."): value
            for key, value in self.variables("kafka").items()
        }
        self.enter_context(Broker(self.folder / "kafka", self.ports[9092], properties))

    def start(self, name):
        service = self.services[name]
        for volume in service.get("volumes", ()):
            if volume["type"] == "bind":
                source = Path(volume["source"])
                copy = shutil.copytree(source, self.folder / name / source.name / "bind")
                for path in copy.iterdir():
                    path.write_text(self.moved(name, path.read_text()))
        entrypoint = [] if "build" in service else [name]
        log = self.enter_context((self.folder / f"{name}.log").open("w"))
        process = self._spawn(name, entrypoint + service["command"], stdout=log, stderr=log)
        self.callback(lambda: print(name, (self.folder / f"{name}.log").read_text()[-3_000:]))
        self.callback(lambda: (process.kill(), process.wait()))
        return process

    def is_healthy(self, name):
        command = self.services[name]["healthcheck"]["test"][1:]
        return self._spawn(name, command, stderr=subprocess.DEVNULL).wait() == 0

    def _spawn(self, name, command, **options):
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        variables = environment({}) | path | self.variables(name)
        return subprocess.Popen([self.moved(name, p) for p in command], env=variables, **options)
