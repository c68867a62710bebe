"""The API under /v1. Any worker answers for any user, by asking the owner."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping

import aiohttp
import msgspec
import orjson
from aiohttp import web

from tastedrift.engine.partition import Partition
from tastedrift.records import limits
from tastedrift.records.rankings import read_candidates
from tastedrift.records.refusals import Refusal
from tastedrift.settings import Settings
from tastedrift.web.access import check_access, refusal
from tastedrift.web.alerts import newest
from tastedrift.web.endpoints import DEFAULT_PERIODS, MOST_PERIODS, QUESTIONS
from tastedrift.web.overview import overview
from tastedrift.web.source import Source

_FORWARDED = "Tastedrift-Forwarded-By"  # the app's name, in hex; such a request goes no further
_PEER_SECONDS = 3
_UNREACHED = (
    "the owner, at {}, {}; workers on different machines each need `host` set and the same `token`"
)


class _Part(msgspec.Struct):
    """One worker's share of the overview."""

    partitions: list[int]
    counts: dict[str, int]
    event_time: int
    alerts: list[msgspec.Raw]


class Api:
    def __init__(self, app: web.Application, source: Source, settings: Settings) -> None:
        self._source, self._settings = source, settings
        app.cleanup_ctx.append(self._connect)
        app.router.add_get("/v1/overview", self._overview)
        app.router.add_get("/v1/{question:" + "|".join(QUESTIONS) + "}", self._about_a_user)
        app.router.add_post("/v1/rank", self._rank)
        app.router.add_get("/peer/overview", self._part)

    async def _connect(self, _: web.Application) -> AsyncIterator[None]:
        headers = {_FORWARDED: self._settings.app.encode().hex()}
        if self._settings.token:
            headers["Authorization"] = f"Bearer {self._settings.token}"
        timeout = aiohttp.ClientTimeout(total=_PEER_SECONDS)
        async with aiohttp.ClientSession(headers=headers, timeout=timeout) as self._peers:
            yield

    async def _about_a_user(self, request: web.Request) -> web.Response:
        elsewhere = self._admit(request)
        question = QUESTIONS[request.match_info["question"]]
        user, periods = _user(request), _periods(request) if question.takes_periods else 0
        if (url := self._owner(request, elsewhere, user)) is not None:
            return _json(*await self._ask(url, request.path, request.query))
        if (answer := question.answer(self._engine_of(user), user, periods)) is None:
            raise refusal(web.HTTPNotFound, "no such user")
        return _json(answer)

    async def _rank(self, request: web.Request) -> web.Response:
        elsewhere, user = self._admit(request), _user(request)
        try:
            candidates = read_candidates(body := await request.read())
        except web.HTTPRequestEntityTooLarge:
            raise refusal(web.HTTPBadRequest, f"over {limits.RECORD_BYTES:,} bytes") from None
        except Refusal as why:
            raise refusal(web.HTTPBadRequest, f'send {{"items": [ids]}}: {why}') from None
        if (url := self._owner(request, elsewhere, user)) is not None:
            return _json(*await self._ask(url, request.path, request.query, body))
        ranker = await self._source.ranker()
        return _json(orjson.dumps(ranker.rank(self._engine_of(user), user, candidates)))

    def _owner(self, request: web.Request, elsewhere: Mapping[int, str], user: str) -> str | None:
        """The URL of the user's worker, unless that is this one."""
        url = elsewhere.get(self._source.partition_of(user))
        if url is not None and _FORWARDED in request.headers:
            raise refusal(web.HTTPMisdirectedRequest, "this worker does not own that user")
        return url

    def _engine_of(self, user: str) -> Partition:
        if not (served := self._source.served().get(self._source.partition_of(user))):
            raise refusal(web.HTTPServiceUnavailable, "the user's partition is being restored")
        return served.lookups.at(user)

    async def _overview(self, request: web.Request) -> web.Response:
        elsewhere, parts = self._admit(request), [self._own_part()]
        health = self._source.health()
        wanted = sorted({*elsewhere, *health.partitions})
        asked = (self._ask(url, "/peer/overview", {}) for url in set(elsewhere.values()))
        for body, status in await asyncio.gather(*asked):
            if status != 200:
                return _json(body, status)
            parts.append(msgspec.json.decode(body, type=_Part))
        if sorted(number for part in parts for number in part.partitions) != wanted:
            raise refusal(web.HTTPServiceUnavailable, "a partition is being restored")
        counts: Counter[str] = Counter()
        for part in parts:
            counts.update(part.counts)
        alerts = newest(bytes(alert) for part in parts for alert in part.alerts)
        event_time = max(part.event_time for part in parts)
        return _json(
            orjson.dumps(
                overview(counts, event_time, alerts, self._settings, self._source.hot_topics())
            )
        )

    async def _part(self, request: web.Request) -> web.Response:
        self._admit(request)
        return _json(msgspec.json.encode(self._own_part()))

    def _own_part(self) -> _Part:
        served = self._source.served()
        counts: Counter[str] = Counter()
        for one in served.values():
            counts.update(one.counts)
        alerts = newest(alert for one in served.values() for alert in one.alerts.all())
        event_time = max((one.event_time for one in served.values()), default=0)
        return _Part(list(served), dict(counts), event_time, list(map(msgspec.Raw, alerts)))

    def _admit(self, request: web.Request) -> Mapping[int, str]:
        """Raises a refusal, or returns the owners of other workers' partitions."""
        check_access(request, self._settings)
        if request.headers.get(_FORWARDED) not in (None, self._peers.headers[_FORWARDED]):
            raise refusal(web.HTTPMisdirectedRequest, "this worker belongs to another app")
        if (elsewhere := self._source.elsewhere()) is None:
            raise refusal(web.HTTPServiceUnavailable, "the workers are rebalancing")
        return elsewhere

    async def _ask(
        self, url: str, path: str, query: Mapping[str, str], sent: bytes | None = None
    ) -> tuple[bytes, int]:
        if not url:  # Faust keeps owners by their URL, so of two with one URL it loses one
            why = "two workers have one address; give each its own `advertised_host` or `port`"
            raise refusal(web.HTTPServiceUnavailable, why)
        try:
            async with self._peers.request(
                "POST" if sent else "GET",
                url + path,
                params=query,
                data=sent,
                allow_redirects=False,
            ) as reply:
                body, ours = await reply.read(), reply.content_type == "application/json"
        except (aiohttp.ClientError, TimeoutError):
            why = _UNREACHED.format(url, "does not answer")
        else:
            if ours and reply.status in (200, 404, 503):
                return body, reply.status
            why = _UNREACHED.format(url, f"answers {reply.status}")
        raise refusal(web.HTTPServiceUnavailable, why)


def _user(request: web.Request) -> str:
    if not 0 < len(user := request.query.get("user", "")) <= limits.ID_LENGTH:
        why = f"give ?user= an id of 1 to {limits.ID_LENGTH} characters"
        raise refusal(web.HTTPBadRequest, why)
    return user


def _periods(request: web.Request) -> int:
    given = request.query.get("periods", str(DEFAULT_PERIODS))
    if not (given.isdecimal() and len(given) < 10 and 0 < int(given) <= MOST_PERIODS):
        raise refusal(web.HTTPBadRequest, f"periods must be a number from 1 to {MOST_PERIODS}")
    return int(given)


def _json(body: bytes, status: int = 200) -> web.Response:
    headers = {"Retry-After": "1"} if status == 503 else None
    return web.Response(body=body, status=status, content_type="application/json", headers=headers)
