"""Settings of the worker's HTTP server."""

from dataclasses import dataclass
from typing import Annotated

from tastedrift.records.setting import about


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    """HTTP"""

    host: Annotated[str, about("Address that HTTP listens on.", min_length=1)] = "127.0.0.1"
    port: Annotated[int, about("Its port; 0 takes a free one.", ge=0, le=65_535)] = 6066
