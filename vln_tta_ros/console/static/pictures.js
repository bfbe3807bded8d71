// Loading pictures, two at a time. A browser has six connections to a host, and Stop needs one.

import { element } from "./dom.js";

const AT_ONCE = 2;
const PATIENCE_MS = 30000;
const queue = [];
let loading = 0;

/** Loads a picture into an image. Returns whether it has come. `isWanted` is asked at its turn. */
export function load(image, path, isWanted = () => true) {
  return new Promise((done) => {
    queue.push({ image, path, isWanted, done });
    queueMicrotask(startNext); // by then, a new image is on the page
  });
}

/** Returns an image of a picture that the console keeps, or nothing if there is no name. */
export function picture(name, description, size = "") {
  if (!name) return null;
  const image = element("img", `picture ${size}`);
  image.alt = description;
  load(image, name, () => image.isConnected);
  return image;
}

function startNext() {
  while (loading < AT_ONCE && queue.length) {
    const job = queue.shift();
    if (job.isWanted()) start(job);
    else job.done(false);
  }
}

function start({ image, path, done }) {
  const finish = (hasCome) => {
    clearTimeout(timer);
    image.onload = image.onerror = null;
    if (!hasCome) image.removeAttribute("src");
    loading -= 1;
    done(hasCome);
    startNext();
  };
  const timer = setTimeout(() => finish(false), PATIENCE_MS);
  loading += 1;
  image.onload = () => finish(true);
  image.onerror = () => finish(false);
  image.src = `pictures/${path}`;
}
