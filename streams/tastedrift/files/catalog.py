"""A catalog's files, checked item by item."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block, BrokenRow
from tastedrift.files.names import CATALOG
from tastedrift.files.reader import read_blocks
from tastedrift.files.sources import Sources
from tastedrift.records.items import Catalog
from tastedrift.records.mapping import Mapping, to_json
from tastedrift.records.refusals import Refusal
from tastedrift.records.settings import InputSettings

_Settings = TypeVar("_Settings", bound=InputSettings)


@dataclass
class CatalogFile:
    path: Path
    catalog: Catalog = field(default_factory=Catalog)
    records: dict[str, bytes] = field(default_factory=dict)
    broken: list[tuple[Path, BrokenRow]] = field(default_factory=list)
    mapping: Mapping | None = None

    def whole(self) -> "CatalogFile":
        """For callers with nowhere to put dead letters: raises TastedriftError for a bad row."""
        for path, (line, _, refusal) in self.broken:
            raise TastedriftError(f"{path}, line {line}: {refusal}")
        return self

    def _take(self, path: Path, block: Block) -> None:
        self.broken += [(path, row) for row in block.broken]
        records = block.records or to_json(block.columns(), len(block.lines))
        deleted = block.deleted or [False] * len(records)
        for line, record, is_deleted in zip(block.lines, records, deleted, strict=True):
            try:
                self.records[item_id := self.catalog.put(record)] = record
            except Refusal as refusal:
                self.broken.append((path, (line, record, refusal.with_traceback(None))))
                continue
            if is_deleted:
                self.catalog.delete(item_id)
                del self.records[item_id]


def beside(catalog: Catalog, settings: _Settings) -> _Settings:
    """The settings by which to read a log that goes with this catalog."""
    return replace(settings, catalog_has_topics=True) if any(catalog.topics.values()) else settings


def read_catalog(path: Path, settings: InputSettings | None = None) -> CatalogFile:
    """A file or a folder. Of several rows for one item the last counts, as on a compacted topic."""
    read = CatalogFile(path)
    with ExitStack() as cleanup:
        sources = Sources(path, cleanup)
        for one in sources.paths:
            with sources.open(one) as file:
                for block in read_blocks(file, CATALOG, settings or InputSettings()):
                    if (
                        not read.records
                        and block.lines
                        and not block.mapping.sources.keys()
                        & {"topics", "text", "title", "attributes"}
                    ):
                        raise TastedriftError(
                            "no column for topics; name it with --item-field topics=COLUMN"
                        )
                    read._take(one, block)
                    read.mapping = block.mapping
        if not any(sources.sizes):
            raise TastedriftError(f"{path}: the file is empty")
    return read
