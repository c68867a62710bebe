"""What holds a partition's time back once records reach it from other partitions.

Each partition of `interactions` is a source. Were time to follow the fastest one, it would close
periods whose events are still on their way from the others.
"""

from tastedrift.records.times import NEVER


class Sources:
    """`now` is always a monotonic time in seconds."""

    def __init__(
        self, own: int, count: int, times: dict[int, int], idle_after: float, now: float
    ) -> None:
        self._own, self._count, self._idle_after = own, count, idle_after
        self._times = dict(times)
        self._heard: dict[int, float] = {}
        self._moving_at = float("-inf")
        if times:
            self.note_moving(now)

    def note_moving(self, now: float) -> None:
        """Records are being moved. If that is new, give every source time to show itself."""
        if now - self._moving_at >= self._idle_after:
            self._heard = dict.fromkeys(range(self._count), now)
        self._moving_at = now

    def hear(self, source: int, time: int, now: float) -> None:
        self._times[source] = max(self._times.get(source, 0), time)
        self._heard[source] = now

    def keep_waiting(self, since: float, now: float) -> None:
        """Moved records are still unread, so no source that was active at `since` is idle."""
        self._heard |= dict.fromkeys(self._active(since), now)

    def hold(self, now: float, counting_own: bool = True) -> int:
        """The time of the slowest source that is not idle."""
        others = [self._times.get(s, 0) for s in self._active(now) if s != self._own]
        if others and counting_own and self._own in self._active(now):
            others.append(self._times.get(self._own, 0))
        return min(others, default=NEVER)

    def to_store(self, now: float) -> dict[int, int]:
        active = {source: self._times.get(source, 0) for source in self._active(now)}
        return active if active.keys() - {self._own} else {}

    def _active(self, now: float) -> list[int]:
        return [source for source, heard in self._heard.items() if now - heard < self._idle_after]
