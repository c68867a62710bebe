// The two charts, drawn by Plotly in the page's own colours.

const CHARTED_TOPICS = 8;
const MOST_BINS = 90;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// Plotly reads a subset of HTML in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

let chartLibrary;

async function plot(element, traces, { xaxis, yaxis, ...layout }) {
  await (chartLibrary ??= source.loadChartLibrary());
  if (!element.isConnected) return;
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
      xaxis: { ...axis, showgrid: false, ticks: "outside", tickcolor: colour("line"), tickangle: 0, ...xaxis },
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
  plot(element, [trace], { xaxis: { type: "date", range: range.map(iso), nticks: 6 }, yaxis }).catch(tell);
  return element;
}

const slotName = (slot) =>
  (slot.first === slot.last ? slot.first : `${slot.first} to ${slot.last}`) + (slot.open ? " (still open)" : "");

/** The children of `parent` that get a colour: those that the alert names, then the commonest. */
function chartedTopics(timeline, parent, alert) {
  const events = eventsByTopic(timeline);
  const named = new Set([...(alert?.rising ?? []), ...(alert?.falling ?? [])].map((move) => move.topic));
  const falling = new Set(alert?.falling.map((move) => move.topic));
  const side = (topic) => (falling.has(topic) ? 0 : named.has(topic) ? 1 : 2);
  const children = [...events.keys()].filter((topic) => parentOf(topic) === parent);
  children.sort((a, b) => side(a) - side(b) || events.get(b) - events.get(a));
  return { shown: children.slice(0, CHARTED_TOPICS), others: new Set(children.slice(CHARTED_TOPICS)) };
}

function drawShares(element, legend, timeline, parent, alerts, opened) {
  const timed = timeline[0].start !== null;
  const spans = timeline.map((slot) =>
    timed ? [Date.parse(slot.start), Date.parse(slot.end)] : [slot.first - 0.5, +slot.last + 0.5],
  );
  const { shown, others } = chartedTopics(timeline, parent, opened);
  const series = shown.map((topic, i) => [leafOf(topic), `series-${i}`, (name) => name === topic]);
  if (others.size) series.push([counted(others.size, "other"), "series-other", (name) => others.has(name)]);

  const traces = series.map(([name, shade, includes]) => {
    const y = timeline.map((slot) => sum(slot.topics.filter((t) => includes(t.topic)).map((t) => t.share)));
    return {
      type: "bar",
      x: spans.map(([start, end]) => (timed ? iso((start + end) / 2) : (start + end) / 2)),
      y,
      width: spans.map(([start, end]) => end - start),
      marker: { color: colour(shade), line: { color: colour("card"), width: 1 } },
      hovertext: y.map((share, i) => `<b>${asText(name.slice(0, 60))}</b> ${asText(percent(share))}<br>${slotName(timeline[i])}`),
      hoverinfo: "text",
    };
  });
  legend.replaceChildren(
    ...series.map(([name, shade]) => h("li", h("i", { style: `background: var(--${shade})` }), h("bdi", name))),
  );
  const marks = timed ? alerts.map((alert) => alertMarks(alert, alert === opened)) : [];
  const range = [spans[0][0], spans.at(-1)[1]];
  plot(element, traces, {
    barmode: "stack",
    margin: { l: 0, r: 4, t: marks.length ? 30 : 8, b: 0 },
    xaxis: timed ? { type: "date", range: range.map(iso), nticks: 8 } : { tickformat: "d", range },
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
    : [[alert.time, "▼", "center", "solid"]];
  return {
    shapes: marks.map(([x, , , dash]) => (
      { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: opened ? 1.08 : 1, line: { color, width: 2, dash } }
    )),
    labels: marks.map(([x, text, xanchor]) => (
      { x, text, xanchor, yref: "paper", y: 1, yanchor: "bottom", borderpad: opened ? 4 : 0, showarrow: false, font: { color } }
    )),
  };
}
