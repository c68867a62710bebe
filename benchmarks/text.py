"""`cost`: text events beside catalog events with the same users, times and topics, in CPU time.

`routes`: how well the topics that are found without labels agree with the true ones.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson
from sklearn.metrics import normalized_mutual_info_score

from tastedrift.engine.partition import Partition
from tastedrift.engine.store import CURRENT, MemoryStore
from tastedrift.files.log import read_log
from tastedrift.learning.fit import fit_model
from tastedrift.learning.posts import read_posts
from tastedrift.learning.text import fit_text
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings
from tastedrift.text.reader import Reader
from tastedrift.text.words import tabulate
from tests.support import texts
from tests.support.commands import write_lines
from tests.support.data import DATA

EVENTS, USERS, STEP = 60_000, 3_000, 5_000


def cost(
    events: list[dict[str, object]], settings: Settings, catalog: Catalog
) -> tuple[float, float]:
    """Microseconds for each event, from JSON to state and profiles, and bytes for each user."""
    values, store = list(map(orjson.dumps, events)), MemoryStore()
    partition, began = Partition(store, settings, catalog), time.process_time()
    for start in range(0, len(values), STEP):
        batch = decode_interactions(values[start : start + STEP], settings.zone, 5, 2**62)
        store.write(partition.step(batch).changes)
    spent = time.process_time() - began
    return 1e6 * spent / len(values), sum(len(v) for _, v in store.scan(CURRENT)) / USERS


def compare_costs(examples: list[tuple[str, str]], folder: Path) -> None:
    rng, held, catalog = random.Random(0), examples[1::2], Catalog()
    for number, (_, topic) in enumerate(held):
        catalog.put(orjson.dumps({"item_id": number, "topics": topic}))
    picks = [
        ({"user_id": rng.randrange(USERS), "time": texts.START + 100 * n}, n % len(held))
        for n in range(EVENTS)
    ]
    viewed = [stamp | {"item_id": item} for stamp, item in picks]
    written = [stamp | {"text": held[item][0]} for stamp, item in picks]
    labels = str(texts.write_labelled(folder / "labels.csv", examples[::2]))
    log = write_lines(folder / "log.jsonl", written[:10_000])
    cost(viewed[:STEP], Settings(), catalog)  # loads the kernels
    base, size = cost(viewed, Settings(), catalog)
    print(f"  catalog: {base:.1f} µs an event, {size:,.0f} bytes a user")
    for name, themes in (("SVM tree and words", 0), ("with themes and hot topics", 24)):
        fitting = Settings(labelled_text=labels, themes=themes)
        fit_model(read_log(log, fitting), None, fitting, folder / "model")
        spent, size = cost(written, Settings(model=str(folder / "model")), Catalog())
        print(f"  {name}: {spent:.1f} µs, {base / spent:.2f} of that speed, {size:,.0f} bytes")


def agreement(found: list[tuple[str, ...]], labels: list[str]) -> str:
    """Every second text shows which labels a topic stands for; the others are scored.

    A text's topics vote on its label. One with no topic counts as wrong.
    """
    (_, held), truth = tabulate(found), np.unique(labels, return_inverse=True)[1]
    counts = held[::2].T @ np.eye(truth.max() + 1)[truth[::2]]
    votes = held[1::2] @ (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    right = (votes.argmax(axis=1) == truth[1::2]) & votes.any(axis=1)
    pairs = [(label, t) for label, ts in zip(labels, found, strict=True) for t in ts or ("",)]
    information = normalized_mutual_info_score(*zip(*pairs, strict=True))
    return (
        f"{held.shape[1]} topics, coverage {np.mean(list(map(bool, found))):.2f}, "
        f"accuracy {right.mean():.2f}, NMI {information:.2f}"
    )


def compare_routes(examples: list[tuple[str, str]], folder: Path) -> None:
    """Each is fitted on every second text, with no labels, and gives topics to the others."""
    rng, taught = random.Random(0), [text for text, _ in examples[::2]]
    held, labels = [text for text, _ in examples[1::2]], [label for _, label in examples[1::2]]
    posts = (
        {"user_id": rng.randrange(USERS), "time": texts.START + 3_000 * n, "text": text}
        for n, text in enumerate(rng.sample(taught, len(taught)))
    )
    log, names = write_lines(folder / "log.jsonl", posts), tuple(sorted(set(labels)))
    routes = {
        "main theme": Settings(),
        "main theme, as many as there are labels": Settings(themes=len(names)),
        "WordNet, depth 1": Settings(wordnet_depth=1, themes=0),
        "WordNet, depth 3": Settings(wordnet_depth=3, themes=0),
        "topic_list": Settings(topic_list=names, themes=0),
    }
    for name, settings in routes.items():
        began, written = (
            time.process_time(),
            read_posts(read_log(log, settings), Catalog(), settings),
        )
        reader = Reader(settings, fit_text(written, Catalog(), settings, 0)[0].text)
        found = reader.topics(reader.read(held), set(range(len(held))))
        print(
            f"  {name}: {agreement(found, labels)}, {time.process_time() - began:.0f} s", flush=True
        )


if __name__ == "__main__":
    parts = {"cost": compare_costs, "routes": compare_routes}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.text", description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="cost")
    compare = parts[parser.parse_args().part]
    for source in (texts.stack_overflow, texts.chinese_news) if DATA else (texts.labelled,):
        print(source.__name__, flush=True)
        with tempfile.TemporaryDirectory() as name:
            compare(source(), Path(name))
