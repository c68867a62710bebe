"""One pass over a log's files: each row as a record of ours, with its time."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tastedrift.files.blocks import Block, BrokenRow
from tastedrift.files.sorting import Sorter
from tastedrift.files.time_column import TimeColumn
from tastedrift.records.interactions import Stamp, in_parts
from tastedrift.records.mapping import Column, Mapping, to_json
from tastedrift.records.refusals import Id, decode_each
from tastedrift.records.time_lists import Times
from tastedrift.records.times import DAY, NEVER, NO_TIME


class _Glance(Stamp, gc=False):
    rating: Any = None


_GLANCE = msgspec.json.Decoder(_Glance, strict=False)


@dataclass
class Scan:
    time_column: TimeColumn
    rating_max: float
    now: int
    sorter: Sorter = field(default_factory=Sorter)
    broken: list[tuple[Path, BrokenRow]] = field(default_factory=list)
    mapping: Mapping | None = None
    filled: set[str] = field(default_factory=set)
    """The fields for which the mapping found a value."""
    passed_over: int = 0
    first: int = NEVER
    last: int = NO_TIME
    rated: int = 0
    too_high: Counter[float] = field(default_factory=Counter)

    def take(self, path: Path, file: int, block: Block) -> None:
        self.broken += [(path, row) for row in block.broken]
        if not block.lines:
            return
        if not self.mapping or len(block.mapping.sources) > len(self.mapping.sources):
            self.mapping = block.mapping
        lines, records, times = self._as_they_are(block) or self._mapped(block)
        times[times > self.now + DAY] = NO_TIME
        self.first = int(times.min(where=times != NO_TIME, initial=self.first))
        self.last = int(times.max(initial=self.last))
        if records:
            self.sorter.add(times, file, lines, records)

    def _as_they_are(self, block: Block) -> tuple[Sequence[int], list[bytes], Times] | None:
        if block.records is None:
            return None
        given, ratings, usable = list[Any](), list[Any](), np.ones(len(block.records), bool)
        for part in in_parts(len(block.records)):
            stamps, _, refused = decode_each(_GLANCE, block.records[part.start : part.stop])
            given += [stamp.time for stamp in stamps]
            ratings += [stamp.rating for stamp in stamps]
            usable[[part[position] for position, _ in refused]] = False
        lines = block.lines if usable.all() else list(compress(block.lines, usable))
        values, found = self.time_column.read(given, lines)
        if values is not given:
            return None
        self._count_ratings(ratings)
        self.filled.update(block.mapping.sources)
        times = np.full(len(usable), NO_TIME)
        times[usable] = found
        return block.lines, block.records, times

    def _mapped(self, block: Block) -> tuple[Sequence[int], list[bytes], Times]:
        self.filled.update(columns := block.columns())
        columns, lines = block.mapping.interactions_among(columns, block.lines)
        self.passed_over += len(block.lines) - len(lines)
        nothing = [None] * len(lines)
        columns["time"], times = self.time_column.read(columns.get("time", nothing), lines)
        self._count_ratings(columns.get("rating", []))
        if not _are_ids(users := columns.get("user_id", nothing)):
            times[[not _are_ids([user]) for user in users]] = NO_TIME
        records = to_json(columns, len(lines))
        if block.records:  # a line that is no JSON stays as it was written
            pairs = zip(records, block.records, strict=True)
            records = [written if made == b"{}" else made for made, written in pairs]
        return lines, records, times

    def _count_ratings(self, ratings: Column) -> None:
        with suppress(TypeError):
            given = list(filter(None, ratings))
            if max(given, default=0) <= self.rating_max:
                self.rated += len(given)
                return
        try:
            counts = Counter(ratings)
        except TypeError:
            counts = Counter(rating for rating in ratings if type(rating) in (int, float, str))
        for rating, count in counts.items():
            try:
                number = float(rating)
            except (TypeError, ValueError, OverflowError):
                continue
            self.rated += count * (number > 0)
            if self.rating_max < number < float("inf"):
                self.too_high[number] += count


def _are_ids(values: Column) -> bool:
    try:
        msgspec.convert(values, list[Id], strict=False)
    except msgspec.ValidationError:
        return False
    return True
