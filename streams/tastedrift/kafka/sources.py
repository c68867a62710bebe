"""What holds a partition's time back once records reach it from more than one place.

Each partition of an input topic is a source. Were time to follow the fastest one, it would close
periods whose events are still on their way from the others.
"""

from collections.abc import Sequence

from tastedrift.records.times import NEVER


class Sources:
    """`now` is always a monotonic time in seconds."""

    def __init__(
        self, possible: Sequence[str], times: dict[str, int], idle_after: float, now: float
    ) -> None:
        self._possible, self._idle_after = possible, idle_after
        self._times = dict(times)
        self._heard: dict[str, float] = {}
        self._mixed_at = float("-inf")
        if times:
            self.expect_several(now)

    def expect_several(self, now: float) -> None:
        """Sources are being mixed. If that is new, give every one of them time to show itself."""
        if now - self._mixed_at >= self._idle_after:
            self._heard = dict.fromkeys(self._possible, now)
        self._mixed_at = now

    def hear(self, source: str, time: int, now: float) -> None:
        self._times[source] = max(self._times.get(source, 0), time)
        self._heard[source] = now

    def keep_waiting(self, since: float, now: float) -> None:
        """A backlog may hide a source's records, so the time `since` makes none of them idle."""
        self._heard = {source: heard + now - since for source, heard in self._heard.items()}

    def hold(self, now: float) -> int:
        """The time of the slowest source that is not idle, if there are several."""
        return min(self.to_store(now).values(), default=NEVER)

    def to_store(self, now: float) -> dict[str, int]:
        active = self._active(now)
        return {source: self._times.get(source, 0) for source in active} if len(active) > 1 else {}

    def _active(self, now: float) -> list[str]:
        return [source for source, heard in self._heard.items() if now - heard < self._idle_after]
