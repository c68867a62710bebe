"""--labelled-text, with which `fit` and `evaluate` need no log."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tastedrift.cli import inputs, options

if TYPE_CHECKING:
    from tastedrift.settings import Settings

option = click.option(
    "--labelled-text", metavar="FILE", help="Examples to learn from: columns text and topic."
)


def optional_log(command: options.Command) -> options.Command:
    return click.argument("log", type=inputs.LOG, nargs=-1)(inputs.reading_options(option(command)))


def settings_without_log(log: Sequence[Path], catalog: Path | None, **given: Any) -> "Settings":
    settings = inputs.load_settings(**given)
    if catalog or not settings.labelled_text:
        raise click.UsageError("give a LOG, or --labelled-text alone")
    return settings
