// The map: its picture, its markers, and the place that is selected on it.

import { goTo } from "./connection.js";
import { button, byId, element, fill, position, row } from "./dom.js";
import { drawFloor, drawMoving } from "./drawing.js";
import { editName } from "./naming.js";
import { choices, state, update, watch, watchValue } from "./state.js";
import { Viewport, distance } from "./viewport.js";

const REACH_PIXELS = 22;
const view = new Viewport(byId("moving"), () => redraw(true), select);
let picture = null;
let markers = [];
let isFloorStale = false;
let frame = 0;

function redraw(withFloor) {
  isFloorStale ||= withFloor;
  frame ||= requestAnimationFrame(() => {
    if (isFloorStale) drawFloor(byId("floor"), view, picture);
    drawMoving(byId("moving"), view);
    for (const { marker, at } of markers) {
      [marker.style.left, marker.style.top] = view.toScreen(at).map((pixels) => `${pixels}px`);
    }
    [frame, isFloorStale] = [0, false];
  });
}

function fitAll() {
  const known = [...(state.places ?? []).map(([, x, y]) => [x, y]), ...state.names.map((name) => name.at)];
  view.fit(state.map.corners ?? (state.pose ? [...known, state.pose.at] : known));
}

function select(tap) {
  const places = (state.places ?? []).map(([place, x, y]) => ({ place, name: "", at: [x, y] }));
  const nearest = (matches) => matches
    .map((match) => ({ match, gap: distance(view.toScreen(match.at), tap) }))
    .filter(({ gap }) => gap < REACH_PIXELS)
    .sort((one, other) => one.gap - other.gap)[0]?.match;
  update({ selected: nearest(state.names) ?? nearest(places) ?? null });
}

function showSelection() {
  const { selected } = state;
  byId("selection").hidden = !selected;
  if (!selected) return;
  const title = selected.name || `The place at ${position(selected.at)}`;
  const closing = (action) => () => {
    update({ selected: null });
    action();
  };
  fill(byId("selection"), row(
    element("p", "", title),
    button("Go there", closing(() => goTo(selected, title)), { className: "primary" }),
    button(selected.name ? "Rename" : "Name", closing(() => editName(selected))),
  ));
}

function showMarkers({ offered, text, found }) {
  const matches = found.length ? found : offered;
  markers = matches.map((match, index) => {
    // A search is no request to move, so its markers only select.
    const pick = found.length ? () => update({ selected: match }) : () => goTo(match, text);
    const label = found.length ? `Result ${index + 1}` : `Pick choice ${index + 1}`;
    return { at: match.at, marker: button(`${index + 1}`, pick, { label, className: "marker choice primary" }) };
  });
  fill(byId("markers"), ...markers.map(({ marker }) => marker).reverse());
  view.reveal(matches.map((match) => match.at));
  redraw(false);
}

function loadPicture(placement) {
  const { problem, version } = placement;
  Object.assign(byId("map-note"), {
    hidden: !problem,
    textContent: `${problem} The robot works without one, but a tour covers more with it.`,
  });
  if (version === undefined) return;
  const image = new Image();
  image.onload = () => {
    picture = { image, placement };
    redraw(true);
  };
  image.src = `/pictures/map?version=${version}`;
}

export function showMap() {
  const fitIfUntouched = () => (view.isUntouched ? fitAll() : redraw(true));
  new ResizeObserver(() => {
    view.measure();
    fitIfUntouched();
  }).observe(byId("map"));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => redraw(true);
  byId("zoom-in").onclick = () => view.zoom(1.5);
  byId("zoom-out").onclick = () => view.zoom(1 / 1.5);
  byId("zoom-fit").onclick = () => {
    view.isUntouched = true;
    fitAll();
  };
  watch(["map"], () => loadPicture(state.map));
  watch(["map", "places", "names", "roadmap"], fitIfUntouched);
  watch(["pose"], () => {
    if (view.isUntouched && !state.map.corners) fitAll();
  });
  watch(["pose", "route", "track", "request", "selected", "shownErrand"], () => redraw(false));
  watch(["selected"], showSelection);
  watch(["shownErrand"], () => view.reveal(state.shownErrand?.route ?? []));
  const marked = () => ({ offered: choices(), text: state.reply?.text, found: state.results?.matches ?? [] });
  watchValue(["reply", "results"], marked, showMarkers);
}
