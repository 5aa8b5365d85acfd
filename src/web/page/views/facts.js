// Lists of figures, for the totals and the selection.
import { html } from "../dom.js";

/** @typedef {import("../api.js").Size} Size */

/** @param {string} formula */
export const formulaView = (formula) => html("dd", { class: "formula", tabindex: 0, title: formula }, formula);

/**
 * One entry of a <dl class="facts">. A formula that `format` cannot shorten goes under its value at the typical sizes.
 * @param {string} title @param {Size | null | undefined} size @param {(size: Size) => string} format
 * @param {import("../model/figures.js").Figures} figures
 */
export function factView(title, size, format, figures) {
  if (size === null || size === undefined) return html("div", {}, html("dt", {}, title), html("dd", {}, "–"));
  const text = format(size);
  const isFormula = typeof size === "string" && text === size && !/^\d+$/.test(size);
  const value = figures.value(size);
  const sampled = isFormula && !Number.isNaN(value);
  return html(
    "div",
    {},
    html("dt", {}, title),
    !isFormula && html("dd", { title: size }, text),
    sampled && html("dd", { class: "sampled" }, format(value)),
    isFormula && formulaView(text),
  );
}
