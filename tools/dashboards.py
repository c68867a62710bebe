"""deploy/grafana/dashboards/: what each panel asks of Prometheus."""

from grafana_foundation_sdk.builders import (
    dashboard,
)
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from tastedrift.web.alerts import RECENT
from tastedrift.web.metric_list import PREFIX
from tools.panels import board_of, figure, graph, ranking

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
    return board_of(
        "Operations",
        {
            "At a glance": [
                figure("Workers not ready", not_ready, "Down, stuck, or recovering.", red=1),
                figure("Events a second", f"sum({_rate('events_total')})"),
                figure(
                    "Behind by",
                    f"max({_of('lag_seconds')})",
                    "The oldest input that waits.",
                    "s",
                    red=60,
                ),
                figure("Input to commit", latency(0.99), "The 99th percentile.", "s", red=5),
                figure(
                    "Refused", share_refused, "Dead letters in the input.", "percentunit", red=0.01
                ),
                figure(
                    "Rules firing",
                    'count(ALERTS{job="$job", alertstate="firing"}) or vector(0)',
                    "Prometheus's Alerts page says what to do.",
                    red=1,
                ),
            ],
            "Input": [
                graph("Events by outcome", _rates("events_total", "outcome"), "cps", stacked=True),
                graph(
                    "Dead letters by reason",
                    _rates("dead_letters_total", "reason"),
                    "cps",
                    stacked=True,
                ),
                graph(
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
                graph("Lag in records, by partition", lag, stacked=True),
                graph(
                    "Lag in time, by partition",
                    {"{{partition}}": f"max by (partition) ({_of('lag_seconds')})"},
                    "s",
                ),
                graph(
                    "Event time behind the clock",
                    {"{{partition}}": f"time() - {event_time}"},
                    "s",
                ),
            ],
            "Commits": [
                graph("Input to commit", {"median": latency(0.5), "99%": latency(0.99)}, "s"),
                graph(
                    "Records in a transaction",
                    {
                        "median": _quantile(0.5, "batch_records"),
                        "99%": _quantile(0.99, "batch_records"),
                    },
                ),
                graph("Transactions", _rates("transactions_total", "outcome"), "cps"),
            ],
            "The group": [
                graph("Partitions by phase", _sums("partitions", "phase"), stacked=True),
                graph(
                    "Rebalances and restarts",
                    {
                        "rebalances": f"max({_increase('rebalances_total')})",
                        "restarts": f"sum({_increase('restarts_total')})",
                    },
                ),
                graph(
                    "Recovery",
                    {
                        "records left": f"sum({_of('recovery_remaining_records')})",
                        "applied a second": f"sum({_rate('restored_records_total')})",
                    },
                ),
            ],
            "Workers": [
                graph(
                    "CPU, in cores",
                    {"{{instance}}": cpu},
                ),
                graph(
                    "Memory", {"{{instance}}": 'process_resident_memory_bytes{job="$job"}'}, "bytes"
                ),
                graph("State on disk", _sums("state_bytes", "instance"), "bytes"),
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
    return board_of(
        "Interests",
        {
            "At a glance": [
                figure("Users", f"sum({_of('users')})"),
                figure(
                    "Events",
                    f"sum(increase({applied}[$__range]))",
                    "In the time shown.",
                ),
                figure(
                    "Alerts",
                    f"sum(increase({_of('drift_alerts_total')}[$__range]))",
                    "In the time shown.",
                ),
                figure(
                    "Latest event",
                    f"1000 * max({_of('event_time_seconds')})",
                    unit="dateTimeAsLocalNoDateIfToday",
                ),
            ],
            "Topics": [
                ranking("Turning to", turning("rising"), latest, "green"),
                ranking("Turning away from", turning("falling"), latest, "orange"),
                ranking(
                    "Hot topics",
                    f"sort_desc(max by (word) ({_of('hot_topic_texts')}))",
                    "Texts of the latest period, for words that rise among all users.",
                    "red",
                    "word",
                ),
            ],
            "Changes of taste": [
                graph(
                    "Alerts per 1,000 events",
                    {
                        "raised": f"1000 * sum({alerts}) / sum({events})",
                        "allowed by chance": f"1000 * max({_of('calibrated_alert_ratio')})",
                    },
                ),
                graph("Users turning to each topic", {"{{topic}}": turning("rising")}),
            ],
            "Models": [
                graph("Users' topics by stage", _sums("lifecycle_topics", "stage"), stacked=True),
                graph("Drift events by kind", _rates("drift_events_total", "kind"), "cps"),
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
