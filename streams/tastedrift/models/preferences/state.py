"""What is kept of a user's choices, and the items as kernels see them.

A user's record holds the names of their attribute values, so it means the same in any partition
and nothing of them stays behind a forget.
"""

from typing import NamedTuple

import numpy as np

from tastedrift.models.kernel import Record, Rows, blank, listing, record
from tastedrift.models.preferences.labels import SCALE, make_scale
from tastedrift.models.preferences.settings import PreferenceSettings
from tastedrift.records import limits

NOISES = (0.2, 1.5, 5.0)
"""Of the choosers that the logit allows for, in standard deviations of a value's worth."""
FRESH = len(NOISES)
"""One more set of beliefs, which knows only the choices since the user began to surprise."""
BELIEFS = FRESH + 1
NONE = -1

_VALUES = limits.PREFERENCE_VALUES
_EACH = ("f8", BELIEFS)
_NAME = {
    "hash": "i8",
    "name": "i4",  # where the attribute and then the value start, each as JSON
    "split": "i4",  # the length of the first,
    "length": "i4",  # and of both
}

VALUE = record(
    **_NAME,
    start="i4",  # its label in the starting profile, or NONE
    row="u4",  # scratch: where the last user had it. Whoever follows this checks the hash.
)
ITEM = record(start="i8", end="i8", mark="i4")


class Choices(NamedTuple):
    values: Rows
    text: Rows
    items: Rows  # each a run in `cells`; item 0 has no attributes
    cells: Rows  # numbers of values
    listed: Rows  # numbers of the items that were shown and chosen


NO_CHOICES = Choices(*(np.zeros(0, dtype) for dtype in (VALUE, "u1", ITEM, "u4", "i4")))

_ROW = record(
    **_NAME,
    attribute="i2",  # the same for the values of one attribute
    label="i2",
    seen="u4",
    prior="f4",  # the logit's: the worth that the starting profile gave it,
    worth=("f4", BELIEFS),  # and what is now believed of its worth
    variance=("f4", BELIEFS),
    counter="i4",  # the paper's: signed evidence,
    passed="i4",  # and its repetitions in the two buffers
    taken="i4",
)

STATE = record(
    values=listing(
        _ROW,
        _VALUES,
        choices="i8",
        widest="i4",  # the most attributes that a chosen item had
        leader="i4",  # the noise that fits best
        fit=("f8", len(NOISES)),
        surprise="f8",
        passed="i4",  # the sizes of the paper's buffers
        taken="i4",
    ),
    names=listing("u1", _VALUES * limits.ATTRIBUTE_BYTES),
    # The rest is scratch for one choice.
    options=listing(
        record(start="u8", end="u8", chosen="?", odds=_EACH, label="i8", score="f8"),
        limits.LIST_LENGTH,
        cells="i8",
    ),
    cells=("u2", limits.LIST_LENGTH * limits.ITEM_ATTRIBUTES),  # the options' rows
    notes=(
        record(shown="i8", chosen="f8", odds=_EACH, position="f8", up="i8", down="i8", was="i8"),
        _VALUES,
    ),
    attributes=(record(values="i8", centre="f8", level="f8", low="f8", high="f8"), _VALUES),
    forecast=record(sharpness=_EACH, best=_EACH, total=_EACH, of_chosen=_EACH),
    label_counts=("i8", limits.LABELS),
)

RULES = record(
    scale=SCALE,
    paper="?",
    offline="?",
    repetition_share="f8",
    least_over_ranked="i8",
    stored_selections="i8",
    evidence_needed="i8",
    changes_per_choice="i8",
)


def make_rules(settings: PreferenceSettings) -> Record:
    return blank(
        RULES,
        scale=make_scale(settings),
        paper=settings.learner == "paper",
        offline=settings.offline_adaptation,
        repetition_share=settings.repetition_share,
        least_over_ranked=settings.least_over_ranked,
        stored_selections=settings.stored_selections,
        evidence_needed=settings.evidence_needed,
        changes_per_choice=settings.changes_per_choice,
    )
