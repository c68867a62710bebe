"""Settings of the worker's HTTP server."""

import socket
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Annotated

from tastedrift.records.setting import about


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    """HTTP"""

    host: Annotated[str, about("Address that HTTP listens on.", min_length=1)] = "127.0.0.1"
    port: Annotated[int, about("Its port; 0 takes a free one.", ge=0, le=65_535)] = 6066
    advertised_host: Annotated[
        str,
        about(
            "The name by which other workers reach this one. Unset: `host`, or the machine's name "
            "if that is `0.0.0.0` or `::`.",
            pattern=r"^[\w.:-]*$",
        ),
    ] = ""
    token: Annotated[
        str,
        about(
            "The bearer token that users' data needs: 16 or more letters, digits or `._~+/=-`. "
            "Unset: it is served only if `host` is loopback.",
            pattern=r"^([A-Za-z0-9._~+/=-]{16,})?\Z",
        ),
    ] = field(default="", repr=False)

    def url(self, port: int) -> str:
        """Where others reach a worker that has these settings and listens on `port`."""
        everywhere = self.host in ("0.0.0.0", "::")
        name = self.advertised_host or (socket.gethostname() if everywhere else self.host)
        return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
