// Arranges a network's items as a tree that is short enough to read, by the scopes of the daemon's summary.
import { shapeText } from "../format.js";
import { flatten, isGroup, newItem } from "./network.js";

/** @typedef {import("./network.js").Item} Item @typedef {import("../api.js").Summary} Summary */

/** A model with no more steps than this is shown with everything open. */
export const SMALL_MODEL = 40;
const NEARLY_ALL = 0.9;
const SHORTEST_BUNDLE = 3;
const SHORTEST_ROW_OF_ALIKE = 4;

/** A graph's nodes go into their scopes, each of which takes the place of its first node. @param {Item[]} steps @param {Summary} [summary] */
function nestByScope(steps, summary) {
  const root = newItem({ kind: "scope", name: "" });
  const members = summary?.members ?? [];
  /** @type {Item[]} */
  const scopes = [];
  /** @param {number | undefined} index @returns {Item} */
  const scopeAt = (index) => {
    if (index === undefined) return root;
    if (scopes[index]) return scopes[index];
    const parent = scopeAt(members[index].parent);
    const { scope: name, row: rowIndex } = members[index];
    const row = summary?.scopes[rowIndex];
    const label = name.slice(parent.name ? parent.name.length + 1 : 0);
    scopes[index] = newItem({ kind: "scope", op: "", name, label, row, status: row?.status ?? "ok", drawn: false });
    scopes[index].outputs = row?.outputs.toReversed() ?? []; // the last is the main one
    parent.children.push(scopes[index]);
    return scopes[index];
  };
  steps.forEach((step, index) => {
    if (step.kind === "constant") return;
    const parent = scopeAt(summary?.steps?.[index]?.member);
    if (parent !== root) step.label = step.name.split(";")[0].split("/").at(-1) || step.name;
    parent.children.push(step);
  });
  return root;
}

/** A tree's blocks are nested already, and only lack their rows. @param {Item[]} steps @param {Summary} [summary] */
function nestByBlock(steps, summary) {
  steps.forEach((step, index) => {
    const member = summary?.members?.[summary.steps?.[index]?.member ?? -1];
    step.row = member && summary?.scopes[member.row];
    for (const child of step.children) child.label = child.name.slice(step.name ? step.name.length + 1 : 0);
  });
  return newItem({ kind: "scope", name: "", children: steps.slice(0, 1) });
}

/** @param {Item} item */
const wrapsOneStep = (item) => item.kind === "scope" && item.children.length === 1 && !isGroup(item.children[0]);

/** A scope that holds one node, as most convolutions' do, is shown as that node. @param {Item} item */
const soleStepOf = (item) =>
  wrapsOneStep(item) ? Object.assign(item.children[0], { label: item.label, row: item.row }) : item;

/** Siblings that share a row of the summary, as one item. @param {Item[]} repeats @returns {Item[]} */
function foldRepeats(repeats) {
  const [{ name, label, op, row, outputs, pointer }] = repeats;
  const lastNumber = /\d*$/.exec(repeats[repeats.length - 1].name)?.[0];
  const facts = { name, label: `${label}..${lastNumber}`, op, row, outputs, pointer, drawn: false };
  if (repeats.some((repeat) => isGroup(repeat) && !wrapsOneStep(repeat))) {
    return [newItem({ ...facts, kind: "run", children: repeats })];
  }
  const steps = repeats.map((repeat) => Object.assign(soleStepOf(repeat), { row: undefined }));
  return steps.length < SHORTEST_ROW_OF_ALIKE ? steps : [newItem({ ...facts, kind: "bundle", children: steps })];
}

/**
 * Replaces each long enough stretch of neighbours that have the same key with a bundle.
 * @param {Item[]} items @param {number} shortest
 * @param {(item: Item) => string | boolean} keyOf False keeps an item out.
 * @param {(stretch: Item[]) => Partial<Item>} describe
 */
function bundle(items, shortest, keyOf, describe) {
  const keys = items.map(keyOf);
  const result = [];
  for (let start = 0, end = 1; start < items.length; start = end++) {
    while (keys[start] && keys[end] === keys[start]) end++;
    const children = items.slice(start, end);
    const { name, status } = children[children.length - 1];
    if (children.length < shortest) result.push(...children);
    else result.push(newItem({ kind: "bundle", name, status, children, drawn: false, ...describe(children) }));
  }
  return result;
}

