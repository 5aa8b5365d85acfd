// Finds in the text what a reply speaks of.
import { childOf, nearestTo, parse, startOf } from "./syntax.js";

/**
 * @typedef {object} Place
 * @property {string} [pointer]
 * @property {string} [tensor] The input, constant or parameter of this name, within what `pointer` names.
 * @property {number} [line] Of a slip in the JSON itself.
 * @property {number} [column]
 */

/** @param {import("./syntax.js").Value} owner @param {string} name */
function declarationOf(owner, name) {
  const lists = ["inputs", "constants", "parameters"].flatMap((key) => childOf(owner, key) ?? []);
  const tensors = lists.flatMap((list) => list.children);
  const unnamed = /^input(\d*)$/.exec(name);
  return (
    tensors.find((tensor) => (tensor.key ?? childOf(tensor, "name"))?.text === name) ??
    (unnamed ? lists[0]?.children[Number(unnamed[1])] : undefined)
  );
}

/** An object's member includes its key. @param {string} text @param {Place} place */
export function spanOf(text, { pointer, tensor }) {
  const root = pointer || tensor !== undefined ? parse(text) : undefined;
  const owner = root && nearestTo(root, pointer ?? "");
  const value = owner && tensor !== undefined ? declarationOf(owner, tensor) : owner;
  return value && { start: startOf(value), end: Math.min(value.end, text.length), inside: value.start };
}

/** The option at fault, if it is known, and else the whole node. @param {import("../api.js").Finding} finding @returns {Place} */
export function placeOfFinding({ pointer, field, fix = [] }) {
  const edited = fix.map(({ from, path }) => from ?? path).find((path) => path.startsWith(`${pointer}/`));
  return { pointer: field ?? edited ?? pointer };
}

/** @param {import("../model/network.js").Item} item @returns {Place} */
export const placeOfItem = ({ kind, name, pointer }) =>
  kind === "input" || kind === "constant" ? { tensor: name } : { pointer };

/** @param {string} name One of a finding's `origins`. @param {import("../model/network.js").Network} network @returns {Place} */
export function placeOfOrigin(name, { named }) {
  const item = named.get(name);
  if (item) return placeOfItem(item);
  // A `graph` block's parameter or constant, as PATH/NAME.
  const cut = name.lastIndexOf("/");
  return { pointer: named.get(name.slice(0, Math.max(0, cut)))?.pointer, tensor: name.slice(cut + 1) };
}
