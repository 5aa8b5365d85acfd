// Zooms and pans the drawing. Panning is the browser's own scrolling.
import { byId } from "../dom.js";

const ZOOM_STEP = 1.25;
const LEAST_READABLE_ZOOM = 0.75;
/** The room that is kept around what is revealed, in pixels. */
const MARGIN = { x: 12, y: 44 };

export class Viewport {
  #zoom = 1;
  /** Until the user zooms, each picture fits the view as far as it stays readable. */
  #automatic = true;
  /** @type {import("./picture.js").Picture | undefined} */
  #picture;

  /** @param {HTMLElement} frame */
  constructor(frame) {
    this.frame = frame;
    /** @type {[id: string, keys: string[], action: () => void][]} */
    const commands = [
      ["zoom-in", ["+", "="], () => this.#zoomTo(this.#zoom * ZOOM_STEP)],
      ["zoom-out", ["-"], () => this.#zoomTo(this.#zoom / ZOOM_STEP)],
      ["zoom-fit", ["0"], () => this.#zoomTo(Math.min(this.#fit("width"), this.#fit("height")))],
    ];
    for (const [id, keys, action] of commands) {
      byId(id).addEventListener("click", action);
      frame.addEventListener(
        "keydown",
        (event) => keys.includes(event.key) && !event.ctrlKey && !event.metaKey && action(),
      );
    }
    let isGrabbed = false;
    frame.addEventListener("pointerdown", ({ pointerType, target, offsetX, offsetY }) => {
      const onScrollbar = target === frame && (offsetX >= frame.clientWidth || offsetY >= frame.clientHeight);
      isGrabbed = pointerType === "mouse" && !onScrollbar;
    });
    frame.addEventListener("pointermove", (event) => {
      isGrabbed &&= event.buttons === 1;
      if (isGrabbed) frame.scrollBy(-event.movementX, -event.movementY);
    });
    const onWheel = (/** @type {WheelEvent} */ event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoomTo(this.#zoom * Math.exp(-event.deltaY / 300));
    };
    frame.addEventListener("wheel", onWheel, { passive: false });
  }

  /** @param {import("./picture.js").Picture} picture */
  show(picture) {
    this.#picture = picture;
    const whole = Math.min(this.#fit("width"), this.#fit("height"));
    if (this.#automatic)
      this.#zoom = whole >= LEAST_READABLE_ZOOM ? whole : Math.max(LEAST_READABLE_ZOOM, this.#fit("width"));
    this.#resize();
    this.frame.replaceChildren(picture.root);
  }

  reset() {
    this.#automatic = true;
    this.#picture = undefined;
    this.frame.replaceChildren();
  }

  /** @param {Element} element */
  shows(element) {
    const view = this.frame.getBoundingClientRect();
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    return x > view.left && x < view.right && y > view.top && y < view.bottom;
  }

  /** Scrolls so that an element is where another was. @param {Element} element @param {DOMRect} place */
  align(element, place) {
    const { left, right, top } = element.getBoundingClientRect();
    this.frame.scrollBy((left + right - place.left - place.right) / 2, top - place.top);
  }

  /**
   * Brings an element into view, with as many of the others as fit beside it. What is in view already stays put.
   * @param {Element} element @param {Element[]} others
   */
  reveal(element, others) {
    const { left: x, top: y } = this.frame.getBoundingClientRect();
    const [width, height] = [this.frame.clientWidth - 2 * MARGIN.x, this.frame.clientHeight - 2 * MARGIN.y];
    let { left, right, top, bottom } = element.getBoundingClientRect();
    for (const other of others.map((other) => other.getBoundingClientRect())) {
      const across = [Math.min(left, other.left), Math.max(right, other.right)];
      const down = [Math.min(top, other.top), Math.max(bottom, other.bottom)];
      if (across[1] - across[0] <= width && down[1] - down[0] <= height)
        [left, right, top, bottom] = [...across, ...down];
    }
    /** @param {number} start @param {number} end @param {number} room */
    const shift = (start, end, room) => (start >= 0 && end <= room ? 0 : Math.min(start, (start + end - room) / 2));
    this.frame.scrollBy(
      shift(left - x - MARGIN.x, right - x - MARGIN.x, width),
      shift(top - y - MARGIN.y, bottom - y - MARGIN.y, height),
    );
  }

  /** @param {"width" | "height"} side */
  #fit(side) {
    const room = side === "width" ? this.frame.clientWidth : this.frame.clientHeight;
    return Math.min(1, room / (this.#picture?.[side] ?? 1));
  }

  /** Keeps the centre where it is. @param {number} zoom */
  #zoomTo(zoom) {
    const { frame } = this;
    const x = (frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth;
    const y = (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight;
    this.#automatic = false;
    this.#zoom = Math.min(3, Math.max(0.02, zoom));
    this.#resize();
    frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
  }

  #resize() {
    const picture = this.#picture;
    picture?.root.setAttribute("width", String(Math.floor(picture.width * this.#zoom)));
    picture?.root.setAttribute("height", String(Math.floor(picture.height * this.#zoom)));
  }
}
