"""The blend of short-term and long-term interests."""

import random
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given

from tastedrift import Engine
from tastedrift.files.catalog import read_catalog
from tastedrift.files.log import read_log
from tastedrift.learning.blend import score_blend
from tastedrift.learning.histories import read_histories
from tastedrift.models.fitted import Model
from tastedrift.models.fitted_text import Blend, TextModel
from tastedrift.records import limits
from tastedrift.records.topics import with_ancestors
from tastedrift.settings import Settings
from tests.support.logs import DAY, TOPICS, logs

USUAL = dict.fromkeys(with_ancestors(tuple(TOPICS)), 1 / 13)
LIFTS = np.ones((limits.KINDS, limits.KINDS))
LIFTS[1, 1:3] = 0.5, 1.5  # those who took to A go on to B
FITTED = Blend(100, 3, 7, 20, (0.3, 0.5, 0.2), 10, USUAL, ("A", "B"), LIFTS.tolist())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    Model(text=TextModel(FITTED)).write(folder := tmp_path_factory.mktemp("blend"))
    return folder


def plainly(events):
    """The mix and the forecast, from whole windows."""
    windows = []
    for event in events:
        if topics := with_ancestors(tuple(event["topics"])):
            if not windows or event["time"] >= windows[-1][0] + 15 * DAY:
                windows.append((event["time"], Counter()))
            windows[-1][1].update(topics)
    mix, parts = np.array(FITTED.start), {}
    for number, (now, counts) in enumerate(windows):
        if parts:
            credit = sum(n * mix * parts[t] / (mix @ parts[t]) for t, n in counts.items())
            mix = np.maximum((10 * mix + credit) / (10 + counts.total()), 0.01)
            mix /= mix.sum()
        long = Counter()
        for start, old in windows[: number + 1]:
            kept = 0.5 ** ((now - start) / DAY / 100) * 20 / (20 + old.total())
            long.update({topic: n * kept for topic, n in old.items()})
        lift = {t: by * long["A"] / (long.total() + 25) for t, by in (("A", -0.5), ("B", 0.5))}
        parts = {
            t: np.array(
                [
                    (counts[t] + 3 * p) / (counts.total() + 3),
                    (long[t] + 7 * p) / (long.total() + 7),
                    p * (1 + lift.get(t, 0)),
                ]
            )
            for t, p in USUAL.items()
        }
    return mix, {topic: mix @ parts[topic] for topic in long} if windows else {}


@given(logs())
def test_the_blend_is_what_a_plain_reckoning_gives(model, log):
    for user, profile in Engine(model=model).process(log).profiles.items():
        mix, forecast = plainly([event for event in log if event["user_id"] == user])
        assert ("blend" in profile) == bool(forecast)
        if forecast:
            found = {one["topic"]: one["share"] for one in profile["blend"]["interests"]}
            assert found == pytest.approx({topic: forecast[topic] for topic in found}, abs=1e-4)
            assert [*found.values()] == pytest.approx(sorted(forecast.values())[:-6:-1], abs=1e-4)
            assert list(profile["blend"]["mix"].values()) == pytest.approx(mix, abs=1e-4)


def test_the_mix_leans_short_for_a_user_of_phases_and_long_for_a_steady_one():
    rng, log = random.Random(0), []
    for day in range(1_500):
        log.append({"user_id": "phases", "time": day * DAY, "topics": str(day // 90)})
        log.append({"user_id": "steady", "time": day * DAY, "topics": str(rng.randrange(15))})
    profiles = Engine().process(log).profiles
    assert profiles["phases"]["blend"]["mix"]["short"] > 0.8
    assert profiles["steady"]["blend"]["mix"]["long"] > 0.8


def as_in_the_paper(days):
    """The short and long counts after the last of these (day, topic) pairs."""
    today, long = days[-1][0], Counter()
    for merge in range(30, today + 1, 30):
        long = Counter({topic: weight * 0.5 ** (30 / 25) for topic, weight in long.items()})
        new = [(day, topic) for day, topic in days if merge - 30 <= day < merge]
        for topic, n in Counter(topic for _, topic in new).items():
            long[topic] += n * 0.5 ** ((merge - max(d for d, t in new if t == topic)) / 10)
    short = Counter(topic for day, topic in days if day > today - 15)
    return short, long or short


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_window_slides_and_enters_the_long_term_every_30_days(model, seed):
    rng, engine, days = random.Random(seed), Engine(blend="paper", model=model), []
    for day in accumulate(rng.choices([0, 1, 4, 14, 15, 70], [20, 20, 10, 1, 1, 1], k=150)):
        days.append((day, rng.choice("ABCDE")))
        event = {"user_id": 1, "time": day * DAY + len(days), "topics": days[-1][1]}
        blend = engine.process([event]).profiles["1"]["blend"]
        for part, counts in zip(("short", "long"), as_in_the_paper(days), strict=True):
            found = {one["topic"]: one["share"] for one in blend[part]}
            assert found == pytest.approx(
                {topic: n / counts.total() for topic, n in counts.items()}, abs=1e-4
            )
        listed = [one["topic"] for one in blend["interests"]]
        assert len(listed) == len(set(listed)) and set(listed) >= found.keys()


def test_a_main_interest_outlasts_a_flood_of_topics():
    log = [{"user_id": 1, "time": n, "topics": ["main", str(n)]} for n in range(1_000)]
    assert Engine().process(log).profiles["1"]["blend"]["long"][0] == {
        "topic": "main",
        "share": 0.5,
    }


def test_the_papers_window_slides_through_a_flood_of_topics():
    log = [
        {
            "user_id": 1,
            "time": n * DAY // 200,
            "topics": ["old" if n < 9_000 else "new", str(n % 170)],
        }
        for n in range(12_000)
    ]
    blend = Engine(blend="paper").process(log).profiles["1"]["blend"]
    assert blend["short"][0]["topic"] == "new" and blend["long"][0]["topic"] == "old"
    assert "old" not in {one["topic"] for one in blend["short"]}


def test_the_learned_mix_beats_the_users_own_counts(ratings):
    settings = Settings()
    log = read_histories(read_log(ratings.log, settings), read_catalog(ratings.catalog), settings)
    found = score_blend(log, settings, 0).methods
    assert found["learned mix"]["gain"] > 0 > found["population"]["gain"]
    assert found["learned mix"]["perplexity"] < found["window alone"]["perplexity"]
