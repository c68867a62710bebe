"""A comment's level, by VADER (Hutto and Gilbert 2014), which reads English and emoji."""

from functools import cache, lru_cache
from typing import Any

from tastedrift.records import limits
from tastedrift.records.interactions import Interaction


def comment_levels(events: list[Interaction]) -> list[float]:
    """From 1 to 5, or 0 if no word shows a feeling: what cannot be read is not lukewarm."""
    return [
        event.comment_level
        or (_level(event.comment[: limits.COMMENT_LENGTH]) if event.comment else 0.0)
        for event in events
    ]


@lru_cache(maxsize=4_096)
def _level(comment: str) -> float:
    scores = _analyser().polarity_scores(comment)
    return float(3 + 2 * scores["compound"]) if scores["pos"] or scores["neg"] else 0.0


@cache
def _analyser() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
