"""What report.html holds, and how large it gets."""

import base64
import csv
import json
import random
import re
import zlib

from tastedrift.web.report import MOST_USERS
from tests.support.commands import run, tastedrift, write_lines
from tests.web.asking import answer


def contents(folder):
    """The overview, and each user's views."""
    packed = re.search(r'id="data">([^<]+)<', (folder / "report.html").read_text())[1]
    head, *lines = zlib.decompress(base64.b64decode(packed)).splitlines()
    users = (map(json.loads, line.split(b"\t")) for line in lines)
    return json.loads(head)["overview"], dict(users)


def test_the_report_says_what_the_explorer_does(story, workers):
    overview, users = contents(story.results)
    live = answer(workers[0], "overview")
    assert overview | {"recent": None} == live | {"recent": None}
    assert users.keys() == story.outputs.profiles.keys()
    for user, views in users.items():
        assert views["profile"] == story.outputs.profiles[user]
        assert views["timeline"] == answer(workers[0], "timeline", user=user)


def test_forgotten_users_leave_it_and_a_new_life_brings_no_old_alerts(story, tmp_path):
    gone, back = list(dict.fromkeys(alert["user_id"] for alert in story.alerts))[:2]
    with story.log.open(newline="", encoding="utf-8") as file:
        log = [row | {"time": int(row["time"]), "rating": None} for row in csv.DictReader(file)]
    log += [{"user_id": user, "time": "2025-07-01", "type": "forget"} for user in (gone, back)]
    log.append({"user_id": back, "time": "2025-07-02", "topics": ["Film"]})
    outputs = run(write_lines(tmp_path / "log.jsonl", log), tmp_path, "--catalog", story.catalog)
    alerted = {found["user_id"] for found in outputs.findings if "summary" in found}
    overview, users = contents(tmp_path)
    assert {gone, back} < alerted
    assert {alert["user_id"] for alert in overview["recent"]} == alerted - {gone, back}
    assert gone not in users and users[back]["alerts"] == []


def test_it_stays_under_5_mb_with_users_that_do_not_compress(tmp_path):
    rng = random.Random(1)
    log = [
        {"user_id": user, "time": 1, "topics": [rng.randbytes(200).hex() for _ in range(12)]}
        for user in range(MOST_USERS + 1)
    ]
    tastedrift("run", write_lines(tmp_path / "log.jsonl", log), "--out", tmp_path)
    overview, users = contents(tmp_path)
    assert 4_000_000 < (tmp_path / "report.html").stat().st_size < 5_000_000
    assert overview["users"] == len(log) > len(users) > 100
