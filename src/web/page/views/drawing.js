// The graph panel: draws the open groups, and marks the selection and the way back from its error.
import { byId, html, link, setChildren } from "../dom.js";
import { plural, shapeText, shorten } from "../format.js";
import { Figures } from "../model/figures.js";
import { Folding } from "../model/folding.js";
import { identityOf, isGroup, labelOf, Network } from "../model/network.js";
import { startsOpen } from "../model/opening.js";
import { chooseScene } from "../model/scene.js";
import { drawScene } from "./picture.js";
import { Viewport } from "./viewport.js";

/**
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("../model/scene.js").Scene} Scene
 */

const ROOM = { room: 32, opensRuns: false };
const MOST_FAR_INPUTS = 4;

export class Drawing {
  #frame = byId("drawing");
  #viewport = new Viewport(this.#frame);
  #folding = new Folding();
  #network = new Network();
  #figures = new Figures();
  /** @type {{network: Network, scene: Scene, picture: import("./picture.js").Picture} | undefined} */
  #shown;
  /** @type {Item | undefined} */
  #selected;
  /** @type {Item[]} */
  #traced = [];
  /** The view moves for a new selection, but not for a new answer. */
  #mustReveal = true;
  /** Where the user was, before the page went to an error. @type {ScrollToOptions | undefined} */
  #place;
  #turn = 0;
  #onSelect;

