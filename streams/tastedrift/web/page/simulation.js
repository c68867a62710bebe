// The page of `tastedrift simulate`.

const source = { loadChartLibrary: async () => loadScript(URL.createObjectURL(await unpack("library").blob())) };
const SWEPT = {
  t: "The share of items above which a value counts as repeated (repetition_share).",
  pc: "How many counters one choice may raise, and lower (changes_per_choice).",
  k: "The count at which a label moves (evidence_needed).",
};

function seriesCard(title, note, series, trace, layout) {
  const chart = h("div.chart.tall", { role: "img", ariaLabel: title });
  const shades = series.map(([name], i) => (name === "at the start" ? "grey" : SHADES[i]));
  const traces = series.map(([name, figures], i) => ({ name, marker: { color: colour(shades[i]) }, ...trace(figures) }));
  plot(chart, traces, { hovermode: "x unified", ...layout });
  const legend = series.map(([name], i) => h("li", h("i", { style: `background: var(--${shades[i]})` }), name));
  return card(title, note, chart, h("ul.legend", legend));
}

function curvesCard(title, note, series, x0 = 0) {
  const layout = { xaxis: { title: { text: "round" } }, yaxis: { rangemode: "tozero", hoverformat: ".3f" } };
  return seriesCard(title, note, series, (y) => ({ mode: "lines", x0, y }), layout);
}

function studyPage({ plan, labels, ideal, first_errors, methods, sweeps }) {
  const each = (field) => Object.entries(methods).map(([name, method]) => [name, method[field]]);
  const [[name, best]] = Object.entries(methods);
  const sweepCards = Object.entries(sweeps).map(([symbol, curves]) => curvesCard(
    `The paper's method by ${symbol}`,
    `Distance from the ideal profile. ${SWEPT[symbol]}`,
    Object.entries(curves).map(([value, curve]) => [`${symbol} = ${value}`, curve]),
  ));
  return [
    h("section.lead",
      h("h1", "Learning preferences from choices"),
      h("p", `${counted(plan.users, "made-up user")} chose ${counted(plan.rounds, "time")} among ${plan.alternatives} items. `,
        plan.noise ? `Their noise was ${plan.noise}. ` : null,
        plan.change_at ? `Their taste was replaced after round ${plan.change_at}.` : null),
      figures(...each("figures").map(([name, { regret }]) => [`Mean regret: ${name}`, regret.toFixed(4)])),
    ),
    h("div.pair",
      curvesCard("Distance from the ideal profile", "0 is the same labels, and 1 the opposite ones.", each("distances")),
      curvesCard("Regret", "The ideal score that is lost by taking the item ranked first.", each("regrets"), 1),
      seriesCard(
        "Label errors",
        "Values by how many labels they end from their ideal one.",
        [...each("errors"), ["at the start", first_errors]],
        (shares) => ({ type: "bar", x: Object.keys(shares), y: Object.values(shares) }),
        { xaxis: { type: "category", dtick: 1, title: { text: "labels off" } }, yaxis: { tickformat: ".0%" } },
      ),
      sweepCards,
      card("The first user's ideal profile", `From worst to best: ${labels.join(", ")}.`, preferenceLists(ideal, labels)),
      card("What was learned of them", `By the ${name}.`, preferenceLists(best.learned, labels)),
    ),
  ];
}

document.getElementById("search").remove();
unpack("data").json().then((study) => {
  const show = () => document.querySelector("main").replaceChildren(h("div.column", studyPage(study)));
  matchMedia("(prefers-color-scheme: dark)").onchange = show;
  show();
});
