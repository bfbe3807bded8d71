// The tab of places: the search, the names and rooms, and the tour.

import { send } from "./connection.js";
import { button, byId, element, makeRoomBelow, row, showItems } from "./dom.js";
import { holdMotion, motionButton, setMoves } from "./guard.js";
import { goTo, matchList, rooms, start } from "./matches.js";
import { editName } from "./naming.js";
import { choices, currentRequest, dismissReply, state, update, watch, watchValue } from "./state.js";

/** Returns a text's words, without case and accents. */
const wordsOf = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Returns the names and the rooms that have a word for each of the typed beginnings. */
function listed() {
  const typed = wordsOf(state.typed).filter((word, index, all) => word !== "the" || index === all.length - 1);
  const fits = ({ name }) => typed.every((part) => wordsOf(name).some((word) => word.startsWith(part)));
  const sorted = (matches) => matches.filter(fits).sort((one, other) => one.name.localeCompare(other.name));
  const kinds = new Map(rooms().map((room) => [room.name, room])); // of two bedrooms, the robot asks which
  return [...sorted(state.names), ...sorted([...kinds.values()])];
}

function nameItem({ match }) {
  const { name, isRoom } = match;
  const show = () => (isRoom ? searchFor(name) : update({ selected: match }));
  return element("li", "", row(
    button(name, show, { label: `Show ${name}`, className: "plain grow" }),
    !isRoom && button("Edit", () => editName(match), { label: `Edit ${name}` }),
    motionButton("Go", () => goTo(match), { label: `Go to ${name}` }),
  ));
}

function showNames() {
  const items = listed().map((match) => ({ key: `${match.isRoom} ${match.name}`, match }));
  showItems(byId("names"), items, nameItem);
  byId("no-names").hidden = Boolean(state.names.length || state.typed || !state.places?.length);
}

function resultsCard({ text, matches, error, message }) {
  if (error) return element("p", "error", error);
  if (!matches) return element("p", "muted", "Searching…");
  if (matches.length) return matchList(matches, text);
  const heading = listed().length ? "Nothing else found" : "Nothing found";
  return element("div", "", element("h2", "", heading), element("p", "muted", message));
}

async function searchFor(text) {
  if (!text.trim()) return;
  const pending = { text };
  byId("search-text").value = text;
  update({ results: pending, typed: text, selected: null });
  if (choices().length) dismissReply(); // its numbers would be taken for this search's
  const answer = await send({ do: "search", text });
  if (state.results !== pending) return; // a later search or a request has replaced it
  update({ results: { text, ...answer } });
  makeRoomBelow(byId("search-form"));
}

function onTyping() {
  const isOfResults = state.results && state.selected?.text;
  update({ typed: byId("search-text").value, results: null, ...(isOfResults && { selected: null }) });
}

export function clearSearch() {
  byId("search-text").value = "";
  onTyping();
}

function showTourButtons({ isRunning, hasPlaces }) {
  const startButton = byId("tour-start");
  setMoves(startButton, !isRunning);
  if (isRunning) startButton.setAttribute("aria-disabled", "true");
  startButton.classList.toggle("running", isRunning);
  startButton.classList.toggle("primary", !isRunning && !hasPlaces);
  byId("tour-renew").hidden = isRunning || !hasPlaces;
}

function showTourTexts() {
  const { tour, places } = state;
  const progress = tour ? `: ${tour.visited} of ${tour.visited + tour.left}` : "…";
  byId("tour-start").textContent = isTouring() ? `Touring${progress}` : "Start a tour";
  const none = places ? "No tour yet" : "Places unknown";
  byId("tour-summary").textContent = places?.length ? `${places.length} places remembered` : none;
}

const isTouring = () => currentRequest()?.kind === "tour";

export function showPlaces() {
  byId("name-here").onclick = () => editName(null);
  byId("tour-start").onclick = () => start({ do: "tour", renew: false });
  byId("tour-renew").onclick = () => start({ do: "tour", renew: true });
  byId("search-form").onsubmit = (event) => {
    event.preventDefault();
    searchFor(byId("search-text").value);
  };
  byId("search-text").oninput = onTyping;
  new ResizeObserver(() => holdMotion()).observe(byId("places")); // its rows have shifted
  const tourState = () => ({ isRunning: isTouring(), hasPlaces: Boolean(state.places?.length) });
  watchValue(["request", "health", "places"], tourState, showTourButtons);
  watch(["request", "health", "places", "tour"], showTourTexts);
  watch(["results"], () => showItems(byId("results"), state.results ? [{ key: "", ...state.results }] : [], resultsCard));
  watch(["names", "rooms", "places", "typed"], showNames);
}
