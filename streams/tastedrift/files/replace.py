"""Writing files so that a failure leaves the old ones as they were."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tastedrift.errors import TastedriftError


@contextmanager
def replacing_in(folder: Path, outdated: Collection[str] = ()) -> Iterator[Path]:
    """Yields an empty folder. If all goes well, its files replace their namesakes in `folder`,
    and the `outdated` ones go even if nothing replaces them."""
    with _made(folder), tempfile.TemporaryDirectory(dir=folder, prefix=".unfinished-") as name:
        yield Path(name)
        written = sorted(Path(name).rglob("*"))
        targets = {path: folder / path.relative_to(name) for path in written}
        for path, target in targets.items():
            if target.exists() and target.is_dir() != path.is_dir():
                kind = "folder" if target.is_dir() else "file"
                raise TastedriftError(f"{target} is a {kind}, and cannot be replaced")
        for path, target in targets.items():
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                path.replace(target)
        for old in {folder / one for one in outdated}.difference(targets.values()):
            if old.is_file():
                old.unlink()


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """A folder that is made here goes again if it stays empty."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
