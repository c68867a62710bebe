"""tastedrift tail"""

import sys
from typing import Any

import click

from tastedrift.cli import options


@click.command("tail")
@click.argument("topic")
@click.option("--json", "as_json", is_flag=True, help="Print each record's JSON, one to a line.")
@click.option("--from-start", is_flag=True, help="Begin with the oldest record, not the next.")
@click.option("--until-end", is_flag=True, help="Stop at the topic's present end.")
@options.cluster
def command(topic: str, as_json: bool, from_start: bool, until_end: bool, **given: Any) -> None:
    """Print a topic's committed records as they come.

    TOPIC is drift-alerts, drift-events, profile-updates, dead-letters, interactions or items.

    \b
    Example:
      tastedrift tail drift-events --from-start --until-end --json
    """
    from contextlib import suppress

    from tastedrift.cli.display import record_line
    from tastedrift.kafka.subscribe import follow
    from tastedrift.settings import Settings

    with suppress(KeyboardInterrupt):
        for records in follow(Settings.load(**given), topic, from_start, until_end):
            lines = (record_line(record.key(), record.value(), as_json) for record in records)
            sys.stdout.buffer.writelines(lines)
            sys.stdout.buffer.flush()
