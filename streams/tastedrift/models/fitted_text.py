"""The fitted model's parts for text and the blend. They hold names, numbers and arrays."""

from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

_FILE = "text.msgpack"


class SvmTree(msgspec.Struct, frozen=True):
    topics: tuple[str, ...]  # the leaves, from the top
    features: tuple[str, ...]
    rarity: np.ndarray  # of each feature
    weights: np.ndarray  # feature by node
    offsets: np.ndarray  # of each node


class Keywords(msgspec.Struct, frozen=True):
    """log(N/df) × PMI(word, topic), wherever that is above 0, in the order of the words."""

    words: tuple[str, ...]
    topics: tuple[str, ...]
    word_of: np.ndarray
    topic_of: np.ndarray
    weights: np.ndarray


class Themes(msgspec.Struct, frozen=True):
    names: tuple[str, ...]
    patterns: tuple[tuple[str, ...], ...]
    chances: np.ndarray  # φ, pattern by theme
    population: np.ndarray  # everyone's share of each theme


class Blend(msgspec.Struct, frozen=True):
    """The defaults are for no model, where nothing is known of the population."""

    half_life: float = 365  # days
    short_prior: float = 0  # so many of the population's topics are added to each part
    long_prior: float = 0
    binge: float = 500  # however full, a window adds less than this to the long-term part
    start: tuple[float, float, float] = (0.2, 0.8, 0)  # short, long, population
    inertia: float = 100
    population: dict[str, float] = {}
    kinds: tuple[str, ...] = ()  # from 1
    lifts: tuple[tuple[float, ...], ...] = ()  # how much likelier each kind makes each, later on


class TextModel(msgspec.Struct, frozen=True, dict=True):
    blend: Blend = Blend()
    tree: SvmTree | None = None
    keywords: Keywords | None = None
    themes: Themes | None = None

    def __post_init__(self) -> None:
        # As it will be read back, with 1.0 for 1, or the fingerprint would differ.
        exact = msgspec.convert(msgspec.to_builtins(self.blend), Blend)
        msgspec.structs.force_setattr(self, "blend", exact)

    @cached_property
    def fingerprints(self) -> tuple[int, int]:
        """Of the keywords and the themes, by whose numbers users' state knows them."""
        return fingerprint(self.keywords), fingerprint(self.themes)

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(_encoded(self))

    @classmethod
    def read(cls, folder: Path) -> "TextModel":
        return msgspec.msgpack.decode((folder / _FILE).read_bytes(), type=cls, dec_hook=_to_array)


def fingerprint(part: msgspec.Struct | None) -> int:
    return int.from_bytes(blake2b(_encoded(part), digest_size=7).digest())


def _encoded(part: msgspec.Struct | None) -> bytes:
    return msgspec.msgpack.encode(part, enc_hook=_from_array)


def _from_array(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
    kind = "<f4" if array.dtype.kind == "f" else "<i4"
    return kind, array.shape, array.astype(kind).tobytes()


def _to_array(_: type, stored: Any) -> np.ndarray:
    kind, shape, content = msgspec.convert(stored, tuple[str, tuple[int, ...], bytes])
    return np.frombuffer(content, "<f4" if kind == "<f4" else "<i4").reshape(shape).copy()
