"""tastedrift profile"""

from pathlib import Path
from typing import Any, get_args

import click

from tastedrift.cli import options

_BAR = 30
_TOPICS_OF_A_STAGE = 12


@click.command("profile")
@click.argument("user")
@click.option("--url", metavar="URL", help="Any worker.  [default: http://127.0.0.1:6066]")
@click.option(
    "--results",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read this folder from `run` instead.",
)
@click.option(
    "--periods", type=click.IntRange(1), metavar="N", help="Add their interests over N periods."
)
@click.option("--json", "as_json", is_flag=True, help="Print the records as one line of JSON.")
@options.config
def command(
    user: str,
    url: str | None,
    results: Path | None,
    periods: int | None,
    as_json: bool,
    config: Path | None,
) -> None:
    """Show one user: their interests, lifecycle and alerts.

    If the workers have a token, set TASTEDRIFT_TOKEN.

    \b
    Examples:
      tastedrift profile ada-0 --periods 6
      tastedrift profile 414 --results results
    """
    import orjson

    from tastedrift.web.client import from_results, from_worker

    user = user.encode(errors="replace").decode()
    if results and (url or periods):
        raise click.UsageError("--url and --periods are for a worker, and do not go with --results")
    if results:
        found = from_results(results, user)
    else:
        from tastedrift.settings import Settings

        settings = Settings.load(config)
        found = from_worker(url or settings.url(settings.port), settings.token, user, periods)
    if as_json:
        click.echo(orjson.dumps(found))
    else:
        _show(**found)


def _show(profile: Any, alerts: list[Any], interests: Any = None) -> None:
    from tastedrift.cli.display import counted, printable
    from tastedrift.records.outputs import Stage

    name = click.style(printable(profile["user_id"]), bold=True)
    click.echo(f"{name}: {counted(profile['events'], 'event')}, the last on {profile['time'][:10]}")
    lists = {
        "Now": profile["primary"],
        "Long term": profile["primary_long_term"],
        "Predicted": profile["predicted"],
    }
    if interests:
        lists[f"From {interests['first']} to {interests['last']}"] = interests["interests"]
    width = max((len(one["topic"]) for some in lists.values() for one in some), default=0)
    for title, some in lists.items():
        _section(
            title,
            [
                f"{printable(one['topic']):<{min(width, 40)}}  {one['share']:>4.0%}  "
                + click.style("█" * round(one["share"] * _BAR), fg="blue")
                for one in some
            ],
        )
    stages = []
    heaviest = sorted(profile["lifecycle"].items(), key=lambda one: -one[1]["weight"])
    for stage in get_args(Stage):
        if topics := [topic for topic, staged in heaviest if staged["stage"] == stage]:
            more = len(topics) - _TOPICS_OF_A_STAGE
            named = ", ".join(topics[:_TOPICS_OF_A_STAGE]) + (f" and {more} more" * (more > 0))
            stages.append(f"{stage:<10}{printable(named)}")
    _section("Lifecycle", stages)
    _section(
        "Preferences",
        [
            printable(
                f"{attribute}: " + ", ".join(f"{value} {label}" for value, label in labels.items())
            )
            for attribute, labels in profile["preferences"].items()
        ],
    )
    _section("Alerts", [f"{a['time'][:10]}  {printable(a['summary'])}" for a in alerts] or ["none"])


def _section(title: str, lines: list[str]) -> None:
    if lines:
        click.secho(f"\n{title}", bold=True)
        click.echo("\n".join(f"  {line}" for line in lines))
