// The page's frame: the header with Stop, the banner and the tabs.

import { showActivity } from "./activity.js";
import { showCamera } from "./camera.js";
import { act, connect, stop } from "./connection.js";
import { byId, toast } from "./dom.js";
import { showErrands } from "./errands.js";
import { showHealth } from "./health.js";
import { showMap } from "./map.js";
import { showPlaces } from "./places.js";
import { isDown, state, update, watch, watchValue } from "./state.js";

const PILOT_STATES = {
  inactive: "Not active",
  idle: "Idle",
  looking: "Looking",
  deciding: "Deciding",
  awaiting_approval: "Asking",
  driving: "Driving",
  paused: "Paused",
};
const NO_CONNECTION = "There is no connection to the console, and the robot may still be moving. Trying again…";

async function stopRobot() {
  const failure = await stop();
  Object.assign(byId("stop-failure"), { hidden: !failure, textContent: failure });
  if (!failure) toast("The robot stands still.");
}

function stateText() {
  if (!state.connected) return state.connected === null ? "Connecting" : "Offline";
  return isDown("pilot") ? "No pilot" : PILOT_STATES[state.pilot] ?? "Starting";
}

/** Returns what keeps the robot from working, if anything does. */
function problem() {
  if (state.connected === false) return state.refusal || NO_CONNECTION;
  const needed = [state.health.navigator, state.health.pilot];
  return needed.find((node) => ["down", "error"].includes(node?.level))?.message ?? "";
}

function showHeader() {
  byId("stop").onclick = stopRobot;
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stopRobot());
  byId("pause").onclick = () => act({ do: state.pilot === "paused" ? "resume" : "pause" });
  watch(["pilot"], () => (byId("pause").textContent = state.pilot === "paused" ? "Resume" : "Pause"));
  watch(["connected"], () => document.body.classList.toggle("offline", state.connected === false));
  watchValue(["connected", "health", "pilot"], stateText, (text) => (byId("state").textContent = text));
  watchValue(["connected", "health"], problem, (text) => {
    Object.assign(byId("banner"), { hidden: !text, textContent: text });
  });
}

function showTabs() {
  const tabs = [...byId("tabs").children];
  const names = tabs.map((tab) => tab.getAttribute("aria-controls"));
  tabs.forEach((tab, index) => {
    tab.onclick = () => update({ tab: names[index], shownErrand: null });
    tab.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      const next = tabs.at((index + step) % tabs.length);
      next.focus();
      next.click();
    };
  });
  const stored = sessionStorage.getItem("tab");
  update({ tab: names.includes(stored) ? stored : names[0] });
  watch(["tab"], () => {
    sessionStorage.setItem("tab", state.tab);
    tabs.forEach((tab, index) => {
      const isOpen = names[index] === state.tab;
      tab.setAttribute("aria-selected", isOpen);
      tab.tabIndex = isOpen ? 0 : -1;
      byId(names[index]).hidden = !isOpen;
    });
  });
}

/** Keeps a half-typed request over a reload. */
function keepDraft() {
  byId("request-text").value = sessionStorage.getItem("draft") ?? "";
  addEventListener("pagehide", () => sessionStorage.setItem("draft", byId("request-text").value));
}

for (const show of [showHeader, showTabs, showMap, showActivity, showPlaces, showCamera, showErrands, showHealth]) {
  show();
}
keepDraft();
connect();
