"""Same log, same answer."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tastedrift import Engine
from tests.support.logs import logs, with_forgets_and_ids
from tests.support.tastes import CATALOG, circles_log, fit, in_time_order, restless

FORGET = {"type": "forget"}
SETTINGS = st.sampled_from(
    [
        {},
        {"period": "week", "horizons": [1, 3], "expire_after": "60d"},
        {"period": "transaction", "period_size": 3, "expire_after": "30d", "event_id_window": 20},
    ]
)


def outcome(findings, *engines):
    ids = [found["id"] for found in findings]
    assert len(set(ids)) == len(ids)
    profiles = {profile["user_id"]: profile for engine in engines for profile in engine.profiles()}
    return sorted(findings, key=lambda found: found["id"]), profiles


def at_once(log, settings):
    engine = Engine(**settings)
    return outcome(engine.process(log).drift_events, engine)


@given(logs(with_forgets_and_ids()), SETTINGS, st.integers(1, 20), st.booleans())
def test_batch_size_and_reloading_change_nothing(log, settings, size, reload):
    engine, findings = Engine(**settings), []
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(log), size):
            findings += engine.process(log[start : start + size]).drift_events
            if reload:
                engine.save(Path(folder, "saved"))
                engine = Engine.load(Path(folder, "saved"), **settings)
    assert outcome(findings, engine) == at_once(log, settings)


@given(logs(with_forgets_and_ids()), SETTINGS)
def test_partitioning_changes_nothing(log, settings):
    engines, findings = {user: Engine(**settings) for user in "uvw"}, []
    for user, engine in engines.items():
        findings += engine.process([one for one in log if one["user_id"] == user]).drift_events
        findings += engine.advance(log[-1]["time"]).drift_events
    assert outcome(findings, *engines.values()) == at_once(log, settings)


@given(logs().flatmap(st.permutations), st.integers(1, 20))
def test_batch_size_changes_nothing_for_a_log_out_of_order(log, size):
    whole, engine, findings = Engine(), Engine(), []
    for start in range(0, len(log), size):
        findings += engine.process(log[start : start + size], sort=False).drift_events
    assert outcome(findings, engine) == outcome(whole.process(log, sort=False).drift_events, whole)


@pytest.fixture(scope="module", params=["no model", "fitted"])
def model(request, tmp_path_factory):
    fitted = request.param == "fitted"
    return str(fit(tmp_path_factory.mktemp("fit"), circles_log())) if fitted else ""


@pytest.mark.parametrize("period", ["month", "transaction"])
def test_alerts_depend_on_no_batch_reload_partition_or_topic_number(model, period, tmp_path):
    rng, users = random.Random(1), ["c0", "u", "v"]  # c0 is in the fitted log
    log = in_time_order(*(restless(user, 5, seed) for seed, user in enumerate(users)))
    for one in log:
        one["topics"] += [f"rare > {rng.randrange(99)}"]
        one |= {"rating": rng.randint(0, 5), "item_id": [one["item_id"], rng.choice(["0-1", "x"])]}
    log[700]["type"] = "forget"
    settings = {"model": model, "period": period, "period_size": 3}

    def answer(findings, engines):
        kept = {user: [a for engine in engines for a in engine.alerts(user)] for user in users}
        return outcome(findings, *engines), kept

    whole = Engine(CATALOG, **settings)
    alerts = whole.process(log).drift_alerts
    assert len(alerts) >= 9 and alerts == sorted(alerts, key=lambda alert: alert["time"])

    engine, findings, start = Engine(CATALOG, **settings), [], 0
    while start < len(log):
        batch = log[start : (start := start + rng.choice([1, 1, 2, 7, 50]))]
        findings += engine.process(batch).drift_alerts
        engine.save(tmp_path / "saved")
        engine = Engine.load(tmp_path / "saved", **settings)
    assert answer(findings, [engine]) == answer(alerts, [whole])

    engines, findings = [Engine(CATALOG, **settings) for _ in users], []
    for user, engine in zip(users, engines, strict=True):
        topics = rng.sample([f"rare > {n}" for n in range(99)], 50)
        engine.process([{"user_id": 0, "time": 0, **one} for one in ({"topics": topics}, FORGET)])
        findings += engine.process([one for one in log if one["user_id"] == user]).drift_alerts
        engine.advance(log[-1]["time"])
    assert answer(findings, engines) == answer(alerts, [whole])


def test_outputs_larger_than_the_kernels_buffer_are_whole():
    wide = [[f"{side} {number:0>300}" for number in range(200)] for side in "ab"]
    log = [{"user_id": n % 2, "time": n, "topics": wide[n // 16 % 2]} for n in range(1_200)]
    engine = Engine(ceiling=3)
    findings = [found for one in log for found in engine.process(one).drift_events]
    assert len(json.dumps(findings)) > 10 << 20
    assert outcome(findings, engine) == at_once(log, {"ceiling": 3})


def test_the_kernels_give_the_same_as_plain_python(ratings, model):
    topics = {item["item_id"]: item["topics"] for item in ratings.items()}
    log = [one | {"topics": topics[one["item_id"]]} for one in ratings.interactions()[::300]]
    log = [one | {"user_id": n % 3, "event_id": n % 300} for n, one in enumerate(log)]
    log[200]["type"] = "forget"
    log += restless("restless", 2)
    script = (
        "import json, sys, tastedrift; engine = tastedrift.Engine(model=sys.argv[1]);"
        "json.dump(vars(engine.process(json.load(sys.stdin))), sys.stdout)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, model],
        input=json.dumps(log).encode(),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
    )
    compiled = Engine(model=model).process(log)
    assert compiled.drift_events and compiled.drift_alerts
    assert json.loads(printed) == vars(compiled)
