// Shapes and numbers as text for people.

/** @typedef {import("./api.js").Size} Size @typedef {import("./api.js").Tensor} Tensor */

/** Empty when nothing is known, as after an error. @param {Tensor | undefined} tensor @returns {string} */
export function shapeText(tensor) {
  if (!tensor || !(tensor.shape || tensor.dtype || tensor.kind)) return "";
  if (tensor.items) return `sequence(${tensor.items.map(shapeText).join(", ")})`;
  if (tensor.item) return `${tensor.kind}(${shapeText(tensor.item)})`;
  const shape = tensor.shape ? `[${tensor.shape.join(", ")}]` : "unknown rank";
  return tensor.kind === "sequence" ? `sequence of ${shape}` : shape;
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {import("./api.js").Result} result */
export function verdictText({ ok, errors, warnings = [] }) {
  if (!ok) return plural(errors.length, "error");
  return warnings.length > 0 ? `No errors, ${plural(warnings.length, "warning")}` : "No errors";
}

/**
 * Of an expression, only a factor of the whole is scaled, as in "8.18 G × batch".
 * @param {Size} size @param {number} base @param {string[]} units
 * @returns {string}
 */
function scaled(size, base, units) {
  const product = /^(\d+) \* (\w+(?: \* \w+)*)$/.exec(String(size));
  if (product) return `${scaled(product[1], base, units)} × ${product[2].replaceAll("*", "×")}`;
  let value = Number(size);
  if (Number.isNaN(value)) return String(size);
  let unit = 0;
  for (; value >= base && unit < units.length - 1; unit++) value /= base;
  return `${value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 2 : 0 })} ${units[unit]}`.trim();
}

/** @param {Size} size */
export const countText = (size) => size.toLocaleString("en");
/** @param {Size} size */
export const bytesText = (size) => scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
/** @param {Size} size */
export const scaledText = (size) => scaled(size, 1000, ["", "k", "M", "G", "T", "P", "E"]);

/** Empty for nothing. @param {number} share From 0 to 1. */
export function shareText(share) {
  if (share > 0.99 && share < 1) return ">99%";
  return share >= 0.01 ? `${Math.round(share * 100)}%` : share > 0 ? "<1%" : "";
}

/** @param {Map<string, number>} sizes */
export const sizesText = (sizes) => [...sizes].map(([name, size]) => `${name}\u00a0=\u00a0${size}`).join(", ");

/**
 * Empty when the range rules out no size.
 * @param {import("./api.js").SymbolRange} range
 */
export function rangeText({ min = 1, max, multiple_of: step = 1, assumed = [] }) {
  if (min === max) return `only ${min}`;
  const [low, high] = [
    ["min", min],
    ["max", max],
  ].map(([bound, size]) => (assumed.includes(`${bound}`) ? `${size} (assumed)` : size));
  const bounds = max !== undefined ? `from ${low} to ${high}` : low === step ? "" : `from ${low} up`;
  return step === 1 ? bounds : `multiples of ${step} ${bounds}`.trim();
}

/**
 * Exported names differ at their ends, so the end is kept.
 * @param {string} text @param {number} length @param {number} [head] How much of the start to keep too.
 */
export function shorten(text, length, head = 0) {
  return text.length <= length ? text : `${text.slice(0, head)}…${text.slice(head + 1 - length)}`;
}
