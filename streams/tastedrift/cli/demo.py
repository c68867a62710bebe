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

    import orjson

    from tastedrift.cli.display import describe, progress, show_summary
    from tastedrift.demo.pipeline import embedded_pipeline
    from tastedrift.demo.users import make_up
    from tastedrift.errors import TastedriftError
    from tastedrift.files.catalog import read_catalog
    from tastedrift.files.log import read_log
    from tastedrift.kafka.checkpoint import AppProgress
    from tastedrift.kafka.cluster import Cluster
    from tastedrift.kafka.replay import Replay
    from tastedrift.kafka.subscribe import follow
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
        published = follow(settings, "drift-events", from_start=True, until_end=True)
        events = [orjson.loads(record.value() or b"") for some in published for record in some]

    show_summary(replay.summary)
    for change in made.changes:
        day = format_time(change.time * SECOND)[:10]
        before, after = " and ".join(change.before), " and ".join(change.after)
        click.echo(f"\nPlanted: on {day}, {change.user} turns from {before} to {after}")
        later = [e for e in events if e["user_id"] == change.user and e["time"] > day]
        for event in [e for e in later if e["kind"] == "lifecycle"][:2]:
            click.echo(f"  {describe(event)}")
