"""One user's records, from a worker or from the folder that `run` wrote."""

from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import orjson

from tastedrift.errors import TastedriftError

_PATIENCE_SECONDS = 15  # enough for a rebalance


def from_worker(url: str, token: str, user: str, periods: int | None) -> dict[str, Any]:
    if not url.startswith(("http://", "https://")):
        url = f"http://{url}"
    found = {name: _ask(url, token, name, user=user) for name in ("profile", "alerts")}
    if periods:
        found["interests"] = _ask(url, token, "interests", user=user, periods=periods)
    return found


def from_results(folder: Path, user: str) -> dict[str, Any]:
    if not (folder / "profiles.jsonl").exists():
        raise TastedriftError(f"{folder} has no profiles.jsonl; name a folder of JSON from `run`")
    if not (profile := next(_records_of(user, folder / "profiles.jsonl"), None)):
        raise TastedriftError(f"no such user in {folder}: {user!r}")
    alerts = list(_records_of(user, folder / "drift-alerts.jsonl"))
    return {"profile": profile, "alerts": alerts[::-1]}


def _ask(url: str, token: str, question: str, **query: str | int) -> Any:
    deadline = monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            status, body = _get(f"{url.rstrip('/')}/v1/{question}?{urlencode(query)}", token)
            answer = orjson.loads(body)
            if status == 200:
                return answer
            why = str(answer["error"])
        except (orjson.JSONDecodeError, KeyError, TypeError, HTTPException):
            raise TastedriftError(f"what answers at {url} is no tastedrift worker") from None
        except (OSError, ValueError) as error:
            raise TastedriftError(
                f"no worker answers at {url} ({getattr(error, 'reason', error)}); "
                "name one with --url, or a folder from `run` with --results"
            ) from None
        if status != 503 or monotonic() > deadline:
            hint = {401: "; set TASTEDRIFT_TOKEN", 404: f": {query['user']!r}"}.get(status, "")
            raise TastedriftError(why + hint)
        sleep(0.5)


def _get(url: str, token: str) -> tuple[int, bytes]:
    """Neither a proxy nor a redirect gets to see the token."""
    request = Request(url)
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=10) as reply:
            return reply.status, reply.read()
    except HTTPError as refusal:
        return refusal.code, refusal.read()


def _records_of(user: str, path: Path) -> Iterator[Any]:
    mark = orjson.dumps(user)
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if mark in line and (record := orjson.loads(line))["user_id"] == user:
                    yield record
            except (orjson.JSONDecodeError, KeyError, TypeError):
                raise TastedriftError(f"{path}, line {number}, is not as `run` wrote it") from None
