// The report's data, which is compressed inside the page: the overview, then a line for each user.

let whole, users;
const unpacked = unpack("data").text().then((text) => {
  const [head, ...lines] = text.trimEnd().split("\n");
  whole = JSON.parse(head);
  users = new Map(lines.map((line) => line.split("\t")).map(([id, views]) => [JSON.parse(id), views]));
});

function coverage() {
  if (users.size === whole.overview.users) return null;
  return `To stay small, this report holds ${number(users.size)} of the ${number(whole.overview.users)} users, ` +
    "those with the latest alerts first. For anyone else, run: tastedrift profile USER --results FOLDER";
}

const source = {
  loadChartLibrary: async () => loadScript(URL.createObjectURL(await unpack("library").blob())),

  async overview() {
    await unpacked;
    return { ...whole, users: [...users.keys()] };
  },

  async user(user) {
    await unpacked;
    if (!users.has(user)) throw new Refusal(404);
    return JSON.parse(users.get(user));
  },

  missing: () => coverage() ?? "The log has no user with exactly this id, or they were forgotten.",
  footer: () => h("footer", h("p", coverage()), "Dates are in UTC."),
};
