// Drawing the map's two canvases: what seldom changes, and what moves.

import { currentRequest, state } from "./state.js";

const LONGEST_LABEL = 24;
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
  lines(pen, view, ways(), "way", 1);
  const radius = Math.min(Math.max(view.scale / 9, 1.2), 5);
  dots(pen, view, (state.places ?? []).map(([, x, y]) => [x, y]), "accent", radius);
  dots(pen, view, state.names.map((name) => name.at), "good", 6);
  Object.assign(pen, { font: "600 13px system-ui, sans-serif", textAlign: "center", lineWidth: 4 });
  Object.assign(pen, { strokeStyle: colour("page"), fillStyle: colour("text") });
  for (const { name, at } of state.names) {
    const [x, y] = view.toScreen(at);
    const label = name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL)}…` : name;
    pen.strokeText(label, x, y - 14);
    pen.fillText(label, x, y - 14);
  }
}

export function drawMoving(canvas, view) {
  const pen = clear(canvas, view);
  const { pose, selected, shownErrand } = state;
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
  if (selected) {
    dots(pen, view, [selected.at], "text", 10);
    dots(pen, view, [selected.at], "page", 6);
  }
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

function drawRobot(pen, view, { at, yaw }) {
  dots(pen, view, [at], "page", 13);
  dots(pen, view, [at], "text", 11);
  pen.translate(...view.toScreen(at));
  pen.rotate(-yaw);
  pen.fillStyle = colour("page");
  pen.fill(new Path2D("M8 0L-5 6L-2 0L-5 -6Z"));
}

function clear(canvas, view) {
  [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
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
