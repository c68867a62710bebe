"""One set of connection settings, in the words of each of the two Kafka clients."""

import ssl
from typing import Any

from confluent_kafka import KafkaException

from tastedrift.errors import TastedriftError
from tastedrift.settings import Settings

TIMEOUT = 15.0


def confluent_config(settings: Settings, extra: dict[str, Any] | None = None) -> dict[str, Any]:
    protocol = _protocol(settings)
    config: dict[str, Any] = {
        "bootstrap.servers": settings.brokers,
        "client.id": settings.app,
        "security.protocol": protocol,
        "allow.auto.create.topics": False,
        "socket.nagle.disable": True,
        "reconnect.backoff.max.ms": 1_000,
        "enable.metrics.push": False,
        "log_level": 0,  # errors reach us as exceptions; librdkafka would also print them
    }
    if "SASL" in protocol:
        config["sasl.mechanism"] = settings.sasl_mechanism
        config["sasl.username"] = settings.sasl_username
        config["sasl.password"] = settings.sasl_password
    if "SSL" in protocol:
        files = {
            "ssl.ca.location": settings.ssl_ca_file,
            "ssl.certificate.location": settings.ssl_certificate_file,
            "ssl.key.location": settings.ssl_key_file or settings.ssl_certificate_file,
            "ssl.key.password": settings.ssl_key_password,
        }
        config |= {name: value for name, value in files.items() if value}
    return config | (extra or {})


def producer_config(settings: Settings, extra: dict[str, Any] | None = None) -> dict[str, Any]:
    shared = {
        "enable.idempotence": True,
        "partitioner": "murmur2_random",
        "compression.type": "lz4",
        "linger.ms": 100,
        "batch.num.messages": 100_000,
        "message.max.bytes": 1_040_000,
    }
    return confluent_config(settings, shared | (extra or {}))


def aiokafka_options(settings: Settings) -> dict[str, Any]:
    protocol = _protocol(settings)
    options: dict[str, Any] = {
        "bootstrap_servers": [server.strip() for server in settings.brokers.split(",")],
        "client_id": settings.app,
        "security_protocol": protocol,
    }
    if "SASL" in protocol:
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = settings.sasl_password
    if "SSL" in protocol:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file or None)
        if settings.ssl_certificate_file:
            key_file = settings.ssl_key_file or None
            context.load_cert_chain(
                settings.ssl_certificate_file, key_file, settings.ssl_key_password
            )
        options["ssl_context"] = context
    return options


def cause(error: KafkaException) -> str:
    return str(error.args[0].str())


def is_hopeless(error: KafkaException) -> bool:
    """Whether trying again cannot help."""
    return any(word in error.args[0].name() for word in ("AUTH", "TOO_LARGE", "INVALID_RECORD"))


def _protocol(settings: Settings) -> str:
    tls = "SSL" if settings.ssl_ca_file or settings.ssl_certificate_file else "PLAINTEXT"
    protocol = settings.security_protocol or ("SASL_SSL" if settings.sasl_username else tls)
    if "SASL" in protocol and not (settings.sasl_username and settings.sasl_password):
        raise TastedriftError(f"{protocol} needs the settings sasl_username and sasl_password")
    return protocol
