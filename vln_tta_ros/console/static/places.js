// The tab of places: the tour, the search and the names.

import { matchList } from "./activity.js";
import { act, goTo, send } from "./connection.js";
import { button, byId, element, fill, list, row } from "./dom.js";
import { editName } from "./naming.js";
import { state, update, watch, watchValue } from "./state.js";

const summary = element("p", "grow");

function showTour(hasPlaces) {
  const start = (renew) => () => act({ do: "tour", renew });
  fill(byId("tour"), row(
    summary,
    button("Start a tour", start(false), { className: hasPlaces ? "" : "primary" }),
    hasPlaces && button("Renew", start(true), { label: "Renew all places" }),
  ));
}

function showResults() {
  const { results } = state;
  if (!results) return fill(byId("results"));
  const problem = results.error || results.message;
  return fill(byId("results"), problem ? element("p", "muted", problem) : matchList(results.matches, results.text));
}

function showNames() {
  const names = [...state.names].sort((one, other) => one.name.localeCompare(other.name));
  const rows = names.map((match) => row(
    element("span", "grow", match.name),
    button("Go", () => goTo(match), { label: `Go to ${match.name}` }),
    button("Edit", () => editName(match), { label: `Edit ${match.name}` }),
  ));
  fill(byId("names"), rows.length ? list(rows) : element("p", "muted", "None yet. Tap a place on the map to name it."));
}

export function showPlaces() {
  byId("name-here").onclick = () => editName(null);
  byId("search-form").onsubmit = async (event) => {
    event.preventDefault();
    const text = byId("search-text").value;
    update({ results: { text, ...(await send({ do: "search", text })) } });
  };
  byId("search-text").oninput = () => state.results && update({ results: null });
  watchValue(["places"], () => Boolean(state.places?.length), showTour);
  watch(["places"], () => {
    const count = state.places?.length;
    summary.textContent = count ? `${count} places remembered` : state.places ? "No tour yet" : "Places unknown";
  });
  watch(["results"], showResults);
  watchValue(["names"], () => state.names, showNames);
}
