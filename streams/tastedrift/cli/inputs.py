"""The log and catalog of a command: their options, and reading them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from tastedrift.cli import options
from tastedrift.errors import TastedriftError
from tastedrift.records.settings import PresetName, TimeFormat

if TYPE_CHECKING:
    from tastedrift.files.catalog import CatalogFile
    from tastedrift.files.log import Log
    from tastedrift.settings import Settings

LOG = click.Path(exists=True, allow_dash=True, path_type=Path)

_READING = (
    options.catalog,
    options.rating_max,
    click.option(
        "--field",
        multiple=True,
        metavar="NAME=COLUMN",
        help="Where a field is, such as user_id=customer or 'topics=aisle > shelf'.",
    ),
    click.option(
        "--item-field", multiple=True, metavar="NAME=COLUMN", help="The same for the catalog."
    ),
    click.option("--preset", type=click.Choice(get_args(PresetName)), help="The log's format."),
    click.option(
        "--time-format",
        type=click.Choice(get_args(TimeFormat)),
        help="For times that could be read in two ways.",
    ),
    click.option("--topic-separator", metavar="SIGN", help="Between topics.  [default: |]"),
    click.option("--encoding", metavar="NAME", help="Of text files.  [default: utf-8]"),
    click.option("--sheet", metavar="NAME", help="The log's sheet in a workbook."),
)


def reading_options(command: options.Command) -> options.Command:
    for option in reversed(_READING):
        command = option(command)
    return command


def log_options(command: options.Command) -> options.Command:
    return click.argument("log", type=LOG, nargs=-1, required=True)(reading_options(command))


def load_settings(
    field: Sequence[str] = (), item_field: Sequence[str] = (), **given: Any
) -> "Settings":
    """Each --field adds to those of the settings."""
    from dataclasses import replace

    from tastedrift.records.mapping import ITEM_FIELDS, LOG_FIELDS
    from tastedrift.settings import Settings

    settings = Settings.load(**given)
    if not field and not item_field:
        return settings
    fields = settings.fields | _places("--field", field, LOG_FIELDS)
    item_fields = settings.item_fields | _places("--item-field", item_field, ITEM_FIELDS)
    return replace(settings, fields=fields, item_fields=item_fields)


def read_inputs(
    log: Path | Sequence[Path], catalog: Path | None, **given: Any
) -> "tuple[Settings, Log, CatalogFile | None]":
    """Takes what `log_options` collected; the rest of `given` are settings."""
    import gc

    from tastedrift.cli.display import progress
    from tastedrift.files.catalog import beside, read_catalog
    from tastedrift.files.log import read_log

    gc.disable()  # rows make no cycles, but millions of objects for the collector to search
    settings = load_settings(**given)
    items = read_catalog(catalog, settings) if catalog else None
    settings = beside(items.catalog, settings) if items else settings
    with progress("Reading") as advance:
        rows = read_log(log, settings, advance)
    if context := click.get_current_context(silent=True):
        context.call_on_close(rows.close)
    return settings, rows, items


def _places(option: str, pairs: Sequence[str], names: Sequence[str]) -> dict[Any, str]:
    places = {}
    for pair in pairs:
        name, equals, place = (part.strip() for part in pair.partition("="))
        if not equals or name not in names:
            raise TastedriftError(f"{option} takes NAME=COLUMN, with one of {', '.join(names)}")
        places[name] = place
    return places
