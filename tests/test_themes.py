"""Themes, weighted words and hot topics, from posts with no catalog."""

import json
import random

import numpy as np
import orjson
import pytest
from scipy.special import digamma

from tastedrift import Engine
from tastedrift.engine.store import CURRENT
from tastedrift.learning.themes import frequent_patterns
from tastedrift.models.themes import tracking
from tastedrift.records import limits
from tastedrift.text.words import Bags
from tests.support import texts
from tests.support.commands import read_lines, wait_for, write_lines
from tests.test_text import invoke
from tests.test_users import stored
from tests.web.prometheus import every_query, scraping

POSTS = texts.posts()
LATER = POSTS[-1]["time"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("themes") / "posts.jsonl", POSTS)


@pytest.fixture(scope="module")
def model(log):
    """It has never seen the volcano."""
    early = write_lines(log.with_name("early.jsonl"), POSTS[:1_000])
    invoke("fit", early, "--out", log.with_name("model"), themes="3")
    return log.with_name("model")


def hot_words(record):
    return [topic["word"] for topic in record["topics"]]


def test_themes_and_words_are_each_users_subject(model):
    profiles = Engine(model=model).process(POSTS).profiles
    assert len(profiles) == 30
    for user, profile in profiles.items():
        own = set(texts.WORDS[texts.subject_of(user)].split())
        theme, category = profile["themes"]["long"][0], profile["blend"]["long"][0]
        assert set(theme["theme"].split(", ")) <= own and theme["share"] > 0.6
        assert category["topic"] == theme["theme"] == profile["themes"]["interests"][0]["theme"]
        assert len(own & {word["word"] for word in category["words"]}) == 5
        assert sum(profile["themes"]["mix"].values()) == pytest.approx(1, abs=1e-3)


def test_the_short_term_follows_a_change_before_the_long_term(model):
    own = [post for post in POSTS if post["user_id"] == "0"]
    new = [{"user_id": "0", "time": LATER + 40 * texts.DAY, "text": "visa passport"}] * 10
    themes = Engine(model=model).process(own + new).profiles["0"]["themes"]
    assert themes["short"][0]["theme"].split(", ")[0] in texts.WORDS["Travel"]
    assert themes["long"][0]["theme"].split(", ")[0] in texts.WORDS["Food > Baking"]


def test_the_papers_words_leave_its_window_and_outlast_a_change_of_preset(model, tmp_path):
    def words(profile, part):
        return {word["word"] for topic in profile["blend"][part] for word in topic["words"]}

    said = ((0, "visa"), (10, "hotel"), (20, "airport"), (31, "flight"), (60, "border"))
    *log, last = [{"user_id": 0, "time": day * texts.DAY, "text": text} for day, text in said]
    engine = Engine(model=model, blend="paper")
    profile = engine.process(log).profiles["0"]
    assert words(profile, "short") == {"airport", "flight"}
    assert words(profile, "long") == {"visa", "hotel", "airport"}
    engine.save(tmp_path / "saved")
    profile = Engine.load(tmp_path / "saved", model=model).process(last).profiles["0"]
    assert words(profile, "long") == {text for _, text in said}


def test_fp_growth_keeps_words_that_belong_together():
    rng, others = random.Random(0), [f"w{n}" for n in range(40)]
    bags = Bags(["new zealand"] * 20 + [" ".join(rng.sample(others, 3)) for _ in range(900)])
    assert frequent_patterns(bags, bags.words, 0) == [("new", "zealand")]


def test_digamma_is_scipys():
    points = np.geomspace(1e-6, 1e4, 30)
    own = getattr(tracking.digamma, "py_func", tracking.digamma)
    assert list(map(own, points)) == pytest.approx(digamma(points), abs=1e-7)


def test_a_burst_is_hot_but_not_a_common_word_or_one_users_flood(model):
    engine = Engine(model=model)
    engine.process(POSTS[:1_500])
    assert hot_words(engine.hot_topics()) == []
    engine.process(POSTS[1_500:] + 100 * [{"user_id": 0, "time": LATER, "text": "oven spam"}])
    assert engine.hot_topics()["period"] == "2020-06"
    assert "volcano" in hot_words(engine.hot_topics())
    assert not {"today", "spam"} & set(hot_words(engine.hot_topics()))


