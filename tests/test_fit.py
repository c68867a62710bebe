"""`fit`, and what its model changes."""

import json
import random
import shutil
from itertools import accumulate

import pytest

from tastedrift import Engine, Settings, TastedriftError
from tests.support.commands import refusal, tastedrift, write_lines
from tests.support.logs import DAY
from tests.support.tastes import (
    CATALOG,
    CIRCLES,
    START,
    by_item,
    circles_log,
    daily,
    fit,
    in_time_order,
)

LATER = START + 100 * DAY


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("fit"), circles_log())


def alerted(engine, logs):
    return {one["user_id"]: one for one in engine.process(in_time_order(*logs)).drift_alerts}


def test_a_change_of_items_alone_is_found_and_no_topic_is_blamed(model):
    rng = random.Random(1)
    logs = [daily(n, by_item(rng, 80, 0) + by_item(rng, 40, 1), LATER) for n in range(50)]
    found = alerted(Engine(CATALOG, model=model), logs)
    assert len(found) >= 47
    assert len(alerted(Engine(CATALOG), logs)) <= 10
    unnamed = [one for one in found.values() if not one["rising"] + one["falling"]]
    assert len(unnamed) >= 25
    assert all("different kinds of items" in one["summary"] for one in unnamed)


@pytest.mark.parametrize("knob", [1, 5])
def test_steady_strangers_are_alerted_at_about_the_rate_asked_for(model, knob):
    rng = random.Random(2)
    log = in_time_order(*(daily(n, by_item(rng, 80, n % CIRCLES), LATER) for n in range(600)))
    alerts = Engine(CATALOG, model=model, false_alerts_per_1000=knob).process(log).drift_alerts
    assert knob / 2.5 <= 1_000 * len(alerts) / len(log) <= knob * 1.5


def test_items_that_the_model_never_saw_are_no_change(model):
    rng, logs = random.Random(3), []
    for user in range(50):
        new = [{"item_id": f"new {one['item_id']}"} for one in by_item(rng, 40, 0)]
        logs.append(daily(user, by_item(rng, 80, 0) + new, LATER))
    catalog = CATALOG + [item | {"item_id": f"new {item['item_id']}"} for item in CATALOG]
    assert len(alerted(Engine(catalog, model=model), logs)) <= 12


def test_those_who_shaped_the_model_start_afresh_after_its_log(model):
    def changes(user):
        rng = random.Random(4)
        return daily(user, by_item(rng, 80, 0) + by_item(rng, 30, 1))

    assert list(alerted(Engine(CATALOG, model=model), map(changes, ["c0", "new"]))) == ["new"]


def test_a_newer_model_keeps_profiles_and_raises_no_wave(model, tmp_path):
    rng, newer = random.Random(5), fit(tmp_path, circles_log(seed=1), seed=1)
    log = in_time_order(*(daily(n, by_item(rng, 120, n % CIRCLES), LATER) for n in range(100)))
    engine = Engine(CATALOG, model=model)
    engine.process(log[:8_000])
    engine.save(tmp_path / "saved")
    swapped = Engine.load(tmp_path / "saved", model=newer)
    assert swapped.settings.model_id != engine.settings.model_id
    for new, old in zip(swapped.profiles(), engine.profiles(), strict=True):
        assert new["blend"]["short"] == old["blend"]["short"]  # its forecast is the new model's
        assert new | {"blend": None} == old | {"blend": None}
    assert len(swapped.process(log[8_000:]).drift_alerts) <= 6


def test_the_same_seed_gives_the_same_files_and_none_names_a_user(tmp_path):
    log = write_lines(tmp_path / "log.jsonl", circles_log())
    catalog, files = write_lines(tmp_path / "items.jsonl", CATALOG), []
    for out in tmp_path / "first", tmp_path / "second":
        said = tastedrift("fit", log, "--catalog", catalog, "--out", out).stdout
        assert Settings(model=str(out)).model_id in said
        files.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert files[0] == files[1]
    assert not any(b'"c10"' in content for content in files[0].values())
    assert "--catalog" in refusal("fit", log, "--out", tmp_path / "none")


