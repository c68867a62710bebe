import subprocess

from tests.support.commands import COMMAND, environment, run, wait_for, write_lines


def event(time, user="u", **more):
    return {"user_id": user, "time": time, "topics": ["A"], **more}


def test_an_interrupted_replay_resumes_and_counts_nothing_twice(app, ratings, tmp_path):
    arguments = ["replay", str(ratings.log), "--catalog", str(ratings.catalog)]
    worker = app.worker().ready()
    with subprocess.Popen([*COMMAND, *arguments], env=environment(app.settings)) as replay:
        wait_for(lambda: worker.metric("tastedrift_events_total"), interval=0.01)
        replay.kill()
    worker.stop()
    app.command(*arguments)  # with no worker, so that rows are in the topic twice
    app.worker(worker.state)
    app.command(*arguments, "--wait")
    assert app.outputs() == run(ratings.log, tmp_path / "run", "--catalog", ratings.catalog)
    assert " 0 rows" in app.command(*arguments, "--wait").stdout


def test_history_goes_in_before_live_traffic(app, tmp_path):
    app.worker().ready()
    app.send([event("2026-05-01", event_id="live")])
    app.wait_for_events(1)
    older = [event("2026-01-01", event_id="old"), event("2026-05-01", event_id="live")]
    log = write_lines(tmp_path / "older.jsonl", older)
    line = app.refusal("replay", log)
    assert "new --app" in line and "2026-05-01" in line
    app.command("replay", log, "--allow-late", "--wait")
    assert app.profiles()["u"]["events"] == 2


def test_a_log_that_no_worker_has_read_yet_sets_the_apps_time(app, tmp_path):
    app.command("replay", write_lines(tmp_path / "may.jsonl", [event("2026-05-01")]))
    assert "new --app" in app.refusal(
        "replay", write_lines(tmp_path / "april.jsonl", [event("2026-04-01")])
    )


def test_redrive_sends_each_dead_letter_once(app, tmp_path):
    app.worker().ready()
    log = [{"user_id": user, "time": 0, "item_id": "x"} for user in range(20)]
    app.command("replay", write_lines(tmp_path / "log.jsonl", log[:10]), "--wait")
    app.send([*log[10:], b"never right"], key=None)
    wait_for(lambda: len(app.read("dead-letters")) == 21)
    assert not app.profiles()

    app.send([{"item_id": "x", "topics": ["A"]}], "items", key="item_id")
    assert "Would send 21" in app.command("redrive", "--dry-run").stdout
    assert "Sent 21" in app.command("redrive").stdout
    app.wait_for_events(20)
    wait_for(lambda: len(app.read("dead-letters")) == 22)
    assert "Sent 1 " in app.command("redrive").stdout
    wait_for(lambda: len(app.read("dead-letters")) == 23)
    assert [profile["events"] for profile in app.profiles().values()] == [1] * 20
