"""Hypothesis strategies for logs."""

from itertools import accumulate

from hypothesis import strategies as st

DAY = 86_400
TOPICS = ["A", "B", "C", "É", "a", "A > x", "A > y", "A > x > 1", "A > x > 2", "B > x", "C > z > 1"]

_FIELDS = st.fixed_dictionaries(
    {"user_id": st.sampled_from("uvw"), "topics": st.lists(st.sampled_from(TOPICS), max_size=3)},
    optional={"rating": st.sampled_from([0, 1, 3.5, 5]), "comment_level": st.integers(1, 5)},
)
_STEPS = st.sampled_from([0, 0, 1, 3_600, DAY, 3 * DAY, 10 * DAY, 35 * DAY, 100 * DAY])


@st.composite
def logs(draw, fields=_FIELDS, steps=_STEPS, size=120):
    """In time order, from 1990."""
    count = draw(st.integers(1, size))
    drawn = draw(st.lists(st.tuples(fields, steps), min_size=count, max_size=count))
    times = accumulate(step for _, step in drawn)
    return [f | {"time": 631_152_000 + t} for (f, _), t in zip(drawn, times, strict=True)]


def with_forgets_and_ids():
    extra = {"type": st.sampled_from(["view"] * 15 + ["forget"]), "event_id": st.integers(0, 200)}
    return st.builds(dict.__or__, _FIELDS, st.fixed_dictionaries({}, optional=extra))
