"""`evaluate`, on logs whose answers are known."""

import json
import random

import pytest

from tastedrift import Settings
from tastedrift.learning.evaluate import evaluate
from tastedrift.learning.scores import FITTED, NO_MODEL
from tests.support.commands import tastedrift, write_lines
from tests.support.tastes import START, by_item, circles_log, daily, in_time_order, inputs


def test_alerts_are_scored_beside_baselines(tmp_path):
    log = circles_log(users=90, events=110)
    binges = [one | {"user_id": n, "time": START} for n in range(10) for one in log[:50]]
    found = evaluate(*inputs(tmp_path, log + binges), Settings())
    fitted, plain, lists, chance = found.alerts.methods.values()
    # One splice in six joins two users of one circle, which is no change at all.
    assert 0.75 < fitted["recall"] < 0.93 and fitted["median_delay"] < 15
    assert 0 < fitted["false_per_1000"] < 1.5 and fitted["guests_alerted"] < 0.1
    assert plain["recall"] < 0.2 and chance["recall"] < 0.1
    assert lists["false_per_1000"] > 30
    assert [one["share_of_users"] for one in found.reach.methods.values()] == [0.9, 1]


def test_nothing_is_learned_from_the_last_fifth_before_it_is_scored(tmp_path):
    events = [{"topics": ["A"], "rating": 2}] * 40 + [{"topics": ["B"], "rating": 5}] * 10
    log = in_time_order(*(daily(user, events) for user in range(5)))
    found = evaluate(*inputs(tmp_path, log), Settings(period="transaction", period_size=10))
    assert {one["hit_ratio"] for one in found.lifecycle.methods.values()} == {0}
    assert {one["error"] for one in found.ratings.methods.values()} == {3}
    for method in (FITTED, NO_MODEL, "same as last period"):
        figures = found.prediction.methods[method]
        assert (figures["interests_named"], figures["explicit_drift_accuracy"]) == (0, 0)
        assert figures["weight_error"] == pytest.approx(11.5 * (1.75**0.4 + 1.75), abs=1e-3)


def test_the_prediction_scored_is_the_one_made_just_before_the_period(tmp_path):
    months = [f"2020-{month:02}-10" for month in range(1, 11)]
    log = [
        {"user_id": "u", "time": time, "topics": [topic]}
        for time, topic in zip(months, "AAAAAAABBC", strict=True)
    ]
    found = evaluate(*inputs(tmp_path, log), Settings(alpha=1))
    assert found.prediction.methods[FITTED] == found.prediction.methods["same as last period"]
    assert found.prediction.methods[FITTED]["interests_named"] == 0.5


def test_a_tiny_log_says_what_it_lacks_in_both_forms(tmp_path):
    events = [one | {"topics": ["A"]} for one in by_item(random.Random(1), 3, 0)]
    log = write_lines(tmp_path / "log.jsonl", daily("u", events))
    found = json.loads(tastedrift("evaluate", log, "--json").stdout)
    assert found["events"] == 3 and found["alerts"]["methods"] == {}
    table = tastedrift("evaluate", log).stdout
    assert table.count("Not scored") == 4 and "share of users" in table
