"""`check`, `run` and `Engine` read one log alike."""

import polars as pl
import pytest

from tastedrift import Engine, TastedriftError
from tests.support.commands import tastedrift, write_lines

ITEMS = [{"item_id": "m1", "topics": ["Drama"]}]
ROW = {"user_id": "u", "time": 1_700_000_000, "item_id": "m1"}


def test_a_catalogs_topics_beat_a_guessed_column_everywhere(tmp_path):
    frame = pl.DataFrame([ROW | {"category": "mobile"}])
    assert list(Engine(ITEMS).process(frame).profiles["u"]["lifecycle"]) == ["Drama"]
    frame.write_csv(tmp_path / "log.csv")
    catalog = write_lines(tmp_path / "items.jsonl", ITEMS)
    assert (
        '"category"' not in tastedrift("check", tmp_path / "log.csv", "--catalog", catalog).stdout
    )


def test_a_frames_times_are_read_as_a_files_are():
    compact = Engine(ITEMS).process(pl.DataFrame([ROW | {"time": 20240301}]))
    assert compact.profiles["u"]["time"] == "2024-03-01T00:00:00Z"
    with pytest.raises(TastedriftError, match="year"):
        Engine(ITEMS).process(pl.DataFrame([ROW | {"time": year} for year in (2019, 2020)]))


def test_a_missing_saved_engine_is_named(tmp_path):
    with pytest.raises(TastedriftError, match="nowhere: No such file"):
        Engine.load(tmp_path / "nowhere")


def test_a_second_run_leaves_no_json_results_of_the_first(tmp_path):
    log, out = write_lines(tmp_path / "log.jsonl", [ROW | {"topics": "A"}]), tmp_path / "out"
    tastedrift("run", log, "--out", out)
    (out / "mine.jsonl").touch()
    tastedrift("run", log, "--out", out, "--format", "parquet")
    assert [path.name for path in out.glob("*.jsonl")] == ["mine.jsonl"]


def test_check_reads_the_apps_own_topic_after_a_replay(app, tmp_path):
    log = write_lines(tmp_path / "log.jsonl", [ROW])
    app.command("replay", log, "--catalog", write_lines(tmp_path / "items.jsonl", ITEMS))
    found = app.command("check", "--topic", app.topic("interactions")).stdout
    assert "unknown-item" not in found and "invalid" not in found
