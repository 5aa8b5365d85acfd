// Which groups start open: as much as a view has room for, along the way to where the FLOPs are.
import { flatten, isGroup } from "./network.js";
import { SMALL_MODEL } from "./outline.js";

/** @typedef {import("./network.js").Item} Item */

/**
 * @param {import("./network.js").Network} network
 * @param {import("./figures.js").Figures} figures
 * @param {{room: number, opensRuns: boolean}} view `room` is in rows or boxes.
 * @returns {(group: Item) => boolean}
 */
export function startsOpen({ root, steps }, figures, { room, opensRuns }) {
  const holdsSteps = (/** @type {Item} */ group) => flatten(group).some(({ kind }) => kind === "step");
  if (steps.length <= SMALL_MODEL) return holdsSteps;

  // Without FLOPs, as after an error, the number of nodes has to do.
  const hasShares = root.children.some((item) => figures.shareOf(item) > 0);
  const shareOf = (/** @type {Item} */ item) =>
    hasShares ? figures.shareOf(item) : flatten(item).length / steps.length;
  const keys = new Set();
  for (let items = root.children, used = items.length; ;) {
    const main = items.find((item) => isGroup(item) && item.kind !== "bundle" && shareOf(item) > 0.5);
    if (!main || (main.kind === "run" && !opensRuns)) break;
    items = (main.kind === "run" ? main.children[0] : main).children;
    used += items.length;
    if (used > room) break;
    keys.add(main.key);
    if (main.kind === "run") break;
  }
  return (group) => keys.has(group.key);
}
