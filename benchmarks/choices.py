"""The figures of docs/preferences.md: `python -m benchmarks.choices [quality|speed]`."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.interfaces.timing import in_process, in_turns
from tastedrift import Engine, Settings
from tastedrift.files.catalog import read_catalog
from tastedrift.files.log import read_log
from tastedrift.files.run import run_log
from tastedrift.simulate.study import study
from tastedrift.simulate.trial import Stage, Trial
from tastedrift.simulate.world import Plan, World
from tests.support.choices import choices
from tests.support.commands import write_lines

SEED = 2_011


def both(**plan: object) -> tuple[Trial, Trial]:
    stage = Stage(World(Plan(seed=SEED, **plan), Settings()))
    return stage.play(), stage.play(learner="paper")


def quality() -> None:
    for chooser in ("mean", "ulowa"):
        logit, paper = both(rounds=300, chooser=chooser)
        online = Stage(logit.world).play(learner="paper", offline_adaptation=False)
        for name, trial in (("logit", logit), ("paper", paper), ("on-line only", online)):
            print(
                f"{chooser} chooser, {name}: regret {trial.regrets[:, :200].mean():.4f}, distance "
                f"{trial.distances()[[0, 50, 200]].round(3)}, in order {trial.in_order():.4f}, "
                f"flaps {trial.flaps():.1f}"
            )
    for symbol, curves in study(Plan(seed=SEED), Settings()).sweeps.items():
        print(f"the paper's distance by {symbol}:", {at: curve[-1] for at, curve in curves.items()})
    for change in (100, 200):
        logit, paper = both(users=200, rounds=change + 100, change_at=change)
        print(f"recovery after round {change}: {logit.recovery()} against {paper.recovery()}")
    for noise in (0.01, 0.03, 0.1, 0.3, 1, 10):
        logit, paper = (trial.regrets.mean(axis=1) for trial in both(noise=noise))
        error = (logit - paper).std() / np.sqrt(len(logit))
        print(f"noise {noise}: regret {logit.mean():.4f} against {paper.mean():.4f} ± {error:.4f}")


def seconds(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """The median CPU time of each, taken in turns."""
    costs = in_turns({work: partial(in_process, work) for work in works}, repeats)
    return [cost.cpu for cost in costs.values()]


def speed(folder: Path) -> None:
    made, settings = choices(folder), Settings()
    log, items = made.interactions(), read_catalog(made.catalog)
    plain = [{name: value for name, value in one.items() if name != "shown"} for one in log]

    def run(path: Path, settings: Settings) -> None:
        run_log(read_log(path, settings), items, settings, folder / "out")

    def process(records: list[dict], settings: Settings) -> None:
        Engine(made.catalog, settings).process(records)

    files = write_lines(folder / "plain.jsonl", plain), made.log
    for way, (without, with_shown) in ((run, files), (process, (plain, log))):
        works = (without, settings), (with_shown, settings), (with_shown, Settings(learner="paper"))
        base, logit, paper = seconds(*(partial(way, *work) for work in works))
        print(
            f"{way.__name__}: {len(log) / base:,.0f} plain events a CPU second; choices run at "
            f"{base / logit:.2f} of that, and {base / paper:.2f} with the paper's method"
        )

    engine, ids = Engine(made.catalog), [item["item_id"] for item in made.items()]
    engine.process([*log[:20_000], *(one | {"user_id": "browser"} for one in plain[:200])])
    for user in ("0", "browser"):
        for count in (100, 1_000):
            (each,) = seconds(partial(engine.rank, user, ids[:count]), repeats=200)
            by = engine.rank(user, ids[:count])["ranked_by"]
            print(f"ranking {count:,} candidates by {by}: {1e3 * each:.2f} ms")


if __name__ == "__main__":
    if sys.argv[1:] != ["speed"]:
        quality()
    if sys.argv[1:] != ["quality"]:
        with tempfile.TemporaryDirectory() as name:
            speed(Path(name))
