"""docker-compose.yml, Prometheus's rules and the dashboards' queries."""

import json
import re
import subprocess
from functools import partial
from types import SimpleNamespace
from urllib.request import urlopen

from tests.support.commands import tastedrift, wait_for
from tests.web.asking import answer
from tests.web.prometheus import PROMETHEUS, RULES, ask, every_query
from tests.web.stack import SECRETS, Stack, compose_config
from tools import ROOT


def test_promtool_accepts_the_configuration_and_each_rule_passes_its_test():
    subprocess.run(["promtool", "check", "config", PROMETHEUS / "prometheus.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", PROMETHEUS / "rules_test.yml"], check=True)
    tests = (PROMETHEUS / "rules_test.yml").read_text()
    for rule in (rule for rule in RULES if "alert" in rule):
        assert f'"{rule["alert"]}"' in tests and rule["annotations"]["action"]


def test_compose_accepts_the_file_and_it_is_safe_by_default():
    for missing in SECRETS:
        refused = compose_config(**SECRETS | {missing: ""})
        assert refused.returncode and missing in refused.stderr
    services = json.loads(compose_config(**SECRETS).stdout)["services"]
    assert services.pop("feed")["profiles"] == ["demo"]
    for service in services.values():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert {port["host_ip"] for port in service["ports"]} == {"127.0.0.1"}
        assert service["healthcheck"]["test"]
        assert "volume" in {volume["type"] for volume in service["volumes"]}
        assert all((ROOT / v["source"]).is_dir() for v in service["volumes"] if "bind" in v)


def test_the_stack_runs_and_every_panel_and_rule_has_data(ratings, tmp_path):
    with Stack(tmp_path, DEMO_USERS="150", DEMO_RATE="5000") as stack:
        query = partial(ask, stack.ports[9090])
        stack.start("prometheus")
        assert not stack.is_healthy("worker-1")
        stack.start_kafka()
        for name in ("worker-1", "worker-2"):
            stack.start(name)
        wait_for(lambda: query('tastedrift_partitions{phase="serving"}') == [4, 4])
        assert stack.is_healthy("worker-1") and stack.is_healthy("worker-2")

        outside = f"127.0.0.1:{stack.ports[9092]}"
        tastedrift("replay", ratings.log, "--catalog", ratings.catalog, "--wait", brokers=outside)
        rows = len(ratings.interactions())
        assert stack.start("feed").wait(120) == 0
        fed = int(re.search(r"\d+", (tmp_path / "feed.log").read_text().replace(",", ""))[0])
        wait_for(lambda: query("sum(tastedrift_events_total)") == [rows + fed])
        assert len(query('tastedrift_events_total{outcome="in_order"} > 0')) == 2

        wait_for(lambda: all(query(rule["record"]) for rule in RULES if "record" in rule))
        # Ratings have no text; tests/test_themes.py asks that query of workers that have.
        queries = [one for one in every_query() if "hot_topic_texts" not in one]
        assert len(queries) > 40
        assert [expression for expression in queries if not query(expression)] == []
        names = set(re.findall(r"\b(?:job:)?(?:tastedrift|process)_[\w:]+", " ".join(queries)))
        assert [name for name in names if not query(name)] == []

        worker = SimpleNamespace(port=stack.ports[6067])
        bearer = {"Authorization": f"Bearer {SECRETS['TASTEDRIFT_TOKEN']}"}
        assert answer(worker, "overview", bearer)["events"] == rows + fed
        with urlopen(f"http://127.0.0.1:{stack.ports[6066]}/metrics") as reply:
            subprocess.run(["promtool", "check", "metrics"], input=reply.read(), check=True)
