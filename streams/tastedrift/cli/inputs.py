"""The log and catalog of a command: their options, and reading them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tastedrift.cli import options

if TYPE_CHECKING:
    from tastedrift.files.catalog import CatalogFile
    from tastedrift.files.log import Log
    from tastedrift.settings import Settings


def log_options(command: options.Command) -> options.Command:
    log = click.argument("log", type=options.FILE)
    return log(options.catalog(options.rating_max(command)))


def read_inputs(
    log: Path, catalog: Path | None, **given: Any
) -> "tuple[Settings, Log, CatalogFile | None]":
    """Takes what `log_options` collected; the rest of `given` are settings."""
    from tastedrift.cli.display import progress
    from tastedrift.files.catalog import read_catalog
    from tastedrift.files.log import read_log
    from tastedrift.settings import Settings

    settings = Settings.load(**given)
    items = read_catalog(catalog) if catalog else None
    with progress("Reading") as advance:
        return settings, read_log(log, settings, advance), items
