"""The fitted model: all that users share, frozen. Its folder holds JSON and plain arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tastedrift.errors import TastedriftError
from tastedrift.models.fitted_text import TextModel, fingerprint
from tastedrift.models.tree.settings import TreeSettings
from tastedrift.records.outputs import Stage

FORMAT_VERSION = 1
UNKNOWN = -1  # the row of an item or topic that the model lacks

_MANIFEST, _NAMES = "model.json", "names.json"
_ARRAYS = ("topic-vectors.npy", "item-vectors.npy", "user-hashes.npy")


class Figures(msgspec.Struct, frozen=True):
    """The part of a model that a person can read. The defaults are the built-in model."""

    thresholds: tuple[float, ...] = (5.15, 4.83, 4.5, 4.1, 3.85, 3.25, 2.52, 1.9)  # one per RATES
    origin: tuple[float, ...] = ()  # an event's vector before its topics and items
    spread: tuple[float, ...] = ()  # variance between users, over that within one
    learned_until: int = 0  # the time of the last event that shaped the vectors
    alpha: dict[str, float] = {}  # by `period_name`, since it holds for no other length
    patience: dict[Stage, int] = {}
    bins: dict[str, tuple[float, ...]] = {}  # the edges between a numeric attribute's ranges


class Names(msgspec.Struct, frozen=True):
    """Whose each row of the vectors is."""

    topics: tuple[str, ...] = ()
    items: tuple[str, ...] = ()


class Vectors(NamedTuple):
    topics: NDArray[np.float32]
    items: NDArray[np.float32]
    users: NDArray[np.uint64]  # sorted hashes of those whose choices shaped the items' vectors


class _Manifest(msgspec.Struct):
    format: int
    id: str
    figures: Figures


def _no_vectors() -> Vectors:
    nothing = np.zeros((0, 0), np.float32)
    return Vectors(nothing, nothing, np.zeros(0, np.uint64))


@dataclass(frozen=True, eq=False)
class Model:
    figures: Figures = field(default_factory=Figures)
    names: Names = field(default_factory=Names)
    vectors: Vectors = field(default_factory=_no_vectors)
    text: TextModel = field(default_factory=TextModel)

    @cached_property
    def space(self) -> str:
        """Differs between models whose vectors cannot be compared. Thresholds play no part."""
        described = msgspec.json.encode([self.names, self.figures.origin])
        return _digest(described, self.vectors.topics.tobytes(), self.vectors.items.tobytes())

    @cached_property
    def id(self) -> str:
        described = msgspec.json.encode([self.space, self.figures, fingerprint(self.text)])
        return _digest(described, self.vectors.users.tobytes())

    @cached_property
    def topic_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names.topics)}

    @cached_property
    def item_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names.items)}

    def write(self, folder: Path) -> None:
        manifest = msgspec.json.encode(_Manifest(FORMAT_VERSION, self.id, self.figures))
        (folder / _MANIFEST).write_bytes(msgspec.json.format(manifest) + b"\n")
        (folder / _NAMES).write_bytes(msgspec.json.encode(self.names))
        self.text.write(folder)
        for name, array in zip(_ARRAYS, self.vectors, strict=True):
            np.save(folder / name, np.asarray(array), allow_pickle=False)

    @classmethod
    def read(cls, folder: Path) -> "Model":
        """Raises TastedriftError unless the folder holds one whole model."""
        if not (folder / _MANIFEST).is_file():
            raise TastedriftError(f"{folder} holds no model; make one with `tastedrift fit`")
        try:
            fields = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=dict)
            if fields.get("format") != FORMAT_VERSION:
                raise ValueError(f"its format is {fields.get('format')}, not {FORMAT_VERSION}")
            manifest = msgspec.convert(fields, _Manifest)
            names = msgspec.json.decode((folder / _NAMES).read_bytes(), type=Names)
            topics, items, users = (np.load(folder / name, allow_pickle=False) for name in _ARRAYS)
            width = len(manifest.figures.spread)  # kernels index these arrays unchecked
            vectors = Vectors(
                np.ascontiguousarray(topics, np.float32).reshape(len(names.topics), width),
                np.ascontiguousarray(items, np.float32).reshape(len(names.items), width),
                users.astype(np.uint64).ravel(),
            )
            model = cls(manifest.figures, names, vectors, TextModel.read(folder))
            if model.id != manifest.id:
                raise ValueError("its files have changed since they were written")
        except (OSError, EOFError, ValueError, msgspec.DecodeError) as error:
            raise TastedriftError(f"cannot use the model in {folder}: {error}; fit again") from None
        return model


def period_name(settings: TreeSettings) -> str:
    counted = settings.period == "transaction"
    return f"{settings.period_size} transactions" if counted else settings.period


def _digest(*parts: bytes) -> str:
    digest = blake2b(digest_size=8)
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
