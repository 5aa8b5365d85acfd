// A field for each symbol, with the sizes that the model accepts.
import { byId, html, setChildren } from "../dom.js";
import { rangeText, shapeText } from "../format.js";
import { wordsOf } from "../model/formula.js";
import { isFromData, labelOfSymbol } from "../model/symbols.js";

const MOST_CONSTRAINTS = 200;
const MOST_TIED = 3;
/** The constraints that a symbol's range says in full. */
const SUMMED_UP = /^\S+ (% \d+ == 0|[<>=]= \d+)$/;

/** @param {string} title @param {string} why @param {{node: string, expr: string}[]} conditions */
function listConditions(title, why, conditions) {
  const items = conditions
    .slice(0, MOST_CONSTRAINTS)
    .map(({ node, expr }) => html("li", { title: `${why} ${node}` }, expr));
  const rest = conditions.length - items.length;
  return items.length
    ? [html("h3", {}, title), html("ul", {}, ...items, rest > 0 && html("li", {}, `and ${rest} more`))]
    : [];
}

/** @param {HTMLInputElement} input */
export const faultOfSize = ({ value, validity }) =>
  validity.badInput || !/^\d*$/.test(value) ? "A size is a whole number from 0 up, so this one is left free." : "";

/** @param {import("../api.js").SymbolRange} range */
const conditionText = ({ tied_to: others = [] }) =>
  others.length > 0 && others.length <= MOST_TIED ? `tied to ${others.join(", ")}` : "see the conditions";

/** What to say when there is no field. @param {import("../api.js").Tensor[]} inputs */
function whyNoFields(inputs) {
  const rankless = inputs.find((tensor) => shapeText(tensor).includes("unknown rank") || !shapeText(tensor));
  if (rankless) return `The shape of ${rankless.name} is not known. Give it one to learn which sizes work.`;
  return 'Every size is fixed. Name one, such as "batch", to let it vary.';
}

/**
 * @param {import("./fields.js").Fields} fields
 * @param {import("../api.js").Result} free A result with nothing bound.
 * @param {string | undefined} refusal
 */
export function showSizes(fields, free, refusal) {
  const { ok, inputs = [], symbols = {}, constraints, assumptions = [] } = free;
  const named = Object.entries(symbols).filter(([name]) => !isFromData(name, free));
  const constrained = new Set(
    [...constraints, ...assumptions].filter(({ expr }) => !SUMMED_UP.test(expr)).flatMap(({ expr }) => wordsOf(expr)),
  );
  fields.show(
    named.map(([name, range]) => ({
      name,
      label: labelOfSymbol(name, free),
      note: [rangeText(range), constrained.has(name) && conditionText(range)].filter(Boolean).join("; ") || "any size",
      // The arrow keys then step through the valid sizes. A size past an assumed bound may be valid too.
      attributes: {
        type: "number",
        min: range.assumed?.includes("min") ? (range.multiple_of ?? 1) : (range.min ?? 1),
        max: range.assumed?.includes("max") ? "" : (range.max ?? ""),
        step: range.multiple_of ?? 1,
        placeholder: "free",
      },
    })),
    refusal,
  );

  setChildren(byId("constraints"), [
    named.length === 0 && html("p", { class: "note" }, whyNoFields(inputs)),
    ...listConditions("Conditions", "Needed by", constraints),
    ...listConditions("Assumed", "Assumed at", assumptions),
    assumptions.length > 0 && html("p", { class: "note" }, "Other sizes may run too: type one to find out."),
    named.length > 0 && !ok && html("p", { class: "note" }, "Fixing the errors may add conditions."),
  ]);
}
