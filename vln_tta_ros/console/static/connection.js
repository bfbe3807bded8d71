// The socket to the console. It reconnects, but never sends a command again.

import { toast } from "./dom.js";
import { state, update } from "./state.js";

const SILENCE_MS = 2000;
const RETRY_MS = 1000;
const TOO_MANY_PAGES = 1013;
const LOST = "The connection was lost, so this may not have arrived. It is not sent again.";
const waiting = new Map();
let socket = null;
let silenceTimer;
let nextId = 1;

export function connect() {
  const own = (socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`));
  // A new connection may take longer than an open one may be silent.
  silenceTimer = setTimeout(() => drop(own), 3 * SILENCE_MS);
  own.onclose = (event) => drop(own, event.code === TOO_MANY_PAGES ? event.reason : "");
  own.onmessage = (event) => {
    clearTimeout(silenceTimer);
    const message = JSON.parse(event.data);
    if (message.state) update(state.connected ? message.state : { ...message.state, connected: true });
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
    silenceTimer = setTimeout(() => drop(own), SILENCE_MS);
  };
}

function drop(own, refusal = "") {
  if (own !== socket) return;
  socket = own.onmessage = null;
  clearTimeout(silenceTimer);
  own.close();
  for (const answer of waiting.values()) answer({ error: LOST });
  waiting.clear();
  update({ connected: false, refusal });
  setTimeout(connect, RETRY_MS);
}

addEventListener("offline", () => socket && drop(socket));

/** Sends a command once. The answer has an `error` if it has failed. */
export function send(command) {
  const most = Number(document.body.dataset.mostCharacters);
  if (Object.values(command).some((value) => value.length > most)) {
    return Promise.resolve({ error: `The text has over ${most} characters. Shorten it.` });
  }
  if (!state.connected) return Promise.resolve({ error: "There is no connection, so nothing was sent." });
  const id = nextId++;
  socket.send(JSON.stringify({ id, ...command }));
  return new Promise((answer) => waiting.set(id, answer));
}

/** Sends a command, and shows its error. Returns whether it has succeeded. */
export async function act(command) {
  const { error } = await send(command);
  if (error) toast(error);
  return !error;
}

/** Stops the robot. Returns why that has failed, or nothing. */
export function stop() {
  // The socket keeps it behind an earlier request, and the POST works without a socket.
  const posted = fetch("/stop", { method: "POST", signal: AbortSignal.timeout(4 * SILENCE_MS) })
    .then((response) => response.json())
    .catch(() => ({ error: "Stop has not reached the robot. Use its emergency stop." }));
  const succeeds = (answer) => answer.then(({ error }) => (error ? Promise.reject(error) : ""));
  return Promise.any([posted, send({ do: "stop" })].map(succeeds)).catch(({ errors }) => errors[0]);
}

/** Drives to a match: a name, or a remembered place. */
export function goTo(match, text) {
  return act(match.name ? { do: "say", text: `go to ${match.name}` } : { do: "go", place: match.place, text });
}
