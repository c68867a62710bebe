"""Preferences from choices, and ranking, through the Python API."""

import json
import os
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tastedrift import Engine, Settings, TastedriftError
from tastedrift.records import limits

COLOURS, SIZES = ["red", "green", "blue"], ["S", "L"]
SHIRTS = [
    {
        "item_id": f"{colour}-{size}",
        "topics": [size],
        "attributes": {"colour": colour, "size": size},
    }
    for colour in COLOURS
    for size in SIZES
]
ALL = [shirt["item_id"] for shirt in SHIRTS]
LEARNERS = pytest.mark.parametrize("learner", ["logit", "paper"])


def choice(item, shown=ALL, time=0, user="u", **more):
    return {"user_id": user, "time": time, "item_id": item, "shown": shown, **more}


def liking(colour, count=30, start=0):
    return [choice(f"{colour}-{SIZES[n % 2]}", time=start + n) for n in range(count)]


def preferences(log, catalog=SHIRTS, **settings):
    return Engine(catalog, **settings).process(log).profiles["u"]["preferences"]


def changes(outputs):
    found = [event for event in outputs.drift_events if event["kind"] == "preference"]
    return [tuple(change.values()) for event in found for change in event["changes"]]


def order(ranking):
    return [item["item_id"] for item in ranking["items"]]


def test_the_papers_online_step_by_hand():
    """Of five over-ranked, Saturday (3) and night (4) fall; Monday (0) and morning (1) rise."""
    offers = ["Sat night", "Sat night", "Sat night", "Thu night", "Fri morning", "Mon morning"]
    catalog = [
        {"item_id": n, "attributes": dict(zip(["day", "time"], offer.split(), strict=True))}
        for n, offer in enumerate(offers)
    ]

    def moved(**settings):
        engine = Engine(catalog, learner="paper", **settings)
        return {value: to for _, value, _, to in changes(engine.process(choice(5, [*range(6)])))}

    assert moved() == {"Mon": "VM"}
    assert moved(evidence_needed=4) == {"Mon": "VM", "morning": "VM", "night": "L"}
    assert moved(evidence_needed=1) == {"Mon": "VM", "morning": "VM", "night": "L", "Sat": "L"}
    assert moved(evidence_needed=1, changes_per_choice=1) == {"Mon": "VM", "night": "L"}
    assert "Sat" not in moved(evidence_needed=1, repetition_share=0.6)
    assert moved(evidence_needed=1, least_over_ranked=6) == {}


def test_the_papers_offline_step_waits_for_its_buffers():
    log = [choice("red-S", ["blue-S", "red-S"], time) for time in range(5)]
    assert preferences(log[:4], learner="paper")["colour"] == {"red": "M", "blue": "M"}
    assert preferences(log, learner="paper") == {
        "colour": {"red": "VM", "blue": "L"},
        "size": {"S": "VM"},
    }
    assert preferences(log, learner="paper", offline_adaptation=False)["colour"]["red"] == "M"


def ulowa(labels, weights):
    peaks = list(Settings().labels.values())
    shapes = [(peaks[max(i - 1, 0)], p, p, peaks[min(i + 1, 8)]) for i, p in enumerate(peaks)]
    cogs = [(a + b + c) / 3 for a, b, _, c in shapes]
    (low, summed), *rest = zip(sorted(labels), reversed(weights), strict=True)
    for high, weight in rest:
        summed += weight
        delta = cogs[low] + weight / summed * (cogs[high] - cogs[low])
        a, b, _, c = zip(*([2 - abs(p - delta) for p in shape] for shape in shapes), strict=True)
        low = max(range(low, high + 1), key=lambda i: round(a[i] * b[i] ** 2 * c[i], 10))
    return low


@given(
    st.lists(st.tuples(st.integers(0, 8), st.integers(1, 9)), min_size=1, max_size=6), st.booleans()
)
def test_an_items_label_is_the_ulowa_of_its_values(drawn, equal):
    names, labels = Settings().label_names, [label for label, _ in drawn]
    weights = [1 if equal else weight / 10 for _, weight in drawn]
    item = {"item_id": "x", "attributes": {f"a{n}": "v" for n in range(len(labels))}}
    start = {f"a{n}": {"v": names[label]} for n, label in enumerate(labels)}
    settings = {} if equal else {"ulowa_weights": weights}
    engine = Engine([*SHIRTS, item], learner="paper", starting_profile=start, **settings)
    engine.process(choice("red-S"))
    assert engine.rank("u", ["x"])["items"][0]["label"] == names[ulowa(labels, weights)]


@LEARNERS
def test_a_liking_is_learned_ranked_and_explained(learner):
    engine = Engine(SHIRTS, learner=learner)
    engine.process(liking("blue"))
    ranking = engine.rank("u", ["nowhere", "red-S", "blue-S", "blue-S"])
    best, worst, unknown = ranking["items"]
    assert ranking["ranked_by"] == "preferences"
    assert order(ranking) == ["blue-S", "red-S", "nowhere"]
    labels, names = engine.profile("u")["preferences"]["colour"], engine.settings.label_names
    assert names.index(best["label"]) > names.index(worst["label"]) and unknown["label"] is None
    for item, colour, sign in ((best, "blue", 1), (worst, "red", -1)):
        (reason,) = item["because"]  # the size is the same, so it decided nothing
        assert (reason["value"], reason["label"]) == (colour, labels[colour])
        assert sign * reason["effect"] > 0


def test_a_new_taste_takes_over_but_two_slips_do_not():
    engine = Engine(SHIRTS)
    engine.process(liking("blue", 100) + liking("red", 2, 100))
    assert order(engine.rank("u", ALL))[0].startswith("blue")
    engine.process(liking("red", 4, 102))
    assert order(engine.rank("u", ALL))[0].startswith("red")


