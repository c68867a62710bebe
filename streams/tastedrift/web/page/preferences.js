// A user's preferences: each attribute's values, best label first.

/** `labels` are the app's, worst first. */
function preferenceLists(preferences, labels) {
  const rows = Object.entries(preferences).sort(([a], [b]) => a.localeCompare(b)).map(([attribute, values]) => {
    const ranked = Object.entries(values).sort(([, a], [, b]) => labels.indexOf(b) - labels.indexOf(a));
    const chips = paged(h("span.chips"), ranked, 12, ([value, label]) => {
      const strength = Math.round((45 * labels.indexOf(label)) / (labels.length - 1));
      const style = `background: color-mix(in srgb, var(--teal) ${strength}%, var(--soft))`;
      return h("span.chip", { title: value, style }, h("bdi", value), " ", h("b", h("bdi", label)));
    });
    return [h("dt", h("bdi", attribute)), h("dd", chips)];
  });
  return h("dl.lists.preferences", rows);
}

function preferencesCard(preferences) {
  if (!Object.keys(preferences).length) return null;
  const labels = JSON.parse(document.querySelector("main").dataset.labels);
  const note = `Learned from what this user took and passed over. From worst to best: ${labels.join(", ")}.`;
  return card("Preferences", note, preferenceLists(preferences, labels));
}