def test_forgotten_and_repeated_events_teach_nothing(tmp_path):
    log = [one | {"event_id": n} for n, one in enumerate(circles_log(users=3, events=10))]
    forget = {"user_id": "c0", "time": log[-1]["time"], "type": "forget"}
    notes = []
    model = fit(tmp_path, [*log, *log[:6], forget], notes=notes)
    assert "from 20 events of 2 users" in notes[0]
    assert "keep their built-in defaults" in notes[1] and "the log has 0" in notes[1]
    assert Settings(model=str(model)).fitted.figures == Settings().fitted.figures


def test_with_few_users_only_the_threshold_is_fitted(tmp_path):
    notes = []
    figures = Settings(model=str(fit(tmp_path, circles_log(25), notes=notes))).fitted.figures
    assert "no vectors" in notes[1] and not figures.spread
    assert figures.thresholds != Settings().fitted.figures.thresholds
    assert list(figures.thresholds) == sorted(figures.thresholds, reverse=True)


@pytest.mark.parametrize(("users", "topics"), [(30, 1), (60, 1), (60, 6)])
def test_users_who_never_vary_get_no_alert_at_any_pace(tmp_path, users, topics):
    logs = [daily(n, [{"topics": [f"t{n % topics}"]}] * 100) for n in range(users)]
    model, rng = fit(tmp_path, in_time_order(*logs)), random.Random(7)
    for log in logs:
        times = accumulate((rng.choice([60, 3_600, DAY, DAY]) for _ in log), initial=LATER)
        log[:] = [one | {"time": time} for one, time in zip(log, times, strict=False)]
    assert not alerted(Engine(model=model), logs)


def monthly(user, topics):
    return [
        {"user_id": user, "time": f"{2020 + n // 12}-{n % 12 + 1:02}-10", "topics": [topic]}
        for n, topic in enumerate(topics)
    ]


def test_alpha_follows_how_fast_users_move_and_gives_way_to_a_setting(tmp_path):
    rng = random.Random(6)
    phases = in_time_order(*(monthly(n, [f"t{m // 6}" for m in range(36)]) for n in range(10)))
    noise = in_time_order(*(monthly(n, rng.choices("AB", k=36)) for n in range(10)))
    fast, slow = fit(tmp_path / "fast", phases), fit(tmp_path / "slow", noise)
    alpha = Settings(model=str(fast)).fitted.figures.alpha["month"]
    assert alpha > 0.8 and Settings(model=str(slow)).fitted.figures.alpha["month"] < 0.3

    def predicted(**settings):
        return Engine(**settings).process(phases).profiles["0"]["predicted"]

    assert predicted(model=fast) == predicted(alpha=alpha) != predicted()
    assert predicted(model=fast, alpha=0.3) == predicted()
    assert predicted(model=fast, period="week") == predicted(period="week")


def test_patience_lets_rare_topics_become_regular_unless_it_is_set(tmp_path):
    log = daily("u", [{"topics": [f"Shop > t{n % 30}"]} for n in range(600)])

    def regular(**settings):
        stages = Engine(**settings).process(log).profiles["u"]["lifecycle"].values()
        return sum(one["stage"] == "regular" for one in stages)

    model = fit(tmp_path, log)
    assert (regular(), regular(model=model)) == (1, 31)
    assert regular(model=model, patience={"sporadic": 2}) == 1


@pytest.mark.parametrize("name", ["model.json", "names.json", "item-vectors.npy"])
@pytest.mark.parametrize("harm", ["delete", "cut", "change"])
def test_a_damaged_model_is_refused(model, tmp_path, name, harm):
    path = shutil.copytree(model, tmp_path / "model") / name
    content = path.read_bytes()
    path.unlink()
    if harm != "delete":
        place = content.rindex(b"1")
        path.write_bytes(content[:place] + (b"" if harm == "cut" else b"2" + content[place + 1 :]))
    with pytest.raises(TastedriftError, match="fit"):
        Engine(model=path.parent)


def test_a_model_of_another_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(TastedriftError, match="format is 2"):
        Engine(model=tmp_path)
