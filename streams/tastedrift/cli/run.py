"""tastedrift run"""

from pathlib import Path
from typing import Any

import click

from tastedrift.cli import inputs, labelled, options


@click.command("run")
@inputs.log_options
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "parquet"]),
    default="jsonl",
    show_default=True,
    help="Of the results.",
)
@click.option("--fit", is_flag=True, help="Fit a model on the log first, into OUT/model.")
@labelled.option
@options.model
@options.config
def command(out: Path, form: str, fit: bool, **given: Any) -> None:
    """Run a log through the engine, with no broker.

    LOG is files, a folder or -, in CSV, JSON, Parquet or xlsx and in any order, with a user, a
    time, and an item or topics; `tastedrift check` shows how it is read. The folder gets
    report.html, profiles.jsonl, drift-events.jsonl, drift-alerts.jsonl and dead-letters.jsonl.

    \b
    Example:
      tastedrift run ratings.csv --catalog movies.csv --out results
    """
    if fit and given["model"]:
        raise click.UsageError("--fit makes a model, so it cannot go with --model")
    settings, rows, items = inputs.read_inputs(**given)  # a bad file need not wait for Numba

    from dataclasses import replace

    from tastedrift.cli.display import progress, show_summary, waiting
    from tastedrift.files.replace import replacing_in
    from tastedrift.files.run import JSON_RESULTS, run_log

    notes = []
    with replacing_in(out, JSON_RESULTS) as folder:
        if fit:
            from tastedrift.learning.fit import fit_model

            with waiting("Fitting"):
                notes = fit_model(rows, items, replace(settings, model=""), folder / "model")
            settings = replace(settings, model=str(folder / "model"))
        with progress("Running") as advance:
            summary = run_log(rows, items, settings, folder, advance, parquet=form == "parquet")
    if notes:
        click.echo("\n  ".join([f"Fitted a model, which is in {out / 'model'}", *notes]))
    others = (
        f" and {len(rows.files) - 1:,} more" if rows.files[0] == rows.path != rows.files[-1] else ""
    )
    click.echo(f"Ran {rows.path}{others}; the results are in {out}")
    show_summary(summary)
    click.echo(f"Open {out / 'report.html'} to explore them")
