"""A catalog file, checked item by item."""

from dataclasses import dataclass, field
from pathlib import Path

from tastedrift.errors import TastedriftError
from tastedrift.files.reader import BrokenRow, read_records
from tastedrift.files.tables import CATALOG
from tastedrift.records.items import Catalog
from tastedrift.records.refusals import Refusal


@dataclass
class CatalogFile:
    path: Path
    catalog: Catalog = field(default_factory=Catalog)
    records: dict[str, bytes] = field(default_factory=dict)
    broken: list[BrokenRow] = field(default_factory=list)

    def whole(self) -> "CatalogFile":
        """For callers with nowhere to put dead letters: raises TastedriftError for a bad row."""
        for line, _, refusal in self.broken:
            raise TastedriftError(f"{self.path}, line {line}: {refusal}")
        return self


def read_catalog(path: Path) -> CatalogFile:
    """Of several rows for one item, the last counts, as on a compacted topic."""
    read = CatalogFile(path)
    for chunk in read_records(path, CATALOG):
        read.broken += chunk.broken
        for line, record in zip(chunk.lines, chunk.records, strict=True):
            try:
                read.records[read.catalog.put(record)] = record
            except Refusal as refusal:
                read.broken.append((line, record, refusal.with_traceback(None)))
    return read
