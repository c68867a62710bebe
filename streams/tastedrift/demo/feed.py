"""Made-up users as live traffic, so that the explorer and the dashboards have something to show.

python -m tastedrift.demo.feed
"""

import csv
import tempfile
import time
from pathlib import Path

import click
import orjson

from tastedrift.demo.users import make_up
from tastedrift.errors import TastedriftError
from tastedrift.files.catalog import read_catalog
from tastedrift.kafka.cluster import Cluster
from tastedrift.kafka.sender import Sender
from tastedrift.kafka.topics import Topic
from tastedrift.settings import Settings

_HISTORY = 0.6  # by then the first alerts have been raised


@click.command()
@click.option("--users", default=1_000, type=click.IntRange(1), help="A third of them change.")
@click.option("--rate", default=50, type=click.IntRange(1), help="Events a second.")
def feed(users: int, rate: int) -> None:
    """Send the start of a log at once and the rest at --rate. Sent again, nothing counts twice."""
    try:
        cluster = Cluster(Settings.load())
        cluster.prepare()
    except TastedriftError as error:
        raise click.ClickException(str(error)) from None
    sender = Sender(cluster)
    with tempfile.TemporaryDirectory() as folder:
        made = make_up(Path(folder), users, users // 3, seed=1)
        sender.publish_items(read_catalog(made.catalog).records)
        with made.log.open(newline="") as log:
            rows = sorted(csv.DictReader(log), key=lambda row: int(row["time"]))
    click.echo(f"Sending {len(rows):,} events of {users:,} made-up users")
    history, began = int(len(rows) * _HISTORY), time.monotonic()
    for number, row in enumerate(rows):
        if (early := began + (number - history) / rate - time.monotonic()) > 0:
            time.sleep(early)
        event = row | {"time": int(row["time"]), "rating": int(row["rating"]), "event_id": number}
        sender.send(cluster.name(Topic.INTERACTIONS), orjson.dumps(event), row["user_id"])
    sender.flush()


if __name__ == "__main__":
    feed()
