// The request box, and the card that tells what the robot does and how that ended.

import { act, goTo } from "./connection.js";
import { button, byId, element, fill, list, percent, position, row } from "./dom.js";
import { choices, currentRequest, isDown, state, update, watch, watchValue } from "./state.js";
import { distance } from "./viewport.js";

export const OUTCOMES = {
  done: ["Arrived", "ok"],
  gave_up: ["Gave up", "warning"],
  cancelled: ["Stopped", "warning"],
  refused: ["Not carried out", "warning"],
  blocked: ["Blocked", "error"],
  unsure: ["Which one?", "warning"],
  unknown_place: ["Unknown place", "warning"],
  confirm: ["Please confirm", "warning"],
  no_answer: ["No answer", "warning"],
  failed: ["Failed", "error"],
};
const TITLES = { question: "Answer", stop: "Stopped", pause: "Paused", tour: "The tour is done" };
const MOVING_KINDS = ["goal", "route", "place"];
const UNSURE = "The robot is not sure, and has not moved. Pick a place here or on the map.";
const progress = element("p", "muted");
const bar = element("progress");
progress.setAttribute("aria-live", "off");
bar.setAttribute("aria-label", "The tour's progress");

/** Returns a numbered list of places, each with a button that drives there. */
export function matchList(matches, text) {
  return list(matches.map((match, index) => row(
    element("span", "grow", `${index + 1}. ${match.name || position(match.at)} `,
      !match.name && element("span", "muted", `${percent(match.score)} fit`)),
    button("Go", () => goTo(match, text), { label: `Go to ${index + 1}` }),
  )));
}

function underWay(request, awaitsApproval, notice) {
  const isTour = request.kind === "tour";
  const answer = (approved) => () => act({ do: "approve", approved });
  return [
    element("h2", "", isTour ? "On a tour" : request.text),
    !isTour && element("p", "", `Taken as: ${request.meaning}.`),
    progress,
    isTour && bar,
    notice && !awaitsApproval && element("p", "warning", notice),
    awaitsApproval && row(
      element("p", "grow", "May it drive the dotted route?"),
      button("Approve", answer(true), { className: "primary" }),
      button("Refuse", answer(false)),
    ),
  ];
}

function outcome(reply) {
  const [title, tone] = OUTCOMES[reply.outcome];
  const isMove = MOVING_KINDS.includes(reply.kind);
  const hasMoved = isMove && ["done", "gave_up"].includes(reply.outcome);
  const skipped = reply.kind === "tour" && state.tour?.skipped;
  return [
    element("h2", tone, reply.outcome === "done" && !isMove ? TITLES[reply.kind] ?? "Done" : title,
      hasMoved && ` · ${percent(reply.confidence)} sure`),
    reply.text && element("p", "muted", reply.text),
    reply.message && element("p", "", reply.outcome === "unsure" ? UNSURE : reply.message),
    reply.outcome === "confirm" && row(
      button("Yes", () => act({ do: "confirm", text: reply.text }), { className: "primary" }),
    ),
    skipped && element("p", "warning", `${skipped} places were blocked. Clear the way, and tour again.`),
    reply.unknown_words.length && element("p", "muted", `Unknown words: ${reply.unknown_words.join(", ")}.`),
    choices().length && matchList(choices(), reply.text),
  ];
}

function hint(hasPlaces) {
  if (isDown("navigator")) return "The robot takes requests once its navigator runs.";
  return hasPlaces
    ? "Name a room or a thing, describe a route, or ask 'where are you?'."
    : "Start with a tour, so that the robot knows where things are.";
}

function showProgress() {
  const { tour, track } = state;
  const metres = track.slice(1).reduce((sum, point, index) => sum + distance(point, track[index]), 0);
  const parts = [`${metres.toFixed(0)} m so far`];
  if (tour) {
    const { visited, left, skipped, seconds_left: seconds } = tour;
    Object.assign(bar, { max: Math.max(visited + left, 1), value: visited });
    parts.unshift(`${visited} of ${visited + left} places`);
    if (skipped) parts.push(`${skipped} skipped`);
    if (seconds) parts.push(`about ${Math.ceil(seconds / 60)} min left`);
  } else {
    bar.removeAttribute("value");
  }
  progress.textContent = parts.join(" · ");
}

export function showActivity() {
  byId("request-form").onsubmit = async (event) => {
    event.preventDefault();
    const box = byId("request-text");
    const text = box.value;
    update({ results: null, selected: null, shownErrand: null });
    if ((await act({ do: "say", text })) && box.value === text) box.value = "";
  };
  const read = () => ({
    request: currentRequest(),
    reply: state.reply,
    notice: state.notice,
    awaitsApproval: state.pilot === "awaiting_approval",
    idleText: hint(state.places?.length),
  });
  watchValue(["request", "reply", "pilot", "notice", "health", "places"], read, (now) => {
    const cards = now.request ? underWay(now.request, now.awaitsApproval, now.notice) : [];
    // During a request, only the answer to something that moved nothing is news.
    if (now.reply && (!now.request || ["question", "refused", "confirm"].includes(now.reply.kind))) {
      cards.push(...outcome(now.reply));
    }
    fill(byId("activity"), ...(cards.length ? cards : [element("p", "muted", now.idleText)]));
  });
  watch(["track", "tour"], showProgress);
  watchValue(["request"], () => state.request, (request) => {
    if (request) update({ results: null, shownErrand: null });
  });
}
