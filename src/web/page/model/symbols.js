// The daemon gives names such as `_1` both to the sizes that an input leaves unnamed and to those that data decides.
import { shapeText } from "../format.js";
import { wordsOf } from "./formula.js";

/** @typedef {import("../api.js").Result} Result */

/** @param {string} name */
const isGenerated = (name) => /^_\d+$/.test(name);

/** @param {string} name @param {Result} result */
const inputWith = (name, { inputs = [] }) => inputs.find((tensor) => wordsOf(shapeText(tensor)).includes(name));

/** Such a size, like the count of `NonZero`, is not the user's to choose. @param {string} name @param {Result} result */
export const isFromData = (name, result) => isGenerated(name) && !inputWith(name, result);

/** A generated name is followed by its place. @param {string} name @param {Result} result */
export function labelOfSymbol(name, result) {
  const input = isGenerated(name) ? inputWith(name, result) : undefined;
  const axis = input?.shape?.indexOf(name) ?? -1;
  return input ? `${name} (${input.name}${axis < 0 ? "" : `, axis ${axis}`})` : name;
}
