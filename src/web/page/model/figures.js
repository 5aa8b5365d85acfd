// Parameters, FLOPs and bytes as numbers that can be compared. NaN stands for one that is not known.
import { compile } from "./formula.js";
import { sampleSizes } from "./sample.js";

/**
 * @typedef {import("./network.js").Item} Item
 * @typedef {import("../api.js").Size} Size
 * @typedef {import("../api.js").Row} Row
 * @typedef {"parameters" | "flops" | "bytes" | "peak"} Measure
 */

/** @param {Row} row */
const keyOf = ({ scope, op, repeats }) => `${repeats} ${op} ${scope}`;

export class Figures {
  /** @type {Map<string, number>} */
  #values = new Map();
  #allFlops;
  /** What each row of the summary holds when memory peaks. @type {Map<string, Size | null | undefined>} */
  #held = new Map();

  /** @param {import("../api.js").Result} [result] */
  constructor(result) {
    /** The sizes at which formulas are worked out. @type {Map<string, number>} */
    this.sizes = result ? sampleSizes(result) : new Map();
    // A share of part of a model would mislead.
    this.#allFlops = result?.ok ? this.value(result.totals?.flops) : NaN;
  }

  /** @param {Row[]} rows From another call, so they are told by their scopes. */
  setPeak(rows) {
    this.#held = new Map(rows.map((row) => [keyOf(row), row.memory]));
  }

  get hasPeak() {
    return this.#held.size > 0;
  }

  /** @param {Size | null | undefined} size */
  value(size) {
    if (typeof size !== "string") return size ?? NaN;
    if (!this.#values.has(size)) this.#values.set(size, compile(size)(this.sizes));
    return this.#values.get(size) ?? NaN;
  }

  /** For the item alone, whatever repeats it is in. @param {Item} item @param {Measure} measure @returns {number} */
  own(item, measure) {
    if (item.status !== "ok") return NaN;
    if (item.kind === "output") return 0;
    if (measure === "peak") return item.row && item.copies === 1 ? this.total(item, measure) : NaN;
    if (item.kind === "bundle") return item.children.reduce((sum, child) => sum + this.own(child, measure), 0);
    if (item.kind !== "step" && item.children.length > 0) {
      if (item.copies === 1) return this.total(item, measure);
      return measure === "flops" ? this.total(item, measure) / item.copies : NaN;
    }
    if (measure === "bytes") return item.outputs.reduce((sum, tensor) => sum + this.value(tensor.bytes), 0);
    return item.kind === "step" ? this.value(measure === "flops" ? item.flops : item.parameterCount) : 0;
  }

  /** For the item and its like in every repeat. Without a row, they are taken to be equal. @param {Item} item @param {Measure} measure */
  total(item, measure) {
    const { row } = item;
    if (!row) return item.children.length > 0 && item.kind !== "bundle" ? NaN : this.own(item, measure) * item.copies;
    if (measure === "peak") return this.value(this.#held.get(keyOf(row)));
    return row.status === "ok" ? this.value(measure === "bytes" ? row.output_bytes : row[measure]) : NaN;
  }

  /** The part of the model's FLOPs, from 0 to 1. @param {number} flops */
  share(flops) {
    return flops / this.#allFlops;
  }

  /** @param {Item} item */
  shareOf(item) {
    return this.share(this.total(item, "flops")) || 0;
  }
}
