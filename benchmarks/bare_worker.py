"""The worker with all that feeds its metrics and look-ups taken out, to compare with."""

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
    Portion.of, Worker._measure, sys.setswitchinterval = nothing, never, nothing
    main()
