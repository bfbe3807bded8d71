// The names of places and rooms on the map. One that finds no free spot waits for a closer zoom.

import { element, shorten } from "./dom.js";

const LONGEST_LABEL = 24;
const HEIGHT = 16;
const GAP = 2;
const BESIDE = 9; // from a name's dot
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 13px system-ui, sans-serif"; // as in the style sheet

/** Returns a label's possible corners, best first. A room's may lie on its point. */
function corners([x, y], width, isRoom) {
  const centred = x - width / 2;
  const middle = y - HEIGHT / 2;
  const around = (reach) => [
    [centred, y - reach - HEIGHT],
    [centred, y + reach],
    [x + reach, middle],
    [x - reach - width, middle],
  ];
  return [...(isRoom ? [[centred, middle]] : []), ...around(BESIDE), ...around(2.2 * BESIDE)];
}

const overlap = (one, other) => one.x < other.x + other.width + GAP && other.x < one.x + one.width + GAP
  && one.y < other.y + other.height + GAP && other.y < one.y + one.height + GAP;

/** Returns the labels that fit, earlier matches first. `taken` are boxes to keep clear of. */
export function placeLabels(matches, view, taken) {
  const boxes = [...taken];
  const isInView = ({ x, y, width, height }) => view.shows([x, y]) && view.shows([x + width, y + height]);
  const labels = [];
  for (const { name, at, isRoom } of matches) {
    const point = view.toScreen(at);
    if (!view.shows(point)) continue;
    const text = shorten(name, LONGEST_LABEL);
    const { width } = ruler.measureText(text);
    const box = corners(point, width, isRoom)
      .map(([x, y]) => ({ x, y, width, height: HEIGHT }))
      .find((each) => isInView(each) && !boxes.some((other) => overlap(each, other)));
    if (!box) continue;
    boxes.push(box);
    const label = element("span", isRoom ? "room" : "", text);
    Object.assign(label.style, { left: `${box.x}px`, top: `${box.y}px` });
    labels.push(label);
  }
  return labels;
}
