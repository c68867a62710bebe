"""One user's topic tree, and the settings as its kernels read them."""

from tastedrift.models.fitted import Model, period_name
from tastedrift.models.kernel import Record, blank, listing, record
from tastedrift.models.tree.settings import ALPHA, LONGEST_WINDOW, TreeSettings
from tastedrift.records import limits

NO_GAP = -1
OLD_SLOTS = 7
_MOST_TALLIES = limits.HISTORY_TALLIES + limits.PERIOD_TOPICS

TALLY = record(
    topic="i4",
    events="u4",
    weight="f8",  # the sum of the explicit weights
    shortest="i8",  # gaps between the topic's events
    longest="i8",
    when="i8",  # in the open period, the time of its last event; in a slot, the slot's last period
)
WEIGHT = record(topic="i4", weight="f8")
INTERESTS = listing(record(topic="i4", weight="f8", share="f8"), limits.PRIMARY_INTERESTS)

STATE = record(
    open=listing(
        TALLY,
        limits.PERIOD_TOPICS,
        period="i4",  # 0 while none is open
        closed="i4",  # the last period that closed; 0 before the first
        events="i4",
        latest="i8",
        due="i8",
    ),
    primary=INTERESTS,
    long_term=INTERESTS,
    predicted=INTERESTS,
    slots=listing(record(first="i4", last="i4"), LONGEST_WINDOW + OLD_SLOTS + 1),  # oldest first
    tallies=listing(TALLY, _MOST_TALLIES),
    averages=listing(WEIGHT, 2 * limits.PERIOD_TOPICS),
    # Scratch
    window=listing(TALLY, _MOST_TALLIES),
    weights=listing(WEIGHT, _MOST_TALLIES),
    best=listing(record(topic="i4", weight="f8", rank="f8"), 3 * limits.PRIMARY_INTERESTS + 1),
    before=INTERESTS,
    now=INTERESTS,
)

RULES = record(
    period_size="i4",  # 0 for calendar periods
    horizons=("i4", 5),  # 0 where unused
    long_term="i4",
    exact_periods="i4",
    primary_interests="i4",
    descendant_share="f8",
    implicit_base="f8",
    alpha="f8",
    prediction_floor="f8",
)


def make_rules(settings: TreeSettings, model: Model) -> Record:
    horizons = sorted(set(settings.horizons))
    return blank(
        RULES,
        period_size=settings.period_size if settings.period == "transaction" else 0,
        horizons=horizons + [0] * (5 - len(horizons)),
        long_term=settings.long_term,
        exact_periods=max(3, settings.long_term, *(2 * horizon for horizon in horizons)),
        primary_interests=settings.primary_interests,
        descendant_share=settings.descendant_share,
        implicit_base=settings.implicit_base,
        alpha=settings.alpha or model.figures.alpha.get(period_name(settings), ALPHA),
        prediction_floor=settings.prediction_floor,
    )
