"""`run` and `check` as a user calls them."""

import gc
import json
import subprocess
import sys

import click
import duckdb
import pytest

from tastedrift import Engine, TastedriftError, cli
from tests.formats import CHANGES, EVENTS, STORY
from tests.support.commands import COMMAND, read_lines, refusal, write_lines

ROWS = [
    {"user_id": n % 3, "time": 1_700_000_000 + n * 10**6, "topics": "AB"[n // 6]} for n in range(12)
]
OUTPUTS = {"profiles", "drift-events", "drift-alerts", "dead-letters", "report.html"}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """In this process, which spares each test the start of Numba. Returns what was printed."""

    def call(*arguments):
        try:
            cli.tastedrift(list(map(str, arguments)), standalone_mode=False)
        finally:
            gc.enable()
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return call


def profiles(folder):
    return {profile["user_id"]: profile for profile in read_lines(folder / "profiles.jsonl")}


def expected(records, catalog=None, **settings):
    return Engine(catalog, **settings).process(records).profiles


def test_a_ratings_file_gives_what_the_engine_gives_in_either_format(command, ratings, tmp_path):
    printed = command("run", ratings.log, "--catalog", ratings.catalog, "--out", "a")
    outputs = Engine(ratings.items()).process(ratings.interactions())
    assert profiles(tmp_path / "a") == outputs.profiles
    found = {one["id"]: one for one in read_lines(tmp_path / "a/drift-events.jsonl")}
    assert found == {one["id"]: one for one in outputs.drift_events}
    assert f"{len(ratings.interactions()):,}" in printed

    command("run", ratings.log, "--catalog", ratings.catalog, "--out", "b", "--format", "parquet")
    assert {path.suffix for path in (tmp_path / "b").iterdir()} == {".parquet", ".html"}
    for table in (tmp_path / "b").glob("*.parquet"):
        kinds = {str(kind) for kind in duckdb.read_parquet(str(table)).types}
        assert kinds <= {"VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "TIMESTAMP WITH TIME ZONE"}
    rows = duckdb.sql("SELECT user_id, rank, topic, share FROM 'b/profiles-primary.parquet'")
    assert set(rows.fetchall()) == {
        (user, rank, one["topic"], one["share"])
        for user, profile in outputs.profiles.items()
        for rank, one in enumerate(profile["primary"], 1)
    }
    labels = duckdb.read_parquet("b/profiles-preferences.parquet").columns
    assert labels == ["user_id", "attribute", "value", "label"]
    query = """SELECT id, topic, "to" FROM 'b/drift-events.parquet'
               JOIN 'b/drift-events-changes.parquet' USING (id) WHERE kind = 'lifecycle'"""
    assert set(duckdb.sql(query).fetchall()) == {
        (id_, change["topic"], change["to"])
        for id_, one in found.items()
        for change in one.get("changes", ())
    }


def test_a_few_rows_from_standard_input_with_most_of_them_bad(tmp_path):
    bad = ["junk", '{"user_id": "u"}', *(json.dumps(ROWS[0] | {"rating": r}) for r in (11, -1))]
    text = "\n".join([json.dumps(ROWS[1]), *bad, "", json.dumps(ROWS[0] | {"time": "soon"})])
    timed = [sys.executable, "-X", "importtime", *COMMAND[1:], "run", "-", "--out", tmp_path]
    done = subprocess.run(timed, input=text, text=True, capture_output=True, check=True)
    assert profiles(tmp_path) == expected(ROWS[1])
    letters = read_lines(tmp_path / "dead-letters.jsonl")
    lines = text.splitlines()
    assert sorted(letter["origin"]["line"] for letter in letters) == [2, 3, 4, 5, 7]
    assert all(letter["value"] == lines[letter["origin"]["line"] - 1] for letter in letters)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"polars", "duckdb", "confluent_kafka", "faust", "python_calamine"}


def test_a_dead_letter_names_its_own_file(command, tmp_path):
    (tmp_path / "a.csv").write_text("user,time,item\nu,5,1\nu,6,404\n")
    (tmp_path / "b.tsv").write_text("Export\nuser\ttime\titem\nu\t7\t1\nu\t1\t405\n")
    (tmp_path / "items.csv").write_text("id,category\n1,A\n,B\n")
    command("run", "a.csv", "b.tsv", "--catalog", "items.csv", "--out", ".")
    origins = [tuple(one["origin"].values()) for one in read_lines(tmp_path / "dead-letters.jsonl")]
    assert sorted(origins) == [("a.csv", 3), ("b.tsv", 4), ("items.csv", 3)]
    assert profiles(tmp_path)["u"]["events"] == 2


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"user_id": "u", "time": 1, "item_id": 1}], "every row .* pass --catalog"),
        (ROWS + [ROWS[0] | {"time": "soon"}] * 20, "20 of the 32 rows .* line 13: 'soon'"),
        ([{"user_id": "u", "time": 1, "text": "tea"}], "no event .* has a topic"),
        ([row | {"rating": 8} for row in ROWS], "--rating-max 8"),
    ],
)
def test_a_misread_log_fails_and_leaves_the_old_results(command, tmp_path, records, message):
    command("run", write_lines(tmp_path / "log", ROWS), "--out", "out")
    before = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert {name.removesuffix(".jsonl") for name in before} >= OUTPUTS
    with pytest.raises(TastedriftError, match=message):
        command("run", write_lines(tmp_path / "log", records), "--out", "out")
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
    with pytest.raises(TastedriftError, match=message):
        command("run", tmp_path / "log", "--out", "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--field", "who=a"], "--field takes NAME=COLUMN"),
        (["--field", "user_id=a..b"], "no place of a field"),
        (["--field", "user_id=nobody"], "no column 'nobody'"),
        (["--encoding", "klingon"], "not known"),
        (["--encoding", "hex"], "not known"),
        (["--rating-max", "0"], "setting rating_max"),
        (["--catalog", "log"], "no column for item_id"),
        (["--catalog", "missing"], "does not exist"),
        (["--fit", "--model", "."], "cannot go with --model"),
        (["--out", "log"], "is a file"),
    ],
)
def test_a_bad_option_is_named(command, tmp_path, arguments, message):
    with pytest.raises((TastedriftError, click.UsageError), match=message):
        command("run", write_lines(tmp_path / "log", ROWS), "--out", "out", *arguments)


