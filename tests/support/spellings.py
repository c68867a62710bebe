"""One small log, in the many ways that people save it."""

import gzip
import json
import sys
from datetime import UTC, datetime, timedelta

from tastedrift import Settings
from tastedrift.files.log import read_log
from tastedrift.records.topics import with_ancestors

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEADER = ["user_id", "time", "item_id", "topics", "rating"]
ROWS = [
    ["007", datetime(2024, 1, 2, 9, 30, tzinfo=UTC), "01", "Café > Crème|Tea", 4.5],
    ["7", datetime(2024, 2, 1, 0, 5, tzinfo=UTC), "12345678901234567891", "Tea", 3.0],
    ["é", datetime(2024, 3, 25, 17, 0, tzinfo=UTC), "3", "Rock, live", None],
]
CLEAN = [(u, t.timestamp(), i, with_ancestors(topics), r) for u, t, i, topics, r in ROWS]


def read(path, **named):
    """The usable events, and the lines and reasons of the others."""
    settings = Settings(**named)
    log = read_log(path, settings)
    events, refused = [], list(log.broken)
    for rows, batch in log.batches(settings):
        refused += log.refusals(rows, batch.refused)
        for event, user, time in zip(batch.events, batch.users, batch.times, strict=True):
            item = event.item_id if isinstance(event.item_id, tuple | None) else str(event.item_id)
            events.append(
                (user, time / 1e6, item, with_ancestors(event.topics or ()), event.rating)
            )
    log.close()
    return events, sorted((line, why.reason) for _, (line, _, why) in refused)


def table(separator=",", header=HEADER, time=datetime.isoformat, number=str, quote=False):
    rows = [[u, time(t), i, topics, number(r) if r else ""] for u, t, i, topics, r in ROWS]
    cells = [[f'"{c}"' if quote or separator in c else c for c in row] for row in [header, *rows]]
    return "".join(separator.join(row) + "\n" for row in cells)


def objects(header=HEADER, time=datetime.isoformat):
    return [dict(zip(header, [u, time(t), *rest], strict=True)) for u, t, *rest in ROWS]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def like(pattern):
    return lambda moment: moment.strftime(pattern)


def scaled(factor, form="{}"):
    return lambda moment: form.format(int(moment.timestamp()) * factor)


SPELLINGS = {
    "clean": table(),
    "tabs": table("\t"),
    "bars": table("|"),
    "semicolons and decimal commas": table(";", number=lambda n: str(n).replace(".", ",")),
    "all quoted": table(quote=True),
    "mark and CRLF": "\ufeff" + table().replace("\n", "\r\n"),
    "CR": table().replace("\n", "\r"),
    "no last line end": table().rstrip(),
    "titles": "sep=,\nUser report, by time\n\n" + table(),
    "empty rows": table().replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": table().replace("\n", ",\n"),
    "spaces": table(";").replace(";", " ; "),
    "header again": table() + ",".join(HEADER),
    "null": table().replace(",\n", ",NULL\n"),
    "header in words": table(header=["User ID", " TIME", "Item-Id", "Topics ", "Rating"]),
    "usual names": table(header=["customer_id", "timestamp", "sku", "category", "stars"]),
    "lists of pandas": table(";").replace("Café > Crème|Tea", "['Café > Crème', 'Tea']"),
    "lists of NumPy": table(";").replace("Café > Crème|Tea", "['Café > Crème' 'Tea']"),
    "lists of PostgreSQL": table(";").replace("Café > Crème|Tea", '{"Café > Crème",Tea}'),
    "seconds": table(time=scaled(1)),
    "seconds with a point": table(time=scaled(1, "{}.0")),
    "seconds in thousands": table(time=scaled(1, "{:,}")),
    "milliseconds": table(time=scaled(1_000)),
    "nanoseconds": table(time=scaled(10**9)),
    "no zone": table(time=like("%Y-%m-%d %H:%M:%S")),
    "offset": table(time=lambda t: f"{t + timedelta(hours=5.5):%Y-%m-%dT%H:%M:%S}+0530"),
    "BigQuery": table(time=like("%Y-%m-%d %H:%M:%S.%f UTC")),
    "compact": table(time=like("%Y%m%d%H%M%S")),
    "year with slashes": table(time=like("%Y/%m/%d %H:%M")),
    "day first": table(time=like("%d/%m/%Y %H:%M")),
    "dots": table(time=like("%d.%m.%y %H:%M:%S")),
    "month first": table(time=like("%m/%d/%y %I:%M %p")),
    "month's name": table(time=like("%b %d, %Y %H:%M")),
    "e-mail": table(time=like("%a, %d %b %Y %H:%M:%S GMT")),
    "date and time apart": table(
        ";", ["user_id", "Date", "Time", *HEADER[2:]], like("%F~%R")
    ).replace("~", ";"),
    "JSON Lines": lines(objects()),
    "JSON Lines with a mark": "\ufeff\r\n" + lines(objects()).replace("\n", "\r\n\r\n"),
    "JSON with usual names": lines(objects(["userId", "Timestamp", "movieId", "genres", "rating"])),
    "JSON with day first": lines(objects(time=like("%d/%m/%Y %H:%M"))),
    "JSON nested": lines({"user": {"id": one.pop("user_id")}} | one for one in objects()),
    "array": json.dumps(objects()),
    "array indented": json.dumps(objects(), indent=2),
    "array wrapped": json.dumps({"count": 3, "data": objects()}),
    "objects indented": "\n".join(json.dumps(one, indent=2) for one in objects()),
    "gzip": gzip.compress(table().encode()),
    "zstd": zstd.compress(lines(objects()).encode()),
}
