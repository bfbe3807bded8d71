// The page's frame: the header with Stop, the banners, the request for pairing, and the tabs.

import { showActivity } from "./activity.js";
import { showCamera } from "./camera.js";
import { act, connect, stop } from "./connection.js";
import { byId, makeRoomBelow, toast } from "./dom.js";
import { showErrands } from "./errands.js";
import { holdMotion, setMoves } from "./guard.js";
import { showHealth } from "./health.js";
import { showMap } from "./map.js";
import { clearSearch, showPlaces } from "./places.js";
import { closeSelection, showSelection } from "./selection.js";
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
const RESUME_HOLD_MS = 1000;
const DOUBLE_TAP_MS = 400;
let resumedAt = -Infinity;

function showStopFailure(text) {
  byId("stop-failure").hidden = !text;
  byId("stop-failure-text").textContent = text;
}

async function stopRobot() {
  const failure = await stop();
  showStopFailure(failure);
  toast(failure ? "" : "The robot stands still.");
}

/** Takes back what the page has said of the last stop, as the robot has been sent on. */
function forgetStop() {
  showStopFailure("");
  toast("");
}

async function pauseOrResume() {
  if (state.pilot === "paused") {
    resumedAt = performance.now();
    if (await act({ do: "resume" })) forgetStop();
  } else if (performance.now() - resumedAt > DOUBLE_TAP_MS) {
    act({ do: "pause" });
  }
}

/** Closes what is open, or else stops the robot. */
function onEscape(event) {
  if (event.key !== "Escape" || event.repeat || event.isComposing) return;
  if (byId("name-dialog").open) byId("name-dialog").close();
  else if (state.selected) closeSelection();
  else if (event.target === byId("search-text") && event.target.value) clearSearch();
  else if (state.paired !== false) stopRobot();
}

function stateText() {
  if (state.paired === false) return "Not paired";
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
  byId("stop-failure-close").onclick = forgetStop;
  byId("pause").onclick = pauseOrResume;
  addEventListener("keydown", onEscape);
  new ResizeObserver(() => holdMotion()).observe(byId("banners")); // all below them has shifted
  watchValue(["pilot"], () => state.pilot === "paused", (isPaused) => {
    byId("pause").textContent = isPaused ? "Resume" : "Pause";
    setMoves(byId("pause"), isPaused, RESUME_HOLD_MS);
  });
  // A request that the page finds on reconnecting may be the one that Stop has missed.
  let wasConnected = false;
  watchValue(["request"], () => state.request?.id, (id) => id && wasConnected && forgetStop());
  watch(["connected"], () => (wasConnected = state.connected));
  watch(["connected"], () => document.body.classList.toggle("offline", state.connected === false));
  watchValue(["connected", "health", "pilot"], stateText, (text) => (byId("state").textContent = text));
  watchValue(["connected", "health"], problem, (text) => {
    Object.assign(byId("banner"), { hidden: !text, textContent: text });
  });
}

function showPairing() {
  let hasBeenPaired = false;
  watch(["paired", "pairingError"], () => {
    const reason = hasBeenPaired ? "This browser's pairing has been revoked." : "This browser is not paired with the robot.";
    hasBeenPaired ||= Boolean(state.paired);
    document.body.classList.toggle("unpaired", state.paired === false);
    byId("pairing").hidden = state.paired !== false;
    byId("pairing-reason").textContent = state.pairingError || reason;
  });
}

function showTabs() {
  const tabs = [...byId("tabs").children];
  const names = tabs.map((tab) => tab.getAttribute("aria-controls"));
  tabs.forEach((tab, index) => {
    tab.onclick = () => {
      update({ tab: names[index], shownErrand: null });
      makeRoomBelow(byId("tabs"));
    };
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

showHeader();
showPairing();
showTabs();
showMap();
showSelection();
showActivity();
showPlaces();
showCamera();
showErrands();
showHealth();
keepDraft();
connect();
