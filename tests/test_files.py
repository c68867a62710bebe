"""A file as people save it gives the clean file's records, or a message that names the cause."""

import gzip
import json
import sys
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import xlsxwriter

from tastedrift import Settings, TastedriftError
from tastedrift.files import delimited, documents, sorting
from tastedrift.files.catalog import read_catalog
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


@pytest.fixture
def save(tmp_path):
    def write(content, name="log"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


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


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_gives_the_clean_records(save, name):
    assert read(save(SPELLINGS[name])) == (CLEAN, [])


@pytest.mark.parametrize(
    "content",
    [table(), lines(objects() * 3), json.dumps(objects() * 3, ensure_ascii=False, indent=1)],
    ids=["table", "lines", "array"],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(save, content, encoding):
    path = save(content.encode(encoding))
    with pytest.raises(TastedriftError, match="--encoding"):
        read(path)
    assert set(read(path, encoding=encoding)[0]) == set(CLEAN)


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(ROWS, HEADER, orient="row").with_columns(
        pl.col("time").dt.convert_time_zone("Asia/Tokyo"),
        pl.col("topics").str.split("|"),
        pl.col("rating").fill_null(float("nan")),
    )
    frame.write_parquet(tmp_path / "log")
    assert read(tmp_path / "log") == (CLEAN, [])


def test_a_workbook_is_read_from_the_sheet_that_has_a_log(tmp_path):
    def write(*names):
        with xlsxwriter.Workbook(tmp_path / "log.xlsx", options) as book:
            book.add_worksheet("Notes").write(0, 0, "Nothing here")
            for sheet in map(book.add_worksheet, names):
                for number, row in enumerate([["Sales"], [], HEADER, *ROWS, [7, "soon", 3]]):
                    sheet.write_row(number + 1, 1, row)
        return tmp_path / "log.xlsx"

    options = {"remove_timezone": True, "default_date_format": "dd/mm/yy hh:mm"}
    assert read(write("2024")) == (CLEAN, [(8, "bad-time")])
    with pytest.raises(TastedriftError, match=r"'A' and 'B' .* --sheet"):
        read(write("A", "B"))
    assert read(tmp_path / "log.xlsx", sheet="B")[0] == CLEAN


def test_several_files_and_folders_are_one_log(save, tmp_path):
    first = save(lines(objects()[2:]) + "junk\n", "parts/a.json")
    second = save(gzip.compress("\n".join(table().splitlines()[:3]).encode()), "parts/b.csv.gz")
    save("", "parts/empty.csv"), save("done", "parts/_SUCCESS"), save("Hello", "parts/README.txt")
    assert read(tmp_path / "parts") == read([first, second]) == (CLEAN, [(2, "malformed")])


def test_times_without_a_zone_are_in_the_settings_zone(save):
    events, _ = read(save(table(time=like("%d/%m/%Y %H:%M"))), timezone="Asia/Tokyo")
    assert [event[1] + 9 * 3_600 for event in events] == [event[1] for event in CLEAN]


def test_a_date_far_down_the_column_settles_those_above(save, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    path = save("user,date,topic\n" + "u,01/02/2024,A\n" * 200 + "u,01/13/2024,A\n")
    assert {event[1] for event in read(path)[0]} == {1_704_153_600, 1_705_104_000}


@pytest.mark.parametrize(
    ("content", "message", "way_out", "first_time"),
    [
        ("user,date,topic\nu,01/02/2024,A", "--time-format day-first or month-first",
         {"time_format": "day-first"}, 1_706_745_600),
        ("user,date,topic\nu,24/01/05,A", "day-first or year-first",
         {"time_format": "year-first"}, 1_704_412_800),
        ("user,date,topic\nu,13/01/2024,A\nu,01/14/2024,A", "line 3 is month-first, but 13/01",
         {"time_format": "day-first"}, 1_705_104_000),
        ("user,date,topic\nu,45292.5,A", "--time-format spreadsheet",
         {"time_format": "spreadsheet"}, 1_704_110_400),
        ("userId,customer_id,ts,topic\nu,v,9,A", "'userId' and 'customer_id' .* --field user_id=",
         {"fields": {"user_id": "userid"}}, 9),
        ("who,ts,topic\nu,9,A", "among 'who', 'ts', 'topic'; name it with --field user_id=",
         {"fields": {"user_id": "who"}}, 9),
        ("user,time,date,topic\nu,95,2024-01-01,A", "'time' and 'date' .* --field time=",
         {"fields": {"time": "date"}}, 1_704_067_200),
        ("user;ts;genres\nu;9;A, B\nu;9;B, C\nu;9;C, A", "--topic-separator ','",
         {"topic_separator": "|"}, 9),
        ("u,9,A", "no column for user_id",
         {"fields": {"user_id": "1", "time": "2", "topics": "3"}}, 9),
        ("user,ts,topic,rating\n" + "u,9,A,8\nu,9,A,10\nu,9,A,2\n" * 2, "--rating-max 10",
         {"rating_max": 10}, 9),
    ],
)  # fmt: skip
def test_doubt_stops_the_file_and_the_named_option_settles_it(
    save, content, message, way_out, first_time
):
    with pytest.raises(TastedriftError, match=message):
        read(save(content))
    assert read(save(content), **way_out)[0][0][:2] == ("u", first_time)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("user_id,time,topics\n", "no usable row"),
        ("[]", "no usable row"),
        ("user,time,topic\nu,soon,A", "line 2: 'soon'"),
        ("user,time,topic\n1.23457E+17,9,A", "spreadsheet has rounded"),
        ("user,time,topic\nu,1.70411E+12,A", "spreadsheet has rounded"),
        ("time,time,user\n1,2,u", "could both be time"),
        ('[\n{"user": "u"},\n{"user" 1}]', "line 3"),
        (gzip.compress(table().encode())[:-9], "cut short"),
        (zstd.compress(table().encode())[:-9], "cut short"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\3\4 and no more", "not a workbook"),
        (bytes(range(256)), "--encoding"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(save, content, message):
    with pytest.raises(TastedriftError, match=f"log.*{message}"):
        read(save(content))


@pytest.mark.parametrize("block_bytes", [30, 1 << 20])
def test_a_bad_row_costs_only_itself(save, monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    rows = ["u,1,A,ok"] * 60 + [
        'u,2,A,"two\nlines"',
        'u,3,A,"never closed',
        "u,4,A,one,too many",
        'u,5,A,"Weird Al" sings',
        ",6,A,",
        "Total,,,",
        "u,4000000000,A,",
        "u,7,A",
    ]
    events, refused = read(save("user,time,topic,text\n" + "\n".join(rows)))
    assert [event[1] for event in events[60:]] == [2, 5, 7]
    assert refused == [
        (64, "malformed"),
        (65, "malformed"),
        (67, "invalid"),
        (68, "invalid"),
        (69, "future-time"),
    ]


def test_quotes_in_tab_separated_text_swallow_no_rows(save):
    path = save('user\ttime\ttext\nu\t1\t"Begin\nu\t2\tmiddle\nu\t3\t12"\n')
    assert [event[1] for event in read(path)[0]] == [1, 2, 3]


def test_records_in_an_array_are_refused_by_their_lines(save):
    assert read(save(json.dumps([*objects(), {"user_id": "u"}], indent=1)))[1] == [(23, "invalid")]


def test_our_own_format_is_taken_for_no_preset(save):
    assert read(save(lines(one | {"specversion": 2} for one in objects()))) == (CLEAN, [])


def test_ids_that_pandas_saved_as_floats_are_whole_again(save):
    events, _ = read(save("user,time,item\n10.0,1,1.5\n,2,2.0\n20.0,3,2.0"))
    assert [(event[0], event[2]) for event in events] == [("10", "1.5"), ("20", "2.0")]


def test_sorting_on_disk_gives_the_same_rows(save, monkeypatch, tmp_path):
    monkeypatch.setattr(documents, "BLOCK_BYTES", 5_000)
    monkeypatch.setattr("tempfile.tempdir", str(save("", "scratch/keep").parent))
    records = ({"user_id": n, "time": n * 7_919 % 50 or "x", "topics": "A"} for n in range(2_000))
    path = save(lines(records))
    in_memory = pl.concat(read_log(path, Settings()).chunks(700))
    monkeypatch.setattr(sorting, "IN_MEMORY_BYTES", 20_000)
    log = read_log(path, Settings())
    assert len(list((tmp_path / "scratch").iterdir())) == 2
    assert pl.concat(log.chunks(700)).equals(in_memory)
    assert in_memory.equals(in_memory.sort("time", "line")) and in_memory["user"].null_count() == 40
    log.close()
    assert len(list((tmp_path / "scratch").iterdir())) == 1


FLAGS = "|".join("0" + "1" + "0" * 6 + "1" + "0" * 10)
PUBLIC_SETS = {
    "MovieLens 100K": (
        ("u.data", "5\t9\t4\t881250000\n"),
        ("u.item", f"9|Été (1995)|01-Jan-1995||http://example.org|{FLAGS}\n".encode("latin-1")),
    ),
    "MovieLens 1M": (
        ("ratings.dat", "5::9::4::881250000\n"),
        ("movies.dat", "9::Été (1995)::Action|Drama\n".encode("latin-1")),
    ),
    "MovieLens latest": (
        ("ratings.csv", "userId,movieId,rating,timestamp\n5,9,4.0,881250000\n"),
        ("movies.csv", "movieId,title,genres\n9,Été (1995),Action|Drama\n"),
    ),
    "MovieTweetings": (
        ("ratings.dat", "5::0000009::4::881250000\n"),
        ("movies.dat", "0000009::Été (1995)::Action|Drama\n"),
    ),
    "RecBole": (
        (
            "a.inter",
            "user_id:token\titem_id:token\trating:float\ttimestamp:float\n5\t9\t4\t881250000",
        ),
        (
            "a.item",
            "item_id:token\tmovie_title:token_seq\tclass:token_seq\n9\tÉté (1995)\tAction Drama",
        ),
    ),
    "Amazon Personalize": (
        ("a.csv", "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\n5,9,881250000,watch,80\n"),
        ("b.csv", "ITEM_ID,TITLE,GENRES,CREATION_TIMESTAMP\n9,Été (1995),Action|Drama,1\n"),
    ),
}


@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_public_sets_are_read_as_shipped(save, name):
    log, catalog = (save(content, file) for file, content in PUBLIC_SETS[name])
    ((user, time, item, _, rating),), _ = read(log)
    items = read_catalog(catalog).whole()
    assert (user, time, rating) == ("5", 881_250_000, None if "Amazon" in name else 4)
    assert items.catalog.topics == {item: ("Action", "Drama")}
    assert json.loads(items.records[item])["title"] == "Été (1995)"


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ("ITEM_ID,CATEGORY_L1,CATEGORY_L2", {}),
        ("ITEM_ID,GENRES,GENRE_L2", {}),
        ("id,Category,Sub-Category", {}),
        ("code,aisle,shelf", {"item_fields": {"item_id": "code", "topics": "aisle > shelf"}}),
    ],
)
def test_several_columns_are_the_levels_of_one_topic(save, header, named):
    items = read_catalog(save(f"{header}\n1,Food,Tea\n2,Toys,\n3,A|B,x|y\n"), Settings(**named))
    assert items.catalog.topics == {
        "1": ("Food", "Food > Tea"),
        "2": ("Toys",),
        "3": ("A", "A > x", "B", "B > y"),
    }


def test_a_catalog_takes_attributes_and_another_separator(save):
    path = save('id,tags,brand,size\n1,"A, B",Acme,\n')
    settings = Settings(item_fields={"attributes": "brand | size"}, topic_separator=",")
    items = read_catalog(path, settings)
    assert items.catalog.topics == {"1": ("A", "B")}
    assert json.loads(items.records["1"])["attributes"] == {"brand": "Acme"}
