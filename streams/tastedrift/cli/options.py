"""Options that several commands share. Each but --catalog and --config is a setting's name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

catalog = click.option(
    "--catalog",
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
    help="Items and their topics: a file or a folder.",
)
config = click.option(
    "--config", type=FILE, envvar="TASTEDRIFT_CONFIG", help="Settings, as a TOML file."
)
model = click.option("--model", metavar="DIR", help="A model from `tastedrift fit`.")
rating_max = click.option(
    "--rating-max", type=float, metavar="N", help="The best rating.  [default: 5]"
)
partitions = click.option(
    "--partitions", type=int, metavar="N", help="Partitions of a new app's topics.  [default: 8]"
)
_brokers = click.option(
    "--brokers", metavar="HOST:PORT", help="Kafka's address.  [default: 127.0.0.1:9092]"
)
_app = click.option(
    "--app", metavar="NAME", help="Consumer group and topic prefix.  [default: tastedrift]"
)


def cluster(command: Command) -> Command:
    return _brokers(_app(config(command)))
