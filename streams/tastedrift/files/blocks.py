"""What the reader of each format gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tastedrift.records.mapping import Columns, Mapping
from tastedrift.records.refusals import Refusal

BrokenRow = tuple[int, bytes, Refusal]
"""A row that makes no record: its line, its text, and why."""


@dataclass
class Block:
    """Some rows of one file, as columns that are named after our fields."""

    mapping: Mapping
    lines: Sequence[int]
    columns: Callable[[], Columns]
    broken: list[BrokenRow] = field(default_factory=list)
    records: list[bytes] | None = None
    """The rows themselves, if they are in our format already and need no columns."""
    deleted: Sequence[bool] = ()
