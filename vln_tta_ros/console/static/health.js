// The tab of the nodes' health, and of what the robot has learnt.

import { byId, definitions, element, fill, list } from "./dom.js";
import { state, watch } from "./state.js";

const LEVELS = { ok: "OK", warning: "Warning", error: "Error", down: "Not running" };

function learnt() {
  const count = (node, name) => Number(state.health[node]?.values[name] ?? 0);
  const known = (node, text) => (state.health[node]?.values.weights_version ? String(text) : "unknown");
  const decisions = count("navigator", "decisions");
  return [
    ["Places remembered", String(state.places?.length ?? "unknown")],
    ["Episodes", known("navigator", count("navigator", "episodes"))],
    ["Decisions from memory", known("navigator", `${count("navigator", "recalled")} of ${decisions}`)],
    ["Decisions changed", known("navigator", `${count("navigator", "changed")} of ${decisions}`)],
    ["Updates", known("adapter", count("adapter", "updates"))],
    ["Rounds of study", known("adapter", `${count("adapter", "study_done")} of ${count("adapter", "study_due")}`)],
    ["Rollbacks", known("adapter", count("adapter", "rollbacks") + count("navigator", "rollbacks"))],
  ];
}

export function showHealth() {
  watch(["health", "places"], () => {
    const nodes = Object.entries(state.health).map(([node, { level, message }]) => element("div", "",
      element("h2", "", `${node}: `, element("span", level, LEVELS[level])),
      element("p", "", message),
    ));
    fill(byId("health"), list(nodes), element("h2", "", "Learnt so far"), definitions(learnt()));
  });
}
