"""/health, /ready and /metrics."""

from dataclasses import asdict

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from tastedrift.settings import Settings
from tastedrift.web.metrics import Metrics
from tastedrift.web.source import Source


def add_routes(app: web.Application, metrics: Metrics, source: Source, settings: Settings) -> None:
    check = source.health

    async def health(_: web.Request) -> web.Response:
        found = check()
        return web.json_response(asdict(found), status=503 if found.problem else 200)

    async def ready(_: web.Request) -> web.Response:
        found = check()
        return web.json_response(asdict(found), status=200 if found.ready else 503)

    app.router.add_get("/health", health)
    app.router.add_get("/ready", ready)
    app.router.add_get("/metrics", make_aiohttp_handler(metrics.registry))
