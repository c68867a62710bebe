"""tastedrift worker"""

import logging
from pathlib import Path
from typing import Any

import click

from tastedrift.cli import options


@click.command("worker")
@click.option(
    "--state", metavar="DIR", help="This worker's own folder.  [default: tastedrift-state]"
)
@click.option(
    "--port", type=int, metavar="N", help="For the explorer, API and metrics.  [default: 6066]"
)
@options.partitions
@options.catalog
@options.model
@options.rating_max
@options.cluster
def command(catalog: Path | None, **given: Any) -> None:
    """Consume interactions; publish profiles and drift events, exactly once.

    Creates the app's topics if they are missing. Start more workers with the same --app, each with
    its own --state and --port, to share the partitions. SIGTERM stops one cleanly. A --catalog is
    published to the items topic first.
    """
    from tastedrift.kafka.worker import run_worker
    from tastedrift.settings import Settings

    settings, items = Settings.load(**given), {}
    logging.getLogger().handlers[0].setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.getLogger("tastedrift").setLevel(settings.log_level.upper())
    # These log every retry with a traceback. What matters reaches the worker, which names it.
    for library in ("aiokafka", "faust", "mode", "tastedrift.kafka.faust_internals"):
        logging.getLogger(library).setLevel(logging.INFO if settings.log_level == "debug" else 100)
    if catalog:
        from tastedrift.files.catalog import read_catalog

        items = read_catalog(catalog, settings).whole().records
    run_worker(settings, items)
