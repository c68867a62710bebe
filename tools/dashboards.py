"""deploy/grafana/dashboards/, built with Grafana's Foundation SDK."""

from itertools import count
from typing import Any

from grafana_foundation_sdk.builders import (
    bargauge,
    common,
    dashboard,
    prometheus,
    stat,
    timeseries,
)
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as kinds
from grafana_foundation_sdk.models import dashboard as models

from tastedrift.web.alerts import RECENT
from tastedrift.web.metric_list import PREFIX

_PROMETHEUS = models.DataSourceRef(type_val="prometheus", uid="prometheus")
_APPLIED = 'outcome=~"in_order|out_of_order|late"'
_LATE = 'outcome="late"'


def generate() -> dict[str, str]:
    encoder = JSONEncoder(sort_keys=True, indent=2)
    return {
        f"deploy/grafana/dashboards/{name}.json": encoder.encode(board.build()) + "\n"
        for name, board in (("operations", _operations()), ("interests", _interests()))
    }


def _operations() -> dashboard.Dashboard:
    def latency(quantile: float) -> str:
        return _quantile(quantile, "commit_latency_seconds")

    refused = f"sum({_rate('dead_letters_total')})"
    share_refused = f"{refused} / clamp_min({refused} + sum({_rate('events_total')}), 1e-9)"
    not_ready = f'count(up{{job="$job"}}) - (sum({_of("ready")}) or vector(0))'
    event_time = f"max by (partition) ({_of('event_time_seconds')})"
    cpu = 'rate(process_cpu_seconds_total{job="$job"}[$__rate_interval])'
    lag = {"{{partition}}": f"max by (partition) ({_of('lag_records')})"}
    return _board(
        "Operations",
        {
            "At a glance": [
                _figure("Workers not ready", not_ready, "Down, stuck, or recovering.", red=1),
                _figure("Events a second", f"sum({_rate('events_total')})"),
                _figure(
                    "Behind by",
                    f"max({_of('lag_seconds')})",
                    "The oldest input that waits.",
                    "s",
                    red=60,
                ),
                _figure("Input to commit", latency(0.99), "The 99th percentile.", "s", red=5),
                _figure(
                    "Refused", share_refused, "Dead letters in the input.", "percentunit", red=0.01
                ),
                _figure(
                    "Rules firing",
                    'count(ALERTS{job="$job", alertstate="firing"}) or vector(0)',
                    "Prometheus's Alerts page says what to do.",
                    red=1,
                ),
            ],
            "Input": [
                _graph("Events by outcome", _rates("events_total", "outcome"), "cps", stacked=True),
                _graph(
                    "Dead letters by reason",
                    _rates("dead_letters_total", "reason"),
                    "cps",
                    stacked=True,
                ),
                _graph(
                    "Late, moved and passed over",
                    {
                        "late": f"sum({_rate('events_total', _LATE)})",
                        "moved": f"sum({_rate('moved_records_total')})",
                        "passed over": f"sum({_rate('passed_over_records_total')})",
                    },
                    "cps",
                ),
            ],
            "Keeping up": [
                _graph("Lag in records, by partition", lag, stacked=True),
                _graph(
                    "Lag in time, by partition",
                    {"{{partition}}": f"max by (partition) ({_of('lag_seconds')})"},
                    "s",
                ),
                _graph(
                    "Event time behind the clock",
                    {"{{partition}}": f"time() - {event_time}"},
                    "s",
                ),
            ],
            "Commits": [
                _graph("Input to commit", {"median": latency(0.5), "99%": latency(0.99)}, "s"),
                _graph(
                    "Records in a transaction",
                    {
                        "median": _quantile(0.5, "batch_records"),
                        "99%": _quantile(0.99, "batch_records"),
                    },
                ),
                _graph("Transactions", _rates("transactions_total", "outcome"), "cps"),
            ],
            "The group": [
                _graph("Partitions by phase", _sums("partitions", "phase"), stacked=True),
                _graph(
                    "Rebalances and restarts",
                    {
                        "rebalances": f"max({_increase('rebalances_total')})",
                        "restarts": f"sum({_increase('restarts_total')})",
                    },
                ),
                _graph(
                    "Recovery",
                    {
                        "records left": f"sum({_of('recovery_remaining_records')})",
                        "applied a second": f"sum({_rate('restored_records_total')})",
                    },
                ),
            ],
            "Workers": [
                _graph(
                    "CPU, in cores",
                    {"{{instance}}": cpu},
                ),
                _graph(
                    "Memory", {"{{instance}}": 'process_resident_memory_bytes{job="$job"}'}, "bytes"
                ),
                _graph("State on disk", _sums("state_bytes", "instance"), "bytes"),
            ],
        },
    )


