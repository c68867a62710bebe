"""One interaction, as kernels see it."""

from tastedrift.models.kernel import record

_RUN = record(start="i4", end="i4")
EVENT = record(
    time="i8",
    clock="i8",  # the partition's time once this event has arrived
    period="i4",  # of the calendar; 0 where periods are counted in transactions
    weight="f8",  # explicit
    rating="f8",  # as given; 0 for none
    first_topic="i8",  # its topics and their ancestors are a run in the batch's topic numbers
    topic_count="i4",
    first_item="i8",  # likewise, the rows of those of its items that the fitted model knows
    item_count="i4",
    first_shown="i8",  # and the items that it showed and chose, in `Choices.listed`
    shown_count="i2",
    first_chosen="i8",
    chosen_count="i2",
    words=_RUN,  # of its text, in the batch's `Texts`
    patterns=_RUN,
    theme_period="i4",
    hot_row="i4",
    id="i8",  # a hash of `event_id`; 0 for none
    forget="?",
    replayed="?",
)
