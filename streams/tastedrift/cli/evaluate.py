"""tastedrift evaluate"""

from typing import TYPE_CHECKING, Any

import click

from tastedrift.cli import inputs, labelled, options

if TYPE_CHECKING:
    from tastedrift.settings import Settings


@click.command("evaluate")
@labelled.optional_log
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Picks who is held out.")
@options.config
def command(as_json: bool, seed: int, **given: Any) -> None:
    """Judge alerts, profiles and rankings on your own log, beside simple baselines.

    It fits its own models, and scores nothing on data that they learned from.

    \b
    Example:
      tastedrift evaluate ratings.csv --catalog movies.csv
    """
    if not given["log"]:
        _score_labels(labelled.settings_without_log(**given), as_json, seed)
        return
    settings, rows, items = inputs.read_inputs(**given)

    import orjson

    from tastedrift.cli.display import show_scores, waiting
    from tastedrift.learning.evaluate import evaluate

    with waiting("Evaluating"):
        found = evaluate(rows, items, settings, seed)
    if as_json:
        click.echo(orjson.dumps(found))
        return
    click.echo(
        f"{rows.path}: {found.events:,} events with topics, of {found.users:,} users; "
        f"{found.refused:,} rows refused"
    )
    of_topics = found.alerts, found.reach, found.prediction, found.ratings, found.lifecycle
    for scores in of_topics if found.events else ():
        show_scores(scores)
    for scores in filter(None, (found.blend, found.classifier, found.themes, found.choices)):
        show_scores(scores)


def _score_labels(settings: "Settings", as_json: bool, seed: int) -> None:
    import orjson

    from tastedrift.cli.display import show_scores
    from tastedrift.learning.text import labelled_texts, score_classifier
    from tastedrift.records.items import Catalog

    scores = score_classifier(labelled_texts(Catalog(), settings), settings, seed)
    if as_json:
        click.echo(orjson.dumps({"classifier": scores}))
    else:
        show_scores(scores)