  /** @param {(item: Item) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
    this.#frame.addEventListener("click", (event) => {
      const target = /** @type {Element} */ (event.target).closest(".node, .frame-title");
      for (const [group, { title }] of this.#shown?.picture.frames ?? []) if (title === target) this.#close(group);
      for (const [item, box] of this.#shown?.picture.boxes ?? []) if (box === target) this.#open(item);
    });
    this.#frame.addEventListener("keydown", (event) => this.#onKey(event) && event.preventDefault());
    this.#frame.addEventListener("scroll", () => this.#listFarInputs());
  }

  reset() {
    this.#folding.reset();
    this.#selected = this.#place = undefined;
    this.#clear();
  }

  /** It is drawn at the next `select`. @param {Network} network @param {Figures} figures */
  load(network, figures) {
    this.#network = network;
    this.#figures = figures;
    this.#folding.adopt(network.root, startsOpen(network, figures, ROOM));
  }

  /** @param {Item | undefined} item @param {Item[][]} trails @param {boolean} byUser */
  select(item, trails, byUser) {
    this.#mustReveal ||= byUser || (item && identityOf(item)) !== (this.#selected && identityOf(this.#selected));
    if (byUser) this.#place = undefined;
    else if (item && !this.#selected && this.#shown)
      this.#place = { left: this.#frame.scrollLeft, top: this.#frame.scrollTop };
    this.#selected = item;
    this.#traced = trails.flat().filter((step) => step.drawn);
    this.#folding.reveal(item, byUser);
    this.#draw();
  }

  #clear() {
    this.#turn++;
    this.#shown = undefined;
    this.#frame.ariaBusy = "false";
    this.#mustReveal = true;
    this.#viewport.reset();
    for (const id of ["drawing-note", "far-inputs"]) byId(id).replaceChildren();
  }

  /** @param {Item} item */
  #open(item) {
    if (isGroup(item)) this.#folding.setOpen(item, true);
    this.#onSelect(item.leadsTo ?? item);
  }

  /** @param {Item} group */
  #close(group) {
    this.#folding.setOpen(group, false);
    this.#onSelect(group);
  }

  /** @param {KeyboardEvent} event @returns {boolean} Whether the key is one of the drawing's. */
  #onKey({ key }) {
    const [selected, scene] = [this.#selected, this.#shown?.scene];
    if (!scene) return false;
    if (key.startsWith("Arrow")) {
      const next = step(scene, selected, key);
      if (next) this.#onSelect(next.leadsTo ?? next);
      return true;
    }
    const frame = selected && (scene.frames.has(selected) ? selected : (scene.boxes.get(selected) ?? selected.parent));
    if (key === "Enter" && selected && frame !== selected) this.#open(selected);
    else if ((key === "Enter" || key === "Escape") && frame && scene.frames.has(frame)) this.#close(frame);
    else return false;
    return true;
  }

  async #draw() {
    const turn = ++this.#turn;
    const [network, selected] = [this.#network, this.#selected];
    const scene = chooseScene(network, this.#folding, [...(selected ? [selected] : []), ...this.#traced]);
    if (!this.#stillServes(scene)) {
      this.#frame.ariaBusy = "true";
      try {
        const picture = await drawScene(scene, this.#figures, this.#folding);
        if (turn !== this.#turn) return;
        this.#replace({ network, scene, picture });
      } catch (error) {
        this.#clear();
        const reason = /** @type {Error} */ (error).message;
        this.#frame.append(
          html(
            "p",
            { class: "note" },
            `The layout failed: ${reason}. `,
            link("Draw again", () => this.#draw()),
          ),
        );
        return;
      }
    }
    this.#frame.ariaBusy = "false";
    this.#mark();
    if (this.#mustReveal) this.#reveal();
    this.#listFarInputs();
  }

  /** A neighbourhood stays while the selection is well inside it, so that it does not shift at each step. @param {Scene} scene */
  #stillServes(scene) {
    if (this.#shown?.network !== this.#network) return false;
    const { boxes, cut, total } = this.#shown.scene;
    const [before, after] = [boxes, scene.boxes].map((map) => [...map.keys()].map(identityOf).join("\n"));
    const selected = this.#selected;
    const isInside = selected && !cut.has(selected) && [selected, ...this.#traced].every((item) => boxes.has(item));
    return before === after || Boolean(total === scene.total && boxes.size < total && isInside);
  }

  /** Shows a new picture, in which the selection or else a box in view keeps its place.
   * @param {{network: Network, scene: Scene, picture: import("./picture.js").Picture}} next */
  #replace(next) {
    const [before, after] = [elementsOf(this.#shown?.picture), elementsOf(next.picture)];
    const kept = [...(this.#selected ? [identityOf(this.#selected)] : []), ...before.keys()].find((identity) => {
      const element = before.get(identity);
      return element && after.has(identity) && this.#viewport.shows(element);
    });
    const [place, element] = kept ? [before.get(kept)?.getBoundingClientRect(), after.get(kept)] : [];

    this.#shown = next;
    this.#viewport.show(next.picture);
    if (place && element) this.#viewport.align(element, place);
    else this.#mustReveal = true;
    byId("drawing-note").textContent = noteOf(next.scene);
  }

  /** The box that an item is drawn as, or is hidden in. @param {Item} item */
  #boxOf(item) {
    return this.#shown?.picture.boxes.get(this.#shown.scene.boxOf.get(item) ?? item);
  }

  /** The selection's own frame, if it is an open group. A run's is also that of the repeat in it. */
  #selectedFrame() {
    const item = this.#selected;
    return item && this.#shown?.picture.frames.get(item.parent?.kind === "run" ? item.parent : item);
  }

  #reveal() {
    this.#mustReveal = false;
    const selected = this.#selected;
    if (!selected && this.#place) return this.#frame.scrollTo(this.#place);
    // A container's own error is at its box.
    const frame = !selected?.error && this.#selectedFrame();
    if (frame) return this.#viewport.reveal(frame.outline, []);
    const items = selected
      ? [selected, ...selected.incoming.map(({ from }) => from), ...this.#traced]
      : [...(this.#shown?.scene.boxes.keys() ?? [])];
    const [main, ...near] = items.flatMap((item) => this.#boxOf(item) ?? []);
    if (main) this.#viewport.reveal(main, near);
  }

  #mark() {
    if (!this.#shown) return;
    const { scene, picture } = this.#shown;
    const selected = this.#selected;
    const traced = new Set(this.#traced.map((item) => scene.boxOf.get(item)));
    for (const [item, box] of picture.boxes) {
      box.classList.toggle("selected", item === selected);
      box.classList.toggle("traced", traced.has(item));
    }
    for (const frame of picture.frames.values())
      frame.title.classList.toggle("selected", frame === this.#selectedFrame());
    for (const [{ from, to }, line] of picture.links) {
      line.classList.toggle("selected", from === selected || to === selected);
      line.classList.toggle(
        "traced",
        traced.has(from) && (traced.has(to) || (to === selected && to.status === "error")),
      );
    }
  }

  /** Names the selection's inputs that are out of view, such as the far end of a skip connection. */
  #listFarInputs() {
    // A container's edges lead to where it merges, and so come from inside it.
    const edges = this.#selected && !isGroup(this.#selected) ? this.#selected.incoming : [];
    const far = edges.filter(({ from }) => {
      const box = this.#boxOf(from);
      return this.#shown && from.kind !== "constant" && !(box && this.#viewport.shows(box));
    });
    setChildren(
      byId("far-inputs"),
      far
        .slice(0, MOST_FAR_INPUTS)
        .map(({ from, tensor }) =>
          link(`↑ ${shorten(labelOf(from), 32)} ${shorten(shapeText(tensor), 48, 20)}`, () => this.#onSelect(from)),
        ),
    );
  }
}

/** A picture's boxes and titles, by what they stand for. @param {import("./picture.js").Picture | undefined} picture */
function elementsOf(picture) {
  /** @type {Map<string, SVGElement>} */
  const elements = new Map();
  for (const [item, box] of picture?.boxes ?? []) elements.set(identityOf(item), box);
  for (const [item, { title }] of picture?.frames ?? []) elements.set(identityOf(item), title);
  return elements;
}

/** @param {Scene} scene */
function noteOf({ boxes, total, frames }) {
  if (boxes.size < total) return `${boxes.size} of ${plural(total, "node")}; select one to move`;
  if ([...boxes.keys()].some((box) => isGroup(box) && !frames.has(box))) return "Click a group to open it";
  return frames.size > 0 ? "Click a group's title to close it" : "";
}

/**
 * Up and down follow edges; left and right go round the readers of the same producer. From an open group, they go in.
 * @param {Scene} scene @param {Item | undefined} item @param {string} key
 */
function step({ boxes, frames, edges }, item, key) {
  if (!item || !boxes.has(item)) {
    const frame = item?.parent?.kind === "run" ? item.parent : item;
    /** @param {Item | undefined} around @returns {boolean} */
    const isInside = (around) => around === frame || (around !== undefined && isInside(frames.get(around)));
    return [...boxes].find(([box, around]) => !box.leadsTo && isInside(around))?.[0];
  }
  const producer = edges.find(({ to }) => to === item)?.from;
  if (key === "ArrowUp") return producer;
  if (key === "ArrowDown") return edges.find(({ from }) => from === item)?.to;
  const siblings = [...new Set(edges.filter(({ from }) => from === producer).map(({ to }) => to))];
  return siblings.at((siblings.indexOf(item) + (key === "ArrowLeft" ? -1 : 1)) % siblings.length);
}
