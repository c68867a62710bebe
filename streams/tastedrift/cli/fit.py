"""tastedrift fit"""

from pathlib import Path
from typing import Any

import click

from tastedrift.cli import inputs, labelled, options


@click.command("fit")
@labelled.optional_log
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the model.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="The same seed gives the same model."
)
@options.config
def command(out: Path, seed: int, **given: Any) -> None:
    """Learn from a log what makes alerts sharper, and how to read its text.

    The model holds vectors for topics and items, alert thresholds, the prediction's α, the
    lifecycle's patience, the blend and ranges for numeric attributes; with text, also a
    classifier and themes. Give it to `run` or `worker` as --model.

    \b
    Example:
      tastedrift fit ratings.csv --catalog movies.csv --out model
    """
    if not given["log"]:
        settings = labelled.settings_without_log(**given)

        from tastedrift.learning.fit import fit_without_log

        notes = fit_without_log(settings, out, seed)
        click.echo("\n  ".join([f"Fitted {settings.labelled_text}; the model is in {out}", *notes]))
        return
    settings, rows, items = inputs.read_inputs(**given)

    from tastedrift.cli.display import waiting
    from tastedrift.learning.fit import fit_model

    with waiting("Fitting"):
        notes = fit_model(rows, items, settings, out, seed)
    click.echo(f"Fitted {rows.path}; the model is in {out}")
    for note in notes:
        click.echo(f"  {note}")
