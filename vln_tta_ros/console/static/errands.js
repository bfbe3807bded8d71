// The tab of past errands, with the operator's verdicts.

import { OUTCOMES } from "./activity.js";
import { act } from "./connection.js";
import { button, byId, element, fill, list, row } from "./dom.js";
import { state, update, watch } from "./state.js";

const LONGEST_TEXT = 160;
const EARLIEST_DATE = 1e9; // a simulator's clock starts at zero

function pressed(made, isPressed) {
  made.setAttribute("aria-pressed", isPressed);
  return made;
}

function errandRow(errand) {
  const isShown = state.shownErrand?.id === errand.id;
  const text = errand.text.length > LONGEST_TEXT ? `${errand.text.slice(0, LONGEST_TEXT)}…` : errand.text;
  const date = new Date(1000 * errand.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const title = button("", () => update({ shownErrand: isShown ? null : errand }), { className: "errand grow" });
  title.append(
    element("span", "", text),
    element("span", "muted", OUTCOMES[errand.outcome][0], errand.time > EARLIEST_DATE && ` · ${date}`),
  );
  const verdict = (word, success) => pressed(
    button(word, () => act({ do: "feedback", episode: errand.id, success }), { label: `${word}: ${text}` }),
    errand.verdict === success,
  );
  const canBeJudged = ["done", "gave_up"].includes(errand.outcome);
  return row(pressed(title, isShown), ...(canBeJudged ? [verdict("Right", true), verdict("Wrong", false)] : []));
}

export function showErrands() {
  watch(["errands", "shownErrand"], () => {
    const rows = state.errands.map(errandRow).reverse();
    const help = rows.length ? "Tap an errand to see its route. Did it end in the right place?" : "No errands yet.";
    fill(byId("errands"), element("p", "muted", help), list(rows));
  });
}
