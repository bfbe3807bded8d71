// The tab of the nodes' health, and of what the robot has learnt.

import { byId, definitions, element, showItems } from "./dom.js";
import { state, watch, watchValue } from "./state.js";

const LEVELS = { ok: "OK", warning: "Warning", error: "Error", down: "Not running" };

function counters() {
  const count = (node, name) => Number(state.health[node]?.values[name] ?? 0);
  const known = (node, text) => (state.health[node]?.values.weights_version ? String(text) : "unknown");
  const decisions = count("navigator", "decisions");
  return [
    ["Episodes", known("navigator", count("navigator", "episodes"))],
    ["Decisions from memory", known("navigator", `${count("navigator", "recalled")} of ${decisions}`)],
    ["Decisions changed", known("navigator", `${count("navigator", "changed")} of ${decisions}`)],
    ["Updates", known("adapter", count("adapter", "updates"))],
    ["Rounds of study", known("adapter", `${count("adapter", "study_done")} of ${count("adapter", "study_due")}`)],
    ["Rollbacks", known("adapter", count("adapter", "rollbacks") + count("navigator", "rollbacks"))],
  ];
}

function nodeItem({ key: node, level, message }) {
  return element("li", "",
    element("h2", "", `${node}: `, element("span", level, LEVELS[level])),
    message && element("p", "", message),
  );
}

/** Returns the navigator's own sentences about what it has learnt, or else what the page knows. */
function learnt() {
  const fallback = state.places ? `It remembers ${state.places.length} places.` : "The navigator has not said yet.";
  return state.health.navigator?.values.learnt || fallback;
}

export function showHealth() {
  watch(["health"], () => {
    const nodes = Object.entries(state.health).map(([key, { level, message }]) => ({ key, level, message }));
    showItems(byId("nodes"), nodes, nodeItem);
  });
  watchValue(["health", "places"], learnt, (text) => {
    byId("learnt").replaceChildren(...text.split("\n").map((line) => element("p", "", line)));
  });
  watchValue(["health"], counters, (pairs) => byId("counters").replaceChildren(definitions(pairs)));
}
