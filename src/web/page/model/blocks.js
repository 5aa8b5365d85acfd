// The network of a /block result. The reply lists the tree; how tensors flow through it follows from the request.
import { Network } from "./network.js";

/**
 * @typedef {import("./network.js").Item} Item
 * @typedef {import("./network.js").Port} Port
 * @typedef {{item: Item, options: any, children: Branch[]}} Branch `options` is the block as the request has it.
 */

/** @param {any} value @returns {any[]} */
const listOf = (value) => (Array.isArray(value) ? value : []);

/** A failed block has no outputs, but its edge is still drawn. @param {Item} item @returns {Port[]} */
const portsOf = (item) => (item.outputs.length > 0 ? item.outputs : [undefined]).map((tensor) => ({ item, tensor }));

/**
 * Where the next child of a container is in the request.
 * @param {Branch} parent
 * @returns {[pointer: string, options: any]}
 */
function nextChild({ item, options, children: { length: index } }) {
  if (item.op === "repeat") return ["block", options.block];
  const listed = listOf(options.children);
  return index < listed.length ? [`children/${index}`, listed[index]] : ["shortcut", options.shortcut];
}

/** @param {Network} network @param {import("../api.js").Block[]} blocks @param {any} tree */
function addTree(network, blocks, tree) {
  /** @type {Branch[]} */
  const ancestors = [];
  for (const { path, type, status, inputs = [], outputs = [], parameters = [], flops, caused_by } of blocks) {
    while (ancestors.length > 1 && !path.startsWith(`${ancestors.at(-1)?.item.name}/`)) ancestors.pop();
    const parent = ancestors.at(-1);
    const [step, options] = parent ? nextChild(parent) : ["block", tree];
    const place = { name: path, depth: ancestors.length, pointer: `${parent?.item.pointer ?? ""}/${step}` };
    const facts = { op: type, status, inputs, outputs, parameters, flops, causedBy: caused_by };
    const branch = { item: network.add({ kind: "step", ...place, ...facts }), options: options ?? {}, children: [] };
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
  const { item, children } = branch;
  const results = children.length === 0 ? sources : wireChildren(network, branch, sources);
  const merges = item.op === "residual" || (item.op === "parallel" && (branch.options.merge ?? "list") !== "list");
  item.drawn = children.length === 0 || merges || item.status === "error";
  if (!item.drawn) return results;
  for (const port of results) network.connect(port, item);
  return portsOf(item);
}

/** @param {Network} network @param {Branch} branch @param {Port[]} sources @returns {Port[]} */
function wireChildren(network, branch, sources) {
  const { item, options, children } = branch;
  if (item.op === "parallel") return children.flatMap((child) => wire(network, child, sources));
  if (item.op === "graph") return wireByName(network, branch, sources);

  const shortcut = item.op === "residual" && options.shortcut ? children.at(-1) : undefined;
  let ports = sources;
  const stages = children.filter((child) => child !== shortcut).map((child) => (ports = wire(network, child, ports)));
  if (item.op === "residual") return [...ports, ...(shortcut ? wire(network, shortcut, sources) : sources)];
  return options.return_intermediate ? stages.flat() : ports;
}

/** A `graph` block, whose children may come in any order. @param {Network} network @param {Branch} branch @param {Port[]} sources */
function wireByName(network, { options, children }, sources) {
  /** @type {Map<unknown, Port | undefined>} */
  const ports = new Map(listOf(options.input_names).map((name, index) => [name, sources[index] ?? sources[0]]));
  const lookUp = (/** @type {unknown} */ names) => listOf(names).flatMap((name) => ports.get(name) ?? []);
  const outputsOf = (/** @type {Branch} */ { options: child }) =>
    listOf(child.outputs ?? [child.name]).map((output) => output?.name ?? output);
  const pending = new Set(children.flatMap(outputsOf));

  let waiting = children;
  for (let stuck = false; waiting.length > 0;) {
    const blocked = waiting.filter((child) => {
      if (!stuck && listOf(child.options.inputs).some((name) => pending.has(name))) return true;
      const results = wire(network, child, lookUp(child.options.inputs));
      outputsOf(child).forEach((name, index) => {
        ports.set(name, results[index] ?? results[0]);
        pending.delete(name);
      });
      return false;
    });
    stuck = blocked.length === waiting.length; // a cycle
    waiting = blocked;
  }
  return lookUp(options.output_names);
}

/** @param {import("../api.js").Result} result @param {any} tree The request's `block`. */
export function networkOfBlocks({ blocks = [], inputs = blocks[0]?.inputs ?? [] }, tree) {
  const network = new Network();
  const sources = inputs.flatMap((tensor, index) => {
    const name = tensor.name || (inputs.length > 1 ? `input${index}` : "input");
    return portsOf(network.add({ kind: "input", name, outputs: [tensor], pointer: "/inputs" }));
  });
  const root = addTree(network, blocks, tree);
  const results = root ? wire(network, root, sources) : [];
  results.forEach((port, index) => {
    const name = results.length > 1 ? `output${index}` : "output";
    network.connect(port, network.add({ kind: "output", name, outputs: port.tensor ? [port.tensor] : [] }));
  });
  return network;
}
