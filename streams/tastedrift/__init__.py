"""Knows what each user is interested in, and says when that changes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tastedrift.api import Engine, Outputs
    from tastedrift.errors import TastedriftError
    from tastedrift.kafka.subscribe import subscribe
    from tastedrift.records.outputs import DriftAlert
    from tastedrift.settings import Settings

__all__ = ["DriftAlert", "Engine", "Outputs", "Settings", "TastedriftError", "subscribe"]

_HOMES = {
    "DriftAlert": "records.outputs",
    "Engine": "api",
    "Outputs": "api",
    "Settings": "settings",
    "TastedriftError": "errors",
    "subscribe": "kafka.subscribe",
}


def __getattr__(name: str) -> Any:
    # On first use, so that a command that needs no Numba does not wait for it.
    if name not in _HOMES:
        raise AttributeError(f"module 'tastedrift' has no attribute {name!r}")
    return getattr(import_module(f"tastedrift.{_HOMES[name]}"), name)
