// Matches, which are names, rooms, places and things that were seen: their words, pictures and Go.

import { act } from "./connection.js";
import { button, byId, element, percent } from "./dom.js";
import { motionButton } from "./guard.js";
import { picture } from "./pictures.js";
import { state, update } from "./state.js";
import { distance } from "./viewport.js";

const NEAR_METRES = 4;
const EARLIEST_DATE = 1e9; // a simulator's clock starts at zero
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

export const isDate = (seconds) => seconds > EARLIEST_DATE;
export const rooms = () => state.rooms.map((room) => ({ ...room, isRoom: true }));
export const isName = (match) => Boolean(match.name) && !match.isRoom && !match.is_sighting;

/** Returns how long ago a time was, in words, or nothing if it is no date. */
function ago(seconds) {
  if (!isDate(seconds)) return "";
  const age = Date.now() / 1000 - seconds;
  const [unit, length] = UNITS.find(([, each]) => age >= each) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en", { style: "short" }).format(-Math.floor(age / length), unit) : "just now";
}

/** Returns a match's name, or else what it lies near. */
export function titleOf(match) {
  if (match.name) return match.name;
  const [nearest] = [...rooms(), ...state.names]
    .map((known) => ({ known, gap: distance(known.at, match.at) }))
    .sort((one, other) => one.gap - other.gap);
  if (nearest?.gap < NEAR_METRES) return `Near ${nearest.known.isRoom ? "the " : ""}${nearest.known.name}`;
  return match.is_sighting ? "Seen here" : "A place without a name";
}

/** Returns how well a match fits, and when it was seen. */
export function factsOf(match) {
  if (!match.is_sighting) return match.name || !match.score ? "" : `${percent(match.score)} fit`;
  const when = ago(match.seen);
  return `${percent(match.score)} likely${when && ` · ${when}`}`;
}

/** Sends a command that starts a request, and brings the robot's answer into view. */
export async function start(command) {
  const isTaken = await act(command);
  if (isTaken) byId("request-form").scrollIntoView();
  return isTaken;
}

/** Drives to a match. `text` is what was asked for, if anything was. */
export function goTo(match, text) {
  const title = titleOf(match);
  if (isName(match)) return start({ do: "say", text: `go to ${title}` });
  if (match.isRoom) return start({ do: "say", text: `go to the ${title}` });
  return start({ do: "go", place: match.place, text: text || title });
}

/** Returns a numbered list of matches. With the `text` that has found them, each has a Go. */
export function matchList(matches, text) {
  return element("ol", "matches", ...matches.map((match, index) => {
    const number = index + 1;
    const content = [
      picture(match.picture, `What the robot saw at ${number}`),
      element("span", "", `${number}. ${titleOf(match)}`),
      element("span", "muted", factsOf(match)),
    ];
    return element("li", "",
      button(content, () => update({ selected: { ...match, text } }), { className: "plain" }),
      text && motionButton("Go", () => goTo(match, text), { label: `Go to ${number}` }),
    );
  }));
}
