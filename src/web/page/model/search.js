// Finds items by words from their names, scopes, ops and shapes.
import { shapeText } from "../format.js";

/** @typedef {import("./network.js").Item} Item */

/** @type {WeakMap<Item, string>} */
const texts = new WeakMap();

/** @param {Item} item */
function textOf(item) {
  if (!texts.has(item)) {
    const tensors = item.outputs.flatMap((tensor) => [tensor.name, tensor.dtype, shapeText(tensor)]);
    texts.set(
      item,
      [item.name, item.scope, item.op, item.status !== "ok" && item.status, ...tensors].filter(Boolean).join("\n"),
    );
  }
  return texts.get(item) ?? "";
}

/** @param {string} text */
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * Every word must be found. A number is a whole number, so 4 is not in 14. After a word it is first tried as that
 * word's index, so that "layer 4" finds `layers.4`, and not every layer with 4 heads.
 * @param {Item[]} items @param {string} query
 */
export function search(items, query) {
  const words = query.split(/\s+/).filter(Boolean);
  /** @param {Item[]} among @param {string} pattern */
  const matching = (among, pattern) => {
    const expression = new RegExp(pattern, "iu");
    return among.filter((item) => expression.test(textOf(item)));
  };
  return words.reduce((found, word, index) => {
    if (!/^\d+$/.test(word)) {
      // "layers.1" is not the start of layers.12.
      return matching(found, literal(word) + (/[./]\d+$/.test(word) ? "(?!\\d)" : ""));
    }
    const indexed = index > 0 ? matching(found, `${literal(words[index - 1])}\\p{L}*[._/ -]?${word}(?!\\d)`) : [];
    return indexed.length > 0 ? indexed : matching(found, `(?<!\\d)${word}(?!\\d)`);
  }, items);
}
