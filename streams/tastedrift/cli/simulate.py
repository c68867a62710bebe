"""tastedrift simulate"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tastedrift.cli import options
from tastedrift.errors import TastedriftError
from tastedrift.records import limits


def _count(
    name: str, default: int, least: int, most: int, meaning: str
) -> Callable[[options.Command], options.Command]:
    kind = click.IntRange(least, most)
    return click.option(name, type=kind, default=default, metavar="N", help=meaning)


@click.command("simulate", context_settings={"show_default": True})
@click.option(
    "--out",
    default="simulation",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for simulation.html and simulation.json.",
)
@click.option(
    "--ideal",
    type=options.FILE,
    help="The true taste, as JSON: {attribute: {value: label}}. Else random for each user.",
)
@click.option(
    "--start",
    metavar="FILE|random",
    help="The starting profile, in the same form. Else that of the settings.",
)
@_count("--users", 100, 1, 10_000, "Users, over whom the figures are means.")
@_count("--rounds", 200, 1, 10_000, "Choices that each makes.")
@_count("--alternatives", 15, 2, limits.LIST_LENGTH, "Items shown in a round.")
@_count("--change-at", 0, 0, 10_000, "The round after which tastes are replaced; 0 for never.")
@click.option(
    "--noise",
    type=click.FloatRange(0, 100),
    default=0.0,
    help="Of the chooser. At 0.1 it takes the best item about one time in four.",
)
@click.option(
    "--chooser",
    type=click.Choice(["mean", "ulowa"]),
    default="mean",
    help="How the user scores an item's labels.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, help="Decides all that is random."
)
@click.option("--json", "as_json", is_flag=True, help="Print simulation.json instead of a table.")
@options.config
def command(
    out: Path,
    ideal: Path | None,
    start: str | None,
    as_json: bool,
    config: Path | None,
    **plan: Any,
) -> None:
    """Watch preferences being learned from made-up choices.

    Users with a known taste choose among random items, and the engine learns them with each of its
    methods. The page shows how near it gets, and what the paper's parameters do.

    \b
    Example:
      tastedrift simulate --change-at 100
    """
    import orjson

    from tastedrift.cli.display import show_scores, waiting
    from tastedrift.files.replace import replacing_in
    from tastedrift.learning.scores import Scores
    from tastedrift.settings import Settings
    from tastedrift.simulate.study import study
    from tastedrift.simulate.world import Plan
    from tastedrift.web.pages import simulation

    settings = Settings.load(config)
    plan["ideal"] = _read_profile(ideal) if ideal else None
    plan["start"] = start if start in (None, "random") else _read_profile(Path(str(start)))
    with waiting("Simulating"):
        found = study(Plan(**plan), settings)
    figures = orjson.dumps(found)
    with replacing_in(out) as folder:
        (folder / "simulation.json").write_bytes(figures + b"\n")
        (folder / "simulation.html").write_bytes(simulation(figures))
    if as_json:
        click.echo(figures)
        return
    click.echo(f"The page is {out / 'simulation.html'}")
    title = "{users:,} users, {rounds:,} rounds of {alternatives:,} alternatives".format(**plan)
    basis = (
        "Regret is the ideal score that is lost by taking the item ranked first. Distance is from "
        "the ideal profile, from 0 to 1, after so many rounds. Flaps are per user."
    )
    show_scores(Scores(title, basis, {name: one.figures for name, one in found.methods.items()}))


def _read_profile(path: Path) -> dict[str, dict[str, str]]:
    import msgspec

    try:
        profile = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, dict[str, str]])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TastedriftError(
            f'{path} is no profile such as {{"parking": {{"free": "P", "none": "L"}}}} in UTF-8: '
            f"{error}"
        ) from None
    if not any(profile.values()):
        raise TastedriftError(f"{path} has no values")
    return profile
