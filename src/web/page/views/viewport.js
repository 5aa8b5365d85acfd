// Zooms and pans the drawing. Panning is the browser's own scrolling.
import { byId } from "../dom.js";

const ZOOM_STEP = 1.25;
const LEAST_READABLE_ZOOM = 0.75;

export class Viewport {
  #zoom = 1;
  /** Until the user zooms, each picture fits the width as far as it stays readable. */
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
    if (this.#automatic) this.#zoom = Math.max(LEAST_READABLE_ZOOM, this.#fit("width"));
    this.#resize();
    this.frame.replaceChildren(picture.root);
  }

  reset() {
    this.#automatic = true;
    this.#picture = undefined;
    this.frame.replaceChildren();
  }

  /** Centres an element, unless it is well in view. @param {Element} element */
  reveal(element) {
    const view = this.frame.getBoundingClientRect();
    const { left, right, top, bottom } = element.getBoundingClientRect();
    if (left > view.left && right < view.right && top > view.top + 40 && bottom < view.bottom - 40) return;
    this.frame.scrollBy((left + right - view.left - view.right) / 2, (top + bottom - view.top - view.bottom) / 2);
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
