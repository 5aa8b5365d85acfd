// What every view shows: a result's nodes or blocks as items, joined by edges.

/**
 * @typedef {import("../api.js").Tensor} Tensor
 * @typedef {import("../api.js").Finding} Finding
 *
 * @typedef {object} Item
 * @property {"input" | "constant" | "step" | "container" | "output"} kind
 * @property {string} name
 * @property {string} op
 * @property {import("../api.js").Status} status
 * @property {Tensor[]} inputs
 * @property {Tensor[]} outputs
 * @property {Tensor[]} parameters
 * @property {Edge[]} incoming
 * @property {Edge[]} outgoing
 * @property {Item[]} children Of a container.
 * @property {number} depth
 * @property {boolean} drawn False for a container that only passes its children's tensors on.
 * @property {string} [pointer] Its place in the request.
 * @property {string} [causedBy]
 * @property {import("../api.js").Size | null} [flops]
 * @property {Finding} [error]
 *
 * @typedef {{item: Item, tensor: Tensor | undefined}} Port One output of an item.
 * @typedef {{from: Item, to: Item, tensor: Tensor | undefined}} Edge
 */

export class Network {
  /** In the table's order. @type {Item[]} */
  items = [];
  /** What the names in errors refer to. @type {Map<string, Item>} */
  named = new Map();

  /** @param {Pick<Item, "kind" | "name"> & Partial<Item>} fields @returns {Item} */
  add(fields) {
    const lists = { inputs: [], outputs: [], parameters: [], incoming: [], outgoing: [], children: [] };
    /** @type {Item} */
    const item = { op: fields.kind, status: "ok", depth: 0, drawn: true, ...lists, ...fields };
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
