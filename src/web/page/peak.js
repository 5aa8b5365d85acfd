// Asks about peak memory. These are calls of their own, so that a size that does not fit, or an estimate that is
// refused, never shows as an error of the model.
import { WHOLE_DEPTH } from "./api.js";

/**
 * @typedef {import("./api.js").Result} Result
 * @typedef {import("./session.js").Pairs} Pairs
 * @typedef {(options: Pairs, sizes: Map<string, string>) => Promise<Result>} Ask
 *
 * @typedef {object} Peak
 * @property {import("./api.js").Memory} memory At the given sizes, so it is exact, and its parts add up to it.
 * @property {import("./api.js").Row[]} rows With what each scope holds at the peak.
 * @property {import("./api.js").Size | null} [formula] Over the sizes that the user left free.
 * @property {boolean} fits
 * @property {{name: string, most: number, isOwnLimit: boolean}[]} limits The largest size of each symbol that fits,
 *   while the others stay as they are: 0 if none does. `isOwnLimit` if the model takes no larger one anyway.
 */

const MOST_LIMITS = 4;

/** @param {Result} result */
const runsOut = ({ errors }) => errors.some(({ code }) => code === "out_of_memory");

/**
 * @param {Ask} ask
 * @param {object} question
 * @param {Pairs} question.settings `train`, `amp` and `fit`.
 * @param {Map<string, string>} question.chosen The sizes that the user typed.
 * @param {Map<string, number>} question.typical Those of the other symbols.
 * @param {Result} question.free The result with nothing bound.
 * @param {boolean} question.inFull Else only `memory` is needed.
 * @returns {Promise<Peak | undefined>}
 */
export async function findPeak(ask, { settings, chosen, typical, free, inFull }) {
  /** @type {Pairs} */
  const options = [["include", "memory"], ["nodes", "errors"], ...settings];
  const sizes = new Map([...[...typical].map(([name, size]) => /** @type {const} */ ([name, `${size}`])), ...chosen]);
  const exact = await ask(inFull ? [...options, ["depth", WHOLE_DEPTH]] : options, sizes);
  if (!exact.memory) return undefined;
  /** @type {Peak} */
  const peak = { memory: exact.memory, rows: exact.summary?.scopes ?? [], fits: !runsOut(exact), limits: [] };
  if (!inFull || exact.memory.peak === null) return peak;

  const unlimited = options.filter(([name]) => name !== "fit");
  if (typical.size > 0) peak.formula = (await ask(unlimited, chosen)).memory?.peak;
  if (unlimited.length === options.length) return peak;

  // A symbol that is tied to others cannot grow alone.
  const independent = Object.entries(free.symbols ?? {}).filter(([name, range]) => sizes.has(name) && !range.tied_to);
  for (const [name, range] of independent.slice(0, MOST_LIMITS)) {
    const result = await ask(options, new Map([...sizes].filter(([other]) => other !== name)));
    const most = runsOut(result) ? 0 : result.symbols?.[name]?.max;
    if (most !== undefined) peak.limits.push({ name, most: Number(most), isOwnLimit: most === range.max });
  }
  return peak;
}
