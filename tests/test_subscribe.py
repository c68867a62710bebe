"""Subscribing to alerts on Apache Kafka: the iterator, webhooks, and the manual's examples."""

import base64
import json
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import standardwebhooks

from tastedrift import Engine, Settings, TastedriftError, subscribe
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.webhook import Webhook
from tests.support.commands import COMMAND, environment, wait_for
from tests.support.tastes import restless

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.fixture(scope="module")
def alerts():
    return Engine().process(restless("zoë", 6)).drift_alerts[:5]


@pytest.fixture
def settings(app):
    made = Settings(**app.settings)
    Cluster(made).prepare()
    return made


@pytest.fixture
def receiver():
    """Gives its `answers` in turn and then 204, and keeps what the reference library verifies."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.tried.append(standardwebhooks.Webhook(SECRET).verify(body, dict(self.headers)))
            if answer := server.answers.pop(0) if server.answers else 204:
                self.send_response(answer)
                self.send_header("Location", server.url)
                self.send_header("Retry-After", "1" if answer == 429 else "0")
                self.end_headers()

        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.tried, server.answers = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/private-token"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_a_group_resumes_at_the_alert_that_it_had_not_finished(app, settings, alerts):
    def read(group, **choices):
        return subscribe(group, until_end=True, settings=settings, **choices)

    app.send([alerts[0] | {"replayed": True}, alerts[1]], "drift-alerts")
    assert list(read("crm")) == []
    app.send([b"no alert", *alerts[2:]], "drift-alerts")
    for alert in read("crm"):
        if alert == alerts[3]:
            break
    assert list(read("crm", from_start=True)) == alerts[3:]
    assert list(read("crm")) == []
    assert list(read(None, from_start=True)) == alerts[1:]
    assert len(list(read("other", from_start=True, replayed=True))) == 5


def test_a_webhook_loses_nothing_when_it_is_refused_or_killed(app, settings, alerts, receiver):
    arguments = ["tail", "drift-alerts", "--from-start", "--webhook", receiver.url]
    app.send([alerts[0] | {"replayed": True}, *alerts[1:]], "drift-alerts")
    receiver.answers = [200, 401]
    done = app.command(*arguments, check=False, webhook_secret=SECRET)
    assert done.returncode == 1 and "401" in done.stderr and "private" not in done.stderr
    assert receiver.tried == alerts[1:3]

    receiver.tried, receiver.answers = [], [200] + [503] * 9
    variables = environment(app.settings | {"webhook_secret": SECRET})
    with subprocess.Popen([*COMMAND, *arguments], env=variables) as tail:
        wait_for(lambda: len(receiver.tried) >= 2, interval=0.01)
        tail.kill()
    assert receiver.tried[:2] == alerts[2:4]

    receiver.tried, receiver.answers = [], []
    printed = app.command(*arguments, "--until-end", "--json", webhook_secret=SECRET).stdout
    assert receiver.tried == alerts[3:] == list(map(json.loads, printed.splitlines()))


def test_failures_are_retried_ever_more_slowly(alerts, receiver, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    receiver.answers = [429, None, 500, 503]  # None hangs up
    Webhook(receiver.url, SECRET).deliver(alerts[0])
    assert receiver.tried == [alerts[0]] * 5
    assert pauses[0] == 1 and pauses[1:] == pytest.approx([1, 2, 4], rel=0.21)


def test_a_redirect_is_no_delivery(alerts, receiver):
    receiver.answers = [302]
    with pytest.raises(TastedriftError, match="302"):
        Webhook(receiver.url, SECRET).deliver(alerts[0])


def test_a_bad_url_or_secret_is_named(receiver):
    for url in ("", "127.0.0.1/hook", "http://", "http://127.0.0.1:x/", receiver.url + " a"):
        with pytest.raises(TastedriftError, match="URL"):
            Webhook(url, SECRET)
    for secret in ("", "whsec_", "whsec_no base64"):
        with pytest.raises(TastedriftError, match="secret"):
            Webhook(receiver.url, secret)


def test_the_examples_of_the_manual_print_what_it_says(app, settings, capsys, monkeypatch):
    page = (Path(__file__).parent.parent / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
    assert len(examples) == page.count("```python") > 3
    monkeypatch.chdir(app.folder)
    names = {}
    for code, printed in examples:
        if "127.0.0.1:9092" in code and not app.workers:
            app.worker().ready()
            app.send(names["events"])
            app.wait_for_events(len(names["events"]))
        exec(code.replace("127.0.0.1:9092", settings.brokers).replace("my-app", app.name), names)
        assert capsys.readouterr().out == printed
