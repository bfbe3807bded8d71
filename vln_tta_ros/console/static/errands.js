// The tab of past errands, with their pictures and the operator's verdicts.

import { OUTCOMES } from "./activity.js";
import { act, send } from "./connection.js";
import { button, byId, element, row, shorten, showItems } from "./dom.js";
import { isDate, matchList } from "./matches.js";
import { picture } from "./pictures.js";
import { state, update, watch } from "./state.js";

const LONGEST_TEXT = 160;
const JUDGED_OUTCOMES = ["done", "gave_up", "unconfirmed"];

async function toggle(id) {
  const shown = state.shownErrand?.id === id ? null : { id };
  update({ shownErrand: shown });
  if (!shown) return;
  const evidence = await send({ do: "evidence", episode: id });
  if (state.shownErrand === shown) update({ shownErrand: { ...evidence, id } });
}

function evidenceOf({ picture: name, matches = [], message, error }) {
  return [
    picture(name, "What the robot saw on arrival", "large"),
    matches.length && element("p", "muted", "Its search had matched:"),
    matches.length && matchList(matches),
    (error || message) && element("p", "muted", error || message),
  ];
}

function errandItem({ key: id, text, outcome, time, verdict, shown }) {
  const date = new Date(1000 * time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const lines = [
    element("span", "", text),
    element("span", "muted", OUTCOMES[outcome][0], isDate(time) && ` · ${date}`),
  ];
  const title = button(lines, () => toggle(id), { className: "errand plain lines grow" });
  title.setAttribute("aria-expanded", Boolean(shown));
  const verdictButton = (word, success) => {
    const made = button(word, () => act({ do: "feedback", episode: id, success }), { label: `${word}: ${text}` });
    made.setAttribute("aria-pressed", verdict === success);
    return made;
  };
  const verdicts = JUDGED_OUTCOMES.includes(outcome) ? [verdictButton("Right", true), verdictButton("Wrong", false)] : [];
  return element("li", "", row(title, ...verdicts), ...(shown ? evidenceOf(shown) : []));
}

function helpText() {
  if (!state.errands) return "Waiting for the navigator's list…";
  return state.errands.length ? "Tap an errand for its route and its pictures. Did it end in the right place?" : "No errands yet.";
}

export function showErrands() {
  watch(["errands", "shownErrand"], () => {
    const items = (state.errands ?? []).map(({ id, text, outcome, time, verdict }) => {
      const shown = state.shownErrand?.id === id ? state.shownErrand : null;
      return { key: id, text: shorten(text, LONGEST_TEXT), outcome, time, verdict, shown };
    });
    byId("errands-help").textContent = helpText();
    showItems(byId("errand-list"), items.reverse(), errandItem);
  });
}
