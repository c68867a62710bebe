"""All that `tastedrift simulate` reports: the methods side by side, and the paper's sweeps."""

from dataclasses import dataclass
from typing import Any

from tastedrift.models.kernel import Rows
from tastedrift.settings import Settings
from tastedrift.simulate.trial import ERRORS, Stage, Trial
from tastedrift.simulate.world import Labelled, Plan, World

LOGIT, PAPER, ONLINE = "logit (default)", "paper", "paper, on-line only"
METHODS: dict[str, dict[str, Any]] = {
    LOGIT: {"learner": "logit"},
    PAPER: {"learner": "paper", "offline_adaptation": True},
    ONLINE: {"learner": "paper", "offline_adaptation": False},
}
_SWEEPS = {
    "t": ("repetition_share", (0.15, 0.3, 0.5, 0.8)),
    "pc": ("changes_per_choice", (1, 2, 3, 5)),
    "k": ("evidence_needed", (2, 5, 10, 20)),
}
_EARLY_ROUND = 50


@dataclass
class Method:
    figures: dict[str, float | None]
    distances: list[float]  # after each number of rounds, from 0
    regrets: list[float]  # in each round
    errors: dict[str, float]  # the share of last labels that are so many steps off
    learned: Labelled  # of the first user


@dataclass
class Study:
    plan: Plan
    labels: list[str]
    start: Labelled
    ideal: Labelled  # of the first user, at the end
    first_errors: dict[str, float]
    methods: dict[str, Method]
    sweeps: dict[str, dict[str, list[float]]]  # the paper's distances, by parameter and value


def study(plan: Plan, settings: Settings) -> Study:
    """Raises TastedriftError for a plan that cannot be played."""
    stage = Stage(world := World(plan, settings))
    trials = {name: stage.play(**changed) for name, changed in METHODS.items()}
    sweeps = {
        symbol: {
            str(value): _rounded(stage.play(False, learner="paper", **{name: value}).distances())
            for value in values
        }
        for symbol, (name, values) in _SWEEPS.items()
    }
    return Study(
        plan,
        settings.label_names,
        world.labelled(world.start),
        world.labelled(trials[LOGIT].ideals[0, -1]),
        dict(zip(ERRORS, trials[LOGIT].errors(0), strict=True)),
        {name: _method(trial) for name, trial in trials.items()},
        sweeps,
    )


def _method(trial: Trial) -> Method:
    plan, distances = trial.world.plan, _rounded(trial.distances())
    rounds = sorted({0, min(_EARLY_ROUND, plan.rounds), plan.rounds})
    figures: dict[str, float | None] = {"regret": float(trial.regrets.mean())}
    figures |= {f"distance_{number}": distances[number] for number in rounds}
    figures |= {"pairs_in_order": trial.in_order(), "flaps": trial.flaps()}
    if plan.change_at:
        figures["recovery"] = trial.recovery()
    return Method(
        figures,
        distances,
        _rounded(trial.regrets.mean(axis=0)),
        dict(zip(ERRORS, trial.errors(plan.rounds), strict=True)),
        trial.world.labelled(trial.labels[0, -1]),
    )


def _rounded(figures: Rows) -> list[float]:
    return [round(figure, 5) for figure in figures.tolist()]
