"""From what the user named to open files: folders, standard input, compression and encoding."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from tastedrift.errors import TastedriftError

STDIN = Path("-")
BLOCK_BYTES = 2 << 20
NOT_TEXT = "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"

_NO_DATA = re.compile(r"[._~].*|readme.*|licen[cs]e.*|.*\.(md|crc|toml)", re.IGNORECASE)
_START_BYTES = 65_536


@dataclass
class Opened:
    path: Path
    stream: BinaryIO
    """Decompressed."""
    raw: BinaryIO
    start: bytes
    """The first bytes of the stream."""

    def text(self, encoding: str) -> io.TextIOWrapper:
        self._text = io.TextIOWrapper(self.stream, codec(encoding))  # dropping it would close `raw`
        return self._text


class Sources:
    """Files that can be read more than once. What is piped in is kept in `cleanup`'s care."""

    def __init__(self, named: Path | Sequence[Path], cleanup: ExitStack) -> None:
        given = [named] if isinstance(named, Path) else named
        found = [file for path in given for file in _files_at(path)]
        self.paths = list({path.resolve(): path for path in found}.values())
        self.name = given[0]
        self._kept = {p: _keep(p, cleanup) for p in self.paths if p == STDIN or not p.is_file()}
        self.sizes = [self._kept.get(path, path).stat().st_size for path in self.paths]

    @contextmanager
    def open(self, path: Path) -> Iterator[Opened]:
        """Errors in reading it become a TastedriftError that names the file."""
        damage: tuple[type[Exception], ...] = (EOFError, zlib.error, gzip.BadGzipFile)
        with self._kept.get(path, path).open("rb") as raw:
            magic = raw.peek(4)[:4]
            stream: BinaryIO = raw
            if magic.startswith(b"\x1f\x8b"):
                stream = cast(BinaryIO, gzip.GzipFile(fileobj=raw))
            elif magic == b"\x28\xb5\x2f\xfd":
                if sys.version_info >= (3, 14):
                    from compression import zstd
                else:
                    from backports import zstd
                stream, damage = cast(BinaryIO, zstd.ZstdFile(raw)), (EOFError, zstd.ZstdError)
            name = "standard input" if path == STDIN else path
            try:
                start = stream.read(_START_BYTES)
                stream.seek(0)
                yield Opened(path, stream, raw, start)
            except damage as error:
                raise TastedriftError(f"{name} is damaged or cut short: {error}") from None
            except UnicodeError as error:
                encoding = getattr(error, "encoding", "that").upper()
                raise TastedriftError(f"{name} is not {encoding} text; {NOT_TEXT}") from None
            except TastedriftError as error:
                raise TastedriftError(f"{name}: {error}") from None


def codec(encoding: str) -> str:
    try:
        "a".encode(name := codecs.lookup(encoding or "utf-8").name)
    except (LookupError, ValueError):
        raise TastedriftError(f"--encoding {encoding!r} is not known; try cp1252") from None
    return "utf-8-sig" if name == "utf-8" else name


def _files_at(path: Path) -> list[Path]:
    if path != STDIN and not path.exists():
        raise TastedriftError(f"{path} does not exist")
    if path == STDIN or not path.is_dir():
        return [path]
    inside = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(map(_NO_DATA.fullmatch, file.relative_to(path).parts))
    ]
    if not inside:
        raise TastedriftError(f"the folder {path} has no files")
    return inside


def _keep(path: Path, cleanup: ExitStack) -> Path:
    copy = cleanup.enter_context(tempfile.NamedTemporaryFile(prefix="tastedrift-"))  # noqa: SIM115
    shutil.copyfileobj(
        sys.stdin.buffer if path == STDIN else cleanup.enter_context(path.open("rb")), copy
    )
    copy.flush()
    return Path(copy.name)
