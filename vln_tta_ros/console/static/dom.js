// Building the page's elements. Text is always added as text, and never parsed as markup.

const TOAST_MS = 6000;
let toastTimer;

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const position = ([x, y]) => `(${x.toFixed(1)}, ${y.toFixed(1)})`;

/** Returns a new element. Children that are empty or false are left out. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** Returns a button. `label` names it for screen readers, where its text alone is unclear. */
export function button(text, onClick, { label, className } = {}) {
  const made = element("button", className, text);
  made.type = "button";
  if (label) made.setAttribute("aria-label", label);
  made.addEventListener("click", onClick);
  return made;
}

export const list = (items) => element("ul", "list", ...items.map((item) => element("li", "", item)));
export const row = (...children) => element("div", "row", ...children);

export function definitions(pairs) {
  const entries = pairs.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]);
  return element("dl", "", ...entries);
}

/** Replaces an element's children, and keeps the focus on the button of the same name. */
export function fill(parent, ...children) {
  const nameOf = (each) => each.getAttribute("aria-label") ?? each.textContent;
  const focused = parent.contains(document.activeElement) ? nameOf(document.activeElement) : null;
  parent.replaceChildren(...children.filter(Boolean));
  [...parent.querySelectorAll("button")].find((each) => nameOf(each) === focused)?.focus();
}

export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}
