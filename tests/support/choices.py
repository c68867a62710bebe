"""A made-up log with choices, and its catalog."""

import json
from dataclasses import dataclass
from pathlib import Path

from tastedrift import Settings
from tastedrift.simulate.world import Plan, World
from tests.support.commands import read_lines

_START = 1_704_067_200  # 2024
_DAY = 86_400


@dataclass
class Choices:
    log: Path
    catalog: Path

    def interactions(self):
        """In time order."""
        return read_lines(self.log)

    def items(self):
        return read_lines(self.catalog)


def choices(folder, users=500, rounds=200, seed=1, topics=True):
    """Each user chooses once a day, with a little noise, and changes their taste half way."""
    world = World(Plan(users, rounds, change_at=rounds // 2, noise=0.02, seed=seed), Settings())
    items = world.items()
    for item in items if topics else ():
        item["topics"] = ["{time} > {day}".format(**item["attributes"])]
    log = (
        event | {"time": _START + number * _DAY + user * _DAY // users}
        for number in range(rounds)
        for user, event in enumerate(world.round(number))
    )
    made = Choices(Path(folder, "choices.jsonl"), Path(folder, "offers.jsonl"))
    for path, records in ((made.log, log), (made.catalog, items)):
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return made
