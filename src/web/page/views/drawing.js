// The graph panel: draws around the selection, and marks it and the way back from its error.
import { byId } from "../dom.js";
import { plural } from "../format.js";
import { chooseScene, drawnParts } from "../model/scene.js";
import { drawScene } from "./picture.js";
import { Viewport } from "./viewport.js";

/** @typedef {import("../model/network.js").Item} Item @typedef {import("../model/network.js").Network} Network */

export class Drawing {
  #frame = byId("drawing");
  #viewport = new Viewport(this.#frame);
  /** @type {{network: Network, scene: import("../model/scene.js").Scene, picture: import("./picture.js").Picture} | undefined} */
  #shown;
  /** @type {Item | undefined} */
  #selected;
  #turn = 0;

  /** @param {(item: Item) => void} onSelect */
  constructor(onSelect) {
    this.#frame.addEventListener("click", (event) => {
      const target = /** @type {Element} */ (event.target).closest(".node");
      for (const [item, box] of this.#shown?.picture.boxes ?? []) if (box === target) onSelect(item);
    });
    this.#frame.addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      const next = this.#selected ? step(drawnParts(this.#selected)[0], event.key) : this.#shown?.scene.items[0];
      if (next) onSelect(next);
    });
  }

  reset() {
    this.#turn++;
    this.#shown = undefined;
    this.#viewport.reset();
    byId("drawing-note").textContent = "";
  }

  /** @param {Network} network @param {Item | undefined} selected @param {Item[][]} trails */
  async show(network, selected, trails) {
    const turn = ++this.#turn;
    this.#selected = selected;
    const parts = selected ? drawnParts(selected) : [];
    const traced = new Set(trails.flat().filter((item) => item.drawn));
    const focus = [...parts.slice(0, 1), ...traced];

    const { scene: last, picture } = (this.#shown?.network === network && this.#shown) || {};
    if (!last || !focus.every((item) => picture?.boxes.has(item)) || last.cut.has(parts[0])) {
      const scene = chooseScene(network, focus);
      const note = byId("drawing-note");
      try {
        const drawn = await drawScene(scene);
        if (turn !== this.#turn) return;
        this.#shown = { network, scene, picture: drawn };
        this.#viewport.show(drawn);
        const isPart = scene.items.length < scene.total;
        note.textContent = isPart ? `${scene.items.length} of ${plural(scene.total, "node")}; select one to move` : "";
      } catch (error) {
        this.reset();
        note.textContent = `The layout failed: ${error}`;
      }
    }
    this.#mark(new Set(parts), traced, selected?.status === "error");
    const centre = this.#shown?.picture.boxes.get(parts[0] ?? this.#top());
    if (centre) this.#viewport.reveal(centre);
  }

  /** Where a new drawing starts: an unmoved view may hold nothing but a margin. */
  #top() {
    return this.#frame.scrollTop === 0 ? this.#shown?.scene.items[0] : undefined;
  }

  /** @param {Set<Item>} selected @param {Set<Item>} traced @param {boolean} failed */
  #mark(selected, traced, failed) {
    for (const [item, box] of this.#shown?.picture.boxes ?? []) {
      box.classList.toggle("selected", selected.has(item));
      box.classList.toggle("traced", traced.has(item));
    }
    for (const [{ from, to }, link] of this.#shown?.picture.links ?? []) {
      link.classList.toggle("selected", selected.has(from) || selected.has(to));
      link.classList.toggle("traced", traced.has(from) && (traced.has(to) || (failed && selected.has(to))));
    }
  }
}

/**
 * Up and down follow edges; left and right go round the readers of the same producer.
 * @param {Item} item @param {string} key
 */
function step(item, key) {
  const producer = item.incoming[0]?.from;
  if (key === "ArrowUp") return producer;
  if (key === "ArrowDown") return item.outgoing[0]?.to;
  const siblings = [...new Set(producer?.outgoing.map((edge) => edge.to))];
  return siblings.at((siblings.indexOf(item) + (key === "ArrowLeft" ? -1 : 1)) % siblings.length);
}
