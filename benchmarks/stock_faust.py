"""A Faust agent as its manual teaches: count each user's topics in RocksDB, and publish them."""

import json
import os
from pathlib import Path
from typing import Any

import faust

NAME = os.environ["BENCHMARK_APP"]
TOPICS_OF = {i["item_id"]: i["topics"] for i in json.loads(Path("items.json").read_bytes())}

app = faust.App(
    NAME,
    broker=f"kafka://{os.environ['BENCHMARK_BROKERS']}",
    store="rocksdb://",
    topic_partitions=8,
    web_enabled=False,
)
interactions = app.topic(f"{NAME}.interactions", key_type=str)
profiles = app.topic(f"{NAME}.profile-updates", key_type=str)
counts = app.Table("counts", default=dict, options={"driver": "rocksdict"})


@app.agent(interactions)
async def count_topics(stream: Any) -> None:
    async for user, event in stream.items():
        seen = counts[user]
        for topic in TOPICS_OF[event["item_id"]]:
            seen[topic] = seen.get(topic, 0) + 1
        counts[user] = seen
        await profiles.send(key=user, value=seen)


if __name__ == "__main__":
    app.main()
