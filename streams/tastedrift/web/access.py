"""Who may see users' data, and how a request is refused."""

from hmac import compare_digest

import orjson
from aiohttp import web

from tastedrift.worker_settings import WebSettings, is_loopback


def refusal(kind: type[web.HTTPError], why: str) -> web.HTTPError:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(kind.status_code)
    text = orjson.dumps({"error": why}).decode()
    return kind(text=text, content_type="application/json", headers=headers)


def check_access(request: web.Request, settings: WebSettings) -> None:
    """Raises the refusal."""
    if settings.token:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        right = given.isascii() and compare_digest(given, settings.token)
        if scheme.lower() != "bearer" or not right:
            raise refusal(web.HTTPUnauthorized, "users' data needs the workers' token")
    elif not is_loopback(settings.host):
        raise refusal(
            web.HTTPForbidden,
            "this worker listens beyond loopback, so it shows users' data only if it is started "
            "with TASTEDRIFT_TOKEN",
        )
    # A web page can point its own name at 127.0.0.1, and would then be let in as a local caller.
    elif not is_loopback(name := _host_name(request)) and name != settings.advertised_host:
        raise refusal(
            web.HTTPForbidden,
            "without TASTEDRIFT_TOKEN, this worker answers only to localhost or a loopback address",
        )


def _host_name(request: web.Request) -> str:
    try:
        return request.url.host or "?"
    except ValueError:
        return "?"
