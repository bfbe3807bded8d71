// The request box, and the cards that tell what the robot does, what it asks, and how that ended.

import { act } from "./connection.js";
import { button, byId, element, percent, showItems } from "./dom.js";
import { holdMotion, motionButton } from "./guard.js";
import { matchList, start } from "./matches.js";
import { picture } from "./pictures.js";
import {
  choices, currentReply, currentRequest, dismissReply, isDown, state, update, watch, watchValue,
} from "./state.js";
import { distance } from "./viewport.js";

export const OUTCOMES = {
  done: ["Arrived", "ok"],
  gave_up: ["Gave up", "warning"],
  cancelled: ["Stopped", "warning"],
  refused: ["Not carried out", "warning"],
  not_approved: ["Refused", "warning"],
  blocked: ["Blocked", "error"],
  unsure: ["Which one?", "warning"],
  unknown_place: ["Nothing found", "warning"],
  not_found: ["It is not there", "warning"],
  confirm: ["Please confirm", "warning"],
  unconfirmed: ["Not sure", "warning"],
  no_answer: ["No answer", "warning"],
  failed: ["Failed", "error"],
};
const TITLES = { question: "Answer", stop: "Stopped", pause: "Paused", tour: "The tour is done" };
const MOVING_KINDS = ["goal", "route", "place"];
const SIDE_KINDS = ["question", "refused", "confirm"]; // these leave a request under way alone
const UNSURE = "The robot is not sure, and has not moved. Pick one.";
const progress = element("p", "muted");
const bar = element("progress");
progress.setAttribute("aria-live", "off");
bar.setAttribute("aria-label", "The tour's progress");

const card = (...children) => element("div", "card", ...children);
const answers = (...buttons) => element("div", "row answers", ...buttons);

/** Returns the steps of a plan, if it has several. Those before `current` are done. */
function stepList(steps, current, mark) {
  if (steps.length < 2) return null;
  return element("ol", "steps", ...steps.map((step, index) => {
    if (index < current) return element("li", "done", `${step} ✓`);
    const item = element("li", "", step, index === current && ` (${mark})`);
    if (index === current) item.setAttribute("aria-current", "step");
    return item;
  }));
}

function requestCard({ request }) {
  if (request.kind === "tour") return card(element("h2", "", "On a tour"), bar, progress);
  return card(
    element("h2", "", request.text),
    stepList(request.steps, request.step, "now") ?? element("p", "", `Taken as: ${request.meaning}.`),
    progress,
  );
}

function approvalCard({ route }) {
  const answer = (approved) => () => act({ do: "approve", approved });
  return card(
    element("p", "", route.length ? "May it drive the dotted route?" : "May it move?"),
    answers(motionButton("Approve", answer(true), { className: "primary" }), motionButton("Refuse", answer(false))),
  );
}

function answerQuestion(reply, yes) {
  // The robot waits for no answer to an offer, so declining one only clears the page.
  if (!yes && reply.outcome === "confirm") return dismissReply();
  return start({ do: "answer", text: reply.text, yes });
}

function replyCard({ reply, offered, skipped }) {
  const [title, tone] = OUTCOMES[reply.outcome];
  const isDone = reply.outcome === "done";
  const hasArrived = isDone && MOVING_KINDS.includes(reply.kind);
  const isQuestion = ["confirm", "unconfirmed"].includes(reply.outcome);
  const no = reply.outcome === "confirm" ? button : motionButton; // "wrong" may send it on
  return card(
    element("h2", tone, isDone && !hasArrived ? TITLES[reply.kind] ?? "Done" : title,
      hasArrived && ` · ${percent(reply.confidence)} sure`),
    reply.text && element("p", "muted", reply.text),
    picture(reply.picture, "What the robot saw", "large"),
    reply.message && element("p", "", reply.outcome === "unsure" ? UNSURE : reply.message),
    isQuestion && answers(
      motionButton("Yes", () => answerQuestion(reply, true), { className: "primary" }),
      no("No", () => answerQuestion(reply, false)),
    ),
    !SIDE_KINDS.includes(reply.kind) && stepList(reply.steps, isDone ? reply.steps.length : reply.step, "ended here"),
    skipped && element("p", "warning", `${skipped} places were blocked. Clear the way, and tour again.`),
    reply.unknown_words.length && element("p", "muted", `Unknown words: ${reply.unknown_words.join(", ")}.`),
    offered.length && matchList(offered, reply.text),
  );
}

