"""The worker with all that feeds its metrics taken out, to compare with.

With `slow-switches` as its first argument, it also leaves alone Python's interval between threads,
which the real worker shortens for the sake of look-ups.
"""

import sys
from typing import Any

from tastedrift.cli import main
from tastedrift.kafka.lag import Lag, Portion
from tastedrift.kafka.worker import Worker
from tastedrift.web.alerts import RecentAlerts
from tastedrift.web.metrics import Metrics


def nothing(*_: Any) -> None:
    pass


async def never(_: Worker) -> None:
    pass


if __name__ == "__main__":
    Metrics.count_commit = RecentAlerts.follow = Lag.commit = Lag.hear_of = nothing
    Portion.of, Worker._measure = nothing, never
    if sys.argv.pop(1) == "slow-switches":
        sys.setswitchinterval = nothing
    main()
