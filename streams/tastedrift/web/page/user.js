// One user: why an alert was raised, shares over time, the topic tree and the lifecycle.

function userPage({ profile, timeline, alerts }, alertId) {
  const opened = alerts.find((alert) => alert.id === alertId) ?? alerts[0];
  const lists = [["Now", profile.primary], ["Long term", profile.primary_long_term], ["Predicted", profile.predicted]];
  return [
    h("section.lead",
      h("a.back", { href: "#" }, "← Everyone"),
      h("h1", h("bdi", profile.user_id)),
      figures(
        ["Events", number(profile.events)],
        ["Last seen", day(profile.time)],
        profile.usual_rating !== undefined && ["Usual rating", profile.usual_rating.toFixed(1)],
        !alerts.length && ["Alerts", "none"],
      ),
    ),
    opened && alertCard(opened, alerts),
    preferencesCard(profile.preferences),
    timeline.length ? [
      sharesCard(timeline, alerts, opened),
      h("div.pair",
        treeCard(timeline),
        h("div.column",
          card("Primary interests", null, sharesList(lists)),
          lifecycleCard(profile.lifecycle),
        ),
      ),
      h("div.pair",
        mixCard("Blend", profile.blend, { short: "the latest window", long: "the long term", population: "people like them" }),
        mixCard("Themes", profile.themes, { short: "the latest period", long: "the long term", hot: "what was hot" }),
      ),
    ] : card("No topics", "None of this user's events had a topic. Text gets one only with a model from tastedrift fit."),
  ];
}

/** Named lists of topics or themes, each with its share and any words. */
function sharesList(lists) {
  const share = ({ topic, theme, share }) => h("span.chip", { title: topic ?? theme }, h("b", percent(share)), " ", h("bdi", topic ?? theme));
  const words = (list) => [...new Set(list.flatMap((one) => one.words?.slice(0, 3) ?? []).map(({ word }) => word))].join(", ");
  return h("dl.lists", lists.filter(([, list]) => list.length).map(([name, list]) => [
    h("dt", name),
    h("dd", h("span.chips", list.map(share)), words(list) ? h("p.note.words", "Words: ", h("bdi", words(list))) : null),
  ]));
}

function mixCard(title, mixed, parts) {
  if (!mixed) return null;
  const weights = Object.entries(parts).filter(([part]) => mixed.mix[part]).map(([part, name]) => `${percent(mixed.mix[part])} ${name}`);
  const lists = [["Short term", mixed.short], ["Long term", mixed.long], ["Mixed", mixed.interests]];
  return card(title, `Their mix: ${weights.join(", ")}.`, sharesList(lists));
}

function alertCard(alert, alerts) {
  const moves = (kind) => alert[kind].map(({ topic, before, after, exact }) => {
    const [low, high] = [Math.min(before, after), Math.max(before, after)];
    return h(`li.${kind}`,
      h("bdi.name", { title: topic }, kind === "rising" ? "▲ " : "▼ ", topic),
      h("span.arrow", h("i", { style: `left: ${low * 100}%; width: ${(high - low) * 100}%` })),
      h("span.count", `${exact ? "" : "≤"}${percent(before)} → ${exact ? "" : "≥"}${percent(after)}`),
    );
  });
  const others = alerts.map((one) => h("a", { href: linkTo(one.user_id, one), ariaCurrent: String(one === alert) }, day(one.time)));
  const made = card(
    `Alert of ${day(alert.time)}`,
    null,
    alerts.length > 1 && h("nav", { ariaLabel: "This user's alerts" }, others),
    h("p.summary", alert.summary),
    h("div.pair.moves", ["falling", "rising"].map((kind) => alert[kind].length ? h("ol", moves(kind)) : null)),
    h("p.note",
      alert.rising.length + alert.falling.length ? "Shares of this user's events, before the change and since. " : null,
      `The evidence is ${counted(alert.events, "event")} from ${day(alert.since)} on, with a strength of ${alert.strength} standard deviations.`,
    ),
  );
  made.classList.add("alert");
  return made;
}

function eventsByTopic(slots) {
  const events = new Map();
  for (const { topic, events: more } of slots.flatMap((slot) => slot.topics)) {
    events.set(topic, (events.get(topic) ?? 0) + more);
  }
  return events;
}

/** Each topic's children, commonest first. The top level is under "". */
function childrenOf(events) {
  const commonest = [...events.keys()].sort((a, b) => events.get(b) - events.get(a));
  return Map.groupBy(commonest, parentOf);
}

function sharesCard(timeline, alerts, opened) {
  const [chart, legend] = [h("div.chart.tall", { role: "img", ariaLabel: "Shares of topics over time" }), h("ul.legend")];
  const branches = [...childrenOf(eventsByTopic(timeline))].filter(([, children]) => children.length > 1);
  const parents = branches.length ? branches.map(([parent]) => parent).sort().slice(0, 200) : [""];
  const draw = (choice) => drawShares(chart, legend, timeline, parents[choice], alerts, opened);
  draw(0);
  const notes = [
    "Each topic's share of this user's interest.",
    opened?.rising.length + opened?.falling.length > 0 && "Those that the alert names stand out.",
    alerts.length > 1 && timeline[0].start !== null && "◆ marks another alert.",
    timeline.some((slot) => slot.first !== slot.last) && "Older periods are kept together, as wider bars.",
    timeline[0].start === null && "Periods are counted in transactions and have no dates to mark alerts by.",
  ];
  return card(
    "Shares over time",
    notes.filter(Boolean).join(" "),
    parents.length > 1 && chooser("Within", parents.map((parent) => parent || "all topics"), draw),
    chart,
    legend,
  );
}

function treeCard(timeline) {
  const holder = h("div.tree");
  const choices = [timeline, ...timeline.toReversed().map((slot) => [slot])];
  function draw(choice) {
    const events = eventsByTopic(choices[choice]);
    const [children, most] = [childrenOf(events), largest([...events.values()])];
    const branch = (parent) => paged(h("ul"), children.get(parent) ?? [], 12, (topic) => {
      const row = [h("bdi.name", { title: topic }, leafOf(topic)), bar(events.get(topic) / most), h("span.count", number(events.get(topic)))];
      if (!children.has(topic)) return h("li", h("div.row", row));
      return h("li", h("details", { open: events.get(topic) > most / 2 }, h("summary.row", row), branch(topic)));
    });
    holder.replaceChildren(...branch(""));
  }
  draw(0);
  const names = ["all time", ...timeline.toReversed().map(slotName)];
  return card("Topic tree", "Events with each topic.", timeline.length > 1 && chooser("In", names, draw), holder);
}

function lifecycleCard(lifecycle) {
  const topics = Object.entries(lifecycle).sort(([, a], [, b]) => b.weight - a.weight);
  const rows = Object.keys(STAGES).map((stage) => {
    const inStage = topics.filter(([, one]) => one.stage === stage);
    const chips = paged(h("span.chips"), inStage, 10, ([topic]) => chip(topic));
    return [h("dt", stageTitle(stage)), h("dd", inStage.length ? chips : h("span.note", "none"))];
  });
  return card("Lifecycle", null, h("dl.lists", rows));
}
