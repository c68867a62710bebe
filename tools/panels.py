"""How the dashboards are drawn, with Grafana's Foundation SDK."""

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
from grafana_foundation_sdk.models import common as kinds
from grafana_foundation_sdk.models import dashboard as models

from tastedrift.web.metric_list import PREFIX

_PROMETHEUS = models.DataSourceRef(type_val="prometheus", uid="prometheus")


def board_of(title: str, rows: dict[str, list[Any]]) -> dashboard.Dashboard:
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


def figure(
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


def graph(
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


def ranking(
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
