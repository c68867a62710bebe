"""What commands show a person: progress, summaries and records."""

import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
import orjson

from tastedrift.records.summary import ALERTS, CHOICES, SHOWN, Summary
from tastedrift.records.times import format_time

if TYPE_CHECKING:
    from tastedrift.learning.scores import Scores


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share of the work done. Draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def waiting(label: str) -> Iterator[None]:
    """For work of unknown length. Draws only on a terminal."""
    from rich.console import Console

    with Console(stderr=True).status(label):
        yield


def show_summary(summary: Summary) -> None:
    counts, refused = summary.counts, summary.refused
    first, last = (format_time(time)[:10] for time in summary.span)
    _row("events", summary.applied, f"from {first} to {last}")
    _row("users", counts["users"])
    _row("late", counts["late"], f"and {counts['out_of_order']:,} out of order in an open period")
    if counts["duplicate"]:
        _row("repeats", counts["duplicate"], "of an event_id, counted once")
    if counts["forget"] or counts["forgotten"]:
        _row("forgets", counts["forget"], f"and {counts['forgotten']:,} older events ignored")
    if counts["passed_over"]:
        _row("passed over", counts["passed_over"], "records that are no interactions")
    _row("refused", refused.total())
    for reason, count in refused.most_common():
        example = summary.examples.get(reason)
        _row("", count, f"{reason}, such as {example}" if example else reason)
    _row("period drift", counts["period_drift"], "closes that changed or will change a top list")
    _row("lifecycle", counts["lifecycle_drift"], "events that made a topic new, regular or old")
    if counts[CHOICES]:
        _row("choices", counts[CHOICES], f"of which {counts['preference_drift']:,} changed a label")
    elif counts[SHOWN]:
        _row(
            "choices", 0, "since no items to compare have attributes; see --item-field attributes="
        )
    _row("alerts", counts[ALERTS], "lasting changes of taste")


def _row(label: str, count: int, remark: str = "") -> None:
    click.echo(f"  {label:<13}{count:>11,}  {printable(remark)}".rstrip())


def show_scores(scores: "Scores") -> None:
    click.echo(f"\n{click.style(scores.title, bold=True)}\n{textwrap.fill(scores.basis, 100)}")
    if not scores.methods:
        return
    names, width = list(next(iter(scores.methods.values()))), max(map(len, scores.methods))
    click.echo(f"  {'':<{width}}" + "".join(f"  {name.replace('_', ' '):>6}" for name in names))
    for method, figures in scores.methods.items():
        cells = (f"  {_figure(figures.get(name)):>{max(len(name), 6)}}" for name in names)
        click.echo(f"  {method:<{width}}{''.join(cells)}")


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.{3 if abs(value) < 1 else 2 if value < 10 else 1}f}"


def record_line(key: bytes | None, value: bytes | None, as_json: bool) -> bytes:
    if value is None:
        deleted = (key or b"").decode(errors="replace")
        if as_json:
            return orjson.dumps({"key": deleted, "deleted": True}) + b"\n"
        return printable(f"{deleted} was deleted").encode() + b"\n"
    if as_json:
        return value.replace(b"\n", b" ") + b"\n"
    try:
        return describe(orjson.loads(value)).encode() + b"\n"
    except (orjson.JSONDecodeError, KeyError, TypeError, AttributeError):  # input can be anything
        return printable(value.decode(errors="replace")).encode() + b"\n"


def describe(record: Any) -> str:
    """One line about a published record of any kind."""
    match record:
        case {"kind": "period", "before": before, "now": now, "observed": observed}:
            what = f"{record['period']}: {', '.join(now)}"
            what += f" (was {', '.join(before)})" if observed != "none" else ""
            what += f"; next {', '.join(record['predicted'])}" if observed == "none" else ""
        case {"kind": "lifecycle", "changes": changes}:
            what = ", ".join(f"{c['topic']} {c['from'] or '-'} → {c['to'] or '-'}" for c in changes)
        case {"kind": "preference", "changes": changes}:
            what = ", ".join("{attribute} {value}: {from} → {to}".format_map(c) for c in changes)
        case {"summary": summary, "since": _}:
            what = summary
        case {"primary": primary, "events": events}:
            shares = ", ".join(f"{one['topic']} {one['share']:.0%}" for one in primary)
            what = f"{counted(events, 'event')}; {shares or 'no topics'}"
        case {"period": period, "topics": topics}:
            words = ", ".join(f"{one['word']} ({one['texts']:,})" for one in topics)
            return printable(f"{period}  {words or 'nothing is hot'}")
        case {"reason": reason, "detail": detail, "origin": origin}:
            return printable(f"{':'.join(map(str, origin.values()))}  {reason}: {detail}")
        case _:
            return printable(orjson.dumps(record).decode())
    return printable(f"{record['time'][:19]}  {record['user_id']}  {what}")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
