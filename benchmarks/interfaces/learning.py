"""The commands that study a log: `check`, `fit` and `evaluate`."""

from benchmarks.interfaces.logs import played
from benchmarks.interfaces.timing import Plan, Table, tastedrift

_EACH_USER, _DAYS = 160, 540


def commands(plan: Plan) -> Table:
    """Once each, with start-up, on played histories: 160 events for each user over 18 months."""
    sizes = [max(plan.scaled(users), 60) for users in (500, 5_000)]
    first, *logs = (played(plan, users, users * _EACH_USER, _DAYS) for users in (60, *sizes))
    yield ["Command", "Events", "CPU, s", "Wall, s", "CPU per event, µs"]
    for name, *options in (["check"], ["fit", "--out", plan.folder / "model"], ["evaluate"]):
        tastedrift(name, first[0], "--catalog", first[1], *options)  # compiles, if need be
        for users, (log, catalog) in zip(sizes, logs, strict=True):
            cost, events = tastedrift(name, log, "--catalog", catalog, *options), users * _EACH_USER
            figures = cost.cpu, cost.wall, 1e6 * cost.cpu / events
            yield [f"`{name}`", f"{events:,}", *(f"{figure:.1f}" for figure in figures)]
