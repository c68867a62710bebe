// The explorer's data: the worker's API.

async function ask(path, query = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let reply, body;
  try {
    reply = await fetch(`v1/${path}?${new URLSearchParams(query)}`, { headers });
    body = await reply.json();
  } catch {
    throw new Refusal(503, "the worker does not answer");
  }
  if (!reply.ok) throw new Refusal(reply.status, body.error);
  return body;
}

const source = {
  refreshAfter: 5000,
  loadChartLibrary: () => loadScript("plotly.js"),

  async overview() {
    const overview = await ask("overview");
    return { overview, users: overview.recent.map((alert) => alert.user_id) };
  },

  async user(user) {
    const profile = await ask("profile", { user });
    const [timeline, alerts] = await Promise.all([ask("timeline", { user }), ask("alerts", { user })]);
    return { profile, timeline, alerts };
  },

  missing: () => "The app has no user with exactly this id. They may have been forgotten, or have expired.",

  footer: ({ changes, alerts }) => h("footer",
    changes.alerts < alerts && `Changes are those of the latest ${counted(changes.alerts, "alert")}. `,
    "Committed state only. Dates are in UTC. ",
    h("a", { href: "openapi.json" }, "API"), " · ", h("a", { href: "metrics" }, "Metrics"),
  ),
};

function tokenPage() {
  const input = h("input", { type: "password", ariaLabel: "Token", required: true, pattern: "[!-~]+", autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    sessionStorage.setItem("token", input.value);
    show();
  }
  const note = sessionStorage.getItem("token") ? "That token was not right." : "It is the workers' TASTEDRIFT_TOKEN, and is kept only in this tab.";
  return card("Enter the token", note, h("form.token", { onsubmit }, input, h("button", "Open")));
}
