"""When a log's refusals mean that it is being misread."""

from pathlib import Path

from tastedrift.errors import TastedriftError
from tastedrift.records.summary import CHOICES, Summary

_MANY_ALIKE, _MANY = 20, 100
_NO_CATALOG = "pass --catalog, or name the column of topics with --field topics=COLUMN"


def check_outcome(log: Path | str, summary: Summary, has_topics: bool, has_catalog: bool) -> None:
    """Raises TastedriftError with the cause. `summary` counts the log's rows, not the catalog's."""
    refused = summary.refused
    rows = summary.used + refused.total()
    if refused:
        ((reason, alike),) = refused.most_common(1)
        most_alike = alike >= _MANY_ALIKE and 2 * alike > rows
        if (
            not summary.used
            or most_alike
            or (refused.total() >= _MANY and 2 * refused.total() > rows)
        ):
            share = f"{refused.total():,} of the {rows:,} rows" if summary.used else "every row"
            hint = ""
            if reason == "unknown-item":
                hint = "; are its ids the catalog's?" if has_catalog else f"; {_NO_CATALOG}"
            verb = "were" if summary.used else "was"
            raise TastedriftError(f"{share} of {log} {verb} refused: {summary.main_cause}{hint}")
    if summary.applied and not has_topics and not summary.counts[CHOICES]:
        way_out = (
            "name the catalog's column of topics with --item-field topics=COLUMN"
            if has_catalog
            else _NO_CATALOG
        )
        raise TastedriftError(
            f"no event of {log} has a topic; for text, pass --fit or a model from `fit`; "
            f"or else {way_out}"
        )
