"""What kernels are made with: the compiler's options, and records with named fields.

A kernel allocates nothing. It works in records of fixed capacity, which Numba passes as one
pointer. Under `NUMBA_DISABLE_JIT=1` the same code runs as plain Python.
"""

import logging
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Record = Any
"""A NumPy record. Its dtype is declared beside the kernels that use it."""
Rows = NDArray[Any]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
# Without Numba's runtime there is no reference counting, which would cost more than the models.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile a function that only other kernels call."""
    compiled = numba.njit(no_cpython_wrapper=True, **OPTIONS)(function)
    return cast(Callable[_Arguments, _Result], compiled)


def entry_point(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile a function that Python calls, and keep it on disk until any kernel changes."""
    # Numba would check only this function's own file, and miss a change to what it calls.
    function.__qualname__ += f"_{_source_digest()}"
    compiled = numba.njit(cache=True, nogil=True, **OPTIONS)(function)
    return cast(Callable[_Arguments, _Result], compiled)


@kernel
def count_up_to(ascending: Rows, value: int) -> int:
    """How many of them are no greater than `value`."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] <= value else (low, middle)
    return low


def record(**fields: Any) -> np.dtype[Any]:
    """A packed record. A field is a dtype, or a dtype and a length."""
    described = [(name, *(t if isinstance(t, tuple) else (t,))) for name, t in fields.items()]
    return np.dtype((np.record, described))


def listing(row: Any, capacity: int, **head: Any) -> np.dtype[Any]:
    """A record that ends in a list: its first `n` `rows` are in use, and only they are stored."""
    return record(**head, n="i4", rows=(row, capacity))


def blank(dtype: np.dtype[Any], **values: Any) -> Record:
    """One record, zero but for `values`."""
    made = np.zeros(1, dtype)[0]
    for name, value in values.items():
        made[name] = value
    return made


@cache
def _source_digest() -> str:
    package = Path(__file__).parent.parent
    folders = ("engine", "models", "records")
    sources = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__name__ == "run_people":
            logging.getLogger("tastedrift").info("Compiling the models. This happens only once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
