// Building the page's elements. Text is always added as text, and never parsed as markup.

const TOAST_MS = 8000;
const ROOM_PIXELS = 260;
const shownItems = new WeakMap();
let toastTimer;

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

/** Returns a new element. Children that are empty or false are left out. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** Returns a button. `label` names it for screen readers, where its content alone is unclear. */
export function button(content, onClick, { label, className } = {}) {
  const made = element("button", className, ...[content].flat());
  made.type = "button";
  if (label) made.setAttribute("aria-label", label);
  made.addEventListener("click", onClick);
  return made;
}

export const row = (...children) => element("div", "row", ...children);

export function definitions(pairs) {
  const entries = pairs.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]);
  return element("dl", "", ...entries);
}

/**
 * Shows an element for each item, which is plain data with a `key`.
 *
 * An unchanged item keeps its element, and with that the focus or a finger on it. The focus never
 * passes to another item: where its own has gone, the parent takes it.
 */
export function showItems(parent, items, make) {
  const before = shownItems.get(parent) ?? new Map();
  const focused = document.activeElement;
  const focusedKey = [...before].find(([, { made }]) => made.contains(focused))?.[0];
  const after = new Map();
  for (const item of items) {
    const data = JSON.stringify(item);
    const old = before.get(item.key);
    after.set(item.key, old?.data === data ? old : { data, made: make(item) });
  }
  shownItems.set(parent, after);
  for (const [key, { made }] of before) {
    if (after.get(key)?.made !== made) made.remove();
  }
  let next = parent.firstChild;
  for (const { made } of after.values()) {
    if (made === next) next = next.nextSibling;
    else parent.insertBefore(made, next);
  }
  if (focusedKey === undefined || document.activeElement === focused) return;
  const nameOf = (each) => each.getAttribute("aria-label") ?? each.textContent;
  const buttons = [...(after.get(focusedKey)?.made.querySelectorAll("button") ?? [])];
  (buttons.find((each) => nameOf(each) === nameOf(focused)) ?? parent).focus({ preventScroll: true });
}

/** Scrolls an element to the top of the panel, if too little of what follows it is in view. */
export function makeRoomBelow(target) {
  if (innerHeight - target.getBoundingClientRect().bottom < ROOM_PIXELS) target.scrollIntoView();
}

/** Shows a short message for a while. No text hides it. */
export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: !text });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}
