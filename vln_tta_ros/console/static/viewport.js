// Panning and zooming a canvas, by mouse, touch and keyboard.

const TAP_PIXELS = 8;
const KEY_PIXELS = 24;
const MARGIN = 16;
const TOOLS_WIDTH = 44; // the zoom buttons cover the right edge
const [LEAST_SCALE, MOST_SCALE, FITTED_SCALE] = [0.2, 400, 60]; // pixels for a metre

export class Viewport {
  x = 0; // the map's point at the centre
  y = 0;
  scale = 30;
  isUntouched = true;
  #pointers = new Map();
  #dragged = 0;

  constructor(canvas, onChange, onTap) {
    Object.assign(this, { canvas, onChange });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#dragged = this.#pointers.size ? Infinity : 0;
      this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    };
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.onpointerup = (event) => {
      const wasDown = this.#pointers.delete(event.pointerId);
      if (wasDown && this.#dragged < TAP_PIXELS) onTap([event.offsetX, event.offsetY]);
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, [event.offsetX, event.offsetY]);
    }, { passive: false });
    canvas.onkeydown = (event) => this.#press(event);
    this.measure();
  }

  measure() {
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
  }

  toScreen([x, y]) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  }

  /** Shows all of these points of the map. */
  fit(points) {
    if (!points.length) return;
    const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
      const values = points.map((point) => point[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    [this.x, this.y] = [(left + right) / 2, (bottom + top) / 2];
    const room = Math.min((this.width - 2 * MARGIN - TOOLS_WIDTH) / (right - left), (this.height - 2 * MARGIN) / (top - bottom));
    this.scale = Math.max(Math.min(room, FITTED_SCALE), LEAST_SCALE);
    this.x += TOOLS_WIDTH / 2 / this.scale;
    this.onChange();
  }

  /** Pans or zooms out, if some of these points are out of sight. */
  reveal(points) {
    const isSeen = ([x, y]) => x > MARGIN && y > MARGIN && x < this.width - MARGIN - TOOLS_WIDTH && y < this.height - MARGIN;
    if (!points.every((point) => isSeen(this.toScreen(point)))) this.fit(points);
  }

  /** Returns whether a point of the screen is on the canvas. */
  shows([x, y]) {
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  /** Centres on a point, if it is out of sight. */
  bringIntoView(point) {
    const [x, y] = this.toScreen(point);
    if (!this.shows([x, y])) this.pan(this.width / 2 - x, this.height / 2 - y);
  }

  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
    this.isUntouched = false;
    this.onChange();
  }

  /** Zooms, and keeps one point of the screen where it is. */
  zoom(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const [right, down] = [x - this.width / 2, y - this.height / 2];
    this.pan(-right, -down);
    this.scale = Math.min(Math.max(this.scale * factor, LEAST_SCALE), MOST_SCALE);
    this.pan(right, down);
  }

  #move(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = [event.offsetX, event.offsetY];
    const other = [...this.#pointers.values()].find((each) => each !== before);
    this.#pointers.set(event.pointerId, now);
    this.#dragged += distance(now, before);
    if (other) this.zoom(Math.max(distance(now, other), 1) / Math.max(distance(before, other), 1), other);
    else this.pan(now[0] - before[0], now[1] - before[1]);
  }

  #press(event) {
    const pan = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const zoom = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
    if (event.ctrlKey || event.metaKey || !(pan || zoom)) return;
    event.preventDefault();
    if (pan) this.pan(pan[0] * KEY_PIXELS, pan[1] * KEY_PIXELS);
    else this.zoom(zoom);
  }
}

export const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
