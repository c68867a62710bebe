"""The HTTP API of real workers on Apache Kafka, and `tastedrift profile`."""

import json
import signal
import sys
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
from openapi_spec_validator import validate
from playwright.sync_api import expect

from deploy.kafka.broker import free_port
from tastedrift.web.metric_list import LEAST_USERS, METRICS, PREFIX
from tests.support.commands import refusal, tastedrift, wait_for
from tests.web.asking import answer, ask, url_of
from tests.web.conftest import ODD_USER, replay_through_two_workers

HELD = [sys.executable, str(Path(__file__).with_name("held_worker.py"))]
TOKEN = "only-for-this-test"


def replayed(alerts):
    return [alert | {"replayed": True} for alert in alerts]


def test_each_worker_answers_for_every_user_as_run_does(workers, story):
    for worker in workers:
        for user, profile in story.outputs.profiles.items():
            assert answer(worker, "profile", user=user) == profile
            alerts = [alert for alert in story.alerts if alert["user_id"] == user]
            assert answer(worker, "alerts", user=user) == replayed(alerts)


def test_interests_name_the_span_that_they_really_cover(workers, story):
    for worker in workers:
        latest = answer(worker, "interests", user=ODD_USER, periods=1)
        assert latest["interests"] == story.outputs.profiles[ODD_USER]["primary"]
        spans = [answer(worker, "interests", user=ODD_USER, periods=n) for n in (3, 1_000)]
        assert [(span["first"], span["last"], span["periods"]) for span in spans] == [
            ("2025-04", "2025-06", 3),
            ("2024-01", "2025-06", 18),
        ]


def test_the_overview_and_the_metrics_add_up_to_the_outputs(workers, story):
    first, second = (answer(worker, "overview") for worker in workers)
    profiles = story.outputs.profiles.values()
    assert first == second
    assert first["recent"] == replayed(story.alerts)
    assert first["changes"]["users"] == len({alert["user_id"] for alert in story.alerts})
    for trend in first["changes"]["topics"]:
        for side in ("rising", "falling"):
            naming = [a for a in story.alerts if trend["topic"] in [m["topic"] for m in a[side]]]
            assert trend[side] == len({alert["user_id"] for alert in naming})

    def total(name, **labels):
        return sum(worker.metric(PREFIX + name, **labels) for worker in workers)

    stages = Counter(one["stage"] for p in profiles for one in p["lifecycle"].values())
    assert +Counter(first["stages"]) == stages
    assert {stage: total("lifecycle_topics", stage=stage) for stage in stages} == stages
    assert first["users"] == total("users") == len(profiles)
    assert first["alerts"] == total("drift_alerts_total") == len(story.alerts)
    assert total("drift_events_total") == len(story.outputs.findings) - len(story.alerts)
    assert first["events"] == sum(profile["events"] for profile in profiles)
    wait_for(lambda: total("lag_records") == 0 and total("state_bytes") > 0)


def test_metrics_are_those_of_the_list_and_name_no_user(workers, story):
    text = workers[0].get("/metrics")[1]
    declared = [line.split()[2:] for line in text.splitlines() if line.startswith("# TYPE taste")]
    assert sorted(declared) == sorted([PREFIX + metric.name, metric.kind] for metric in METRICS)
    assert not any(user in text for user in story.outputs.profiles)
    turning = [line for line in text.splitlines() if line.startswith(f"{PREFIX}turning_users")]
    assert min(float(line.split()[-1]) for line in turning) == LEAST_USERS


def test_answers_and_refusals_are_as_openapi_says(workers):
    document = json.loads(workers[0].get("/openapi.json")[1])
    validate(document)
    asked = [path for path, methods in document["paths"].items() if "get" in methods]
    questions = [path.removeprefix("/v1/") for path in asked if "/v1/" in path]
    cases = [(question, {"user": ODD_USER}, 200) for question in questions]
    cases += [(question, {"user": "nobody"}, 404) for question in questions[:-1]]
    cases += [("profile", query, 400) for query in ({}, {"user": "x" * 513})]
    cases += [("interests", {"user": "u", "periods": n}, 400) for n in (0, -1, "²", 10**30, "")]
    for worker in workers:
        for question, query, expected in cases:
            status, found = ask(worker, question, **query)
            assert status == expected, (question, query)
            reply = document["paths"][f"/v1/{question}"]["get"]["responses"][str(status)]
            schema = reply["content"]["application/json"]["schema"]
            jsonschema.validate(found, schema | {"components": document["components"]})


def test_without_a_token_only_local_names_are_answered(workers):
    for host, status in {"localhost:1": 200, "[::1]": 200, "shop.example": 403, ":x": 403}.items():
        assert ask(workers[0], "overview", {"Host": host})[0] == status, host


def test_beyond_loopback_with_no_token_there_are_metrics_and_no_users(app):
    worker = app.worker(host="0.0.0.0", advertised_host="127.0.0.1").ready()
    for path in ("/v1/overview", "/v1/profile?user=u", "/peer/overview"):
        status, body = worker.get(path)
        assert status == 403 and "TASTEDRIFT_TOKEN" in body
    assert worker.metric("tastedrift_ready") == 1
    line = app.refusal("worker", token="too-short")
    assert "16 or more" in line and "too-short" not in line


