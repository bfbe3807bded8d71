// Drawing the map's two canvases: what seldom changes, and what moves.

import { currentRequest, errandOnMap, state } from "./state.js";

const WAYS_SCALE = 12; // pixels for a metre, below which the ways would be a haze
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export function drawFloor(canvas, view, picture) {
  const pen = clear(canvas, view);
  if (picture) {
    const { origin, yaw, resolution } = picture.placement;
    pen.save();
    pen.translate(...view.toScreen(origin));
    pen.scale(view.scale * resolution, -view.scale * resolution);
    pen.rotate(yaw);
    pen.imageSmoothingEnabled = view.scale * resolution < 1;
    pen.drawImage(picture.image, 0, 0);
    pen.restore();
  }
  if (view.scale > WAYS_SCALE) lines(pen, view, ways(), "way", 1);
  const radius = Math.min(Math.max(view.scale / 14, 1.2), 3.5);
  dots(pen, view, (state.places ?? []).map(([, x, y]) => [x, y]), "place", radius);
  dots(pen, view, state.names.map((name) => name.at), "good", 5);
}

export function drawMoving(canvas, view) {
  const pen = clear(canvas, view);
  const { pose, selected } = state;
  const shownErrand = errandOnMap();
  if (shownErrand) {
    lines(pen, view, [shownErrand.route], "warning", 4);
    dots(pen, view, shownErrand.route.slice(-1), "warning", 7);
  } else {
    lines(pen, view, [state.track], "route", 3);
  }
  if (currentRequest() && state.route.length) {
    // One hop is a line from the robot. A longer route would swing with it.
    const route = state.route.length === 1 && pose ? [pose.at, ...state.route] : state.route;
    pen.setLineDash([2, 7]);
    lines(pen, view, [route], "route", 3);
    pen.setLineDash([]);
    dots(pen, view, route.slice(-1), "route", 7);
  }
  if (selected) ring(pen, view, selected.at);
  if (pose) drawRobot(pen, view, pose);
}

/** Returns the roadmap's ways. A remembered place is where the robot stood, a little beside it. */
function ways() {
  if (!state.roadmap) return [];
  const remembered = new Map((state.places ?? []).map(([place, x, y]) => [place, [x, y]]));
  const points = state.roadmap.places.map(([place, x, y]) => remembered.get(place) ?? [x, y]);
  const ends = state.roadmap.ways.map((index) => points[index]);
  return ends.flatMap((end, index) => (index % 2 ? [[ends[index - 1], end]] : []));
}

/** Draws a ring that is wider than a marker. */
function ring(pen, view, at) {
  Object.assign(pen, { strokeStyle: colour("text"), lineWidth: 3 });
  pen.beginPath();
  pen.arc(...view.toScreen(at), 19, 0, 2 * Math.PI);
  pen.stroke();
  dots(pen, view, [at], "text", 4);
}

function drawRobot(pen, view, { at, yaw }) {
  dots(pen, view, [at], "page", 13);
  dots(pen, view, [at], "text", 11);
  pen.translate(...view.toScreen(at));
  pen.rotate(-yaw);
  pen.fillStyle = colour("page");
  pen.fill(new Path2D("M8 0L-5 6L-2 0L-5 -6Z"));
}

function clear(canvas, view) {
  const width = Math.round(view.width * devicePixelRatio);
  const height = Math.round(view.height * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  pen.lineCap = pen.lineJoin = "round";
  return pen;
}

function lines(pen, view, paths, name, width) {
  Object.assign(pen, { strokeStyle: colour(name), lineWidth: width });
  for (const path of paths) {
    pen.beginPath();
    for (const point of path) pen.lineTo(...view.toScreen(point));
    pen.stroke();
  }
}

function dots(pen, view, points, name, radius) {
  pen.fillStyle = colour(name);
  for (const point of points) {
    pen.beginPath();
    pen.arc(...view.toScreen(point), radius, 0, 2 * Math.PI);
    pen.fill();
  }
}
