"""The blend's records, and its rules."""

import msgspec

from tastedrift.models import mixing
from tastedrift.models.fitted_text import Blend, TextModel
from tastedrift.models.kernel import Record, blank, listing, record
from tastedrift.models.text_settings import TextSettings
from tastedrift.records import limits
from tastedrift.records.times import DAY

ENDLESS = 1e15
LIFT_PRIOR = 25.0  # topics' worth of being just like everyone
_FLOOR = 0.01

RULES = record(
    window="i8",
    half_life="f8",
    short_prior="f8",
    long_prior="f8",
    binge="f8",
    entry="f8",  # what is left of a window by the time it enters the long-term part
    lifts=("f8", (limits.KINDS, limits.KINDS)),
    mix=mixing.RULES,
    words_of="i8",  # a fingerprint of the model's keywords
)

STATE = record(
    topics=listing(
        # Counts in the open window, in the active one before it, and in all before it, decayed.
        record(topic="i4", open="f4", last="f4", long="f4"),
        limits.BLEND_TOPICS,
        start="i8",  # of the open window
        open="f8",  # the sums of the rows, with those that had to give way
        last="f8",
        long="f8",
        decay="f8",  # from the start of the last window to that of the open one
        mix=mixing.STATE,
    ),
    words=listing(record(keyword="i4", open="f4", long="f4"), limits.BLEND_WORDS, words_of="i8"),
    lifts=("f8", limits.KINDS),
    topic_scores=("f8", limits.BLEND_TOPICS),
    word_scores=("f8", limits.BLEND_WORDS),
)


def make_rules(settings: TextSettings, model: TextModel) -> Record:
    blend, entry = model.blend, 1.0
    if settings.blend == "paper":
        blend = msgspec.structs.replace(blend, half_life=25, binge=ENDLESS, start=(0.5, 0.5, 0))
        entry = 0.5 ** (settings.blend_window_days / 2 / 10)
    if settings.blend_half_life_days:
        blend = msgspec.structs.replace(blend, half_life=settings.blend_half_life_days)
    rules = rules_of(blend, settings.blend_window_days)
    rules.entry, rules.words_of = entry, model.fingerprints[0]
    return rules


def rules_of(blend: Blend, window_days: float) -> Record:
    return blank(
        RULES,
        window=window_days * DAY,
        half_life=blend.half_life * DAY,
        short_prior=blend.short_prior,
        long_prior=blend.long_prior,
        binge=blend.binge,
        entry=1,
        lifts=blend.lifts or 1,
        mix=blank(mixing.RULES, start=blend.start, inertia=blend.inertia, floor=_FLOOR),
    )
