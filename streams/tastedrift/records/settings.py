"""Settings that say how input is read."""

from dataclasses import dataclass
from typing import Annotated

from tastedrift.records.setting import about


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    """Input"""

    rating_max: Annotated[float, about("The best rating.", gt=0, le=10**9)] = 5
