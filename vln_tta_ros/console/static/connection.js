// Talking to the console: pairing, polling its state, and sending commands. None is ever sent again.

import { toast } from "./dom.js";
import { state, update } from "./state.js";

const POLL_MS = 200;
const RETRY_MS = 1000;
const SILENCE_MS = 2000;
const PATIENCE_MS = 8000;
const KEY = `key ${location.pathname}`;
const LOST = "The connection was lost, so this may not have arrived. It is not sent again.";
const NOT_STOPPED = "Stop has not reached the robot. Use its emergency stop.";
const waiting = new Map();
let page = "";
let lastNumber = 0;
let lastPost = Promise.resolve();
let wake = () => {};

class NotPaired extends Error {}

/** Returns the console's answer, or throws. `milliseconds` is the time for it to begin. */
async function post(path, body, milliseconds) {
  const aborter = new AbortController();
  let timer = setTimeout(() => aborter.abort(), milliseconds);
  try {
    const response = await fetch(path, {
      method: "POST",
      headers: { "X-Console-Key": localStorage.getItem(KEY) ?? "" },
      body: JSON.stringify(body),
      signal: aborter.signal,
    });
    clearTimeout(timer);
    timer = setTimeout(() => aborter.abort(), PATIENCE_MS);
    if (response.status === 401) throw new NotPaired();
    return response.status === 403 ? { error: await response.text() } : await response.json();
  } finally {
    clearTimeout(timer);
  }
}

/** Exchanges the token of a pairing link for this browser's own credential. */
async function pairByLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  const { key, error } = await post("pair", { token }, PATIENCE_MS);
  history.replaceState(null, "", location.pathname);
  if (key !== undefined) localStorage.setItem(KEY, key);
  update({ pairingError: error ?? "" });
}

async function poll() {
  const news = await post("state", { page, tab: state.tab }, page ? SILENCE_MS : PATIENCE_MS);
  if (news.error) return drop({ refusal: news.error });
  if (news.page !== page) giveUpWaiting();
  page = news.page;
  update(state.connected ? news.state : { ...news.state, connected: true, paired: true, pairingError: "" });
  for (const answer of news.answers) settle(answer.number, answer);
}

function drop({ refusal = "", paired = state.paired }) {
  page = ""; // an answer may have been lost, so the next poll asks for the whole state
  giveUpWaiting();
  update({ connected: false, refusal, paired });
}

function settle(number, answer) {
  waiting.get(number)?.(answer);
  waiting.delete(number);
}

function giveUpWaiting() {
  for (const number of waiting.keys()) settle(number, { error: LOST });
}

/** Follows the robot's state for as long as the page is open. It rests while nobody can see it. */
export async function connect() {
  addEventListener("hashchange", () => wake());
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    try {
      await pairByLink();
      if (!document.hidden || waiting.size) await poll();
    } catch (error) {
      drop(error instanceof NotPaired ? { paired: false } : {});
    }
    await new Promise((done) => {
      wake = done;
      setTimeout(done, state.connected ? POLL_MS : RETRY_MS);
    });
  }
}

/** Sends a command once. The answer has an `error` if it has failed. */
export function send(command) {
  const most = Number(document.body.dataset.mostCharacters);
  if (Object.values(command).some((value) => value.length > most)) {
    return Promise.resolve({ error: `The text has over ${most} characters. Shorten it.` });
  }
  if (!state.connected) return Promise.resolve({ error: "There is no connection, so nothing was sent." });
  const body = { page, number: ++lastNumber, command };
  const answer = new Promise((done) => waiting.set(body.number, done));
  // One after the other, so that they arrive in order.
  lastPost = lastPost.then(async () => {
    if (!waiting.has(body.number)) return;
    const { error } = await post("command", body, PATIENCE_MS).catch(() => ({ error: LOST }));
    if (error) settle(body.number, { error });
    wake();
  });
  return answer;
}

/** Sends a command, and shows its error. Returns whether it has succeeded. */
export async function act(command) {
  const { error } = await send(command);
  toast(error ?? "");
  return !error;
}

/** Stops the robot, ahead of all commands. Returns why that has failed, or nothing. */
export async function stop() {
  const body = { page, number: ++lastNumber };
  const { error } = await post("stop", body, PATIENCE_MS).catch(() => ({ error: NOT_STOPPED }));
  return error ?? "";
}
