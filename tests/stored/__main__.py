import json
import tempfile
from pathlib import Path

import msgspec

from deploy.kafka.broker import Broker
from tastedrift import Engine
from tastedrift.demo.users import make_up
from tastedrift.engine.state import FORMAT_VERSION
from tests.support.app import App
from tests.support.choices import choices
from tests.support.commands import tastedrift
from tests.support.data import Ratings

folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
folder.mkdir()
with tempfile.TemporaryDirectory() as name, Broker(Path(name, "kafka")) as broker:
    made = make_up(Path(name), users=80, changing=1, seed=1)
    tastedrift("fit", made.log, "--catalog", made.catalog, "--out", folder / "model")
    ratings = Ratings(made.log, made.catalog)
    log = [one for one in ratings.interactions() if one["user_id"] in ("ada-0", "ben-1", "chen-2")]
    log = [one | {"event_id": number} for number, one in enumerate(log)]
    items, last = ratings.items(), log[-1]["time"]
    chosen = choices(Path(name))
    picks = chosen.interactions()[:8]
    items += [item for item in chosen.items() if any(item["item_id"] in p["shown"] for p in picks)]
    log += [pick | {"user_id": "ben-1", "time": last} for pick in picks]
    log.append({"user_id": "chen-2", "time": last, "type": "forget"})

    engine = Engine(items, model=str(folder / "model"))
    engine.process(log)
    engine.save(folder / "engine.state")

    app = App(broker.address, name, model=folder / "model", partitions=1)
    try:
        app.worker().ready()
        app.send(items, "items", key="item_id")
        app.send(log)
        app.wait_for_events(sum(profile["events"] for profile in engine.profiles()))
        app.workers[0].stop()
        changelog = {key: value for key, value in app.latest("state-changelog").items() if value}
    finally:
        app.close()
    (folder / "changelog.msgpack").write_bytes(msgspec.msgpack.encode(changelog))

    users = {"ada-0": engine.profile("ada-0"), "ben-1": engine.profile("ben-1")}
    expected = {"profiles": users, "alerts": engine.alerts("ada-0"), "last": last}
    expected["history"] = engine.interests("ada-0", 100)
    expected["repeat"] = next(one for one in log if one["user_id"] == "ada-0")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
