"""Settings of the lifecycle."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from tastedrift.records.outputs import Stage
from tastedrift.records.setting import about

PATIENCE: dict[Stage, int] = {"sporadic": 2, "new": 3, "regular": 4, "old": 3, "past": 2}
DECAY: dict[Stage, float] = {
    "sporadic": 0.75,
    "new": 0.5,
    "regular": 0.25,
    "old": 0.5,
    "past": 0.75,
}
THRESHOLDS: dict[Stage, float] = {"sporadic": 0, "new": 3, "regular": 5, "old": 2, "past": -0.5}


@dataclass(frozen=True, kw_only=True)
class LifecycleSettings:
    """The lifecycle"""

    patience: Annotated[
        dict[Stage, Annotated[int, Meta(ge=1, le=10**9)]],
        about(
            "By stage: absences in a row from which a topic decays. Unset: the model's, or "
            + ", ".join(f"{stage} {absences}" for stage, absences in PATIENCE.items())
            + "."
        ),
    ] = field(default_factory=dict)
    decay: Annotated[
        dict[Stage, Annotated[float, Meta(ge=0, le=10**6)]],
        about("By stage: weight lost with each such absence."),
    ] = field(default_factory=DECAY.copy)
    thresholds: Annotated[
        dict[Stage, Annotated[float, Meta(ge=-(10**6), le=10**6)]],
        about("By stage: the least weight that a topic needs to be in it."),
    ] = field(default_factory=THRESHOLDS.copy)
    ceiling: Annotated[float, about("The most that a topic can weigh.", ge=1, le=10**9)] = 10
