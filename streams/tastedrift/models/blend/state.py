"""The blend's records, and its rules."""

import msgspec
import numpy as np

from tastedrift.models import mixing
from tastedrift.models.fitted_text import Blend, TextModel
from tastedrift.models.kernel import Record, blank, listing, record
from tastedrift.models.text_settings import TextSettings
from tastedrift.records import limits
from tastedrift.records.times import DAY

ENDLESS = 1e15
LIFT_PRIOR = 25.0  # topics' worth of being just like everyone
WINDOW_DAYS, MERGE_DAYS, SHORT_HALF_LIFE = 15, 30, 10 * DAY  # the paper's
_FLOOR = 0.01
_ROWS = 1 + MERGE_DAYS  # an entry and, where the window slides, its days


def _entry(name: str, *counts: str) -> np.dtype:
    """Its first field also answers to `key`."""
    return np.dtype((np.record, [(("key", name), "i4"), *((count, "f4") for count in counts)]))


RULES = record(
    window="i8",
    half_life="f8",
    short_prior="f8",
    long_prior="f8",
    binge="f8",
    sliding="i8",
    lifts=("f8", (limits.KINDS, limits.KINDS)),
    mix=mixing.RULES,
    words_of="i8",  # a fingerprint of the model's keywords
)

STATE = record(
    topics=listing(
        # Counts in the open window, in the active one before it, and in all before it, decayed.
        _entry("topic", "open", "last", "long"),
        limits.BLEND_TOPICS * _ROWS,
        start="i8",  # of the open window
        open="f8",  # the sums of the rows, with those that had to give way
        last="f8",
        long="f8",
        decay="f8",  # from the start of the last window to that of the open one
        mix=mixing.STATE,
    ),
    words=listing(_entry("keyword", "open", "long"), limits.BLEND_WORDS * _ROWS, words_of="i8"),
    lifts=("f8", limits.KINDS),
    topic_scores=("f8", limits.BLEND_TOPICS * _ROWS),
    word_scores=("f8", limits.BLEND_WORDS * _ROWS),
)


def make_rules(settings: TextSettings, model: TextModel) -> Record:
    blend, sliding = model.blend, settings.blend == "paper"
    if sliding:
        blend = msgspec.structs.replace(blend, half_life=25, start=(0.5, 0.5, 0))
    if settings.blend_half_life_days:
        blend = msgspec.structs.replace(blend, half_life=settings.blend_half_life_days)
    rules = rules_of(blend, settings.blend_window_days)
    rules.sliding, rules.words_of = sliding, model.fingerprints[0]
    return rules


def rules_of(blend: Blend, window_days: float) -> Record:
    return blank(
        RULES,
        window=window_days * DAY,
        half_life=blend.half_life * DAY,
        short_prior=blend.short_prior,
        long_prior=blend.long_prior,
        binge=blend.binge,
        lifts=blend.lifts or 1,
        mix=blank(mixing.RULES, start=blend.start, inertia=blend.inertia, floor=_FLOOR),
    )
