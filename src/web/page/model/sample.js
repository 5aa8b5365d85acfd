// Formulas cannot be compared, so the page shows and sorts figures at one set of typical sizes that the model accepts.
import { compile, wordsOf } from "./formula.js";
import { isFromData } from "./symbols.js";

/** @typedef {import("../api.js").Result} Result */

const TYPICAL = { batch: 1, side: 224, length: 128, audio: 16000 };
/** @type {[RegExp, number][]} */
const TYPICAL_BY_NAME = [
  [/batch/i, TYPICAL.batch],
  [/height|width/i, TYPICAL.side],
  [/seq|len|time|steps/i, TYPICAL.length],
  [/samples/i, TYPICAL.audio],
];
const MOST_REPAIRS = 16;
const FARTHEST_STEPS = 1024;

/** By its name, or else by its place in an input. @param {string} name @param {Result} result */
function typicalSize(name, { inputs = [] }) {
  const named = TYPICAL_BY_NAME.find(([pattern]) => pattern.test(name));
  if (named) return named[1];
  const shape = inputs.find((input) => input.shape?.includes(name))?.shape ?? [];
  if (shape.length > 1 && shape[0] === name) return TYPICAL.batch;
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
  const ranges = new Map(Object.entries(result.symbols ?? {}).filter(([name]) => !isFromData(name, result)));
  const sizes = new Map();
  for (const [name, range] of ranges) sizes.set(name, sizesNear(range, typicalSize(name, result)).next().value);

  // A condition on a size that the data decides is not the sample's to meet.
  const conditions = [...result.constraints, ...(result.assumptions ?? [])]
    .map(({ expr }) => ({ words: new Set(wordsOf(expr)), holds: compile(expr) }))
    .filter(({ words }) => [...words].every((word) => !isFromData(word, result)));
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
