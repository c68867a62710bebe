"""What users stored with a released format opens, whole."""

import json
from pathlib import Path

import msgspec
import pytest

from tastedrift import Engine, TastedriftError
from tastedrift.engine.state import FORMAT_VERSION

STORED = Path(__file__).with_name("stored")
FORMATS = [STORED / f"format-{version}" for version in range(1, FORMAT_VERSION + 1)]


def holds(record, earlier):
    """A later release may add fields."""
    return {name: record[name] for name in earlier} == earlier


def expected_of(folder):
    return json.loads((folder / "expected.json").read_text())


def further_events(expected):
    """A repeated id, a forgotten user's old event, and one new event that counts."""
    old = {"user_id": "chen-2", "time": expected["last"], "topics": ["Film"]}
    return [
        expected["repeat"] | {"topics": ["Film"]},
        old,
        {**old, "user_id": "ben-1", "topics": []},
    ]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_a_saved_engine_and_its_model_open(folder):
    expected = expected_of(folder)
    engine = Engine.load(folder / "engine.state", model=str(folder / "model"))
    assert all(holds(engine.profile(user), was) for user, was in expected["profiles"].items())
    assert engine.alerts("ada-0") == expected["alerts"] != []
    assert holds(engine.interests("ada-0", 100), expected["history"])
    assert list(engine.process(further_events(expected)).profiles) == ["ben-1"]
    assert engine.advance(expected["last"] + 40 * 86_400).profiles.keys() == {"ada-0", "ben-1"}


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_a_changelog_opens(folder, app):
    expected = expected_of(folder)
    app.settings |= {"partitions": 1, "model": folder / "model"}
    app.worker().ready().stop()
    changelog = msgspec.msgpack.decode((folder / "changelog.msgpack").read_bytes())
    app.send_pairs(changelog.items(), "state-changelog")
    app.worker().ready()
    app.send(further_events(expected))
    was = expected["profiles"]["ben-1"]
    profiles = app.wait_for_events(was["events"] + 1)
    assert list(profiles) == ["ben-1"]
    assert holds(profiles["ben-1"], was | {"events": was["events"] + 1})


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_a_newcomers_squeezed_records_open(folder):
    engine = Engine.load(folder / "newcomer.state")
    expected = json.loads((folder / "newcomer.json").read_text())
    assert holds(engine.profile("new"), expected["profile"])
    assert all(map(holds, engine.timeline("new"), expected["timeline"]))
    assert len(engine.timeline("new")) == 2


def test_a_record_that_is_cut_short_is_never_misread():
    engine = Engine.load(FORMATS[-1] / "newcomer.state")
    records = engine._engine.store.records
    (key,) = [key for key in records if key.startswith(b"u")]
    records[key] = records[key][:100]
    with pytest.raises(ValueError, match="damaged"):
        engine.profile("new")


def test_state_that_would_be_misread_is_refused(tmp_path):
    saved = FORMATS[-1] / "engine.state"
    with pytest.raises(TastedriftError, match="timezone = 'UTC', not 'Asia/Tokyo'"):
        Engine.load(saved, timezone="Asia/Tokyo")
    version = b"format" + bytes([FORMAT_VERSION])
    (tmp_path / "newer").write_bytes(saved.read_bytes().replace(version, b"format\x63"))
    with pytest.raises(TastedriftError, match="format 99"):
        Engine.load(tmp_path / "newer")
