"""Preferences from choices, and ranking, through the Python API."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tastedrift import Engine, Settings, TastedriftError
from tastedrift.records import limits
from tests.support.shirts import ALL, LEARNERS, SHIRTS, choice, liking, preferences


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
    records = engine._engine.store.records
    assert b"u" in {key[:1] for key in records}
    engine.process({"user_id": "u", "time": 50, "type": "forget"})
    assert {key[:1] for key in records} == {b"f", b"p", b"t", b"w"}  # none is a user's record
    assert not engine.rank("u", ALL)["known_user"]
    later = liking("blue", 7, 60)
    outputs = Engine(SHIRTS, learner=learner).process(
        [*liking("red"), {"user_id": "u", "time": 50, "type": "forget"}, *later]
    )
    assert outputs.profiles["u"]["preferences"] == preferences(later, learner=learner)
