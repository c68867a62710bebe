"""Text events beside catalog events with the same users, times and topics, in CPU time."""

import random
import tempfile
import time
from pathlib import Path

import orjson

from tastedrift.engine.partition import Partition
from tastedrift.engine.store import CURRENT, MemoryStore
from tastedrift.files.log import read_log
from tastedrift.learning.fit import fit_model
from tastedrift.records.interactions import decode_interactions
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings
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


def compare(examples: list[tuple[str, str]], folder: Path) -> None:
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


if __name__ == "__main__":
    for source in (texts.stack_overflow, texts.chinese_news) if DATA else (texts.labelled,):
        print(source.__name__, flush=True)
        with tempfile.TemporaryDirectory() as name:
            compare(source(), Path(name))
