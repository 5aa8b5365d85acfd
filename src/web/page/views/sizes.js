// A field for each symbol, with the sizes that the model accepts.
import { byId, html, setChildren } from "../dom.js";
import { rangeText } from "../format.js";

const MOST_CONSTRAINTS = 200;
const GENERATED = /^_\d+$/;
/** The constraints that a symbol's range says in full. */
const SUMMED_UP = /^\S+ (% \d+ == 0|[<>=]= \d+)$/;

/** @param {import("./fields.js").Fields} fields @param {import("../api.js").Result} free A result with nothing bound. */
export function showSizes(fields, { ok, symbols = {}, constraints }) {
  const named = Object.entries(symbols).filter(([name]) => !GENERATED.test(name));
  const constrained = new Set(
    constraints.filter(({ expr }) => !SUMMED_UP.test(expr)).flatMap(({ expr }) => expr.match(/[\p{L}\p{N}_]+/gu) ?? []),
  );
  fields.show(
    named.map(([name, range]) => ({
      name,
      note: [rangeText(range), constrained.has(name) && "see the conditions"].filter(Boolean).join("; ") || "any size",
      // The arrow keys then step through the valid sizes.
      attributes: {
        type: "number",
        min: range.min ?? 1,
        max: range.max ?? "",
        step: range.multiple_of ?? 1,
        placeholder: "free",
      },
    })),
  );

  const conditions = constraints
    .slice(0, MOST_CONSTRAINTS)
    .map(({ node, expr }) => html("li", { title: `Needed by ${node}` }, expr));
  const rest = constraints.length - conditions.length;
  setChildren(byId("constraints"), [
    named.length === 0 &&
      html("p", { class: "note" }, 'Every size is fixed. Name one, such as "batch", to let it vary.'),
    conditions.length > 0 && html("h3", {}, "Conditions"),
    conditions.length > 0 && html("ul", {}, ...conditions, rest > 0 && html("li", {}, `and ${rest} more`)),
    named.length > 0 && !ok && html("p", { class: "note" }, "Fixing the errors may add conditions."),
  ]);
}