@pytest.mark.parametrize(
    ("said", "hot"),
    [
        ([f"oven lava {n}th" for n in range(25)], ["lava"]),
        (["oven lava"] * 25, []),
        (["oven lava"] * 70, ["lava"]),
    ],
)
def test_repeats_of_one_text_count_for_less(model, said, hot):
    usual = [
        {"user_id": n, "time": texts.START + n // 2_000 * 31 * texts.DAY, "text": "oven"}
        for n in range(8_000)
    ]
    engine = Engine(model=model)
    engine.process(usual + [usual[-1] | {"user_id": n, "text": x} for n, x in enumerate(said)])
    assert hot_words(engine.hot_topics()) == hot


def test_a_burst_is_found_among_more_words_than_are_counted(model):
    def noise(month):
        return [
            {
                "user_id": n,
                "time": texts.START + month * 31 * texts.DAY,
                "text": "visa " + " ".join(f"w{n // 3}x{i}" for i in range(50)),
            }
            for n in range(3 * limits.COUNTED_WORDS // 40)
        ]

    engine = Engine(model=model)
    engine.process(noise(0) + noise(1))
    for user in range(60):
        engine.process({"user_id": user, "time": texts.START + 32 * texts.DAY, "text": "visa lava"})
    assert hot_words(engine.hot_topics()) == ["lava"]


@pytest.mark.parametrize("size", [7, 400])
def test_batch_size_and_reloading_change_nothing(model, tmp_path, size):
    whole, engine, findings = Engine(model=model), Engine(model=model), []
    for start in range(0, len(POSTS), size):
        findings += engine.process(POSTS[start : start + size]).drift_events
        if start % 50 == 0:
            engine.save(tmp_path / "saved")
            engine = Engine.load(tmp_path / "saved", model=model)
    expected = whole.process(POSTS).drift_events
    assert findings and sorted(map(json.dumps, findings)) == sorted(map(json.dumps, expected))
    assert list(engine.profiles()) == list(whole.profiles())
    assert engine.hot_topics() == whole.hot_topics()


def test_a_forget_leaves_no_word_of_the_user(model, tmp_path):
    engine, post = Engine(model=model), {"user_id": "0", "time": LATER + 9, "text": "hotel visa"}
    secret = {"user_id": "0", "time": LATER, "text": "oven xylophonist"}
    engine.process([*POSTS, secret, secret, {"user_id": "0", "time": LATER, "type": "forget"}])
    engine.save(tmp_path / "saved")
    assert b"xylophonist" not in (tmp_path / "saved").read_bytes()
    reborn, fresh = (one.process(post).profiles["0"] for one in (engine, Engine(model=model)))
    assert (reborn["blend"], reborn["themes"]) == (fresh["blend"], fresh["themes"])


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    """Subjects of 40 words each, as long as words can be, and a model with the most themes."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("wordy")
    subjects = [
        [f"{s}x{n}".rjust(limits.WORD_LENGTH, "\U00010428") for n in range(40)]
        for s in range(limits.THEMES)
    ]
    said = (" ".join(rng.sample(rng.choice(subjects), 8)) for _ in range(3_000))
    log = [{"user_id": n % 50, "time": n * 1_000, "text": text} for n, text in enumerate(said)]
    posts = write_lines(folder / "posts.jsonl", log)
    invoke("fit", posts, "--out", folder / "model", themes=str(limits.THEMES))
    return subjects, folder / "model"


@pytest.mark.parametrize(("blend", "most"), [("default", 15_000), ("paper", 100_000)])
def test_a_bots_words_and_themes_stay_bounded(wordy, blend, most):
    """Uncapped, the model's 2,560 words alone would take 30 KB of its state, and more by day."""
    (subjects, model), rng, sizes = wordy, random.Random(0), []
    engine = Engine(model=model, blend=blend)
    for month in range(4):
        log = []
        for n in range(600):
            new = [f"{month}x{n}x{i}".rjust(limits.WORD_LENGTH, "\U00010429") for i in range(30)]
            text = " ".join(rng.sample(rng.choice(subjects[: 1 if n % 2 else None]), 30) + new)
            time = (600 * month + n) * texts.DAY // 20
            log += [{"user_id": user, "time": time, "text": text} for user in ("bot", "its echo")]
        outputs = engine.process(log)
        records = stored(engine)
        assert max(map(len, records.values())) < limits.MESSAGE_BYTES
        sizes.append(max(len(value) for key, value in records.items() if key.startswith(CURRENT)))
    profile = outputs.profiles["bot"]
    assert profile["events"] == 2_400 and profile["themes"]["long"]
    assert any(topic["words"] for topic in profile["blend"]["long"])
    assert len(orjson.dumps([profile["blend"], profile["themes"]])) < 25_000
    assert max(sizes) < most


def test_another_models_words_and_themes_are_not_misread(model, tmp_path):
    engine = Engine(model=model)
    engine.process(POSTS)
    engine.save(tmp_path / "saved")
    profile = Engine.load(tmp_path / "saved").profile("0")
    assert "themes" not in profile and "words" not in profile["blend"]["long"][0]


def test_evaluate_scores_themes_beside_lda(log):
    found = json.loads(invoke("evaluate", log, "--json", themes="3"))["themes"]["methods"]
    assert found["learned mix"]["perplexity"] < 0.7 * found["population"]["perplexity"]
    assert found["static LDA"]["perplexity"] < found["population"]["perplexity"]


def test_two_workers_equal_run_and_find_the_burst_together(app, model, log, tmp_path):
    workers = [app.worker(model=model), app.worker(model=model)]
    wait_for(lambda: all(worker.phases()["serving"] == 1 for worker in workers))
    app.command("replay", log, "--wait")
    invoke("run", log, "--model", model, "--out", tmp_path / "out")
    expected = read_lines(tmp_path / "out/hot-topics.jsonl")[-1]
    assert hot_words(expected) == ["volcano"]
    wait_for(lambda: json.loads(app.latest("hot-topics").get(b"2020-06", "0")) == expected)
    for worker in workers:
        wait_for(
            lambda w=worker: json.loads(w.get("/v1/overview")[1]).get("hot_topics") == expected
        )
        shown = worker.metric("tastedrift_hot_topic_texts", word="volcano")
        assert shown == expected["topics"][0]["texts"]
    (panel,) = [query for query in every_query() if "hot_topic_texts" in query]
    with scraping(workers, tmp_path) as ask:
        assert wait_for(lambda: ask(panel)) == [shown]

    seen = app.profiles()
    for profile in read_lines(tmp_path / "out/profiles.jsonl"):
        for one in (profile, seen[profile["user_id"]]):
            del one["themes"]["mix"], one["themes"]["interests"]  # hot topics enter these
        assert seen[profile["user_id"]] == profile


def test_a_worker_without_a_model_says_once_that_text_gets_no_topics(app):
    worker = app.worker().ready()
    for count in (1, 2):
        app.send([{"user_id": "u", "time": 1_700_000_000 + count, "text": "green tea"}])
        app.wait_for_events(count)
    assert worker.log.count("Text gets no topics without a model") == 1
