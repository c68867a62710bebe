"""tastedrift check"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tastedrift.cli import inputs, options

if TYPE_CHECKING:
    from tastedrift.files.survey import Survey
    from tastedrift.records.items import Catalog
    from tastedrift.records.mapping import Mapping
    from tastedrift.settings import Settings


@click.command("check")
@click.argument("log", type=inputs.LOG, nargs=-1)
@click.option("--topic", metavar="NAME", help="Check a Kafka topic's latest records instead.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the settings to start from to this new file.",
)
@inputs.reading_options
@options.cluster
def command(
    log: Sequence[Path], topic: str | None, save: Path | None, catalog: Path | None, **given: Any
) -> None:
    """Say how a log or a topic would be read, and whether it is enough.

    It shows what each field was taken to be, what would be refused and why, how much history the
    users have, and settings to start from. It fails where `run` would.

    \b
    Examples:
      tastedrift check orders.csv --catalog products.csv --save shop.toml
      tastedrift check --topic clicks --brokers kafka:9092
    """
    if bool(log) == bool(topic):
        raise click.UsageError("name a LOG or a --topic")
    if save and save.exists():
        raise click.UsageError(f"{save} exists already; --save writes a new file")

    import gc

    from tastedrift.cli.display import printable
    from tastedrift.files.catalog import beside, read_catalog
    from tastedrift.files.findings import describe, starting_settings
    from tastedrift.files.verdict import check_outcome
    from tastedrift.records.items import Catalog

    gc.disable()
    settings = inputs.load_settings(**given)
    items = read_catalog(catalog, settings) if catalog else None
    known = items.catalog if items else Catalog()
    settings = beside(known, settings)
    if topic:
        from tastedrift.kafka.sample import survey_topic

        survey, mapping = survey_topic(topic, settings, known)
    else:
        survey, mapping = _survey_log(log, settings, known)
    for line in describe(survey, mapping, items):
        click.echo(printable(line))
    text = starting_settings(survey.settings, mapping, items)
    if save:
        with save.open("x", encoding="utf-8") as file:
            file.write(text)
    click.echo(f"\n# Settings to start from, {f'saved in {save}' if save else 'for --config'}")
    click.echo(text, nl=False)
    check_outcome(topic or log[0], survey.summary, survey.with_topics > 0, bool(known.topics))


def _survey_log(
    paths: Sequence[Path], settings: "Settings", catalog: "Catalog"
) -> "tuple[Survey, Mapping]":
    from contextlib import ExitStack, closing
    from dataclasses import replace

    from tastedrift.cli.display import progress
    from tastedrift.files.log import RatingsTooHigh, read_sources
    from tastedrift.files.sources import Sources
    from tastedrift.files.survey import survey_log

    with ExitStack() as cleanup, progress("Reading") as advance:
        sources = Sources(paths, cleanup)
        try:
            log = read_sources(sources, settings, advance)
        except RatingsTooHigh as error:
            click.echo(f"{error}. What follows assumes so.")
            settings = replace(settings, rating_max=error.highest)
            log = read_sources(sources, settings, advance)
        cleanup.enter_context(closing(log))
        settings = replace(settings, time_format=log.time_format)  # type: ignore[arg-type]
        return survey_log(log, settings, catalog), log.mapping
