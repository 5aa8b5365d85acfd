// A model and its chosen sizes as plain data: what drafts and links hold.

/**
 * @typedef {[name: string, value: string][]} Pairs
 * @typedef {object} Snapshot Of a file that cannot be edited, it has neither `text` nor `example`.
 * @property {string} name
 * @property {string} [text]
 * @property {string} [example] The path of an example that has not been edited.
 * @property {Pairs} sizes
 * @property {Pairs} shapes
 */

/** Of all that is stored. A change of format takes the next number, and goes on reading the earlier ones. */
export const VERSION = 1;

/** @param {unknown} value */
const isText = (value) => typeof value === "string";

/** @param {unknown} value @returns {Pairs} */
const pairsOf = (value) =>
  Array.isArray(value) ? value.filter((pair) => Array.isArray(pair) && pair.length === 2 && pair.every(isText)) : [];

/** @param {unknown} path */
export const isExamplePath = (path) => isText(path) && /^[\w-]+(\/[\w-]+)*\.(json|onnx)$/.test(path);

/** Anybody can write a link, so no field is trusted. @param {any} data @returns {Snapshot | undefined} */
export function readSnapshot(data) {
  if (!isText(data?.name)) return undefined;
  return {
    name: data.name,
    text: isText(data.text) ? data.text : undefined,
    example: isExamplePath(data.example) ? data.example : undefined,
    sizes: pairsOf(data.sizes),
    shapes: pairsOf(data.shapes),
  };
}
