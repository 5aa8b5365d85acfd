// Chooses what to draw. Nobody can read 7,000 boxes, so a large model shows the selection's neighbourhood.

/**
 * @typedef {import("./network.js").Item} Item
 * @typedef {import("./network.js").Edge} Edge
 * @typedef {{items: Item[], edges: Edge[], total: number, cut: Set<Item>}} Scene `cut` have neighbours left out.
 */

const WHOLE_WITH_CONSTANTS = 24;
const WHOLE = 200;
const NEIGHBOURHOOD = 40;
const LONGEST_TRAIL = 100;
/** So that a tensor which every layer reads does not fill the drawing. */
const FAN = 6;
const MOST_EDGES = 400;

/** @param {Item} item */
const isConstant = (item) => item.kind === "constant" || (item.op === "Constant" && item.status === "ok");

/** @param {Item} item @param {boolean} isSelected */
function neighbours({ incoming, outgoing }, isSelected) {
  const readers = isSelected || outgoing.length <= FAN ? outgoing.map((edge) => edge.to) : [];
  return [...incoming.map((edge) => edge.from), ...readers];
}

/** What stands for an item in the drawing: itself, or a container's blocks. @param {Item} item @returns {Item[]} */
export const drawnParts = (item) => (item.drawn ? [item] : item.children.flatMap(drawnParts));

/**
 * @param {import("./network.js").Network} network
 * @param {Item[]} focus What must be drawn, the most important first.
 * @returns {Scene}
 */
export function chooseScene(network, focus) {
  const drawable = network.items.filter((item) => item.drawn);
  const pinned = new Set(focus);
  const candidates =
    drawable.length <= WHOLE_WITH_CONSTANTS
      ? drawable
      : drawable.filter((item) => !isConstant(item) || pinned.has(item));
  const eligible = new Set(candidates);

  let chosen = eligible;
  if (candidates.length > WHOLE) {
    chosen = new Set(
      focus.length > 0 ? focus.slice(0, LONGEST_TRAIL) : candidates.filter((item) => item.kind !== "input").slice(0, 1),
    );
    // A Set's iterator also visits what is added on the way: breadth first.
    for (const item of chosen) {
      if (chosen.size >= NEIGHBOURHOOD && item !== focus[0]) break;
      const next = neighbours(item, item === focus[0]).filter((other) => eligible.has(other) && !chosen.has(other));
      for (const other of next.slice(0, 2 * FAN)) chosen.add(other);
    }
  }

  const items = candidates.filter((item) => chosen.has(item));
  const edges = items.flatMap((item) => item.incoming.filter((edge) => chosen.has(edge.from))).slice(0, MOST_EDGES);
  const shown = new Set(edges);
  const isLeftOut = (/** @type {Edge} */ edge) => !shown.has(edge) && eligible.has(edge.from) && eligible.has(edge.to);
  const cut = new Set(items.filter((item) => item.incoming.some(isLeftOut) || item.outgoing.some(isLeftOut)));
  return { items, edges, total: candidates.length, cut };
}
