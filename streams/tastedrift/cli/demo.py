"""tastedrift demo"""

import click


@click.command("demo")
@click.option("--seed", default=1, show_default=True, help="Picks the users and their changes.")
def command(seed: int) -> None:
    """See it work: made-up users, through topics and a real worker.

    It uses an embedded broker, so it needs no Kafka, Java or Docker, and it leaves nothing behind.
    """
    import tempfile
    from contextlib import closing
    from pathlib import Path
    from textwrap import wrap

    from tastedrift.cli.display import progress, show_summary
    from tastedrift.demo.pipeline import embedded_pipeline
    from tastedrift.demo.users import make_up
    from tastedrift.errors import TastedriftError
    from tastedrift.files.catalog import read_catalog
    from tastedrift.files.log import read_log
    from tastedrift.kafka.checkpoint import AppProgress
    from tastedrift.kafka.cluster import Cluster
    from tastedrift.kafka.replay import Replay
    from tastedrift.kafka.subscribe import subscribe
    from tastedrift.records.times import SECOND, format_time

    users, changing = 40, 5
    click.echo(f"Making up {users} users, {changing} of whom change their taste; starting a worker")
    with tempfile.TemporaryDirectory() as name, embedded_pipeline(Path(name)) as (settings, worker):
        made = make_up(Path(name), users, changing, seed)
        cluster = Cluster(settings)
        cluster.prepare()
        with closing(AppProgress(cluster)) as app, progress("Replaying") as advance:

            def watch(done: float) -> None:
                if worker.poll() is not None:
                    raise TastedriftError("the demo's worker has ended")
                advance(done)

            replay = Replay(cluster, app, read_log(made.log, settings), allow_late=False)
            replay.send(read_catalog(made.catalog), lambda _: None)
            replay.wait(watch, on_stall=lambda: None)
        alerts = list(subscribe(from_start=True, until_end=True, replayed=True, settings=settings))

    show_summary(replay.summary)
    for change in made.changes:
        time = format_time(change.time * SECOND)
        before, after = " and ".join(change.before), " and ".join(change.after)
        click.echo(f"\nPlanted  {time[:10]}  {change.user} turns from {before} to {after}")
        found = [one for one in alerts if one["user_id"] == change.user and one["time"] >= time]
        for alert in found:
            alerts.remove(alert)
            lead = f"Alert    {alert['time'][:10]}  "
            lines = wrap(
                alert["summary"], 100, initial_indent=lead, subsequent_indent=" " * len(lead)
            )
            click.echo("\n".join(lines))
        if not found:
            click.echo("No alert")
    allowed = f"{settings.false_alerts_per_1000:g} per 1,000 events"
    click.echo(
        f"\nAlerts where nothing had been planted: {len(alerts)}. The setting allows {allowed}."
    )
