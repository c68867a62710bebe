"""The learners against made-up users, and the commands that deal with choices."""

import json
import random

import numpy as np
import polars as pl
import pytest

from tastedrift import Engine, Settings
from tastedrift.files.catalog import read_catalog
from tastedrift.files.log import read_log
from tastedrift.learning.evaluate import evaluate
from tastedrift.simulate.trial import Stage
from tastedrift.simulate.world import Plan, World
from tests.support.choices import choices
from tests.support.commands import refusal, run, tastedrift, write_lines
from tests.test_schemas import validator


def stage(**plan):
    return Stage(World(Plan(seed=77, **plan), Settings()))


def test_the_papers_findings_hold_and_the_default_learns_faster():
    played = stage(rounds=300)
    logit, paper = played.play(False), played.play(False, learner="paper")
    online = played.play(False, learner="paper", offline_adaptation=False)
    assert paper.distances()[200] + 0.03 < online.distances()[200] < online.distances()[0] - 0.03
    assert logit.distances()[50] <= 0.16
    assert logit.in_order() >= 0.98
    assert logit.flaps() < paper.flaps() / 2


def test_the_default_has_less_regret_and_recovers_sooner():
    played = stage(rounds=150, change_at=100)
    logit, paper = played.play(), played.play(learner="paper")
    assert logit.regrets[:, :100].mean() <= 0.4 * paper.regrets[:, :100].mean()
    assert 2 * logit.recovery() <= paper.recovery()


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_the_default_stays_ahead_with_a_noisy_chooser(noise):
    played = stage(users=30, rounds=100, noise=noise)
    assert played.play().regrets.mean() < played.play(learner="paper").regrets.mean()


def test_simulate_with_given_profiles_reports_what_the_engine_learned(tmp_path):
    ideal = {"tea": {"green": "P", "black": "VL"}, "cup": {"mug": "H", "glass": "M", "bowl": "L"}}
    start = {"tea": {"green": "VL"}}
    for name, profile in (("ideal", ideal), ("start", start)):
        (tmp_path / name).write_text(json.dumps(profile), "utf-8-sig")
    options = "--users", 2, "--rounds", 40, "--ideal", tmp_path / "ideal", "--out", tmp_path
    assert "regret" in tastedrift("simulate", *options, "--start", tmp_path / "start").stdout
    found = json.loads((tmp_path / "simulation.json").read_text())
    default = found["methods"]["logit (default)"]
    # Centres of gravity, in 60ths: VL 4, L 14, M 26, H 48, P 59.
    assert default["distances"][0] == pytest.approx((77 / 2 + 34 / 3) / 2 / 55, abs=1e-4)
    assert found["first_errors"] == {"0": 0.2, "1": 0.2, "2": 0.2, "3": 0.2, "more": 0.2}
    assert found["sweeps"]["k"]["5"] == found["methods"]["paper"]["distances"]
    assert found["sweeps"]["k"]["5"] != found["sweeps"]["k"]["20"]

    world = World(Plan(2, 40, ideal=ideal, start=start), Settings())
    engine = Engine(world.items(), starting_profile=world.labelled(world.start))
    engine.process(event for number in range(40) for event in world.round(number))
    assert default["learned"] == engine.profile(0)["preferences"]
    assert default["learned"]["tea"]["black"] in ("VL", "L", "M")


@pytest.mark.parametrize(
    ("text", "cause"), [('{"a": ["b"]}', "is no profile"), ('{"a": {"b": "good"}}', "none of VL")]
)
def test_simulate_refuses_a_bad_profile(text, cause, tmp_path):
    (tmp_path / "ideal.json").write_text(text)
    assert cause in refusal("simulate", "--ideal", tmp_path / "ideal.json", "--out", tmp_path)


def test_evaluate_ranks_each_choice_before_learning_of_it(tmp_path):
    items = [{"item_id": name, "attributes": {"name": name}} for name in "abc"]
    log = [{"user_id": "u", "time": n, "item_id": "c", "shown": [*"abc"]} for n in range(4)]
    log += [{"user_id": "gone", "time": 5, "item_id": "a", "shown": [*"ab"]}]
    log += [{"user_id": "gone", "time": 6, "type": "forget"}]
    rows = read_log(write_lines(tmp_path / "log.jsonl", log), Settings())
    catalog = read_catalog(write_lines(tmp_path / "items.jsonl", items))
    methods = evaluate(rows, catalog, Settings()).choices.methods
    assert [one["mean_place"] for one in methods.values()] == [1.5, 3, 3, 1.5]


def test_a_shops_tables_without_topics_are_fitted_run_and_evaluated(tmp_path):
    """Everyone takes the cheapest."""
    rng = random.Random(1)
    prices = [round(rng.uniform(1, 100), 2) for _ in range(500)]
    catalog, log = tmp_path / "items.csv", tmp_path / "log.csv"
    columns = {"item_id": range(500), "price": prices, "zip": range(10_000, 10_500)}
    pl.DataFrame(columns | {"stars": [n % 5 for n in range(500)]}).write_csv(catalog)
    lists = [rng.sample(range(500), 5) for _ in range(600)]
    rows = [
        (n % 5, 1_700_000_000 + n, min(shown, key=prices.__getitem__), "|".join(map(str, shown)))
        for n, shown in enumerate(lists)
    ]
    pl.DataFrame(rows, ["user_id", "time", "item_id", "shown"], orient="row").write_csv(log)
    reading = "--catalog", catalog, "--item-field", "attributes=price | stars | zip"

    said = tastedrift("fit", log, *reading, "--out", tmp_path / "model", unbinned=["zip"]).stdout
    assert "'price'" in said and "'stars'" not in said and "'zip'" not in said
    edges = Settings(model=str(tmp_path / "model")).fitted.figures.bins["price"]
    assert np.bincount(np.digitize(prices, edges)) == pytest.approx([100] * 5, abs=20)
    outputs = run(log, tmp_path / "out", *reading, "--model", tmp_path / "model")
    for profile in outputs.profiles.values():
        labels = profile["preferences"]["price"]
        steps = {value: Settings().label_names.index(label) for value, label in labels.items()}
        assert len(steps) == 5 and steps.pop(f"under {edges[0]:g}") > max(steps.values())
        validator("profile").validate(profile)
    validator("drift-event").validate(outputs.findings[0] | {"replayed": False})

    scored = json.loads(tastedrift("evaluate", log, *reading, "--json", unbinned=["zip"]).stdout)
    first = {name: one["first"] for name, one in scored["choices"]["methods"].items()}
    assert first["tastedrift"] > 0.65 and first["displayed order"] < 0.3


def test_choices_through_kafka_equal_run(app, tmp_path):
    made = choices(tmp_path, users=20, rounds=60)
    with made.log.open("a") as log:
        log.write('{"user_id": "0", "time": 1704067300, "item_id": "0001", "shown": ["0002"]}\n')
    expected = run(made.log, tmp_path / "out", "--catalog", made.catalog)
    worker = app.worker().ready()
    app.command("replay", made.log, "--catalog", made.catalog, "--wait")
    found = app.outputs()
    assert (found.profiles, found.findings) == (expected.profiles, expected.findings)
    assert [one["reason"] for one in found.dead_letters + expected.dead_letters] == ["invalid"] * 2
    changes = sum(one.get("kind") == "preference" for one in found.findings)
    assert 0 < changes == worker.metric("tastedrift_drift_events_total", kind="preference")
