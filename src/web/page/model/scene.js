// Chooses what to draw: a box for each closed group and each node outside one, and a frame for each open group.
import { flatten, isGroup, newItem } from "./network.js";

/**
 * @typedef {import("./network.js").Item} Item
 * @typedef {import("./network.js").Edge} Edge
 * @typedef {object} Scene
 * @property {Map<Item, Item | undefined>} boxes From the inputs on, each with the frame that it is in.
 * @property {Map<Item, Item | undefined>} frames From the outside in, each with the frame that it is in.
 * @property {Edge[]} edges Between boxes.
 * @property {Map<Item, Item>} boxOf The box that an item is drawn as, or is hidden in.
 * @property {number} total How many boxes there would be with none left out.
 * @property {Set<Item>} cut The boxes that have neighbours left out.
 */

const WHOLE_WITH_CONSTANTS = 24;
/** Nobody can read more boxes than this, so then only the selection's neighbourhood is drawn. */
const WHOLE = 150;
const NEIGHBOURHOOD = 40;
const LONGEST_TRAIL = 100;
/** So that a tensor which every layer reads does not fill the drawing. */
const FAN = 6;
const MOST_EDGES = 400;

/** @param {Item} root @param {import("./folding.js").Folding} folding @param {(item: Item) => boolean} isWanted */
function placeBoxes(root, folding, isWanted) {
  /** @type {Pick<Scene, "boxes" | "frames" | "boxOf">} */
  const { boxes, frames, boxOf } = { boxes: new Map(), frames: new Map(), boxOf: new Map() };

  /** @param {Item} box @param {Item | undefined} frame @param {Item[]} hidden The items that it stands for. */
  const addBox = (box, frame, hidden) => {
    for (const item of hidden) boxOf.set(item, box);
    if (hidden.some((item) => item.drawn && isWanted(item))) boxes.set(box, frame);
  };
  /** @param {Item} run @param {Item[]} repeats @param {string} word @param {Item} leadsTo */
  const addOtherRepeats = (run, repeats, word, leadsTo) => {
    const box = newItem({ kind: "repeats", name: `${run.name} ${word}`, label: `${repeats.length} ${word}`, leadsTo });
    addBox(box, run, repeats.flatMap(flatten));
  };

  /** @param {Item} item @param {Item | undefined} frame */
  const place = (item, frame) => {
    // Constants are drawn beside their readers, and not as the group that the table lists.
    if (item.children[0]?.kind === "constant") return item.children.forEach((child) => place(child, frame));
    if (!isGroup(item) || !folding.isOpen(item)) return addBox(item, frame, flatten(item));
    frames.set(item, frame);
    const repeats = item.kind === "run" ? item.children : [item];
    const shown = item.kind === "run" ? folding.repeatOf(item) : item;
    const index = repeats.indexOf(shown);
    addOtherRepeats(item, repeats.slice(0, index), "before", repeats[index - 1]);
    for (const child of shown.children) place(child, item);
    // A container that merges its children's results is also a box, at the end of its own frame.
    if (shown.drawn) addBox(shown, item, [shown]);
    addOtherRepeats(item, repeats.slice(index + 1), "more", repeats[index + 1]);
  };
  for (const item of root.children) place(item, undefined);
  return { boxes, frames, boxOf };
}

/** Of the tensors between two groups, one of floats tells more than a mask. @param {import("../api.js").Tensor} [tensor] */
const interestOf = (tensor) => Number(Boolean(tensor?.shape)) + Number(Boolean(tensor?.dtype?.includes("float")));

/**
 * The edges between boxes. All those from or to a closed group become one for each pair of boxes.
 * @param {Item[]} items @param {Map<Item, Item>} boxOf @param {(item: Item) => boolean} isWanted
 */
function joinBoxes(items, boxOf, isWanted) {
  /** @type {Map<Item, Map<Edge | Item, Edge>>} */
  const edgesTo = new Map();
  for (const edge of items.flatMap((item) => item.incoming)) {
    const [from, to] = [boxOf.get(edge.from), boxOf.get(edge.to)];
    if (!from || !to || from === to || !isWanted(edge.from) || !isWanted(edge.to)) continue;
    const edges = edgesTo.get(to) ?? new Map();
    const key = from === edge.from && to === edge.to ? edge : from;
    if (!edges.has(key) || interestOf(edge.tensor) > interestOf(edges.get(key).tensor)) {
      edges.set(key, { from, to, tensor: edge.tensor });
    }
    edgesTo.set(to, edges);
  }
  return [...edgesTo.values()].flatMap((edges) => [...edges.values()]);
}

/** About NEIGHBOURHOOD boxes, nearest first. @param {Item[]} focus @param {Edge[]} edges */
function neighbourhood(focus, edges) {
  const chosen = new Set(focus.slice(0, LONGEST_TRAIL));
  // A Set's iterator also visits what is added on the way: breadth first.
  for (const box of chosen) {
    if (chosen.size >= NEIGHBOURHOOD && box !== focus[0]) break;
    const producers = edges.filter(({ to }) => to === box).map(({ from }) => from);
    const readers = edges.filter(({ from }) => from === box).map(({ to }) => to);
    const next = box === focus[0] || readers.length <= FAN ? [...producers, ...readers] : producers;
    for (const other of next.filter((other) => !chosen.has(other)).slice(0, 2 * FAN)) chosen.add(other);
  }
  return chosen;
}

/**
 * @param {import("./network.js").Network} network
 * @param {import("./folding.js").Folding} folding
 * @param {Item[]} focus What must be drawn, the most important first.
 * @returns {Scene}
 */
export function chooseScene(network, folding, focus) {
  const pinned = new Set(focus);
  const isWanted = (/** @type {Item} */ item) =>
    network.items.length <= WHOLE_WITH_CONSTANTS ||
    pinned.has(item) ||
    !(item.kind === "constant" || item.computesSizes);
  const { boxes, frames, boxOf } = placeBoxes(network.root, folding, isWanted);
  const allEdges = joinBoxes(network.items, boxOf, isWanted);
  const total = boxes.size;

  if (total > WHOLE) {
    const wanted = focus.flatMap((item) => boxOf.get(flatten(item).find((part) => boxOf.has(part)) ?? item) ?? []);
    const first = allEdges.find(({ from }) => from.kind === "input")?.to ?? [...boxes.keys()][0];
    const chosen = neighbourhood(wanted.length > 0 ? wanted : [first], allEdges);
    for (const box of boxes.keys()) if (!chosen.has(box)) boxes.delete(box);
  }
  const edges = allEdges.filter(({ from, to }) => boxes.has(from) && boxes.has(to)).slice(0, MOST_EDGES);
  const shown = new Set(edges);
  const cut = new Set(allEdges.filter((edge) => !shown.has(edge)).flatMap(({ from, to }) => [from, to]));

  // A Set's iterator visits what is added, so this reaches the outer frames too.
  const filled = new Set(boxes.values());
  for (const frame of filled) filled.add(frame && frames.get(frame));
  for (const frame of frames.keys()) if (!filled.has(frame)) frames.delete(frame);
  return { boxes, frames, edges, boxOf, total, cut };
}
