"""tastedrift tail"""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from tastedrift.cli import options

if TYPE_CHECKING:
    from tastedrift.settings import Settings


@click.command("tail")
@click.argument("topic")
@click.option("--json", "as_json", is_flag=True, help="Print each record's JSON, one to a line.")
@click.option("--from-start", is_flag=True, help="Begin with the oldest record, not the next.")
@click.option("--until-end", is_flag=True, help="Stop at the topic's present end.")
@click.option("--webhook", metavar="URL", help="Post each alert there, signed.")
@click.option("--replayed", is_flag=True, help="Post alerts that come from `replay` too.")
@click.option("--group", metavar="NAME", help="Names the webhook's place.  [default: by its URL]")
@options.cluster
def command(
    topic: str,
    as_json: bool,
    from_start: bool,
    until_end: bool,
    webhook: str | None,
    replayed: bool,
    group: str | None,
    **given: Any,
) -> None:
    """Print a topic's committed records as they come, or post alerts to a webhook.

    TOPIC is drift-alerts, drift-events, profile-updates, dead-letters, interactions or items.

    A webhook needs TASTEDRIFT_WEBHOOK_SECRET. It keeps its place, which moves only after delivery,
    so --from-start matters only the first time.

    \b
    Examples:
      tastedrift tail drift-events --from-start --until-end --json
      tastedrift tail drift-alerts --webhook https://example.com/hooks/taste
    """
    from tastedrift.kafka.subscribe import follow, topic_named
    from tastedrift.kafka.topics import Topic
    from tastedrift.settings import Settings

    settings = Settings.load(**given)
    if webhook is None and (replayed or group):
        raise click.UsageError("--replayed and --group go with --webhook")
    if webhook is not None and topic_named(settings, topic) != Topic.DRIFT_ALERTS:
        raise click.UsageError("--webhook posts drift-alerts only")
    with suppress(KeyboardInterrupt):
        if webhook is None:
            for records in follow(settings, topic, from_start, until_end):
                _print([(record.key, record.value) for record in records], as_json)
        else:
            choices = {"from_start": from_start, "until_end": until_end, "replayed": replayed}
            _post(settings, webhook, group, as_json, choices)


def _post(
    settings: "Settings", url: str, group: str | None, as_json: bool, choices: dict[str, bool]
) -> None:
    import orjson

    from tastedrift.kafka.subscribe import subscribe
    from tastedrift.kafka.webhook import Webhook

    webhook = Webhook(url, settings.webhook_secret)
    group = group or webhook.group
    alerts = subscribe(group, settings=settings, **choices)
    click.echo(f"Posting alerts as the group {group}", err=True)
    for alert in alerts:
        webhook.deliver(alert)
        _print([(None, orjson.dumps(alert))], as_json)


def _print(records: list[tuple[bytes | None, bytes | None]], as_json: bool) -> None:
    from tastedrift.cli.display import record_line

    sys.stdout.buffer.writelines(record_line(key, value, as_json) for key, value in records)
    sys.stdout.buffer.flush()
