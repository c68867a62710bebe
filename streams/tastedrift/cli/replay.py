"""tastedrift replay"""

from typing import Any

import click

from tastedrift.cli import inputs, options


@click.command("replay")
@inputs.log_options
@click.option("--wait", is_flag=True, help="Return when workers have committed all of it.")
@click.option("--allow-late", is_flag=True, help="Send a log that starts before the app's time.")
@options.partitions
@options.cluster
def command(wait: bool, allow_late: bool, **given: Any) -> None:
    """Send the catalog, then a log in time order, through Kafka.

    If it is interrupted, run it again: it resumes, and no row counts twice. The workers judge each
    row by their own settings.

    \b
    Example:
      tastedrift replay ratings.csv --catalog movies.csv --wait
    """
    from contextlib import closing

    from tastedrift.cli.display import counted, progress, show_summary
    from tastedrift.kafka.checkpoint import AppProgress
    from tastedrift.kafka.cluster import Cluster
    from tastedrift.kafka.replay import Replay

    settings, rows, items = inputs.read_inputs(**given)
    cluster = Cluster(settings)
    cluster.prepare()
    with closing(AppProgress(cluster)) as app:
        for checkpoint in app.checkpoints.values():
            settings.check_against({"timezone": checkpoint.settings["timezone"]})
        replay = Replay(cluster, app, rows, allow_late)
        with progress("Sending") as advance:
            replay.send(items, advance)
        sent = f"Sent {counted(len(items.records), 'item')} and" if items else "Sent"
        skipped = f"; {replay.skipped:,} rows were already applied" if replay.skipped else ""
        click.echo(f"{sent} {counted(replay.sent, 'row')} to the app {settings.app}{skipped}")
        if not wait:
            click.echo(
                "Workers will apply them; `tastedrift tail drift-events` shows what they find"
            )
            return
        hint = f"No progress for 30 s. Is a `tastedrift worker --app {settings.app}` running?"
        with progress("Waiting for workers") as advance:
            replay.wait(advance, on_stall=lambda: click.echo(hint, err=True))
    show_summary(replay.summary)
