"""Settings that say how input is read."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from tastedrift.records.setting import about

LogField = Literal[
    "user_id",
    "time",
    "item_id",
    "topics",
    "type",
    "rating",
    "text",
    "comment",
    "comment_level",
    "shown",
    "event_id",
]
ItemField = Literal["item_id", "topics", "title", "text", "attributes"]
PresetName = Literal["segment", "snowplow", "ga4", "cloudevents"]
TimeFormat = Literal["day-first", "month-first", "year-first", "epoch", "spreadsheet"]


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    """Input and formats"""

    rating_max: Annotated[float, about("The best rating.", gt=0, le=10**9)] = 5
    preset: Annotated[
        PresetName | None,
        about("Format of a log or an input topic: `segment`, `snowplow`, `ga4` or `cloudevents`."),
    ] = None
    fields: Annotated[
        dict[LogField, str | tuple[str, ...]],
        about('Where each field of an interaction is, as in `{ user_id = "customer.id" }`.'),
    ] = field(default_factory=dict)
    event_types: Annotated[
        tuple[str, ...], about("If set, records of any other `type` but `forget` are passed over.")
    ] = ()
    item_preset: Annotated[
        Literal["debezium"] | None, about("Format of a catalog or the items topic: `debezium`.")
    ] = None
    item_fields: Annotated[
        dict[ItemField, str | tuple[str, ...]],
        about('Where each field of an item is, as in `{ topics = "aisle > shelf" }`.'),
    ] = field(default_factory=dict)
    catalog_has_topics: Annotated[
        bool,
        about(
            "A log's column such as `category` is then not taken for its items' topics. "
            "A `--catalog` with topics sets it."
        ),
    ] = False
    topic_separator: Annotated[
        str, about("What stands between several topics in one text. Unset: a vertical bar.")
    ] = ""
    time_format: Annotated[
        TimeFormat | None,
        about(
            "For `01/02/03`: `day-first`, `month-first` or `year-first`. "
            "For `45000`: `epoch` or `spreadsheet`. Unset: as a file's whole column shows."
        ),
    ] = None
    encoding: Annotated[str, about("Of text files, such as `cp1252`. Unset: UTF-8.")] = ""
    sheet: Annotated[str, about("The log's sheet, in a workbook where several could be.")] = ""
    registry_url: Annotated[str, about("A schema registry with Confluent's API.")] = ""
    registry_username: Annotated[str, about("Its user name or API key.")] = ""
    registry_password: Annotated[str, about("Its password.")] = field(default="", repr=False)
    registry_ca_file: Annotated[str, about("Authorities to trust for it, in PEM.")] = ""
    output_format: Annotated[
        Literal["json", "avro", "json-schema"],
        about("Of profiles, events and alerts: `json`, or by the registry `avro`, `json-schema`."),
    ] = "json"
