"""Scoring forecasts of what users do in their next window: perplexity and precision."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tastedrift.learning.scores import Scores
from tastedrift.models.kernel import Rows

_TOP = 5
_RESAMPLES = 1_000


@dataclass(frozen=True)
class Forecast:
    """One method's results, for each window."""

    users: Rows
    sizes: Rows
    losses: Rows
    precisions: Rows

    @classmethod
    def of(cls, chances: Rows, seen: sparse.coo_array, users: Rows) -> "Forecast":
        losses = -seen.data * np.log(chances[seen.row, seen.col])
        top = min(_TOP, chances.shape[1])
        likeliest = np.argpartition(-chances, top - 1, axis=1)[:, :top]
        hits = (likeliest[seen.row] == seen.col[:, None]).sum(axis=1)
        sums = (np.bincount(seen.row, each, len(users)) for each in (seen.data, losses, hits / top))
        return cls(users, *sums)

    @classmethod
    def joined(cls, parts: list["Forecast"]) -> "Forecast":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def table(title: str, forecasts: dict[str, Forecast], baseline: str, seed: int) -> Scores:
    base = forecasts[baseline]
    users, user_of = np.unique(base.users, return_inverse=True)
    rng, sizes = np.random.default_rng(seed), np.bincount(user_of, base.sizes)
    saved = np.array([np.bincount(user_of, base.losses - f.losses) for f in forecasts.values()])
    draws = (rng.integers(len(users), size=len(users)) for _ in range(_RESAMPLES))
    resampled = [saved[:, draw].sum(axis=1) / sizes[draw].sum() for draw in draws]
    gains = [saved.sum(axis=1) / sizes.sum(), *np.percentile(resampled, [2.5, 97.5], axis=0)]
    percents = (-100 * np.expm1(-np.array(gains))).T.round(3).tolist()
    return Scores(
        title,
        f"{len(user_of):,} windows of {len(users):,} users. Precision is of the likeliest {_TOP}. "
        f"The gain is how far, in percent, perplexity is below that of {baseline}, with its 95% "
        "bootstrap interval over users.",
        {
            name: {
                "perplexity": round(float(np.exp(found.losses.sum() / sizes.sum())), 4),
                "precision": round(float(found.precisions.mean()), 4),
                **dict(zip(("gain", "gain_from", "gain_to"), gain, strict=True)),
            }
            for (name, found), gain in zip(forecasts.items(), percents, strict=True)
        },
    )


def group_rows(groups: Rows, count: int) -> sparse.csr_array:
    """What, multiplied by a matrix, sums its rows by group. Rows of group -1 are left out."""
    rows = np.flatnonzero(groups >= 0)
    return sparse.csr_array((np.ones(len(rows)), (groups[rows], rows)), (count, len(groups)))
