"""Settings of the alerts."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tastedrift.records.setting import about

if TYPE_CHECKING:
    from tastedrift.models.fitted import Model

RATES = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
"""A model has a threshold for each of these false alerts per 1,000 events."""


@dataclass(frozen=True, kw_only=True)
class AlertSettings:
    """Alerts and the fitted model"""

    false_alerts_per_1000: Annotated[
        float,
        about(
            "Alerts allowed per 1,000 events of users who have not changed, from 0.05 to 10.",
            ge=RATES[0],
            le=RATES[-1],
        ),
    ] = 1
    model: Annotated[str, about("A folder from `tastedrift fit`. Unset: built-in defaults.")] = ""
    webhook_secret: Annotated[
        str, about("Signs what `tail --webhook` posts: `whsec_` and base64, or any other text.")
    ] = field(default="", repr=False)

    @cached_property
    def fitted(self) -> "Model":
        """The model, read once. Raises TastedriftError for a bad folder."""
        from tastedrift.models.fitted import Model

        return Model.read(Path(self.model)) if self.model else Model()

    @property
    def model_id(self) -> str:
        """The same wherever the same model is loaded from; `default` for none."""
        return self.fitted.id if self.model else "default"
