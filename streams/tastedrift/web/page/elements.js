// Building blocks. Strings only ever become text nodes, so markup in an id or a topic stays text.

const STAGES = {
  sporadic: "seen now and then",
  new: "catching on",
  regular: "a habit",
  old: "fading",
  past: "left behind",
};
const LEVEL = " > ";
const DAY = 86_400_000;

/** `name` is a tag with its classes, such as "p.note". A plain object among `parts` sets properties. */
function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const part of parts.flat(Infinity)) {
    if (part?.constructor === Object) Object.assign(element, part);
    else if (part !== null && part !== undefined && part !== false) element.append(part);
  }
  return element;
}

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
const sum = (numbers) => numbers.reduce((total, n) => total + n, 0);
const largest = (numbers) => numbers.reduce((most, n) => Math.max(most, n), 0);
const parentOf = (topic) => topic.split(LEVEL).slice(0, -1).join(LEVEL);
const leafOf = (topic) => topic.split(LEVEL).at(-1);

const dateFormat = (parts) => {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", year: "numeric", ...parts });
  return (time) => format.format(new Date(time));
};
const day = dateFormat({ day: "numeric", month: "short" });
const month = dateFormat({ month: "long" });

function linkTo(user, alert) {
  return `#${new URLSearchParams(alert ? { user, alert: alert.id } : { user })}`;
}

function card(title, note, ...content) {
  return h("section.card", h("h2", title), note && h("p.note", note), content);
}

function bar(share, kind = "plain") {
  return h(`span.bar.${kind}`, h("i", { style: `width: ${Math.min(share, 1) * 100}%` }));
}

function chip(topic, kind = "plain") {
  const mark = { rising: "▲ ", falling: "▼ " }[kind] ?? "";
  return h(`span.chip.${kind}`, { title: topic }, mark, h("bdi", topic));
}

function figures(...pairs) {
  return h("dl.figures", pairs.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))));
}

function chooser(label, choices, onChoice) {
  const onchange = (event) => onChoice(event.target.selectedIndex);
  return h("label.chooser", label, h("select", { onchange }, choices.map((text) => h("option", text))));
}

/** Shows the first of `rows`, with a button for more. */
function paged(list, rows, atOnce, draw) {
  const more = h("button.more", { type: "button", onclick: showMore });
  let shown = 0;
  function showMore() {
    list.append(...rows.slice(shown, (shown += shown ? 4 * atOnce : atOnce)).map(draw));
    more.textContent = `Show more of the ${number(rows.length)}`;
    more.hidden = shown >= rows.length;
  }
  showMore();
  return [list, more];
}

/** A failure that the reader can be told about, with the HTTP status that would stand for it. */
class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function loadScript(src) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Refusal(503, "the chart library did not load"));
    document.head.append(h("script", { src, onload, onerror }));
  });
}
