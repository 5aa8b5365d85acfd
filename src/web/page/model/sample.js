// Formulas cannot be compared, so the page shows and sorts figures at one set of typical sizes that the model accepts.
import { compile, wordsOf } from "./formula.js";

/** @typedef {import("../api.js").Result} Result */

const TYPICAL = { batch: 1, side: 224, length: 128 };
const MOST_REPAIRS = 16;
const FARTHEST_STEPS = 1024;

/** @param {string} name @param {Result} result */
function typicalSize(name, { inputs = [], symbols = {} }) {
  const shape = inputs.find((input) => input.shape?.includes(name))?.shape ?? [];
  const isBatch = Object.keys(symbols).some((other) => /batch/i.test(other))
    ? /batch/i.test(name)
    : shape.length > 1 && shape[0] === name && !/seq|len|time|steps/i.test(name);
  if (isBatch) return TYPICAL.batch;
  const isImage = shape.length === 4 && shape.slice(1).filter((size) => typeof size === "string").length > 1;
  return isImage ? TYPICAL.side : TYPICAL.length;
}

/** A symbol's valid sizes, from the nearest to `size` outwards. @param {import("../api.js").SymbolRange} range @param {number} size */
function* sizesNear({ min = 1, max = Infinity, multiple_of: multiple = 1 }, size) {
  const [least, most, step] = [min, max, multiple].map(Number);
  const start = Math.min(most, Math.max(least, Math.ceil(size / step) * step));
  yield start;
  for (let distance = step; distance <= FARTHEST_STEPS * step; distance += step) {
    if (start + distance <= most) yield start + distance;
    if (start - distance >= Math.max(least, 1)) yield start - distance;
  }
}

/**
 * A size for each free symbol; or none at all, if moving one symbol at a time does not meet the conditions.
 * @param {Result} result
 * @returns {Map<string, number>}
 */
export function sampleSizes(result) {
  const ranges = new Map(Object.entries(result.symbols ?? {}));
  const sizes = new Map();
  for (const [name, range] of ranges) sizes.set(name, sizesNear(range, typicalSize(name, result)).next().value);

  // A condition on a size that the data decides is not the sample's to meet.
  const conditions = [...result.constraints, ...(result.assumptions ?? [])]
    .map(({ expr }) => ({ words: new Set(wordsOf(expr)), holds: compile(expr) }))
    .filter(({ words }) => [...words].every((word) => ranges.has(word) || !/^_\d+$/.test(word)));
  const unmet = () => conditions.filter(({ holds }) => !holds(sizes));

  /** @param {typeof conditions} failing */
  const repairFirst = ([{ words, holds }, ...others]) =>
    [...words].some((name) => {
      const [range, before] = [ranges.get(name), sizes.get(name)];
      if (!range) return false;
      for (const size of sizesNear(range, before)) {
        if (holds(sizes.set(name, size)) && unmet().length <= others.length) return true;
      }
      sizes.set(name, before);
      return false;
    });

  for (let repairs = 0; repairs <= MOST_REPAIRS; repairs++) {
    const failing = unmet();
    if (failing.length === 0) return sizes;
    if (!repairFirst(failing)) break;
  }
  return new Map();
}
