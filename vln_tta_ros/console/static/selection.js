// The card of the place that is selected on the map.

import { button, byId, element, row, showItems } from "./dom.js";
import { holdMotion, motionButton } from "./guard.js";
import { factsOf, goTo, isName, titleOf } from "./matches.js";
import { editName } from "./naming.js";
import { picture } from "./pictures.js";
import { state, update, watch } from "./state.js";

let opener = null;

export const closeSelection = () => update({ selected: null });

function card({ match }) {
  const closing = (action) => () => {
    closeSelection();
    action();
  };
  const canBeNamed = !match.is_sighting;
  const title = element("div", "grow", element("h2", "", titleOf(match)), element("p", "muted", factsOf(match)));
  return row(
    picture(match.picture, "What the robot saw there"),
    element("div", "grow",
      row(title, button("×", closeSelection, { label: "Close", className: "plain close" })),
      row(
        motionButton("Go there", closing(() => goTo(match, match.text)), { className: "primary" }),
        canBeNamed && button(isName(match) ? "Rename" : "Name", closing(() => editName(match))),
      ),
    ),
  );
}

export function showSelection() {
  const section = byId("selection");
  watch(["selected"], () => {
    const { selected } = state;
    const hadFocus = section.contains(document.activeElement);
    showItems(section, selected ? [{ key: `${selected.at}`, match: selected }] : [], card);
    section.hidden = !selected;
    holdMotion(); // the panel has shifted
    if (selected) {
      opener = hadFocus ? opener : document.activeElement;
      section.focus();
    } else if (hadFocus) {
      opener?.focus({ preventScroll: true });
    }
  });
}
