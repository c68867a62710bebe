"""What became of a log, in numbers."""

from collections import Counter
from dataclasses import dataclass, field

from tastedrift.records.refusals import Refusal

REFUSED = "refused:"
STAGE = "stage:"  # the net change in the number of users' topics at a stage of the lifecycle
ALERTS = "alerts"
SHOWN, CHOICES = "shown", "choices"  # events that have `shown`, and those that taught something
APPLIED = ("in_order", "out_of_order", "late")
OUTCOMES = (*APPLIED, "duplicate", "forget", "forgotten")


@dataclass
class Summary:
    counts: Counter[str]
    """Each of OUTCOMES, REFUSED with each reason, each kind of finding, STAGE, and `users`."""
    span: tuple[int, int]
    examples: dict[str, str] = field(default_factory=dict)
    """The first refusal for each reason."""

    def refuse(self, refusal: Refusal, place: str) -> None:
        self.counts[REFUSED + refusal.reason] += 1
        self.examples.setdefault(refusal.reason, f"{place}: {refusal.detail}")

    @property
    def applied(self) -> int:
        return sum(self.counts[outcome] for outcome in APPLIED)

    @property
    def used(self) -> int:
        return sum(self.counts[outcome] for outcome in OUTCOMES)

    @property
    def refused(self) -> Counter[str]:
        reasons = (name for name in +self.counts if name.startswith(REFUSED))
        return Counter({name.removeprefix(REFUSED): self.counts[name] for name in reasons})

    @property
    def main_cause(self) -> str:
        return self.examples[self.refused.most_common(1)[0][0]]
