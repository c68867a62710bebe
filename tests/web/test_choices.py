"""Ranking over HTTP, and preferences on the pages."""

import json
from contextlib import closing
from http.client import HTTPConnection

import jsonschema
from playwright.sync_api import expect

from tastedrift import Engine
from tests.support.choices import choices
from tests.support.commands import run, tastedrift, wait_for, write_lines
from tests.web.asking import url_of
from tests.web.conftest import ODD_USER


def rank(worker, user, body):
    with closing(HTTPConnection("127.0.0.1", worker.port, timeout=20)) as connection:
        sent = body if isinstance(body, bytes) else json.dumps(body)
        connection.request("POST", f"/v1/rank?user={user}", sent)
        reply = connection.getresponse()
        return reply.status, json.load(reply)


def test_each_worker_ranks_as_python_does(app, page, tmp_path):
    made = choices(tmp_path, users=6, rounds=30)
    log = [*made.interactions(), {"user_id": "browser", "time": "2024-02-01", "item_id": "0003"}]
    engine = Engine(made.catalog)
    engine.process(log)
    workers = [app.worker(), app.worker()]
    wait_for(lambda: all(w.phases() == {"serving": 1, "standing by": 1} for w in workers))
    app.command("replay", write_lines(made.log, log), "--catalog", made.catalog, "--wait")

    new = {"item_id": "new", "attributes": {"parking": "free"}}
    app.send([new], "items", "item_id")
    engine.add_items(new)
    body = {"items": ["new", "nowhere", *(f"{n:04}" for n in range(40))]}
    document = json.loads(workers[0].get("/openapi.json")[1])
    reply = document["paths"]["/v1/rank"]["post"]["responses"]["200"]["content"]["application/json"]
    kinds = {"browser": "topics", "nobody": "given"} | dict.fromkeys("012345", "preferences")
    for user, kind in kinds.items():
        expected = engine.rank(user, body["items"])
        assert expected["ranked_by"] == kind
        jsonschema.validate(expected, reply["schema"] | {"components": document["components"]})
        for worker in workers:
            wait_for(lambda: rank(worker, user, body) == (200, expected), 10)  # noqa: B023

    for bad in (b"", b"[", ["0001"], {"item": []}, {"items": [*range(1_001)]}, b" " * 300_000):
        status, said = rank(workers[0], "0", bad)
        assert status == 400 and "items" in said["error"]

    page.goto(url_of(workers[0]) + "#user=0")
    expect(page.locator(".preferences .chip")).to_have_count(23)


def test_the_report_shows_preferences_best_first_and_as_text(page, tmp_path):
    items = [{"item_id": n, "attributes": {ODD_USER: v}} for n, v in enumerate([3, ODD_USER])]
    log = [{"user_id": "u", "time": n, "item_id": 1, "shown": [0, 1]} for n in range(20)]
    catalog = write_lines(tmp_path / "items.jsonl", items)
    labels = {'<b id="': 0, "so-so": 0.5, "$good": 1}
    run(write_lines(tmp_path / "log.jsonl", log), tmp_path, "--catalog", catalog, labels=labels)
    page.goto((tmp_path / "report.html").as_uri() + "#user=u")
    expect(page.locator(".preferences dt")).to_have_text(ODD_USER)
    expect(page.locator(".preferences .chip")).to_have_text([f"{ODD_USER} $good", '3 <b id="'])
    assert not page.errors


def test_the_simulations_page_draws_its_charts_with_no_network(page, tmp_path):
    tastedrift("simulate", "--users", 3, "--rounds", 30, "--change-at", 15, "--out", tmp_path)
    page.goto(address := (tmp_path / "simulation.html").as_uri())
    expect(page.locator(".chart .js-line")).to_have_count(3 + 3 + 3 * 4, timeout=30_000)
    expect(page.locator(".chart .bars .point")).to_have_count(4 * 5)
    assert not page.errors
    assert all(url.startswith((address, "blob:", "data:")) for url in page.requests)
