"""tastedrift run"""

from pathlib import Path
from typing import Any

import click

from tastedrift.cli import options


@click.command("run")
@options.log
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results.",
)
@options.catalog
@options.rating_max
@options.config
def command(log: Path, out: Path, catalog: Path | None, **given: Any) -> None:
    """Run a log through the engine, with no broker.

    LOG is CSV or JSON Lines, in any order, with user_id, time, and item_id or topics. The folder
    gets profiles.jsonl, drift-events.jsonl and dead-letters.jsonl.

    \b
    Example:
      tastedrift run ratings.csv --catalog movies.csv --out results
    """
    import gc

    from tastedrift.cli.display import progress, show_summary
    from tastedrift.files.catalog import read_catalog
    from tastedrift.files.log import read_log
    from tastedrift.files.run import run_log
    from tastedrift.settings import Settings

    gc.disable()  # the run makes no cycles, and millions of objects for the collector to search
    settings = Settings.load(**given)
    items = read_catalog(catalog) if catalog else None
    with progress("Reading") as advance:
        rows = read_log(log, settings, advance)
    with progress("Running") as advance:
        summary = run_log(rows, items, settings, out, advance)
    click.echo(f"Ran {log}; the results are in {out}")
    show_summary(summary)
