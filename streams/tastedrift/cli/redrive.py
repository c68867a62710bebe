"""tastedrift redrive"""

from typing import Any

import click

from tastedrift.cli import options


@click.command("redrive")
@click.option("--dry-run", is_flag=True, help="Count the dead letters, and send none.")
@options.cluster
def command(dry_run: bool, **given: Any) -> None:
    """Send dead letters again, once their cause is mended.

    Each is sent once, however often this runs. One that is refused again becomes a new dead letter.
    """
    from tastedrift.cli.display import counted
    from tastedrift.kafka.cluster import Cluster
    from tastedrift.kafka.redrive import redrive
    from tastedrift.kafka.topics import Topic
    from tastedrift.settings import Settings

    cluster = Cluster(Settings.load(**given))
    cluster.partitions = cluster.existing_partitions(Topic.DEAD_LETTERS)
    sent, left = redrive(cluster, dry_run)
    click.echo(
        f"{'Would send' if dry_run else 'Sent'} {counted(sent.total(), 'dead letter')} again"
    )
    for reason, count in sent.most_common():
        click.echo(f"  {count:>11,}  {reason}")
    if left:
        click.echo(f"Passed over {left:,} that were cut short, or came from no input topic")
