"""What a command costs, and medians of things that take turns."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar

from tests.support.commands import environment
from tests.support.data import Ratings

Table = Iterator[list[str]]  # the header, and then the rows
Name = TypeVar("Name")


@dataclass
class Plan:
    folder: Path
    ratings: Ratings
    scale: float
    runs: int

    def scaled(self, count: int) -> int:
        return round(count * self.scale)


class Cost(NamedTuple):
    cpu: float
    wall: float
    memory: float = 0  # at the peak, in MiB


def in_process(work: Callable[[], object]) -> Cost:
    cpu, wall = time.process_time(), time.monotonic()
    work()
    return Cost(time.process_time() - cpu, time.monotonic() - wall)


def python(*arguments: object, **settings: Any) -> Cost:
    """Of one process, from its start to its end. Settings are passed as variables."""
    command, began = [sys.executable, *map(str, arguments)], time.monotonic()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            command, env=environment(settings), stdout=subprocess.DEVNULL, stderr=errors
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss / 1_024)


def tastedrift(*arguments: object, **settings: Any) -> Cost:
    return python("-m", "tastedrift", *arguments, **settings)


def run(log: Path, catalog: Path) -> Cost:
    return tastedrift("run", log, "--catalog", catalog, "--out", log.parent / "out")


def medians(costs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def in_turns(works: Mapping[Name, Callable[[], Cost]], runs: int) -> dict[Name, Cost]:
    rounds = [{name: work() for name, work in works.items()} for _ in range(runs)]
    return {name: medians([costs[name] for costs in rounds]) for name in works}
