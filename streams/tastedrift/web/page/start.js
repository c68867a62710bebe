// Shows what the address asks for: everyone, or #user=ID and perhaps &alert=ID.

const main = document.querySelector("main");
const notice = document.getElementById("notice");
let turn = 0;
let drawn;
let timer;

function tell(problem) {
  notice.hidden = !problem;
  notice.textContent = problem ? `Not up to date: ${problem.message}.` : "";
}

function draw(content) {
  for (const chart of main.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  main.replaceChildren(h("div.column", content));
}

function refusalPage(refusal, user) {
  if (refusal.status === 401) return tokenPage();
  const back = h("a.back", { href: "#" }, "← Everyone");
  if (refusal.status === 404) return h("section.lead", back, h("h1", "Nothing on ", h("bdi", user)), h("p", source.missing()));
  return h("section.lead", user && back, h("h1", "Cannot show this now"), h("p", `The reason: ${refusal.message}.`));
}

async function show({ refreshing = false } = {}) {
  clearTimeout(timer);
  const [mine, asked] = [++turn, new URLSearchParams(location.hash.slice(1))];
  const user = asked.get("user");
  let data, refusal;
  try {
    data = await (user ? source.user(user) : source.overview());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refusal = error;
  }
  if (mine !== turn) return;
  const passing = refusal?.status === 503;
  if (source.refreshAfter && (!refusal || passing || refusal.status === 404)) {
    timer = setTimeout(refresh, passing ? 1000 : source.refreshAfter);
  }
  tell(passing && refreshing && drawn ? refusal : null);
  const text = JSON.stringify(data);
  if (refreshing && (passing || text === drawn) && drawn) return;
  drawn = text;
  if (refusal) return draw(refusalPage(refusal, user));
  draw(user ? userPage(data, asked.get("alert")) : overviewPage(data.overview, data.log));
  if (!user) {
    const known = [...new Set(data.users)].map((value) => h("option", { value }));
    document.getElementById("known").replaceChildren(...known);
  }
}

/** Waits while the reader is using a control, since drawing anew would reset it. */
function refresh() {
  const busy = document.hidden || main.contains(document.activeElement);
  if (busy && drawn) timer = setTimeout(refresh, source.refreshAfter);
  else show({ refreshing: true });
}

document.getElementById("search").onsubmit = (event) => {
  event.preventDefault();
  location.hash = linkTo(event.target.user.value);
  event.target.reset();
};
addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
matchMedia("(prefers-color-scheme: dark)").onchange = () => show();
show();
