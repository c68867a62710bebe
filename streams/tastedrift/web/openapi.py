"""The HTTP API as an OpenAPI document."""

from importlib.metadata import version
from typing import Any, TypedDict

import msgspec

from tastedrift.records import limits
from tastedrift.records.rankings import Candidates, Ranking
from tastedrift.web.endpoints import DEFAULT_PERIODS, MOST_PERIODS, QUESTIONS
from tastedrift.web.overview import Overview
from tastedrift.web.source import Health

_USER = {
    "name": "user",
    "in": "query",
    "required": True,
    "schema": {"type": "string", "minLength": 1, "maxLength": limits.ID_LENGTH},
}
_PERIODS = {
    "name": "periods",
    "in": "query",
    "description": "Counted back from the user's latest period.",
    "schema": {
        "type": "integer",
        "minimum": 1,
        "maximum": MOST_PERIODS,
        "default": DEFAULT_PERIODS,
    },
}
_GUARDED = {
    "401": "The worker has a token, and the request does not.",
    "403": "The worker has no token, and it or the request is not on loopback.",
    "503": "A rebalance or a recovery is under way, or the owner does not answer. Try again.",
}
_OF_A_USER = {"400": "A parameter is wrong.", "404": "Unknown, forgotten or expired."} | _GUARDED
_PROBES = {
    "/health": "Fails when the worker is stuck.",
    "/ready": "Fails also during a rebalance, and while a partition is restored.",
}


class Error(TypedDict):
    error: str


def document() -> dict[str, Any]:
    shapes = [
        Error,
        Health,
        Overview,
        Candidates,
        Ranking,
        *(question.shape for question in QUESTIONS.values()),
    ]
    (error, health, overview, candidates, ranking, *answers), schemas = (
        msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    )

    def guarded(summary: str, answer: Any, refusals: dict[str, str]) -> dict[str, Any]:
        replies = {status: _reply(why, error) for status, why in refusals.items()}
        return {
            "summary": summary,
            "security": [{}, {"token": []}],
            "responses": {"200": _reply("As of the last commit.", answer)} | replies,
        }

    operations = {
        f"/v1/{name}": guarded(question.summary, answer, _OF_A_USER)
        | {"parameters": [_USER, _PERIODS] if question.takes_periods else [_USER]}
        for (name, question), answer in zip(QUESTIONS.items(), answers, strict=True)
    }
    summary = "Totals, the latest alerts, and the topics that rise and fall in them."
    operations["/v1/overview"] = guarded(summary, overview, _GUARDED)
    for path, summary in _PROBES.items():
        replies = {"200": _reply("Passes.", health), "503": _reply("Fails.", health)}
        operations[path] = {"summary": summary, "responses": replies}
    text = _reply("In Prometheus's text format.", {"type": "string"}, "text/plain")
    operations["/metrics"] = {"summary": "This worker's metrics.", "responses": {"200": text}}
    rank = guarded("Items in a user's order.", ranking, {"400": _OF_A_USER["400"]} | _GUARDED) | {
        "operationId": "rank",
        "parameters": [_USER],
        "requestBody": _reply("The candidates.", candidates) | {"required": True},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "tastedrift", "version": version("tastedrift")},
        "paths": {
            path: {"get": {"operationId": path.rpartition("/")[2]} | operation}
            for path, operation in operations.items()
        }
        | {"/v1/rank": {"post": rank}},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _reply(description: str, schema: Any, media: str = "application/json") -> dict[str, Any]:
    return {"description": description, "content": {media: {"schema": schema}}}
