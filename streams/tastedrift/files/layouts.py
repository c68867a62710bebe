"""Public sets that are shipped without a header."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

from tastedrift.files.names import CATALOG, LOG, Shape
from tastedrift.files.sources import Opened

Cells = list[list[str]]

_RATINGS = ("user_id", "item_id", "rating", "time")
_MOVIES = ("item_id", "title", "topics")
_GENRES_100K = (
    "Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)


class Layout(NamedTuple):
    shape: Shape
    first_line: bytes
    separator: str
    names: tuple[str, ...]
    encoding: str = "utf-8"
    file_name: str = ".*"
    rewrite: Callable[[Cells], Cells] = lambda cells: cells


def _name_the_genres(cells: Cells) -> Cells:
    """A column of flags for each genre follows the one for `unknown`, which takes their names."""
    rows, genres = zip(*cells[6:], strict=True), _GENRES_100K.split()
    cells[5] = ["|".join(compress(genres, (flag == "1" for flag in row))) for row in rows]
    return cells


_LAYOUTS = (
    # MovieLens 1M and MovieTweetings
    Layout(LOG, rb"\d+::\d+::[\d.]+::\d+", "::", _RATINGS),
    # MovieTweetings, whose ids are IMDb's
    Layout(CATALOG, rb"\d{7,8}::.*::.*", "::", _MOVIES),
    # MovieLens 1M
    Layout(CATALOG, rb"\d+::.*::.*", "::", _MOVIES, "latin-1"),
    # MovieLens 100K. Four numbers could be in any order, so the file's name must say so too.
    Layout(LOG, rb"\d+\t\d+\t\d\t\d+", "\t", _RATINGS, file_name=r"u\w?\.(data|base|test).*"),
    Layout(
        CATALOG,
        rb"\d+(\|[^|]*){4}(\|[01]){19}",
        "|",
        ("item_id", "title", "released", "on video", "address", "topics", *_GENRES_100K.split()),
        "latin-1",
        rewrite=_name_the_genres,
    ),
)


def layout_of(file: Opened, shape: Shape) -> Layout | None:
    first = file.start.removeprefix(BOM_UTF8).lstrip().partition(b"\n")[0].strip()
    for layout in _LAYOUTS if len(first) < 2_000 else ():
        is_named = layout.shape is shape and re.fullmatch(layout.file_name, file.path.name)
        if is_named and re.fullmatch(layout.first_line, first):
            return layout._replace(encoding="") if file.start.startswith(BOM_UTF8) else layout
    return None
