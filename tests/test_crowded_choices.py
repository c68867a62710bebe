"""Preferences past their limits: the same in any batch, and within one Kafka message."""

import json
import os
import random
import subprocess
import sys

import pytest

from tastedrift import Engine, Settings, TastedriftError
from tastedrift.records import limits
from tests.support.shirts import COLOURS, LEARNERS, choice, preferences


def crowded(seed, count):
    """More values than a user can hold, with baskets, missing attributes and forgets."""
    rng = random.Random(seed)
    values = {"colour": 3, "brand": 40, "code": 900, "maker": 900}
    catalog = [
        {
            "item_id": n,
            "attributes": {a: rng.randrange(k) for a, k in values.items() if rng.random() < 0.9},
        }
        for n in range(400)
    ]
    log = []
    for time in range(count):
        shown = rng.choices(range(400), k=rng.choice([2, 10, 10, 10, 300]))
        kind = "forget" if rng.random() < 0.02 else "buy"
        log.append(
            choice(shown[-rng.choice([1, 1, 3]) :], shown, time, rng.choice("uvw"), type=kind)
        )
    return catalog, log


@LEARNERS
@pytest.mark.parametrize("size", [1, 7])
def test_batches_partitions_and_reloading_change_nothing(learner, size, tmp_path):
    catalog, log = crowded(size, 150)
    whole = Engine(catalog, learner=learner)
    expected = whole.process(log).drift_events
    for user in "uvw":
        own, found = [one for one in log if one["user_id"] == user], []
        engine = Engine(catalog[::-1], learner=learner)
        for start in range(0, len(own), size):
            engine.rank(user, range(399, 300, -1))  # which numbers the values in another order
            found += engine.process(own[start : start + size]).drift_events
            if start % 3 == 0:
                engine.save(tmp_path / "saved")
                engine = Engine.load(tmp_path / "saved", learner=learner)
        assert found and found == [one for one in expected if one["user_id"] == user]
        assert engine.profile(user) == whole.profile(user)
        assert engine.rank(user, range(400)) == whole.rank(user, range(400))


def test_the_kernels_give_the_same_as_plain_python():
    script = (
        "import json, sys, tastedrift; catalog, log = json.load(sys.stdin);"
        "engines = [tastedrift.Engine(catalog, learner=name) for name in ('logit', 'paper')];"
        "print(json.dumps([[vars(e.process(log)), e.rank('u', range(50))] for e in engines]))"
    )
    catalog, log = crowded(3, 30)
    log = [one for one in log if len(one["shown"]) <= 10]
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps([catalog, log]).encode(),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
    )
    engines = [Engine(catalog, learner=name) for name in ("logit", "paper")]
    assert json.loads(printed) == [[vars(e.process(log)), e.rank("u", range(50))] for e in engines]


def test_rare_values_give_way_to_common_ones():
    catalog = [
        {"item_id": n, "attributes": {"colour": COLOURS[n % 3], "serial": f"no. {n}"}}
        for n in range(3_000)
    ]
    log = [choice(n, [*range(n - 5, n + 5)], n) for n in range(6, 2_990, 9)]
    learned = preferences(log, catalog)
    assert (
        len(learned["serial"]) == limits.PREFERENCE_VALUES - 3 and "no. 2985" in learned["serial"]
    )
    names = Settings().label_names
    assert max(COLOURS[::-1], key=lambda c: names.index(learned["colour"][c])) == "red"


@LEARNERS
def test_the_largest_profile_stays_under_the_message_limit(learner):
    wide = [f"{n:0>{limits.TOPIC_NAME_BYTES}}" for n in range(2_000)]
    catalog = [
        {
            "item_id": n,
            "attributes": {
                f"{n}-{a}".rjust(limits.ATTRIBUTE_BYTES - 5, "x"): "v"
                for a in range(limits.ITEM_ATTRIBUTES)
            },
        }
        for n in range(20)
    ]
    labels = {'"' * limits.LABEL_BYTES: 0, "\\" * limits.LABEL_BYTES: 1}
    patience = dict.fromkeys(["sporadic", "new"], 100)
    engine = Engine(
        catalog, learner=learner, labels=labels, primary_interests=50, patience=patience
    )
    user = "\x01" * limits.ID_LENGTH
    log = [
        choice(n % 20, [*range(20)], n // 4 * 40 * 86_400, user, topics=wide[n % 4 * 500 :][:500])
        for n in range(12)
    ]
    profile = engine.process(log).profiles[user]
    assert len(profile["preferences"]) == limits.PREFERENCE_VALUES
    assert len(profile["lifecycle"]) == limits.LIFECYCLE_TOPICS
    assert len(json.dumps(profile, separators=",:")) < limits.MESSAGE_BYTES
    assert max(map(len, engine._engine.store.records.values())) < limits.MESSAGE_BYTES
    with pytest.raises(TastedriftError, match="101 attributes"):
        engine.add_items({"item_id": 1, "attributes": dict.fromkeys(map(str, range(101)), 1)})
