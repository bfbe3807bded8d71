// The page's state: the server's sections, and this page's own selections.

export const state = {
  connected: null, // null until the first attempt has ended
  refusal: "",
  paired: null,
  pairingError: "",
  health: {},
  map: {},
  camera: {},
  places: null,
  names: [],
  rooms: [],
  roadmap: null,
  route: [],
  track: [],
  errands: null,
  typed: "", // in the search box
  results: null,
  selected: null,
  shownErrand: null,
  dismissedReply: null,
};
const watchers = [];

/** Calls `render` now, and whenever one of these sections changes. */
export function watch(sections, render) {
  watchers.push({ sections, render });
  render();
}

/** Calls `render` only when the value of `read` changes. */
export function watchValue(sections, read, render) {
  let last;
  watch(sections, () => {
    const value = read();
    if (last !== (last = JSON.stringify(value ?? null))) render(value);
  });
}

export function update(changes) {
  Object.assign(state, changes);
  for (const { sections, render } of watchers) {
    if (sections.some((name) => name in changes)) render();
  }
}

export const isDown = (node) => state.health[node]?.level === "down";

/** Returns the request under way. A dead navigator's last message does not count. */
export const currentRequest = () => (isDown("navigator") ? null : state.request);

/** Returns the last reply, unless this page has moved on from it. */
export const currentReply = () => (state.reply?.id === state.dismissedReply ? null : state.reply);

export const dismissReply = () => update({ dismissedReply: state.reply?.id ?? null });

/** Returns the places that the robot offers, after a question or when it is unsure. */
export function choices() {
  const reply = currentReply();
  return reply && (reply.outcome === "unsure" || reply.kind === "question") ? reply.choices : [];
}

/** Returns the past errand whose route the map shows. */
export const errandOnMap = () => state.errands?.find((errand) => errand.id === state.shownErrand?.id);
