"""Settings of the preferences."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from tastedrift.errors import TastedriftError
from tastedrift.records import limits
from tastedrift.records.setting import about

LABELS = {
    "VL": 0.0,
    "L": 0.2,
    "M": 0.5,
    "VM": 0.6,
    "AH": 0.7,
    "H": 0.8,
    "VH": 0.9,
    "AP": 0.95,
    "P": 1.0,
}

_Share = Annotated[float, Meta(ge=0, le=1)]
_Name = Annotated[str, Meta(min_length=1)]


@dataclass(frozen=True, kw_only=True)
class PreferenceSettings:
    """Preferences from choices"""

    learner: Annotated[
        Literal["logit", "paper"],
        about("`logit`, or `paper` for the adaptation of Marin et al.", shapes_state=True),
    ] = "logit"
    labels: Annotated[
        dict[_Name, _Share],
        about(
            f"From 2 to {limits.LABELS} labels, each with its peak between 0 (worst) and 1.",
            shapes_state=True,
            min_length=2,
            max_length=limits.LABELS,
        ),
    ] = field(default_factory=LABELS.copy)
    starting_profile: Annotated[
        dict[str, dict[str, str]],
        about(
            "By attribute and value: the first label. Others get the one that peaks nearest 0.5."
        ),
    ] = field(default_factory=dict)
    unbinned: Annotated[
        tuple[str, ...], about("Attributes whose numbers are names, which `fit` must not bin.")
    ] = ()
    ulowa_weights: Annotated[
        tuple[_Share, ...],
        about(
            "`paper`: weights of an item's labels, best first, stretched to their number.",
            min_length=1,
            max_length=limits.ITEM_ATTRIBUTES,
        ),
    ] = (1.0,)
    offline_adaptation: Annotated[
        bool, about("`paper`: also learn from stored selections and over-ranked items.")
    ] = True
    repetition_share: Annotated[
        float, about("`paper`: share of items above which a value is repeated (t).", gt=0, lt=1)
    ] = 0.3
    least_over_ranked: Annotated[
        int, about("`paper`: over-ranked items that an analysis needs (mo).", ge=1, le=10**6)
    ] = 5
    stored_selections: Annotated[
        int, about("`paper`: selections that are analysed together (h).", ge=1, le=10**6)
    ] = 5
    evidence_needed: Annotated[
        int, about("`paper`: the count at which a label moves (k).", ge=1, le=10**6)
    ] = 5
    changes_per_choice: Annotated[
        int, about("`paper`: counters that one choice may raise, and lower (pc).", ge=1, le=1_000)
    ] = 2

    @property
    def label_names(self) -> list[str]:
        """Worst first."""
        return sorted(self.labels, key=self.labels.__getitem__)

    def check_preferences(self) -> None:
        """What no setting's own type can say."""
        if len(set(self.labels.values())) < len(self.labels):
            raise TastedriftError("setting labels: two labels have the same peak")
        for name in self.labels:
            if len(name.encode(errors="replace")) > limits.LABEL_BYTES or not name.isprintable():
                raise TastedriftError(
                    f"setting labels: {name!r} is not plain text of {limits.LABEL_BYTES} bytes "
                    "or fewer"
                )
        if not any(self.ulowa_weights):
            raise TastedriftError("setting ulowa_weights: they are all 0")
        for attribute, values in self.starting_profile.items():
            for value, label in values.items():
                if label not in self.labels:
                    raise TastedriftError(
                        f"setting starting_profile: {attribute} = {value} has {label!r}, which is "
                        f"none of {', '.join(self.label_names)}"
                    )