def test_a_token_a_forgotten_user_and_a_lost_worker(app, story, page):
    app.settings |= {"token": TOKEN, "session_timeout": "6s"}
    workers = replay_through_two_workers(app, story)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for worker in workers:
        for given in ("", TOKEN, f"Bearer {TOKEN}x", "Bearer é"):
            assert ask(worker, "profile", {"Authorization": given}, user=ODD_USER)[0] == 401
        assert worker.get("/peer/overview")[0] == 401
        assert answer(worker, "profile", bearer, user=ODD_USER)["user_id"] == ODD_USER
    url = url_of(workers[0])
    assert "TASTEDRIFT_TOKEN" in refusal("profile", "ben-1", "--url", url)
    assert "ben-1" in app.command("profile", "ben-1", "--url", url).stdout

    page.goto(url)
    for given, shown in (("wrong", "not right"), (TOKEN, "changed their taste")):
        page.get_by_label("Token").fill(given)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(shown)

    gone = story.alerts[0]["user_id"]
    expect(page.locator(".alerts .name").first).to_have_text(gone)
    app.send([{"user_id": gone, "time": "2025-06-24", "type": "forget"}])
    wait_for(lambda: ask(workers[0], "alerts", bearer, user=gone)[0] == 404)
    left = replayed(alert for alert in story.alerts if alert["user_id"] != gone)
    assert answer(workers[1], "overview", bearer)["recent"] == left

    workers[1].stop(signal.SIGKILL)
    status, found = ask(workers[0], "overview", bearer)
    assert status == 503 and "does not answer" in found["error"]
    wait_for(lambda: workers[0].phases() == {"serving": 2})
    assert answer(workers[0], "overview", bearer)["recent"] == left
    expect(page.locator(".alerts .name").first).to_have_text(left[0]["user_id"], timeout=15_000)
    assert TOKEN not in workers[0].log + workers[0].get("/metrics")[1]


def test_only_committed_state_shows_and_probes_follow_a_stall_and_a_recovery(app):
    def hold(name, at):
        (app.folder / f"{name}.{at}").touch()
        return app.folder / f"{name}.{at}"

    app.settings |= {"partitions": 1, "standbys": 0}
    first = app.worker("first", HELD, give_up_after="24s").ready()
    app.send([{"user_id": "u", "time": 1, "topics": ["A"]}])
    wait_for(lambda: first.metric("tastedrift_events_total") == 1)
    before = answer(first, "profile", user="u")

    commit = hold("first", "commit")
    app.send([{"user_id": "u", "time": 2, "topics": ["B > new"]}])
    wait_for((app.folder / "first.waiting").exists)
    app.send([{"user_id": "u", "time": 3, "topics": ["C"]}] * 9)
    wait_for(lambda: first.metric("tastedrift_lag_records") == 10)
    assert first.metric("tastedrift_lag_seconds") > 0
    assert answer(first, "profile", user="u") == before
    assert first.metric("tastedrift_events_total") == 1

    restore = hold("second", "restore")
    second = app.worker("second", HELD)
    wait_for(lambda: ask(first, "profile", user="u")[0] == 503)
    assert "rebalancing" in ask(first, "overview")[1]["error"] and first.get("/ready")[0] == 503
    wait_for(lambda: first.get("/health")[0] == 503)
    assert first.metric("tastedrift_healthy") == 0
    commit.unlink()
    assert first.stop() == 0

    wait_for((app.folder / "second.waiting").exists)
    assert (second.get("/health")[0], second.get("/ready")[0]) == (200, 503)
    assert second.metric("tastedrift_recovery_remaining_records") > 0
    assert "restored" in ask(second, "profile", user="u")[1]["error"]
    restore.unlink()
    wait_for(lambda: ask(second.ready(), "profile", user="u")[1]["events"] == 11)

    app.send([{"user_id": "u", "time": 4, "topics": ["D > newer"]}])
    wait_for(lambda: "D > newer" in answer(second, "profile", user="u")["lifecycle"])


def test_the_command_shows_one_user_from_a_worker_or_a_folder(workers, story):
    profile = story.outputs.profiles[ODD_USER]
    from_worker = tastedrift("profile", ODD_USER, port=workers[0].port).stdout
    assert from_worker == tastedrift("profile", ODD_USER, "--results", story.results).stdout
    summaries = [alert["summary"] for alert in story.alerts if alert["user_id"] == ODD_USER]
    for text in (f"{profile['events']} events", profile["primary"][0]["topic"], summaries[0]):
        assert text in from_worker
    arguments = ("--url", f"localhost:{workers[1].port}", "--periods", 3, "--json")
    printed = json.loads(tastedrift("profile", ODD_USER, *arguments).stdout)
    assert (printed["profile"], printed["interests"]["periods"]) == (profile, 3)


@pytest.mark.parametrize("case", ["unknown", "not in results", "no results", "no worker", "path"])
def test_the_command_says_why_it_cannot(case, workers, story):
    arguments, cause = {
        "unknown": (["--url", url_of(workers[0])], "no such user: 'ben'"),
        "not in results": (["--results", story.results], "no such user"),
        "no results": (["--results", story.log.parent], "no profiles.jsonl"),
        "no worker": (["--url", f"127.0.0.1:{free_port()}"], "no worker answers"),
        "path": (["--url", url_of(workers[0]) + "else"], "no tastedrift worker"),
    }[case]
    assert cause in refusal("profile", "ben", *arguments)