/** Exporters put many nodes with no weights or FLOPs between the ones that matter. @param {Item[]} items */
function bundleIdleNodes(items) {
  const isIdle = (/** @type {Item} */ { kind, row, status, flops = 0, parameterCount = 0 }) =>
    kind === "step" && !row && status !== "error" && flops === 0 && parameterCount === 0;
  if (items.every(isIdle)) return items;
  return bundle(items, SHORTEST_BUNDLE, isIdle, (nodes) => {
    const telling = nodes.filter((node) => !node.computesSizes);
    const ops = [...new Set(telling.map((node) => node.op))];
    const label = ops.length > 0 ? ops.slice(0, 3).join(", ") + (ops.length > 3 ? ", …" : "") : "size arithmetic";
    return { label, op: `${nodes.length} nodes`, outputs: (telling.at(-1) ?? nodes[nodes.length - 1]).outputs };
  });
}

/** A cache for each layer, say, takes one item. @param {Item[]} ports Inputs or outputs. */
const bundlePorts = (ports) =>
  bundle(
    ports,
    SHORTEST_ROW_OF_ALIKE,
    ({ outputs: [tensor] }) => `${tensor?.dtype} ${shapeText(tensor)}`,
    ([{ name, kind, outputs }, ...rest]) => ({ label: `${name}, …`, op: `${rest.length + 1} ${kind}s`, outputs }),
  );

/** Folds and bundles all that is inside a group. @param {Item} group @param {boolean} bundles */
function tidy(group, bundles) {
  /** @type {Map<unknown, Item[]>} */
  const byRow = new Map();
  for (const child of group.children) {
    if (isGroup(child)) tidy(child, bundles);
    const key = child.row ?? child;
    if (!byRow.get(key)?.push(child)) byRow.set(key, [child]);
  }
  const children = [...byRow.values()].flatMap((alike) => (alike.length > 1 ? foldRepeats(alike) : unwrap(alike[0])));
  group.children = bundles ? bundleIdleNodes(children) : children;
}

/** A group that only wraps another adds nothing but a part of its name. @param {Item} item */
function unwrap(item) {
  const [inner] = item.children;
  if (item.children.length !== 1 || item.drawn || !isGroup(inner)) return soleStepOf(item);
  if (item.kind === "container" && inner.kind === "container") return item;
  return Object.assign(inner, { label: `${item.label}${item.kind === "scope" ? "." : "/"}${inner.label}` });
}

/** Many models keep nearly everything in one module, such as `model`, which would only be in the way. @param {Item} root */
function dissolveBody(root) {
  const size = flatten(root).length;
  root.children = root.children.flatMap((item) => {
    if (item.kind !== "scope" || flatten(item).length < NEARLY_ALL * size) return [item];
    for (const child of item.children) if (child.row) child.label = `${item.label}.${child.label}`;
    return item.children;
  });
}

/** Sets what follows from an item's place: its parent, its key and its copies. @param {Item} group */
function link(group) {
  group.children.forEach((child, index) => {
    child.parent = group;
    child.copies = group.copies * (group.kind === "run" ? group.children.length : 1);
    child.key = child.row ? `${child.kind} ${child.row.scope}` : `${group.key} ${child.label} ${index}`;
    link(child);
  });
}

/**
 * @param {import("./network.js").Network} network
 * @param {import("../api.js").Result} result Without a summary, a graph stays flat.
 * @returns {Item} The root, which is not shown itself.
 */
export function outlineOf({ items, steps }, { summary, blocks }) {
  steps.forEach((step, index) => (step.parameterCount = summary?.steps?.[index]?.parameters));
  const root = blocks ? nestByBlock(steps, summary) : nestByScope(steps, summary);
  const isWrapper = (/** @type {Item} */ item) => isGroup(item) && !item.drawn;
  while (root.children.length === 1 && isWrapper(root.children[0])) root.children = root.children[0].children;
  tidy(root, !blocks && steps.length > SMALL_MODEL);
  if (steps.length > SMALL_MODEL) dissolveBody(root);

  const all = (/** @type {Item["kind"]} */ kind) => items.filter((item) => item.kind === kind);
  const constants = bundle(
    all("constant"),
    SHORTEST_ROW_OF_ALIKE,
    () => true,
    ({ length }) => ({ label: "constants", op: `${length.toLocaleString("en")} tensors` }),
  );
  root.children = [...bundlePorts(all("input")), ...root.children, ...bundlePorts(all("output")), ...constants];
  link(root);
  return root;
}
