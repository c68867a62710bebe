"""Every setting, and how they are read: defaults, then a TOML file, variables and options."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin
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
from tastedrift.worker_settings import ClusterSettings, WebSettings, WorkerSettings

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
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        _refuse_unknown(values)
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


def _refuse_unknown(names: Iterable[str], source: str = "") -> None:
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
