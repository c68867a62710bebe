"""Everything that a worker serves."""

from dataclasses import asdict

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from tastedrift.settings import Settings
from tastedrift.web import pages
from tastedrift.web.api import Api
from tastedrift.web.metrics import Metrics
from tastedrift.web.openapi import document
from tastedrift.web.source import Source


def add_routes(app: web.Application, metrics: Metrics, source: Source, settings: Settings) -> None:
    async def health(_: web.Request) -> web.Response:
        found = source.health()
        return web.json_response(asdict(found), status=503 if found.problem else 200)

    async def ready(_: web.Request) -> web.Response:
        found = source.health()
        return web.json_response(asdict(found), status=200 if found.ready else 503)

    async def explorer(_: web.Request) -> web.Response:
        page = pages.explorer(settings.app, settings.label_names)
        return web.Response(body=page, content_type="text/html", charset="utf-8")

    async def chart_library(_: web.Request) -> web.FileResponse:
        return web.FileResponse(pages.chart_library(), headers={"Cache-Control": "no-cache"})

    async def openapi(_: web.Request) -> web.Response:
        return web.json_response(document())

    app.router.add_get("/health", health)
    app.router.add_get("/ready", ready)
    app.router.add_get("/metrics", make_aiohttp_handler(metrics.registry))
    app.router.add_get("/", explorer)
    app.router.add_get("/plotly.js", chart_library)
    app.router.add_get("/openapi.json", openapi)
    app.on_response_prepare.append(_protect)
    Api(app, source, settings)


async def _protect(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.update({"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"})
