// Everyone: how many changed, from what to what, and when. `log` is given only in a report.

function overviewPage(overview, log) {
  const { changes } = overview;
  const days = Object.keys(changes.began);
  const when = days.length && binned(changes.began, Date.parse(log?.from ?? days[0]), Date.parse(overview.event_time));
  return [
    h("section.lead", h("h1", headline(overview, log)), h("p", story(overview, when, log)), totals(overview, log)),
    when ? h("div.pair", turnsCard(changes), trendsCard(changes)) : null,
    when ? card("When changes began", `By ${when.unit}. An alert follows once there is enough evidence, so the latest changes are still missing.`, beganChart(when)) : null,
    overview.hot_topics ? hotCard(overview.hot_topics) : null,
    overview.recent.length ? alertsCard(overview) : null,
    overview.users ? stagesCard(overview.stages) : null,
    source.footer(overview),
  ];
}

function headline({ users, alerts, changes }, log) {
  if (!users) return log ? "No users are left" : "Waiting for the first events";
  if (!changes.users) return `No lasting change of taste among ${counted(users, "user")}`;
  const lately = !log && changes.alerts < alerts ? " lately" : "";
  return [h("em", number(changes.users)), ` of ${counted(users, "user")} changed their taste${lately}`];
}

function story({ users, changes }, when, log) {
  if (!users) return log ? "All were forgotten or have expired." : "Send some to the interactions topic, or run tastedrift replay.";
  if (!when) return "An alert takes a few dozen events from one user, spread over time. You can still look up anyone's interests.";
  const topic = (name) => h("b", h("bdi", name));
  const top = (side) => changes.topics.reduce((best, one) => (one[side] > (best?.[side] ?? 0) ? one : best), null);
  const [rose, fell] = [top("rising"), top("falling")];
  const peak = when.bins.reduce((best, bin) => (bin.alerts > best.alerts ? bin : best));
  const moves = [
    rose && [number(rose.rising), " turned to ", topic(rose.topic)],
    rose && fell && ", and ",
    fell && [number(fell.falling), " turned away from ", topic(fell.topic)],
  ];
  return [
    (rose || fell) && [moves, ". "],
    `The busiest ${when.unit} was `, h("b", peak.label), `, when ${counted(peak.alerts, "change")} began.`,
  ];
}

function totals(overview, log) {
  const chance = Math.ceil((overview.events * overview.false_alerts_per_1000) / 1000);
  return figures(
    ["Events", number(overview.events)],
    ["Alerts", number(overview.alerts)],
    overview.alerts && ["Expected if nobody changed", `up to ${number(chance)}`],
    log?.refused && ["Rows refused", number(log.refused)],
    overview.event_time && (log ? ["Log", `${day(log.from)} to ${day(overview.event_time)}`] : ["Latest event", day(overview.event_time)]),
  );
}

const NO_TOPIC = "These alerts name no single topic.";

function turnsCard({ turns }) {
  const side = (topic, kind) => (topic === null ? h("span.note", "no one topic") : chip(topic, kind));
  const rows = turns.map((turn) =>
    h("li", side(turn.falling, "falling"), h("span.note", "→"), side(turn.rising, "rising"), bar(turn.users / turns[0].users), h("span.count", number(turn.users))),
  );
  return card("From what to what", rows.length ? "Users, by their largest fall and their largest rise." : NO_TOPIC, h("ol.turns", rows));
}

function trendsCard({ topics }) {
  const most = largest(topics.flatMap((one) => [one.rising, one.falling]));
  const rows = topics.map(({ topic, rising, falling }) =>
    h("li", h("bdi.name", { title: topic }, topic), h("span.count", number(falling)), bar(falling / most, "falling"), bar(rising / most, "rising"), h("span.count", number(rising))),
  );
  const note = ["Users who turned ", h("b.falling", "away from"), " and ", h("b.rising", "to"), " each."];
  return card("Rising and falling topics", rows.length ? note : NO_TOPIC, h("ol.trends", rows));
}

function hotCard({ period, topics }) {
  const chips = topics.map(({ word, texts, expected }) =>
    h("span.chip", { title: `About ${number(Math.round(expected))} expected` }, h("bdi", word), " ", h("b", number(texts))),
  );
  const note = chips.length ? `Words that rose among all users in ${period}, and the texts that hold them.` : `No word stands out in ${period}.`;
  return card("Hot topics", note, h("span.chips", chips));
}

function alertsCard({ recent, alerts }) {
  const row = (alert) => {
    const moves = ["falling", "rising"].flatMap((kind) => {
      const topics = alert[kind].map((move) => move.topic);
      return topics.filter((topic) => !topics.includes(parentOf(topic))).slice(0, 2).map((topic) => chip(topic, kind));
    });
    return h("li", h("a", { href: linkTo(alert.user_id, alert), title: alert.summary },
      h("bdi.name", alert.user_id),
      h("span.chips", moves.length ? moves : h("span.note", "a shift with no one topic behind it")),
      h("time.note", day(alert.time)),
    ));
  };
  const which = recent.length < alerts ? `The latest ${number(recent.length)} of ${number(alerts)}. ` : "";
  return card("Recent alerts", `${which}Open one to see why it was raised.`, paged(h("ol.alerts"), recent, 8, row));
}

function stagesCard(stages) {
  const present = Object.keys(STAGES).filter((stage) => stages[stage]);
  return card(
    "Where interests stand",
    "Every user's topics, by their stage of the lifecycle.",
    h("div.stack", present.map((stage) => h(`i.${stage}`, { style: `flex: ${stages[stage]}` }))),
    h("div.stages", Object.keys(STAGES).map((stage) => h("div", stageTitle(stage), h("p.total", number(stages[stage]))))),
  );
}

function stageTitle(stage) {
  return h("h3", h(`i.${stage}`), stage, h("small", STAGES[stage]));
}
