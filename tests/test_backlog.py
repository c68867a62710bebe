"""Fetches become parts that are bounded, and that hold each record once."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from tastedrift.kafka.backlog import Backlog, StepSize
from tastedrift.kafka.fetches import Fetch


def fetch(start, end, offsets, value=b"x"):
    records = [SimpleNamespace(offset=at, timestamp=1, value=value) for at in offsets]
    return Fetch(start, end, [records[:3], records[3:]], lambda: records, 0, 0.0)


@given(st.sets(st.integers(0, 299)), st.integers(1, 299), st.integers(1, 200))
def test_parts_hold_each_record_once_and_say_where_to_go_on(offsets, split, most):
    offsets = sorted(offsets)
    first = fetch(0, split, [at for at in offsets if at < split])
    backlog, taken = Backlog([first, fetch(split, 300, offsets)]), []
    while backlog:
        part = [record.offset for record in backlog.take(most)]
        taken += part
        assert len(part) <= most
        assert taken == [at for at in offsets if at < backlog.offset]
    assert (taken, backlog.offset) == (offsets, 300)


def test_a_part_of_large_records_is_small():
    backlog = Backlog([fetch(0, 5_000, range(5_000), bytes(1_000_000))])
    assert 0 < len(backlog.take()) <= 64
    assert backlog


def test_a_step_goes_on_only_while_its_users_repeat():
    size = StepSize()
    size.learn(users=1_000, bytes_written=8 << 20)
    assert not size.room(records=1_000, users=1_000, held_bytes=0)
    assert size.room(records=50_000, users=1_000, held_bytes=0)
    assert not size.room(records=50_000, users=4_000, held_bytes=0)
    assert not size.room(records=50_000, users=1_000, held_bytes=8 << 20)
