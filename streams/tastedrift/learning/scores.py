"""What `evaluate` reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

FITTED, NO_MODEL = "tastedrift, fitted", "tastedrift, no model"


@dataclass
class Scores:
    """One table. With no `methods`, `basis` says what the log lacks."""

    title: str
    basis: str
    methods: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """Each method's figures by name: the product's first, then the baselines'."""


def average(values: Sequence[float]) -> float | None:
    return round(float(np.mean(values)), 4) if len(values) else None
