"""tastedrift run"""

from pathlib import Path
from typing import Any

import click

from tastedrift.cli import inputs, options


@click.command("run")
@inputs.log_options
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results.",
)
@options.model
@options.config
def command(out: Path, **given: Any) -> None:
    """Run a log through the engine, with no broker.

    LOG is CSV or JSON Lines, in any order, with user_id, time, and item_id or topics. The folder
    gets profiles.jsonl, drift-events.jsonl, drift-alerts.jsonl and dead-letters.jsonl.

    \b
    Example:
      tastedrift run ratings.csv --catalog movies.csv --out results
    """
    import gc

    from tastedrift.cli.display import progress, show_summary
    from tastedrift.files.run import run_log

    gc.disable()  # the run makes no cycles, and millions of objects for the collector to search
    settings, rows, items = inputs.read_inputs(**given)
    with progress("Running") as advance:
        summary = run_log(rows, items, settings, out, advance)
    click.echo(f"Ran {rows.path}; the results are in {out}")
    show_summary(summary)
