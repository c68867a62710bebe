"""Every setting, and how they are read: defaults, then a TOML file, variables and options."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from tastedrift.errors import TastedriftError
from tastedrift.models.alerts.settings import AlertSettings
from tastedrift.models.lifecycle.settings import LifecycleSettings
from tastedrift.models.preferences.settings import PreferenceSettings
from tastedrift.models.text_settings import AGREED, TextSettings
from tastedrift.models.tree.settings import TreeSettings
from tastedrift.records import limits
from tastedrift.records.setting import Duration, about
from tastedrift.records.settings import InputSettings
from tastedrift.records.times import parse_duration
from tastedrift.web_settings import WebSettings

VARIABLE_PREFIX = "TASTEDRIFT_"


@dataclass(frozen=True, kw_only=True)
class UserSettings:
    """Users"""

    event_id_window: Annotated[
        int,
        about(
            "A repeat of one of a user's last so many ids is dropped.", ge=1, le=limits.EVENT_IDS
        ),
    ] = 5_000
    expire_after: Annotated[
        Duration, about("Delete users idle for this long, in event time. 0 keeps them.")
    ] = 0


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
class Settings(
    WebSettings,
    WorkerSettings,
    ClusterSettings,
    UserSettings,
    PreferenceSettings,
    TextSettings,
    AlertSettings,
    LifecycleSettings,
    TreeSettings,
    InputSettings,
):
    """All settings, checked. Raises TastedriftError, naming the setting, for a bad value."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = _checked(setting.name, setting.type, getattr(self, setting.name))
            object.__setattr__(self, setting.name, value)
        self.check_preferences()
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise TastedriftError(
                f"setting timezone: {self.timezone!r} is no IANA zone such as Europe/Berlin"
            ) from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def state_shapers(self) -> dict[str, Any]:
        """The settings that give stored state its meaning."""
        shapers = {name: getattr(self, name) for name in _shaper_names()}
        return shapers if self.period == "transaction" else shapers | {"period_size": None}

    def agreement(self) -> dict[str, Any]:
        """What all workers of an app must have in common."""
        inputs = {"input_topics": sorted(self.input_topics), "items_topic": self.items_topic}
        alerts = {
            "model": self.model_id,
            "false_alerts_per_1000": float(self.false_alerts_per_1000),
        }
        text = {name: getattr(self, name) for name in AGREED} | {"topic_list": [*self.topic_list]}
        return self.state_shapers() | alerts | inputs | text

    def check_against(self, stored: Mapping[str, Any]) -> None:
        """Refuse to go on if state that was shaped by `stored` settings would be misread."""
        ours = self.state_shapers()
        for name, value in stored.items():
            if ours.get(name, value) != value:
                raise TastedriftError(
                    f"the stored state was built with {name} = {value!r}, not {ours[name]!r}; "
                    f"set {name} back, or replay the history into a new --app"
                )

    @classmethod
    def of(cls, values: Mapping[str, Any], source: str = "") -> "Settings":
        _refuse_unknown(values, source)
        return cls(**values)

    @classmethod
    def load(cls, config: str | Path | None = None, **options: Any) -> "Settings":
        """As the commands read them: `options` beat variables, which beat the `config` file."""
        given = {name: value for name, value in options.items() if value is not None}
        return cls.of((_read_toml(Path(config)) if config else {}) | _read_variables() | given)


def _checked(name: str, annotation: Any, value: Any) -> Any:
    try:
        value = msgspec.convert(value, annotation, strict=False)
        if get_args(annotation)[0] == Duration:
            parse_duration(value)
    except (msgspec.ValidationError, ValueError) as error:
        meta = get_args(annotation)[1]
        raise TastedriftError(f"setting {name}: {error}. {meta.description}") from None
    return value


@cache
def _shaper_names() -> list[str]:
    return [f.name for f in fields(Settings) if get_args(f.type)[1].extra["shapes_state"]]


def _refuse_unknown(names: Iterable[str], source: str) -> None:
    known = [setting.name for setting in fields(Settings)]
    for name in names:
        if name not in known:
            hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, known, 1))
            raise TastedriftError(f"{source}unknown setting {name!r}{hint}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TastedriftError(f"{path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TastedriftError(f"{path} is not TOML in UTF-8: {error}") from None
    _refuse_unknown(values, f"{path}: ")
    return values


def _read_variables() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for setting in fields(Settings):
        if text := os.environ.get(VARIABLE_PREFIX + setting.name.upper()):
            values[setting.name] = text
            if (container := get_origin(get_args(setting.type)[0])) in (tuple, dict):
                if container is tuple and not text.startswith("["):
                    values[setting.name] = [part.strip() for part in text.split(",")]
                    continue
                with suppress(msgspec.DecodeError):  # the check of the text will name the setting
                    values[setting.name] = msgspec.json.decode(text)
    return values
