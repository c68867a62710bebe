"""Text to topics, and comments."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tastedrift import Engine
from tastedrift.cli import tastedrift as commands
from tastedrift.errors import TastedriftError
from tastedrift.learning.classifier import train_tree
from tastedrift.learning.text import score_classifier
from tastedrift.settings import Settings
from tests.support import texts
from tests.support.commands import write_lines
from tests.support.data import DATA

CHINESE = [
    ("足球比赛今晚开始", "体育"),
    ("篮球队赢得比赛冠军", "体育"),
    ("股票市场大幅上涨", "财经"),
    ("银行利率影响股票", "财经"),
]


def invoke(*arguments, **variables):
    """In this process, which has the kernels and libraries loaded already."""
    environment = {f"TASTEDRIFT_{name.upper()}": value for name, value in variables.items()}
    done = CliRunner().invoke(
        commands, list(map(str, arguments)), env=environment, catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    return done.stdout


def topics_of(engine, **event):
    outputs = engine.process({"user_id": json.dumps(event)[-400:], "time": 0} | event)
    (profile,) = outputs.profiles.values()
    return [interest["topic"] for interest in profile["primary"]]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    labels = texts.write_labelled(folder / "labels.csv", texts.labelled() + 20 * CHINESE)
    assert "5 topics" in invoke("fit", "--labelled-text", labels, "--out", folder / "model")
    return folder / "model"


def test_english_and_chinese_get_their_topics(model):
    engine = Engine(model=model)
    assert topics_of(engine, text="My DOUGH has no yeast") == ["Food > Baking"]
    assert topics_of(engine, text="谁是足球冠军") == ["体育"]
    assert topics_of(engine, text="银行股票") == ["财经"]


@pytest.mark.parametrize("text", ["", "?!", "flourish zzz", "天空。", "x" * 100_000])
def test_text_with_no_known_word_has_no_topic(model, text):
    assert topics_of(Engine(model=model), text=text) == []


def test_given_topics_come_first_and_items_are_classified(model, tmp_path):
    items = [{"item_id": 1, "topics": "Given"}, {"item_id": 2, "text": "a late penalty"}]
    Engine([*items, {"item_id": 3, "title": "Airport hotel"}], model=model).save(tmp_path / "saved")
    engine = Engine.load(tmp_path / "saved", model=model)
    assert topics_of(engine, text="visa", topics="Own") == ["Own"]
    assert topics_of(engine, text="visa", item_id=1) == ["Given"]
    assert topics_of(engine, text="visa", item_id=2) == ["Travel"]
    assert topics_of(engine, text="visa", item_id="unknown") == ["Travel"]
    assert topics_of(engine, item_id=[1, 2, 3]) == ["Given", "Sport", "Travel"]
    engine.add_items({"item_id": 2, "text": "bread"})
    assert topics_of(engine, item_id=2) == ["Food > Baking"]


def test_a_catalog_with_text_and_topics_teaches_the_tree(tmp_path):
    items = [{"item_id": n, "text": x, "topics": y} for n, (x, y) in enumerate(texts.labelled())]
    log = write_lines(tmp_path / "log.jsonl", [{"user_id": 1, "time": 0, "item_id": 1}])
    catalog = write_lines(tmp_path / "items.jsonl", items)
    invoke("fit", log, "--catalog", catalog, "--out", tmp_path / "model")
    assert topics_of(Engine(model=tmp_path / "model"), text="lost luggage") == ["Travel"]


def test_the_most_separable_topic_is_at_the_top():
    examples = [("red green", "a"), ("red blue", "a"), ("green blue", "b"), ("red blue", "b")]
    assert train_tree([*examples, ("volcano", "c"), ("volcano", "c")], 0).topics[0] == "c"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("words,kind\na,b\n", "columns text and topic"), ("text,topic\na,b\n", "from 2 to 200")],
)
def test_bad_labels_are_named(tmp_path, content, cause):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(TastedriftError, match=cause):
        invoke("fit", "--labelled-text", tmp_path / "labels.csv", "--out", tmp_path / "model")


def test_too_few_texts_for_themes_are_named_as_the_cause(tmp_path):
    log = write_lines(tmp_path / "log.jsonl", texts.posts()[:3])
    with pytest.raises(TastedriftError, match=r"has a topic\. Found no themes: too few words"):
        invoke("fit", log, "--out", tmp_path / "model")


def test_a_damaged_model_is_refused(model, tmp_path):
    for path in model.iterdir():
        content = path.read_bytes()
        (tmp_path / path.name).write_bytes(content.replace(b"Sport", b"Spore"))
    with pytest.raises(TastedriftError, match="changed"):
        Engine(model=tmp_path)


def test_the_tree_is_as_accurate_as_a_flat_svm():
    sets = [(texts.stack_overflow(), 0.89), (texts.chinese_news(), 0.87)] if DATA else []
    for examples, least in sets or [(texts.labelled(), 0.99)]:
        found = score_classifier([(x, (y,)) for x, y in examples], Settings(), 0).methods
        assert found["SVM tree"]["accuracy"] >= max(least, found["flat SVM"]["accuracy"] - 0.01)


def test_listed_topics_need_no_labels(tmp_path):
    listed = ["Cooking", "Football", "Trips = air travel and visas"]
    engine = Engine(topic_list=listed)
    assert topics_of(engine, text="How long do I boil an egg?") == ["Cooking"]
    assert topics_of(engine, text="我的护照过期了还能坐飞机吗") == ["Trips"]
    assert topics_of(engine, text="?") == []
    log = write_lines(tmp_path / "log.jsonl", texts.posts(days=5))
    invoke("fit", log, "--out", tmp_path / "model", topic_list=json.dumps(listed))
    assert topics_of(Engine(model=tmp_path / "model"), text="referee, striker") == ["Football"]
    Engine(model=tmp_path / "model", topic_list=listed)
    with pytest.raises(TastedriftError, match="topic_list lacks, such as 'Trips'"):
        Engine(model=tmp_path / "model", topic_list=["Cooking", "Football", "Music"])
    with pytest.raises(TastedriftError, match="cannot use the embedding model"):
        Engine(topic_list=listed, embedding_model=str(tmp_path))


def test_wordnet_places_nouns_under_their_hypernyms(tmp_path):
    engine = Engine(wordnet_depth=3)
    assert topics_of(engine, text="the geese") == ["animal > chordate > vertebrate"]
    assert topics_of(Engine(wordnet_depth=1), text="Violins, quickly") == ["artifact"]
    with pytest.raises(TastedriftError, match="wordnet-base"):
        Engine(wordnet_depth=1, wordnet=str(tmp_path))


def test_a_comment_sets_the_level_unless_one_is_given():
    def weight(**said):
        outputs = Engine().process({"user_id": 1, "time": 0, "topics": "A"} | said)
        return outputs.profiles["1"]["primary"][0]["weight"]

    assert weight(comment_level=1) < weight(comment="Awful, I hated it") < weight(comment_level=2)
    assert (
        weight(comment_level=4) < weight(comment="Wonderful! I loved it") < weight(comment_level=5)
    )
    assert weight(comment="Awful", comment_level=5) == weight(comment_level=5)
    assert weight(comment="On Tuesday", rating=5) == weight(rating=5)


def test_a_pipeline_without_text_imports_nothing_for_it():
    script = (
        "import sys, tastedrift; tastedrift.Engine().process({'user_id':1,'time':0,'topics':'A'});"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {
        "sklearn",
        "rjieba",
        "tokenizers",
        "vaderSentiment",
        "tastedrift.text.words",
    }
