// The network of a /block result that was asked for with include=edges.
import { Network } from "./network.js";

/**
 * @typedef {import("./network.js").Item} Item
 * @typedef {import("./network.js").Port} Port
 * @typedef {import("../api.js").Block} Block
 * @typedef {{item: Item, block: Block, children: Branch[]}} Branch
 */

/** A failed block has no outputs, but its edge is still drawn. @param {Item} item @returns {Port[]} */
const portsOf = (item) => (item.outputs.length > 0 ? item.outputs : [undefined]).map((tensor) => ({ item, tensor }));

/** @param {Network} network @param {Block[]} blocks */
function addTree(network, blocks) {
  /** @type {Branch[]} */
  const ancestors = [];
  for (const block of blocks) {
    const { path: name, type: op, status, inputs = [], outputs = [], parameters = [], flops, pointer } = block;
    while (ancestors.length > 1 && !name.startsWith(`${ancestors.at(-1)?.item.name}/`)) ancestors.pop();
    const facts = { name, op, status, inputs, outputs, parameters, flops, pointer, causedBy: block.caused_by };
    const branch = { item: network.add({ kind: "step", ...facts }), block, children: [] };
    network.steps.push(branch.item);
    const parent = ancestors.at(-1);
    if (parent) {
      parent.item.kind = "container";
      parent.item.children.push(branch.item);
      parent.children.push(branch);
    }
    ancestors.push(branch);
  }
  return ancestors[0];
}

/**
 * Connects a block to what feeds it.
 * @param {Network} network @param {Branch} branch @param {Port[]} sources
 * @returns {Port[]} Its outputs.
 */
function wire(network, branch, sources) {
  const { item, block, children } = branch;
  const results = children.length === 0 ? sources : wireChildren(network, branch, sources);
  const merges = block.base === "residual" || (block.base === "parallel" && item.outputs.length < results.length);
  item.drawn = children.length === 0 || merges || item.status === "error";
  if (!item.drawn) return results;
  for (const port of results) network.connect(port, item);
  return portsOf(item);
}

/** @param {Network} network @param {Branch} branch @param {Port[]} sources @returns {Port[]} */
function wireChildren(network, branch, sources) {
  const { item, block, children } = branch;
  if (block.base === "parallel") return children.flatMap((child) => wire(network, child, sources));
  if (block.base === "graph") return wireByName(network, branch, sources);

  const shortcut = children.find((child) => child.block.pointer === `${block.pointer}/shortcut`);
  let ports = sources;
  const stages = children.filter((child) => child !== shortcut).map((child) => (ports = wire(network, child, ports)));
  if (block.base === "residual") return [...ports, ...(shortcut ? wire(network, shortcut, sources) : sources)];
  // Only `return_intermediate` gives a chain more outputs than its last child has.
  return item.outputs.length > ports.length ? stages.flat() : ports;
}

/** A `graph` block, whose children may come in any order. @param {Network} network @param {Branch} branch @param {Port[]} sources */
function wireByName(network, { block, children }, sources) {
  /** @type {Map<string, Port | undefined>} */
  const ports = new Map(block.input_names?.map((name, index) => [name, sources[index] ?? sources[0]]));
  const lookUp = (/** @type {string[]} */ names = []) => names.flatMap((name) => ports.get(name) ?? []);
  const pending = new Set(children.flatMap((child) => child.block.writes?.filter(Boolean) ?? []));

  let waiting = children;
  for (let stuck = false; waiting.length > 0;) {
    const blocked = waiting.filter((child) => {
      if (!stuck && child.block.reads?.some((name) => pending.has(name))) return true;
      const results = wire(network, child, lookUp(child.block.reads));
      child.block.writes?.forEach((name, index) => {
        if (name) ports.set(name, results[index] ?? results[0]);
        pending.delete(name);
      });
      return false;
    });
    stuck = blocked.length === waiting.length; // a cycle
    waiting = blocked;
  }
  return lookUp(block.output_names);
}

/** @param {import("../api.js").Result} result */
export function networkOfBlocks({ blocks = [], inputs = blocks[0]?.inputs ?? [] }) {
  const network = new Network();
  const sources = inputs.flatMap((tensor, index) => {
    const name = tensor.name || (inputs.length > 1 ? `input${index}` : "input");
    return portsOf(network.add({ kind: "input", name, outputs: [tensor], pointer: "/inputs" }));
  });
  const root = addTree(network, blocks);
  const results = root ? wire(network, root, sources) : [];
  results.forEach((port, index) => {
    const name = results.length > 1 ? `output${index}` : "output";
    network.connect(port, network.add({ kind: "output", name, outputs: port.tensor ? [port.tensor] : [] }));
  });
  return network;
}
