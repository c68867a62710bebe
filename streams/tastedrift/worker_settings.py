"""Settings of a running app: its Kafka cluster, its workers and their HTTP server."""

import socket
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Annotated, Literal

import msgspec

from tastedrift.records.setting import Duration, about


@dataclass(frozen=True, kw_only=True)
class ClusterSettings:
    """The Kafka cluster"""

    brokers: Annotated[str, about("Bootstrap servers, as `host:port,host:port`.", min_length=1)] = (
        "127.0.0.1:9092"
    )
    app: Annotated[
        str,
        about("The consumer group, and the prefix of every topic.", pattern=r"^[\w.-]{1,200}$"),
    ] = "tastedrift"
    input_topics: Annotated[
        tuple[str, ...], about("Existing topics to read as interactions too, through the mapping.")
    ] = ()
    items_topic: Annotated[str, about("An existing topic to read as items too.")] = ""
    partitions: Annotated[
        Annotated[int, msgspec.Meta(ge=1, le=4_096)] | None,
        about("Partitions of each topic. Unset: as the topics have, or 8 for a new app."),
    ] = None
    replication: Annotated[
        Annotated[int, msgspec.Meta(ge=1, le=32_767)] | None,
        about("Replicas of new topics. Unset: 3, or one on each broker if there are fewer."),
    ] = None
    security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None,
        about("Unset: `SASL_SSL` with a user name, `SSL` with a TLS file, else `PLAINTEXT`."),
    ] = None
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"],
        about("`PLAIN`, `SCRAM-SHA-256` or `SCRAM-SHA-512`."),
    ] = "PLAIN"
    sasl_username: Annotated[str, about("SASL user name.")] = ""
    sasl_password: Annotated[str, about("SASL password.")] = field(default="", repr=False)
    ssl_ca_file: Annotated[str, about("Authorities to trust, in PEM. Unset: the system's.")] = ""
    ssl_certificate_file: Annotated[str, about("Client certificate, in PEM.")] = ""
    ssl_key_file: Annotated[str, about("Its private key, in PEM.")] = ""
    ssl_key_password: Annotated[str, about("The key's password.")] = field(default="", repr=False)


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    """The worker"""

    state: Annotated[str, about("Folder of this worker's RocksDB files.", min_length=1)] = (
        "tastedrift-state"
    )
    standbys: Annotated[
        int, about("Other workers that keep a live copy of each partition.", ge=0)
    ] = 1
    commit_interval: Annotated[
        Duration, about("The longest that input waits for more to join its transaction.")
    ] = "100ms"
    session_timeout: Annotated[
        Duration, about("How long a dead worker keeps its partitions. Brokers demand 6s or more.")
    ] = "8s"
    source_idle_after: Annotated[
        Duration, about("How long a quiet source holds back a partition's time.")
    ] = "30s"
    give_up_after: Annotated[
        Duration, about("A worker that makes no progress for this long exits with the cause.")
    ] = "2m"
    log_level: Annotated[
        Literal["debug", "info", "warning"],
        about("`warning`, `info`, or `debug`, which adds what Faust and aiokafka report."),
    ] = "info"
    skip_lost_input: Annotated[
        bool, about("Go on although input was deleted before it was read.")
    ] = False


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
