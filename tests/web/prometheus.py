"""The queries of the rules and dashboards, and a Prometheus to ask."""

import json
import math
import re
import subprocess
from contextlib import contextmanager
from functools import partial
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import urlopen

import yaml

from deploy.kafka.broker import free_port
from tools import ROOT

PROMETHEUS = ROOT / "deploy/prometheus"
RULES = yaml.safe_load((PROMETHEUS / "rules.yml").read_text())["groups"][0]["rules"]


def every_query():
    """An alert is asked without its thresholds, since a healthy app passes none of them."""
    for rule in RULES:
        yield re.sub(r" (>|<|==) [\d.]+", "", rule["expr"])
    grafana = {"$job": "tastedrift", "$__rate_interval": "5m", "$__range": "30m"}
    for path in (ROOT / "deploy/grafana/dashboards").iterdir():
        for panel in json.loads(path.read_text())["panels"]:
            for target in [] if panel["type"] == "row" else panel["targets"]:
                yield re.sub(r"\$\w+", lambda variable: grafana[variable[0]], target["expr"])


def ask(port, expression):
    """The finite values of the answer; none while Prometheus is starting."""
    url = f"http://127.0.0.1:{port}/api/v1/query"
    try:
        with urlopen(url, urlencode({"query": expression}).encode()) as reply:
            found = json.load(reply)["data"]["result"]
    except URLError as error:
        assert getattr(error, "code", 503) == 503, expression
        return []
    return [value for one in found if math.isfinite(value := float(one["value"][1]))]


@contextmanager
def scraping(workers, folder):
    """Yields `ask` for a Prometheus that scrapes these workers."""
    targets = [{"targets": [f"127.0.0.1:{worker.port}" for worker in workers]}]
    job = {"job_name": "tastedrift", "scrape_interval": "1s", "static_configs": targets}
    (folder / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    port = free_port()
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=samples"]
    command = ["prometheus", *options, f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield partial(ask, port)
        finally:
            process.kill()
