// The two charts, drawn by Plotly in the page's own colours.

const SHADES = ["blue", "orange", "teal", "yellow", "violet", "sky", "pink", "green"];
const WARM = ["orange", "yellow", "pink"];
const COOL = ["teal", "blue", "sky"];
const FAINT = 0.3;
const MOST_BINS = 90;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// Plotly reads a subset of HTML in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

let chartLibrary;

async function plot(element, traces, { xaxis, yaxis, ...layout }) {
  await (chartLibrary ??= source.loadChartLibrary());
  if (!element.isConnected) return;
  const nticks = Math.ceil(element.clientWidth / 130);
  const axis = { fixedrange: true, zeroline: false, automargin: true, gridcolor: colour("line") };
  await Plotly.react(
    element,
    traces,
    {
      margin: { l: 0, r: 4, t: 8, b: 0 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("muted") },
      hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), font: { color: colour("text") } },
      showlegend: false,
      xaxis: { ...axis, showgrid: false, ticks: "outside", tickcolor: colour("line"), tickangle: 0, nticks, ...xaxis },
      yaxis: { ...axis, ticklabelstandoff: 6, ...yaxis },
      ...layout,
    },
    { displayModeBar: false, responsive: true },
  );
}

const iso = (time) => new Date(time).toISOString();

/** Alerts by the day on which they began, gathered into days, months or years. */
function binned(began, from, to) {
  const days = (to - from) / DAY;
  const [unit, length] = days <= MOST_BINS ? ["day", 10] : days <= MOST_BINS * 30 ? ["month", 7] : ["year", 4];
  const counts = new Map();
  for (const [date, alerts] of Object.entries(began)) {
    counts.set(date.slice(0, length), (counts.get(date.slice(0, length)) ?? 0) + alerts);
  }
  const bins = [...counts].map(([name, alerts]) => {
    const start = new Date(name);
    const end = new Date(name);
    if (unit === "day") end.setUTCDate(end.getUTCDate() + 1);
    else end.setUTCMonth(end.getUTCMonth() + (unit === "month" ? 1 : 12));
    return { label: { day, month, year: () => name }[unit](start), start: +start, end: +end, alerts };
  });
  return { unit, bins, range: [Math.min(from, bins[0].start), Math.max(to, bins.at(-1).end)] };
}

function beganChart({ unit, bins, range }) {
  const element = h("div.chart", { role: "img", ariaLabel: `Changes by the ${unit} in which they began` });
  const trace = {
    type: "bar",
    x: bins.map((bin) => iso((bin.start + bin.end) / 2)),
    y: bins.map((bin) => bin.alerts),
    width: bins.map((bin) => (bin.end - bin.start) * 0.82),
    marker: { color: colour("accent") },
    hovertext: bins.map((bin) => `${bin.label}: ${counted(bin.alerts, "change")}`),
    hoverinfo: "text",
  };
  const yaxis = { tickformat: ",d", ...(largest(trace.y) < 6 ? { dtick: 1 } : { nticks: 5 }) };
  plot(element, [trace], { xaxis: { type: "date", range: range.map(iso) }, yaxis }).catch(tell);
  return element;
}

const slotName = (slot) =>
  (slot.first === slot.last ? slot.first : `${slot.first} to ${slot.last}`) + (slot.open ? " (still open)" : "");

/**
 * A series for each child of `parent`: what the alert says fell, in warm colours; what rose, in cool
 * ones; then the commonest of the rest, which are faint if that leaves a story to stand out.
 */
function seriesOf(timeline, parent, alert) {
  const children = childrenOf(eventsByTopic(timeline)).get(parent) ?? [];
  const [fell, rose] = ["falling", "rising"].map((kind) =>
    (alert?.[kind] ?? []).map((move) => move.topic).filter((topic) => children.includes(topic)),
  );
  const named = [...fell, ...rose];
  const shown = [...new Set([...named, ...children])].slice(0, SHADES.length);
  const free = new Set(SHADES);
  const series = shown.map((topic) => {
    const liked = fell.includes(topic) ? WARM : rose.includes(topic) ? COOL : [];
    const shade = [...liked, ...SHADES].find((one) => free.delete(one));
    return { name: leafOf(topic), topics: new Set([topic]), shade, faint: named.length && !named.includes(topic) };
  });
  const others = new Set(children.filter((topic) => !shown.includes(topic)));
  const rest = { name: counted(others.size, "other"), topics: others, shade: "grey", faint: named.length };
  return others.size ? [...series, rest] : series;
}

function drawShares(element, legend, timeline, parent, alerts, opened) {
  const timed = timeline[0].start !== null;
  const spans = timeline.map((slot) =>
    timed ? [Date.parse(slot.start), Date.parse(slot.end)] : [slot.first - 0.5, +slot.last + 0.5],
  );
  const series = seriesOf(timeline, parent, opened);
  const traces = series.map(({ name, topics, shade, faint }) => {
    const y = timeline.map((slot) => sum(slot.topics.filter((t) => topics.has(t.topic)).map((t) => t.share)));
    return {
      type: "bar",
      x: spans.map(([start, end]) => (timed ? iso((start + end) / 2) : (start + end) / 2)),
      y,
      width: spans.map(([start, end]) => end - start),
      marker: { color: colour(shade), opacity: faint ? FAINT : 1, line: { color: colour("card"), width: 1 } },
      hovertext: y.map((share, i) => `<b>${asText(name.slice(0, 60))}</b> ${asText(percent(share))}<br>${slotName(timeline[i])}`),
      hoverinfo: "text",
    };
  });
  legend.replaceChildren(
    ...series.map(({ name, shade, faint }) =>
      h("li", h("i", { style: `background: var(--${shade}); opacity: ${faint ? FAINT : 1}` }), h("bdi", name)),
    ),
  );
  const marks = timed ? alerts.map((alert) => alertMarks(alert, alert === opened)) : [];
  const range = [spans[0][0], spans.at(-1)[1]];
  plot(element, traces, {
    barmode: "stack",
    margin: { l: 0, r: 4, t: marks.length ? 30 : 8, b: 0 },
    xaxis: timed ? { type: "date", range: range.map(iso) } : { tickformat: "d", range },
    yaxis: { tickformat: ".0%", ...(parent ? { nticks: 5 } : { range: [0, 1], dtick: 0.25 }) },
    shapes: marks.flatMap((mark) => mark.shapes),
    annotations: marks.flatMap((mark) => mark.labels),
  }).catch(tell);
}

/** A line where an alert was raised and, if it is the opened one, another where its change began. */
function alertMarks(alert, opened) {
  const color = colour(opened ? "text" : "muted");
  const marks = opened
    ? [[alert.since, "began", "right", "dot"], [alert.time, "alert", "left", "solid"]]
    : [[alert.time, "◆", "center", "solid"]];
  return {
    shapes: marks.map(([x, , , dash]) => (
      { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: opened ? 1.08 : 1, line: { color, width: 2, dash } }
    )),
    labels: marks.map(([x, text, xanchor]) => (
      { x, text, xanchor, yref: "paper", y: 1, yanchor: "bottom", borderpad: opened ? 4 : 0, showarrow: false, font: { color } }
    )),
  };
}
