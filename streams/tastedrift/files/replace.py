"""Writing files so that a failure leaves the old ones as they were."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tastedrift.errors import TastedriftError


@contextmanager
def replacing_in(folder: Path) -> Iterator[Path]:
    """Yields an empty folder. If all goes well, its files replace their namesakes in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".unfinished-") as name:
        yield Path(name)
        written = list(Path(name).iterdir())
        for path in written:
            if (folder / path.name).is_dir():
                raise TastedriftError(f"{folder / path.name} is a folder, and cannot be replaced")
        for path in written:
            path.replace(folder / path.name)
