"""The shapes of what the engine publishes. The kernels write them; `schemas/` comes from here."""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Stage = Literal["sporadic", "new", "regular", "old", "past"]
Drift = Literal["none", "implicit", "explicit"]


class Interest(TypedDict):
    """A topic's weight in a window, and that weight over the sum of the top-level weights."""

    topic: str
    weight: float
    share: float
    expected_rating: NotRequired[Annotated[float, Meta(description="Once the user has rated.")]]


class Staged(TypedDict):
    stage: Stage
    weight: float


class Word(TypedDict):
    word: str
    weight: float


class Category(TypedDict):
    topic: str
    share: Annotated[float, Meta(description="Of all mentions of topics, at any level.")]
    words: NotRequired[list[Word]]


class BlendMix(TypedDict):
    short: float
    long: float
    population: float


class Blend(TypedDict):
    mix: BlendMix
    short: Annotated[list[Category], Meta(description="Of the user's latest window.")]
    long: Annotated[list[Category], Meta(description="Of all their windows, decayed.")]
    interests: Annotated[list[Category], Meta(description="The forecast for their next window.")]


class Theme(TypedDict):
    theme: Annotated[str, Meta(description="Its top words.")]
    share: float


class ThemeMix(TypedDict):
    long: float
    short: float
    hot: float


class Themes(TypedDict):
    mix: ThemeMix
    long: Annotated[list[Theme], Meta(description="Tracked from period to period.")]
    short: Annotated[list[Theme], Meta(description="Of the user's latest period.")]
    interests: Annotated[list[Theme], Meta(description="Both, mixed with what is hot.")]


class HotTopic(TypedDict):
    word: str
    texts: Annotated[int, Meta(description="That hold it, in this period.")]
    expected: Annotated[float, Meta(description="By its share in the three periods before.")]


class HotTopics(TypedDict):
    """The words that rise among all users. Keyed by period; a later record replaces an earlier."""

    period: str
    topics: list[HotTopic]


class Profile(TypedDict):
    """What a user is interested in now. Keyed by user; a null value means forgotten or expired."""

    user_id: str
    time: Time
    events: Annotated[int, Meta(description="Interactions applied.")]
    usual_rating: NotRequired[Annotated[float, Meta(description="Expected of any other topic.")]]
    primary: Annotated[list[Interest], Meta(description="Of the latest period with topics.")]
    primary_long_term: Annotated[list[Interest], Meta(description="As of the last close.")]
    predicted: Annotated[list[Interest], Meta(description="For the period after the last close.")]
    lifecycle: dict[str, Staged]
    preferences: Annotated[
        dict[str, dict[str, str]], Meta(description="By attribute and value, a label.")
    ]
    blend: NotRequired[Blend]
    themes: NotRequired[Themes]


class Finding(TypedDict):
    id: Annotated[str, Meta(description="Unique, and the same whenever the same log is run.")]
    user_id: str
    time: Time
    replayed: Annotated[bool, Meta(description="True if it comes from `tastedrift replay`.")]


class PeriodDrift(Finding):
    """A period closed whose primary interests differ from the earlier or the predicted ones."""

    kind: Literal["period"]
    period: Annotated[str, Meta(examples=["2026-03", "2026-W10", "2026-03-01", "7"])]
    horizon: Annotated[int, Meta(description="How many periods `now` and `before` each cover.")]
    observed: Annotated[Drift, Meta(description="`now` against `before`.")]
    forecast: Annotated[Drift, Meta(description="`now` against `predicted`.")]
    before: list[str]
    now: list[str]
    predicted: list[str]


StageChange = TypedDict("StageChange", {"topic": str, "from": Stage | None, "to": Stage | None})


class LifecycleDrift(Finding):
    """One interaction moved topics from or to `new`, `regular` or `old`."""

    kind: Literal["lifecycle"]
    changes: list[StageChange]


LabelChange = TypedDict("LabelChange", {"attribute": str, "value": str, "from": str, "to": str})


class PreferenceDrift(Finding):
    """One choice changed the labels of attribute values."""

    kind: Literal["preference"]
    changes: list[LabelChange]


DriftEvent = PeriodDrift | LifecycleDrift | PreferenceDrift


class Move(TypedDict):
    """The share of a user's events that have a topic: of all before `since`, and from then on."""

    topic: str
    before: float
    after: float
    exact: Annotated[bool, Meta(description="If false, the rise is at least this large.")]


class DriftAlert(Finding):
    """A user's taste has changed, and stayed changed. Keyed by user."""

    since: Annotated[Time, Meta(description="When the change most likely began.")]
    events: Annotated[int, Meta(description="The user's events since then.")]
    strength: Annotated[
        float, Meta(description="The shift, in standard deviations of one of the user's events.")
    ]
    rising: Annotated[list[Move], Meta(description="Largest first. Both lists may be empty.")]
    falling: list[Move]
    summary: Annotated[str, Meta(description="One sentence.")]


class SlotTopic(Interest):
    events: int


class Slot(TypedDict):
    """All of a user's topics, parents first, in one period or in several old ones together."""

    first: str
    last: str
    start: Time | None  # None where periods are counted in transactions
    end: Time | None
    open: bool
    topics: list[SlotTopic]


class Span(TypedDict):
    """A user's primary interests over several periods, and the periods really covered."""

    first: str
    last: str
    periods: int
    interests: list[Interest]