def _interests() -> dashboard.Dashboard:
    def turning(direction: str) -> str:
        selected = _of("turning_users", f'direction="{direction}"')
        return f"sort_desc(topk(10, sum by (topic) ({selected})))"

    applied = _of("events_total", _APPLIED)
    alerts, events = _rate("drift_alerts_total"), _rate("events_total", _APPLIED)
    latest = f"Users, in each worker's latest {RECENT} alerts."
    return _board(
        "Interests",
        {
            "At a glance": [
                _figure("Users", f"sum({_of('users')})"),
                _figure(
                    "Events",
                    f"sum(increase({applied}[$__range]))",
                    "In the time shown.",
                ),
                _figure(
                    "Alerts",
                    f"sum(increase({_of('drift_alerts_total')}[$__range]))",
                    "In the time shown.",
                ),
                _figure(
                    "Latest event",
                    f"1000 * max({_of('event_time_seconds')})",
                    unit="dateTimeAsLocalNoDateIfToday",
                ),
            ],
            "Topics": [
                _ranking("Turning to", turning("rising"), latest, "green"),
                _ranking("Turning away from", turning("falling"), latest, "orange"),
                _ranking(
                    "Hot topics",
                    f"sort_desc(max by (word) ({_of('hot_topic_texts')}))",
                    "Texts of the latest period, for words that rise among all users.",
                    "red",
                    "word",
                ),
            ],
            "Changes of taste": [
                _graph(
                    "Alerts per 1,000 events",
                    {
                        "raised": f"1000 * sum({alerts}) / sum({events})",
                        "allowed by chance": f"1000 * max({_of('calibrated_alert_ratio')})",
                    },
                ),
                _graph("Users turning to each topic", {"{{topic}}": turning("rising")}),
            ],
            "Models": [
                _graph("Users' topics by stage", _sums("lifecycle_topics", "stage"), stacked=True),
                _graph("Drift events by kind", _rates("drift_events_total", "kind"), "cps"),
            ],
        },
    )


def _of(metric: str, *matchers: str) -> str:
    return PREFIX + metric + "{" + ", ".join(['job="$job"', *matchers]) + "}"


def _rate(metric: str, *matchers: str) -> str:
    return f"rate({_of(metric, *matchers)}[$__rate_interval])"


def _increase(metric: str) -> str:
    return f"increase({_of(metric)}[$__rate_interval])"


def _rates(metric: str, label: str) -> dict[str, str]:
    return {"{{" + label + "}}": f"sum by ({label}) ({_rate(metric)})"}


def _sums(metric: str, label: str) -> dict[str, str]:
    return {"{{" + label + "}}": f"sum by ({label}) ({_of(metric)})"}


def _quantile(quantile: float, metric: str) -> str:
    return f"histogram_quantile({quantile}, sum by (le) ({_rate(metric + '_bucket')}))"


def _board(title: str, rows: dict[str, list[Any]]) -> dashboard.Dashboard:
    app = dashboard.QueryVariable("job").label("App").datasource(_PROMETHEUS)
    app.query(f"label_values({PREFIX}ready, job)").refresh(models.VariableRefresh.ON_DASHBOARD_LOAD)
    link = dashboard.DashboardLink("tastedrift").type(models.DashboardLinkType.DASHBOARDS)
    board = (
        dashboard.Dashboard(title)
        .uid(f"tastedrift-{title.lower()}")
        .tags(["tastedrift"])
        .time("now-30m", "now")
        .refresh("10s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .with_variable(app)
        .link(link.tags(["tastedrift"]).keep_time(True).include_vars(True))
    )
    ids = count(1)
    for name, panels in rows.items():
        board.with_row(dashboard.Row(name).id(next(ids)))
        for panel in panels:
            board.with_panel(panel.id(next(ids)).datasource(_PROMETHEUS).span(24 // len(panels)))
    return board


def _figure(
    title: str, query: str, about: str = "", unit: str = "short", red: float | None = None
) -> stat.Panel:
    steps = [models.Threshold(None, "text" if red is None else "green")]
    steps += [] if red is None else [models.Threshold(red, "red")]
    mode = kinds.BigValueColorMode.NONE if red is None else kinds.BigValueColorMode.BACKGROUND
    return (
        stat.Panel()
        .title(title)
        .description(about)
        .height(4)
        .unit(unit)
        .color_mode(mode)
        .graph_mode(kinds.BigValueGraphMode.NONE)
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
    )


def _graph(
    title: str, queries: dict[str, str], unit: str = "short", stacked: bool = False
) -> timeseries.Panel:
    """`queries` are under their legends."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(kinds.LegendDisplayMode.LIST)
    tooltip = common.VizTooltipOptions().mode(kinds.TooltipDisplayMode.MULTI)
    stacking = kinds.StackingMode.NORMAL if stacked else kinds.StackingMode.NONE
    panel = (
        timeseries.Panel()
        .title(title)
        .height(8)
        .unit(unit)
        .min(0)
        .fill_opacity(30 if stacked else 0)
        .stacking(common.StackingConfig().mode(stacking))
        .legend(legend.placement(kinds.LegendPlacement.BOTTOM))
        .tooltip(tooltip.sort(kinds.SortOrder.DESCENDING))
    )
    for letter, (name, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).expr(query).legend_format(name))
    return panel


def _ranking(
    title: str, query: str, about: str, colour: str, label: str = "topic"
) -> bargauge.Panel:
    target = (
        prometheus.Dataquery().ref_id("A").expr(query).instant().legend_format("{{" + label + "}}")
    )
    return (
        bargauge.Panel()
        .title(title)
        .description(about)
        .height(10)
        .min(0)
        .no_value("Too few alerts so far" if label == "topic" else "Nothing stands out")
        .orientation(kinds.VizOrientation.HORIZONTAL)
        .display_mode(kinds.BarGaugeDisplayMode.BASIC)
        .color_scheme(
            dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color(colour)
        )
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .with_target(target)
    )
