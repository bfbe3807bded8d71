// The map: its picture, its labels and its markers. A tap on it only ever selects.

import { button, byId } from "./dom.js";
import { drawFloor, drawMoving } from "./drawing.js";
import { placeLabels } from "./labels.js";
import { rooms } from "./matches.js";
import { load } from "./pictures.js";
import { choices, currentReply, errandOnMap, state, update, watch, watchValue } from "./state.js";
import { Viewport, distance } from "./viewport.js";

const REACH_PIXELS = 22;
const MARKER_PIXELS = 32;
const DOT_PIXELS = 10;
const RETRY_MS = 2000;
const view = new Viewport(byId("moving"), () => redraw(true), selectAt);
let picture = null;
let markers = [];
let isFloorStale = false;
let frame = 0;

function redraw(withFloor) {
  isFloorStale ||= withFloor;
  frame ||= requestAnimationFrame(() => {
    if (isFloorStale) {
      drawFloor(byId("floor"), view, picture);
      placeOverlays();
    }
    drawMoving(byId("moving"), view);
    frame = 0;
    isFloorStale = false;
  });
}

/** Puts the markers on their points, and the labels round them. */
function placeOverlays() {
  const tools = byId("map-tools");
  const taken = [{ x: tools.offsetLeft, y: tools.offsetTop, width: tools.offsetWidth, height: tools.offsetHeight }];
  for (const { marker, at } of markers) {
    const [x, y] = view.toScreen(at);
    Object.assign(marker.style, { left: `${x}px`, top: `${y}px` });
    taken.push({ x: x - MARKER_PIXELS / 2, y: y - MARKER_PIXELS / 2, width: MARKER_PIXELS, height: MARKER_PIXELS });
  }
  for (const [x, y] of state.names.map(({ at }) => view.toScreen(at)).filter((point) => view.shows(point))) {
    taken.push({ x: x - DOT_PIXELS / 2, y: y - DOT_PIXELS / 2, width: DOT_PIXELS, height: DOT_PIXELS });
  }
  byId("labels").replaceChildren(...placeLabels([...rooms(), ...state.names], view, taken));
}

function fitAll() {
  const known = [...(state.places ?? []).map(([, x, y]) => [x, y]), ...state.names.map((name) => name.at)];
  view.fit(state.map.corners ?? (state.pose ? [...known, state.pose.at] : known));
}

const places = () => (state.places ?? []).map(([place, x, y]) => ({ place, name: "", at: [x, y] }));

/** Returns the match that is nearest to a point of the screen, if one is within `reach`. */
function nearest(matches, point, reach) {
  return matches
    .map((match) => ({ match, gap: distance(view.toScreen(match.at), point) }))
    .filter(({ gap }) => gap < reach)
    .sort((one, other) => one.gap - other.gap)[0]?.match;
}

function selectAt(tap) {
  const name = nearest(state.names, tap, REACH_PIXELS);
  update({ selected: name ?? nearest(places(), tap, REACH_PIXELS) ?? null });
}

function selectAtCentre() {
  const all = [...state.names, ...places()];
  update({ selected: nearest(all, [view.width / 2, view.height / 2], Infinity) ?? null });
}

/** Returns the matches that are numbered on the map, and the text that has found them. */
function marked() {
  if (state.shownErrand) return { matches: state.shownErrand.matches ?? [] };
  if (state.results) return { matches: state.results.matches ?? [], text: state.results.text };
  const reply = currentReply();
  const hasFound = reply?.picture && reply.choices[0]?.is_sighting;
  return { matches: choices().length || !hasFound ? choices() : reply.choices.slice(0, 1), text: reply?.text };
}

function showMarkers({ matches, text }) {
  markers = matches.map((match, index) => {
    const select = () => update({ selected: { ...match, text } });
    const options = { label: `Match ${index + 1}`, className: "marker primary" };
    const marker = button(`${index + 1}`, select, options);
    marker.style.zIndex = matches.length - index;
    return { at: match.at, marker };
  });
  byId("markers").replaceChildren(...markers.map(({ marker }) => marker));
  view.reveal(matches.map((match) => match.at));
  placeOverlays();
}

async function loadPicture(placement) {
  const { problem, version } = placement;
  Object.assign(byId("map-note"), {
    hidden: !problem,
    textContent: `${problem} The robot works without one, but a tour covers more with it.`,
  });
  if (version === undefined) return;
  const image = new Image();
  const isCurrent = () => state.map === placement;
  if (await load(image, `map?version=${version}`, isCurrent)) {
    if (isCurrent()) picture = { image, placement };
    redraw(true);
  } else {
    setTimeout(() => isCurrent() && state.connected && loadPicture(placement), RETRY_MS);
  }
}

export function showMap() {
  const fitIfUntouched = () => {
    if (view.isUntouched) fitAll();
    redraw(true);
  };
  new ResizeObserver(() => {
    view.measure();
    fitIfUntouched();
  }).observe(byId("map"));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => redraw(true);
  byId("moving").addEventListener("keydown", (event) => event.key === "Enter" && selectAtCentre());
  byId("zoom-in").onclick = () => view.zoom(1.5);
  byId("zoom-out").onclick = () => view.zoom(1 / 1.5);
  byId("zoom-fit").onclick = () => {
    view.isUntouched = true;
    fitAll();
  };
  watch(["map"], () => loadPicture(state.map));
  watch(["map", "places", "names", "rooms", "roadmap"], fitIfUntouched);
  watch(["pose"], () => {
    if (view.isUntouched && !state.map.corners) fitAll();
  });
  watch(["pose", "route", "track", "request", "selected", "shownErrand", "errands"], () => redraw(false));
  watch(["selected"], () => state.selected && view.bringIntoView(state.selected.at));
  watch(["shownErrand"], () => view.reveal(errandOnMap()?.route ?? []));
  watchValue(["reply", "dismissedReply", "results", "shownErrand"], marked, showMarkers);
}
