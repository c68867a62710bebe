"""How a setting is declared."""

from typing import Any

from msgspec import Meta

Duration = float | str
"""Seconds, or text such as `36h`; see `records.times.parse_duration`."""


def about(description: str, *, shapes_state: bool = False, **bounds: Any) -> Meta:
    """A setting's line in the docs and its bounds. Stored state refuses a change to its shapers."""
    return Meta(description=description, extra={"shapes_state": shapes_state}, **bounds)
