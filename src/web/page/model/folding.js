// Which groups of an outline a view has open. It outlives each answer, so it knows groups by their keys.
import { ancestorsOf, isGroup } from "./network.js";

/** @typedef {import("./network.js").Item} Item */

export class Folding {
  /** @type {Map<string, boolean>} */
  #open = new Map();
  /** For each run, the index of the repeat that stands for it. @type {Map<string, number>} */
  #repeats = new Map();
  /** Open only while the selection is inside them. @type {Set<Item>} */
  #revealed = new Set();

  reset() {
    for (const state of [this.#open, this.#repeats, this.#revealed]) state.clear();
  }

  /** Decides for the groups that are new. @param {Item} group @param {(group: Item) => boolean} startsOpen */
  adopt(group, startsOpen) {
    for (const child of group.children.filter(isGroup)) {
      if (!this.#open.has(child.key)) this.#open.set(child.key, startsOpen(child));
      this.adopt(child, startsOpen);
    }
  }

  /** @param {Item} group */
  isOpen(group) {
    return this.#revealed.has(group) || this.#open.get(group.key) === true;
  }

  /** @param {Item} group @param {boolean} isOpen */
  setOpen(group, isOpen) {
    this.#revealed.delete(group);
    this.#open.set(group.key, isOpen);
  }

  /** An open run shows the inside of one repeat. @param {Item} run */
  repeatOf(run) {
    return run.children[this.#repeats.get(run.key) ?? 0] ?? run.children[0];
  }

  /** What a group shows when it is open. @param {Item} group */
  inside(group) {
    return (group.kind === "run" ? this.repeatOf(group) : group).children;
  }

  /**
   * Opens the way to the selection.
   * @param {Item | undefined} item
   * @param {boolean} lasting False when the page chose the item: an error that passes then leaves no trace.
   */
  reveal(item, lasting) {
    const way = item ? ancestorsOf(item) : [];
    this.#revealed = new Set(way);
    way.forEach((group, depth) => {
      if (lasting) this.#open.set(group.key, true);
      if (group.kind === "run" && item) this.#repeats.set(group.key, group.children.indexOf(way[depth + 1] ?? item));
    });
  }
}
