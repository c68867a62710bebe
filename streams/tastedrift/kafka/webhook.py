"""Posting alerts to a URL, signed as the Standard Webhooks specification says."""

import base64
import hashlib
import hmac
import logging
import random
import time
import urllib.request
from http.client import HTTPException, InvalidURL
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

import orjson

from tastedrift.errors import TastedriftError
from tastedrift.records.outputs import DriftAlert

_log = logging.getLogger("tastedrift")
_SECRET_PREFIX = "whsec_"
_TIMEOUT = 15
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 300.0
_TRY_LATER = (408, 425, 429)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and its 200 would pass for a delivery."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Webhook:
    """Raises TastedriftError for a bad URL or secret. Messages leave out the URL's path."""

    def __init__(self, url: str, secret: str) -> None:
        self._url, self._host, self._key = url, _host_of(url), _key_of(secret)
        self._opener = urllib.request.build_opener(_NoRedirects)

    @property
    def group(self) -> str:
        """Each URL has its own place in the topic."""
        return f"webhook-{hashlib.sha256(self._url.encode()).hexdigest()[:16]}"

    def deliver(self, alert: DriftAlert) -> None:
        """Returns once the receiver has answered 2xx, however long that takes.

        Raises TastedriftError for an answer that trying again would not change.
        """
        wait = _FIRST_WAIT
        while True:
            asked = ""
            try:
                with self._opener.open(self._request(alert), timeout=_TIMEOUT):
                    return
            except HTTPError as answer:
                answer.close()
                why, asked = f"answered {answer.code}", answer.headers.get("Retry-After", "")
                if answer.code < 500 and answer.code not in _TRY_LATER:
                    raise TastedriftError(
                        f"{self._host} {why} to alert {alert['id']}, which will come first when "
                        "you run this again; check the URL and the secret"
                    ) from None
            except (InvalidURL, ValueError):
                raise TastedriftError(f"cannot post alert {alert['id']} to this URL") from None
            except (OSError, HTTPException) as error:
                why = f"failed: {getattr(error, 'reason', error)!r}"
            least = float(asked) if asked.isdecimal() else 0.0
            pause = min(max(wait * random.uniform(0.8, 1.2), least), _LONGEST_WAIT)
            _log.warning("%s %s; trying again in %.1f s", self._host, why, pause)
            time.sleep(pause)
            wait = min(2 * wait, _LONGEST_WAIT)

    def _request(self, alert: DriftAlert) -> urllib.request.Request:
        body, now = orjson.dumps(alert), str(int(time.time()))
        signature = hmac.digest(self._key, f"{alert['id']}.{now}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "user-agent": "tastedrift",
            "webhook-id": alert["id"],
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        return urllib.request.Request(self._url, body, headers)


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        plain = url.isascii() and url.isprintable() and " " not in url and not parts.username
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc
    except ValueError:
        pass
    raise TastedriftError("--webhook needs an http or https URL, in ASCII and with no login in it")


def _key_of(secret: str) -> bytes:
    key = secret.encode()
    if secret.startswith(_SECRET_PREFIX):
        try:
            key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
        except ValueError:
            raise TastedriftError(f"webhook_secret must be base64 after {_SECRET_PREFIX}") from None
    if not key:
        raise TastedriftError(
            "a webhook is signed with a secret that its receiver knows too; make one with "
            "export TASTEDRIFT_WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)"
        )
    return key