def test_without_choices_topics_rank_and_without_those_the_given_order():
    engine = Engine(SHIRTS)
    outputs = engine.process({"user_id": "u", "time": 0, "item_id": "red-L"})
    assert outputs.profiles["u"]["preferences"] == {}
    ranking = engine.rank("u", ["nowhere", "red-S", "green-L", "blue-L"])
    assert (ranking["ranked_by"], ranking["items"][0]["topics"]) == ("topics", ["L"])
    assert order(ranking) == ["green-L", "blue-L", "red-S", "nowhere"]
    for user, known in (("stranger", False), ("u", True)):
        ranking = engine.rank(user, ["red-S", 7, "blue-S"])
        assert (ranking["ranked_by"], ranking["known_user"]) == ("given", known)
        assert order(ranking) == ["red-S", "7", "blue-S"]


@pytest.mark.parametrize("candidates", ["red-S", None, [None], [""], [[1]], range(1_001)])
def test_bad_candidates_are_refused(candidates):
    with pytest.raises(TastedriftError, match="candidates"):
        Engine(SHIRTS).rank("u", candidates)


@LEARNERS
def test_own_labels_and_a_starting_profile(learner):
    labels = {"yes": 1, "no": 0, 'so "so"': 0.5}
    settings = {
        "learner": learner,
        "labels": labels,
        "starting_profile": {"colour": {"red": "yes"}},
    }
    assert preferences([choice("red-S")], **settings)["colour"]["red"] == "yes"
    assert preferences([choice("red-S")], **settings)["colour"]["blue"] == 'so "so"'
    learned = preferences(liking("blue", 60), **settings)["colour"]
    assert learned["blue"] == "yes" != learned["red"]


@pytest.mark.parametrize(
    "settings",
    [
        {"labels": {"one": 1}},
        {"labels": {"a": 1, "b": 1}},
        {"labels": {"a": 0, "b" * 25: 1}},
        {"starting_profile": {"colour": {"red": "great"}}},
        {"ulowa_weights": [0, 0]},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(TastedriftError, match=f"setting {next(iter(settings))}"):
        Settings(**settings)


@pytest.mark.parametrize("settings", [{"learner": "paper"}, {"labels": {"no": 0, "yes": 1}}])
def test_state_is_not_read_with_another_learner_or_other_labels(settings, tmp_path):
    engine = Engine(SHIRTS)
    engine.process(liking("red"))
    engine.save(tmp_path / "saved")
    with pytest.raises(TastedriftError, match=next(iter(settings))):
        Engine.load(tmp_path / "saved", **settings)


def test_a_choice_that_was_not_shown_or_too_long_a_list_is_a_dead_letter():
    bad = [
        choice("red-S", ["red-L", "blue-L"]),
        choice(["red-S", "red-L"], ["red-L", "blue-L"]),
        choice("red-S", ["red-S", *range(limits.LIST_LENGTH)]),
    ]
    outputs = Engine(SHIRTS).process([*bad, choice("red-S", []), choice("red-S", ["red-S"])])
    assert [letter["origin"]["index"] for letter in outputs.dead_letters] == [0, 1, 2]
    assert "'red-S' is not in `shown`" in outputs.dead_letters[0]["detail"]
    assert (outputs.profiles["u"]["events"], outputs.profiles["u"]["preferences"]) == (2, {})


@LEARNERS
def test_unknown_items_repeats_and_empty_attributes_are_left_out(learner):
    extra = {"fit": None, "note": " ", "story": "long " * 40}
    catalog = [one | {"attributes": one["attributes"] | extra} for one in SHIRTS]
    log = [one | {"shown": ["nowhere", *ALL, "bare", ALL[0]]} for one in liking("green")]
    clean = preferences(liking("green"), learner=learner)
    assert preferences(log, [*catalog, {"item_id": "bare"}], learner=learner) == clean
    assert clean["colour"]["green"] != "M"


def test_values_are_spelled_alike_from_any_source():
    spellings = [(3, True, "é"), (3.0, "TRUE", "e\u0301"), (" 3.0", "true", " é ")]
    catalog = [
        {"item_id": n, "attributes": dict(zip("abc", values, strict=True))}
        for n, values in enumerate(spellings)
    ]
    learned = preferences([choice(0, ["0", 1, 2])], catalog)
    assert learned == {"a": {"3": "M"}, "b": {"true": "M"}, "c": {"é": "M"}}


def test_repeats_weightless_types_and_a_changed_item():
    once = preferences(liking("red", 1))
    assert preferences([choice("red-S", event_id=1)] * 30) == once != preferences(liking("red"))
    assert preferences([choice("red-S", type="test")], type_weights={"test": 0}) == {}
    engine = Engine(SHIRTS)
    engine.process(liking("red"))
    engine.add_items({"item_id": "blue-S", "topics": "S", "attributes": {"colour": "red"}})
    assert engine.rank("u", ["green-S", "blue-S"])["items"][0]["because"][0]["value"] == "red"


@LEARNERS
def test_a_forget_leaves_nothing(learner):
    engine = Engine(SHIRTS, learner=learner)
    engine.process(liking("red"))
    assert any(b"red" in value for value in engine._engine.store.records.values())
    engine.process({"user_id": "u", "time": 50, "type": "forget"})
    assert not any(b"red" in value for value in engine._engine.store.records.values())
    assert not engine.rank("u", ALL)["known_user"]
    later = liking("blue", 7, 60)
    outputs = Engine(SHIRTS, learner=learner).process(
        [*liking("red"), {"user_id": "u", "time": 50, "type": "forget"}, *later]
    )
    assert outputs.profiles["u"]["preferences"] == preferences(later, learner=learner)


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
