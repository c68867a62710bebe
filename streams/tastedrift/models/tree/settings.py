"""Settings of the topic tree."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from tastedrift.records import limits
from tastedrift.records.setting import Duration, about

LONGEST_WINDOW = 48
ALPHA = 0.3


@dataclass(frozen=True, kw_only=True)
class TreeSettings:
    """Periods and the topic tree"""

    period: Annotated[
        Literal["month", "week", "day", "transaction"],
        about("`month`, `week` (ISO), `day` or `transaction`.", shapes_state=True),
    ] = "month"
    period_size: Annotated[
        int,
        about("Interactions in a `transaction` period.", ge=1, le=10**9, shapes_state=True),
    ] = 20
    timezone: Annotated[
        str,
        about("IANA zone of the periods, and of times that name none.", shapes_state=True),
    ] = "UTC"
    grace: Annotated[
        Duration, about("How long after its end a period closes for users who fell silent.")
    ] = "1d"
    horizons: Annotated[
        tuple[Literal[1, 3, 6, 12, 24], ...],
        about("Drift compares the last h periods with the h before: any of 1, 3, 6, 12, 24."),
    ] = (1,)
    long_term: Annotated[int, about("Periods in `primary_long_term`.", ge=1, le=LONGEST_WINDOW)] = (
        12
    )
    primary_interests: Annotated[
        int, about("Topics in a list of primary interests (k).", ge=1, le=limits.PRIMARY_INTERESTS)
    ] = 5
    descendant_share: Annotated[
        float, about("Part of its weight at which a topic gives way to its descendants.", gt=0)
    ] = 0.5
    explicit_base: Annotated[
        float, about("How much ratings and comments matter (q).", ge=1, le=100, shapes_state=True)
    ] = 1.75
    implicit_base: Annotated[
        float, about("How much frequency and regularity matter (p).", ge=1, le=100)
    ] = 1.15
    unrated_index: Annotated[
        float, about("Explicit index of an event with no rating or comment.", ge=0, le=1)
    ] = 0.6
    type_weights: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=10_000)]],
        about("Weight of each event `type`; 1 unless listed. 0 keeps a type out of the models."),
    ] = field(default_factory=dict)
    alpha: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None,
        about("Weight of the newest period in the prediction (α). Unset: the model's, or 0.3."),
    ] = None
    prediction_floor: Annotated[
        float, about("A predicted weight below this is forgotten.", gt=0)
    ] = 0.001
