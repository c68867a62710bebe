"""Asking a worker's API."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode


def ask(worker, question, headers=None, **query):
    """The status, and the answer's JSON."""
    with closing(HTTPConnection("127.0.0.1", worker.port, timeout=20)) as connection:
        connection.request("GET", f"/v1/{question}?{urlencode(query)}", headers=headers or {})
        reply = connection.getresponse()
        assert (reply.status == 503) == (reply.getheader("Retry-After") is not None)
        assert reply.getheader("Cache-Control") == "no-store"
        return reply.status, json.load(reply)


def answer(worker, question, headers=None, **query):
    status, found = ask(worker, question, headers, **query)
    assert status == 200, found
    return found


def url_of(worker):
    return f"http://127.0.0.1:{worker.port}/"
