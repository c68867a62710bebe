"""The benchmark's verifier must reject a peer that loses, doubles or alters an output."""

import json

import pytest

from benchmarks.verifier import Committed, Mismatch, check_count, check_same
from benchmarks.workloads import histories
from tests.support.commands import read_lines, tastedrift, write_lines

EVENTS = 2_000


@pytest.fixture(scope="module")
def folder(ratings, tmp_path_factory):
    made = tmp_path_factory.mktemp("verifier")
    records = histories(ratings, users=10, events=EVENTS, days=120).records
    log = write_lines(made / "log.jsonl", [json.loads(value) for _, value in records])
    tastedrift("run", log, "--catalog", ratings.catalog, "--out", made / "out")
    return made / "out"


def outputs(folder):
    return read_lines(folder / "profiles.jsonl"), read_lines(folder / "drift-events.jsonl")


def committed(*topics):
    return Committed.of(
        *([(r["user_id"].encode(), json.dumps(r).encode()) for r in records] for records in topics)
    )


def first(events, kind):
    return next(event for event in events if event["kind"] == kind)


def nudge(record, field, by):
    record[field] += by


def any_staged(profiles):
    return next(iter(profiles[0]["lifecycle"].values()))


FAULTS = {
    "lost profile": lambda profiles, _: profiles.pop(),
    "stray profile": lambda profiles, _: profiles.append(profiles[0] | {"user_id": "stray"}),
    "event counted twice": lambda profiles, _: nudge(profiles[0], "events", 1),
    "weight": lambda profiles, _: nudge(profiles[0]["primary"][0], "weight", 1e-6),
    "share": lambda profiles, _: nudge(profiles[0]["predicted"][0], "share", 1e-6),
    "short list": lambda profiles, _: profiles[0]["primary_long_term"].pop(),
    "stage": lambda profiles, _: any_staged(profiles).update(stage="other"),
    "lost topic": lambda profiles, _: profiles[0]["lifecycle"].popitem(),
    "lost drift event": lambda _, events: events.pop(),
    "doubled drift event": lambda _, events: events.append(events[-1]),
    "drift events out of order": lambda _, events: events.reverse(),
    "period drift": lambda _, events: first(events, "period")["now"].reverse(),
    "lifecycle drift": lambda _, events: first(events, "lifecycle")["changes"].pop(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_rejects(folder, fault):
    spoiled = outputs(folder)
    FAULTS[fault](*spoiled)
    with pytest.raises(Mismatch):
        check_same(committed(*outputs(folder)), committed(*spoiled))


def test_accepts_rounding_earlier_profiles_and_what_peers_need_not_compute(folder):
    profiles, events = outputs(folder)
    nudge(profiles[0]["primary"][0], "weight", 1e-9)
    del profiles[0]["blend"], events[0]["id"]
    found = committed([profiles[1] | {"events": 1}, *profiles], events)
    check_same(committed(*outputs(folder)), found)
    check_count(found, EVENTS)
    with pytest.raises(Mismatch, match="2,000 events of 2,001"):
        check_count(found, EVENTS + 1)
