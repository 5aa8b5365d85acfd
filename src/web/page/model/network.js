// What every view shows: a result's nodes or blocks as items, joined by edges.

/**
 * @typedef {import("../api.js").Tensor} Tensor
 * @typedef {import("../api.js").Finding} Finding
 *
 * @typedef {"scope" | "run" | "bundle" | "repeats"} GroupKind The items that only the page has. A scope holds a
 *   graph's nodes. A run holds groups that are alike, and shows one at a time. A bundle holds neighbours that would
 *   crowd the view. `repeats` is the drawing's box for the part of a run that is not shown.
 *
 * @typedef {object} Item
 * @property {"input" | "constant" | "step" | "container" | "output" | GroupKind} kind
 * @property {string} name
 * @property {string} label Its name within its group.
 * @property {string} op
 * @property {import("../api.js").Status} status
 * @property {Tensor[]} inputs
 * @property {Tensor[]} outputs
 * @property {Tensor[]} parameters
 * @property {Edge[]} incoming
 * @property {Edge[]} outgoing
 * @property {Item[]} children
 * @property {Item} [parent]
 * @property {string} key The same in each answer, and in each repeat of a run.
 * @property {number} copies How many times the runs around it repeat it.
 * @property {boolean} drawn False for a group that only passes its children's tensors on.
 * @property {boolean} [computesSizes] It only does arithmetic on shapes.
 * @property {import("../api.js").Row} [row] The figures of all its copies together.
 * @property {Item} [leadsTo] Of `repeats`: the one next to the shown one.
 * @property {string} [scope]
 * @property {string} [source] The line of the user's program that it came from.
 * @property {string} [pointer] Its place in the request.
 * @property {string} [causedBy]
 * @property {import("../api.js").Size | null} [flops]
 * @property {import("../api.js").Size | null} [parameterCount]
 * @property {Finding} [error]
 * @property {Finding[]} [warnings]
 * @property {boolean} [isWarned] It has a warning, or something inside it has.
 *
 * @typedef {{item: Item, tensor: Tensor | undefined}} Port One output of an item.
 * @typedef {{from: Item, to: Item, tensor: Tensor | undefined}} Edge
 */

/** @param {Pick<Item, "kind" | "name"> & Partial<Item>} fields @returns {Item} */
export function newItem(fields) {
  const lists = { inputs: [], outputs: [], parameters: [], incoming: [], outgoing: [], children: [] };
  return { op: fields.kind, label: fields.name, key: "", copies: 1, status: "ok", drawn: true, ...lists, ...fields };
}

export class Network {
  /** All that the reply lists. @type {Item[]} */
  items = [];
  /** Its nodes or blocks, in order. @type {Item[]} */
  steps = [];
  /** The top of the outline. */
  root = newItem({ kind: "scope", name: "" });
  /** What the names in errors refer to. @type {Map<string, Item>} */
  named = new Map();

  /** @param {Pick<Item, "kind" | "name"> & Partial<Item>} fields @returns {Item} */
  add(fields) {
    const item = newItem(fields);
    this.items.push(item);
    if (item.kind !== "output" && (!this.named.has(item.name) || item.status === "error")) {
      this.named.set(item.name, item);
    }
    return item;
  }

  /** @param {Port} port @param {Item} to */
  connect({ item: from, tensor }, to) {
    const edge = { from, to, tensor };
    from.outgoing.push(edge);
    to.incoming.push(edge);
  }

  /** Needs the outline. @param {import("../api.js").Result} result */
  markFindings({ errors, warnings = [] }) {
    for (const error of errors) {
      const item = this.named.get(error.node);
      if (item?.status === "error") item.error = error;
    }
    for (const warning of warnings) {
      const item = this.named.get(warning.node);
      if (!item) continue;
      (item.warnings ??= []).push(warning);
      for (const marked of [...ancestorsOf(item), item]) marked.isWarned = true;
    }
  }

  /**
   * The items from a finding's node back to each origin.
   * @param {Finding | undefined} finding
   */
  trails(finding) {
    if (!finding) return [];
    const { node, origins = [], trails = origins.map((origin) => [origin]) } = finding;
    return trails.map((names) => [...new Set([node, ...names].flatMap((name) => this.named.get(name) ?? []))]);
  }
}

/** The root block's path is empty, and so is the name of a node without outputs. @param {Item} item */
export const labelOf = (item) => item.name || `(${item.op})`;

/** `linear` for `nn.functional.linear`. @param {Item} item */
export const shortOpOf = ({ op }) => op.slice(op.lastIndexOf(".") + 1);

/** The same for an item in each answer. @param {Item} item */
export const identityOf = (item) => `${item.kind} ${item.name}`;

/** @param {Item} item */
export const isGroup = (item) => item.children.length > 0;

/** An item and all that is inside it. @param {Item} item @returns {Item[]} */
export const flatten = (item) => (isGroup(item) ? [item, ...item.children.flatMap(flatten)] : [item]);

/** The groups around an item, from the outside in, but for the root. @param {Item} item @returns {Item[]} */
export const ancestorsOf = ({ parent }) => (parent?.parent ? [...ancestorsOf(parent), parent] : []);

/** How many times a group repeats its first child, if it is made of repeats. @param {Item} item */
export const repeatsOf = ({ kind, row }) => (kind === "run" || kind === "bundle" ? (row?.repeats ?? 1) : 1);