def test_a_failure_is_one_line(tmp_path):
    (tmp_path / "log.csv").write_bytes("user,time,topic\nu,1,Café".encode("cp1252"))
    assert "--encoding" in refusal("run", tmp_path / "log.csv", "--out", tmp_path)


def test_fit_leaves_the_model_that_the_run_used(command, tmp_path):
    log = write_lines(tmp_path / "log", ROWS)
    for _ in range(2):
        assert "Model " in command("run", log, "--out", "a", "--fit")
    command("run", log, "--out", "b", "--model", "a/model")
    assert profiles(tmp_path / "a") == profiles(tmp_path / "b")


@pytest.mark.parametrize("preset", EVENTS)
def test_a_preset_is_recognised_and_tells_the_story(command, tmp_path, preset):
    log = write_lines(tmp_path / "log", EVENTS[preset])
    command("run", log, "--out", "a")
    command("run", log, "--out", "b", "--preset", preset)
    assert profiles(tmp_path / "a") == profiles(tmp_path / "b") == expected(STORY)
    assert not read_lines(tmp_path / "a/dead-letters.jsonl")
    assert f'preset = "{preset}"' in command("check", log)


def test_a_nested_export_in_parquet(command, tmp_path):
    write_lines(tmp_path / "log.json", EVENTS["ga4"])
    duckdb.sql("COPY (FROM 'log.json') TO 'log.parquet'")
    command("run", "log.parquet", "--out", ".")
    assert profiles(tmp_path) == expected(STORY)


def test_debezium_changes_are_a_catalog(command, tmp_path):
    log = [{"user_id": "u", "time": 1, "item_id": item} for item in (1, 2)]
    catalog = write_lines(tmp_path / "changes", CHANGES)
    command("run", write_lines(tmp_path / "log", log), "--catalog", catalog, "--out", ".")
    assert profiles(tmp_path) == expected(log[0] | {"topics": "Food > Tea"})
    assert [one["reason"] for one in read_lines(tmp_path / "dead-letters.jsonl")] == [
        "unknown-item"
    ]


def test_a_mapping_with_event_types_and_their_weights(command, tmp_path):
    kinds = ["buy", "look", "scroll"]
    about = [{"aisle": "A", "shelf": kind} for kind in kinds]
    log = [{"who": {"n": 7}, "at": 5, "did": k, "on": o} for k, o in zip(kinds, about, strict=True)]
    (tmp_path / "a.toml").write_text("""
        event_types = ["buy", "look"]
        type_weights = { buy = 3 }
        fields = { user_id = ["who.name", "who.n"], time = "at", topics = "on.aisle > on.shelf" }
    """)
    log = write_lines(tmp_path / "log", log)
    command("run", log, "--config", "a.toml", "--field", "type=did", "--out", ".")
    plain = [{"user_id": 7, "time": 5, "type": k, "topics": f"A > {k}"} for k in kinds[:2]]
    assert profiles(tmp_path) == expected(plain, type_weights={"buy": 3}) != expected(plain)


def test_check_reports_and_its_settings_run_the_file(command, tmp_path):
    rows = [f"u{n % 2};{n % 28 + 1}/{n // 28 + 1}/2024;{n % 4};{n % 10}" for n in range(112)]
    (tmp_path / "log.csv").write_text(
        "\n".join(["Customer ID;Date;SKU;Stars", *rows, "u1;soon;1;1"])
    )
    (tmp_path / "items.csv").write_text("sku,category,subcategory\n0,A,x\n1,A,y\n2,B,\n")
    printed = command("check", "log.csv", "--catalog", "items.csv", "--save", "a.toml")
    said = " ".join(printed.split())
    for part in (
        "user_id Customer ID",
        "topics category > subcategory",
        '{"user_id":"u0","time":"2024-01-01T00:00:00Z","item_id":"0"',
        "events 84 from 2024-01-01T00:00:00Z to 2024-04-28T00:00:00Z users 2",
        "items 4 75% of them in the catalog",
        "unknown-item 28 such as log.csv, line 5",
        "bad-time 1 such as log.csv, line 114",
        "period drift 2 users",
        "alerts 1 users (50%)",
        'rating_max = 9 period = "month" time_format = "day-first"',
    ):
        assert part in said
    assert "84" in command(
        "run", "log.csv", "--catalog", "items.csv", "--config", "a.toml", "--out", "."
    )
    with pytest.raises(click.UsageError, match="exists already"):
        command("check", "log.csv", "--save", "a.toml")
    with pytest.raises(TastedriftError, match="pass --catalog"):
        command("check", "log.csv")


def test_check_says_when_the_history_is_too_short(command, tmp_path):
    assert command("check", write_lines(tmp_path / "log", STORY)).count("too short") == 2
