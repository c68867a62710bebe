"""Settings of the alerts."""

from dataclasses import dataclass
from typing import Annotated

from tastedrift.records.setting import about


@dataclass(frozen=True, kw_only=True)
class AlertSettings:
    """Alerts and the fitted model"""

    model: Annotated[str, about("A folder from `tastedrift fit`. Unset: built-in defaults.")] = ""
