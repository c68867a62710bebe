"""How long a worker has gone without progress, and what it waits for."""

import time
from collections.abc import Mapping

from tastedrift.errors import TastedriftError
from tastedrift.kafka.replica import Replica
from tastedrift.records.times import SECOND, parse_duration
from tastedrift.settings import Settings
from tastedrift.web.source import Health

_UNHEALTHY_SECONDS = 30


class Watchdog:
    """The worker keeps `heard_at` and `rebalancing_since` current, by `time.monotonic`."""

    def __init__(self, settings: Settings) -> None:
        self._brokers = settings.brokers
        self.give_up_after = parse_duration(settings.give_up_after) / SECOND
        self.heard_at = time.monotonic()
        self.rebalancing_since: float | None = self.heard_at

    def health(self, replicas: Mapping[int, Replica]) -> Health:
        seconds, problem = self._longest_wait(replicas)
        stuck = seconds > min(_UNHEALTHY_SECONDS, self.give_up_after / 2)
        phases = {number: replica.phase for number, replica in replicas.items()}
        restoring = any(r.active and r.phase != "serving" for r in replicas.values())
        ready = self.rebalancing_since is None and not restoring and not stuck
        return Health(problem if stuck else None, ready, phases)

    def check(self, replicas: Mapping[int, Replica]) -> None:
        """Raises TastedriftError when it is time to give up."""
        seconds, problem = self._longest_wait(replicas)
        if seconds > self.give_up_after and not any(r.paused for r in replicas.values()):
            raise TastedriftError(f"giving up after {seconds:.0f} s: {problem}")

    def _longest_wait(self, replicas: Mapping[int, Replica]) -> tuple[float, str]:
        waits = [(self.heard_at, f"no answer from Kafka at {self._brokers}")]
        if self.rebalancing_since is not None:
            waits.append((self.rebalancing_since, "the group's rebalance does not end"))
        for number, replica in replicas.items():
            waits.append((replica.progress_at, replica.trouble or f"partition {number} is stuck"))
        since, problem = min(waits)
        return time.monotonic() - since, problem
