"""The shapes of a request to rank items for a user, and of its answer."""

from typing import Annotated, Literal, TypedDict

import msgspec
from msgspec import Meta

from tastedrift.records.interactions import Ids
from tastedrift.records.refusals import decode


class Candidates(msgspec.Struct, forbid_unknown_fields=True):
    items: Annotated[Ids, Meta(description="Ids of items. A repeat counts once.")]


_CANDIDATES = msgspec.json.Decoder(Candidates, strict=False)


def read_candidates(request: bytes) -> Ids:
    """May raise Refusal."""
    return decode(_CANDIDATES, request).items


class Reason(TypedDict):
    attribute: str
    value: str
    label: str
    effect: Annotated[
        float, Meta(description="What it adds to the score, against the candidates' average.")
    ]


class Ranked(TypedDict):
    item_id: str
    label: Annotated[str | None, Meta(description="Where preferences decided.")]
    score: Annotated[float | None, Meta(description="Null where nothing could be judged.")]
    because: Annotated[list[Reason], Meta(description="The values that weighed most, up to three.")]
    topics: Annotated[list[str], Meta(description="The same where topics decided.")]


class Ranking(TypedDict):
    """Candidates in order, best first."""

    user_id: str
    ranked_by: Annotated[
        Literal["preferences", "topics", "given"],
        Meta(description="`topics` without choices to go by; `given` with no topics either."),
    ]
    known_user: bool
    items: list[Ranked]