const noteCard = ({ text, tone }) => card(element("p", tone, text));
const CARDS = { request: requestCard, approval: approvalCard, reply: replyCard, note: noteCard };

function hint() {
  if (isDown("navigator")) return "The robot takes requests once its navigator runs.";
  return state.places?.length
    ? "Ask for a thing or a room, or describe a route."
    : "Start with a tour, so that the robot knows where things are.";
}

/** Returns what each card shows. */
function cards() {
  const request = currentRequest();
  const reply = currentReply();
  const note = (text, tone) => ({ key: "note", type: "note", text, tone });
  const shown = [];
  if (request) shown.push({ key: "request", type: "request", request });
  if (request && state.pilot === "awaiting_approval") shown.push({ key: "approval", type: "approval", route: state.route });
  else if (state.pilot === "paused") shown.push(note("The robot is paused. Resume lets it move again.", "warning"));
  else if (request && state.notice) shown.push(note(state.notice, "warning"));
  if (reply && (!request || SIDE_KINDS.includes(reply.kind))) {
    const skipped = reply.kind === "tour" && state.tour?.skipped;
    shown.push({ key: reply.id, type: "reply", reply, offered: choices(), skipped });
  }
  return shown.length ? shown : [note(hint(), "muted")];
}

function showProgress() {
  const { tour, track } = state;
  const metres = track.slice(1).reduce((sum, point, index) => sum + distance(point, track[index]), 0);
  const parts = [`${metres.toFixed(0)} m so far`];
  if (tour) {
    const { visited, left, skipped, seen, seconds_left: seconds } = tour;
    Object.assign(bar, { max: Math.max(visited + left, 1), value: visited });
    parts.unshift(`${visited} of ${visited + left} places`);
    if (seen) parts.push(`${percent(seen)} of the building seen`);
    if (skipped) parts.push(`${skipped} skipped`);
    if (seconds) parts.push(`about ${Math.ceil(seconds / 60)} min left`);
  } else {
    bar.removeAttribute("value");
  }
  progress.textContent = parts.join(" · ");
}

async function submit(event) {
  event.preventDefault();
  const box = byId("request-text");
  const text = box.value;
  const reply = currentReply();
  if (!text.trim()) return;
  box.value = ""; // at once, so that a second tap has nothing to send
  update({ results: null, selected: null, shownErrand: null });
  dismissReply();
  // Otherwise, "no" is a stop.
  const denies = reply?.outcome === "unconfirmed" && !currentRequest() && /^\s*no\W*$/i.test(text);
  const isTaken = await (denies ? answerQuestion(reply, false) : start({ do: "say", text }));
  if (!isTaken && !box.value) box.value = text;
}

export function showActivity() {
  const section = byId("activity");
  byId("request-form").onsubmit = submit;
  new ResizeObserver(() => holdMotion()).observe(section); // all below it has shifted
  watch(["request", "reply", "dismissedReply", "pilot", "route", "notice", "health", "places"], () => {
    showItems(section, cards(), (item) => CARDS[item.type](item));
  });
  // A question must not wait out of sight.
  const asked = () => [state.pilot === "awaiting_approval", state.reply?.id];
  watchValue(["pilot", "reply"], asked, () => section.querySelector(".answers")?.scrollIntoView({ block: "nearest" }));
  watch(["track", "tour"], showProgress);
  watchValue(["request"], () => state.request?.id, (id) => {
    if (id) update({ results: null, shownErrand: null });
  });
}
