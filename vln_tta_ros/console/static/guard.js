// Keeps a stray tap from moving the robot.
//
// The buttons of the class "moves" ignore a press for a moment after one of them has appeared,
// shifted or been pressed. A tap that soon was meant for something else, or is a double tap's second.

import { button } from "./dom.js";

const HOLD_MS = 600;
let heldUntil = 0;
let timer;

export function holdMotion(milliseconds = HOLD_MS) {
  heldUntil = Math.max(heldUntil, performance.now() + milliseconds);
  for (const each of document.querySelectorAll(".moves")) each.setAttribute("aria-disabled", "true");
  clearTimeout(timer);
  timer = setTimeout(release, heldUntil - performance.now());
}

function release() {
  for (const each of document.querySelectorAll(".moves")) each.removeAttribute("aria-disabled");
}

/** Returns a button that may set the robot moving. */
export function motionButton(text, onClick, { label, className = "" } = {}) {
  const made = button(text, onClick, { label, className: `${className} moves` });
  made.setAttribute("aria-disabled", "true");
  holdMotion();
  return made;
}

/** Says whether a button that is always on the page may now set the robot moving. */
export function setMoves(target, moves, milliseconds = HOLD_MS) {
  target.classList.toggle("moves", moves);
  target.removeAttribute("aria-disabled");
  if (moves) holdMotion(milliseconds);
}

addEventListener("click", (event) => {
  const pressed = event.target.closest?.("button");
  if (pressed?.getAttribute("aria-disabled") === "true") event.stopPropagation();
  else if (pressed?.matches(".moves")) holdMotion();
}, { capture: true });

// A key that is held down would press its button again and again.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}, { capture: true });
