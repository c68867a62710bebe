"""A file as people save it gives the clean file's records, or a message that names the cause."""

import gzip
import json

import polars as pl
import pytest
import xlsxwriter

from tastedrift import Settings, TastedriftError
from tastedrift.files import delimited, documents, sorting
from tastedrift.files.labelled import read_labelled
from tastedrift.files.log import read_log
from tastedrift.records.times import NO_TIME
from tests.support.spellings import (
    CLEAN,
    HEADER,
    ROWS,
    SPELLINGS,
    like,
    lines,
    objects,
    read,
    table,
    zstd,
)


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
        ("user,time,topic\n" + "u,2019,A\nu,2020,A\n" * 5 + "u,9999,A", "2019 .* a year or",
         {"time_format": "epoch"}, 2019),
        ('{"user_id": "u", "time": 202401, "topics": "A"}', "could be a year and month",
         {"time_format": "epoch"}, 202_401),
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
        ("movieId,genres\n1,A|B|C|D", "among 'movieId', 'genres'"),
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

    def rows_of(log):
        slices = log.slices(700)
        return [row for s in slices for row in zip(s.time, s.line, s.record, strict=True)]

    in_memory = rows_of(read_log(path, Settings()))
    monkeypatch.setattr(sorting, "IN_MEMORY_BYTES", 20_000)
    log = read_log(path, Settings())
    assert len(list((tmp_path / "scratch").iterdir())) == 2
    assert rows_of(log) == in_memory == sorted(in_memory)
    assert len(in_memory) == 2_000 and sum(time == NO_TIME for time, _, _ in in_memory) == 40
    log.close()
    assert len(list((tmp_path / "scratch").iterdir())) == 1


@pytest.mark.parametrize("content", ["", "text,topic\n", "text,topic\n,A\nHello,"])
def test_labelled_text_with_no_example_is_named(save, content):
    with pytest.raises(TastedriftError, match="log has no row with both"):
        read_labelled(save(content), Settings())
