"""Any file, as blocks of rows. Its first bytes say what it is."""

from collections.abc import Iterator

from tastedrift.files.blocks import Block
from tastedrift.files.delimited import read_delimited
from tastedrift.files.documents import is_json, read_documents
from tastedrift.files.names import Shape
from tastedrift.files.sources import Opened
from tastedrift.records.settings import InputSettings


def read_blocks(file: Opened, shape: Shape, settings: InputSettings) -> Iterator[Block]:
    """Raises TastedriftError if the file as a whole cannot be read."""
    if not file.start:  # jobs that export in parts leave some empty
        return iter(())
    if file.start.startswith(b"PAR1"):
        from tastedrift.files.tables import read_parquet

        return read_parquet(file, shape, settings)
    if file.start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        from tastedrift.files.sheets import read_workbook

        return read_workbook(file, shape, settings)
    if is_json(file, settings.encoding):
        return read_documents(file, shape, settings)
    return read_delimited(file, shape, settings)
