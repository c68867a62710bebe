"""One user's detector, and the settings as its kernels read them.

Its records fill one after another as a user's history grows, and zeros at the end of a record are
not stored, so a newcomer costs little.
"""

import numpy as np

from tastedrift.models.alerts.settings import RATES
from tastedrift.models.fitted import Model
from tastedrift.models.kernel import Record, blank, listing, record

DIMENSIONS = 32
FITTED_DIMENSIONS = 16  # at most
STARTS = 6  # change points held: 0 is the start of the open block, 1 that of the one before
TOPIC_SLOTS = 20
MOST_NAMED = 3

# Vectors are stored as whole numbers of these steps.
SUM_STEP = 1 / 256
ITEM_STEP = 1 / 2_048
MEAN_STEP = 1 / 24

_MOVES = listing(record(topic="i4", before="f8", after="f8", exact="?"), MOST_NAMED + 1)

STATE = record(
    open=record(
        space="u4",  # of the model under which all this was learned
        lifetime_events="u4",  # with topics; it outlasts a restart
        last_time="i8",
        spent="f4",  # of a burst's allowance
        total_weight="f4",  # since the last change
        weight="f4",  # of the open block
        event_scatter="f4",
        event_weight="f4",
        sums=("i2", DIMENSIONS),
    ),
    fitted=record(
        known_items="f4",
        usual_item=("i2", FITTED_DIMENSIONS),
        scatter=("f4", FITTED_DIMENSIONS),  # between neighbouring blocks
    ),
    closed=record(
        scatter="f4",
        pairs="f4",
        aligned="f4",
        aligned_most="f4",
        sums=("f4", DIMENSIONS),  # of the closed blocks since the last change
    ),
    blocks=listing(
        record(start="i8", weight="f4", means=("i1", DIMENSIONS)),  # closed ones, newest first
        STARTS - 1,
        open_start="i8",
    ),
    counts=listing(  # of plain events since each start, for the wording alone
        record(topic="i4", events=("u2", STARTS), exact_starts="u1"),
        TOPIC_SLOTS,
        raised=record(start="u1", replayed="?", strength="f4", time="i8"),  # until it is written
        events=("u2", STARTS),
        complete_starts="u1",  # from how many starts no topic has gone uncounted
    ),
    # Scratch
    vector=("f8", DIMENSIONS),
    whole=("f8", DIMENSIONS),  # the sum since the last change
    after=("f8", DIMENSIONS),  # the sum since one start
    terms=("f8", DIMENSIONS),  # of sums over the dimensions
    products=("f8", DIMENSIONS),
    steps=("f8", DIMENSIONS),
    rising=_MOVES,
    falling=_MOVES,
)

RULES = record(
    space="u4",
    fitted="?",
    dimensions="i4",
    threshold="f8",
    learned_until="i8",
    origin=("f8", FITTED_DIMENSIONS),
    spread=("f8", FITTED_DIMENSIONS),
)


def make_rules(model: Model, false_alerts_per_1000: float) -> Record:
    figures = model.figures
    threshold = np.interp(np.log(false_alerts_per_1000), np.log(RATES), figures.thresholds)
    rules = blank(
        RULES,
        space=int(model.space[:8], 16),
        fitted=bool(figures.spread),
        dimensions=len(figures.spread) or DIMENSIONS,
        threshold=round(threshold, 6),  # NumPy's logarithm differs from one processor to another
        learned_until=figures.learned_until,
    )
    rules["origin"][: len(figures.origin)] = figures.origin
    rules["spread"][: len(figures.spread)] = figures.spread
    return rules
