"""The libraries of the `text` extra."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tastedrift.errors import TastedriftError

INSTALL = "install the extra with: pip install 'tastedrift[text]'"


def is_installed() -> bool:
    return all(map(find_spec, ("sklearn", "mlxtend", "rjieba", "stopwordsiso")))


@cache
def library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise TastedriftError(f"reading text needs {error.name}; {INSTALL}") from None
