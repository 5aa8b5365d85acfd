// What the whole model costs.
import { byId, html, setChildren } from "../dom.js";
import { bytesText, countText, flopsText } from "../format.js";

/**
 * A graph does not mark its parameters, so its constants stand for them, as they do in `parameter_bytes`.
 * @param {import("../api.js").Tensor[]} constants
 */
function countElements(constants) {
  const elementsOf = (/** @type {import("../api.js").Tensor} */ { shape }) =>
    shape?.map(Number).reduce((product, size) => product * size, 1) ?? NaN;
  const count = constants.reduce((sum, tensor) => sum + elementsOf(tensor), 0);
  return Number.isSafeInteger(count) ? count : null;
}

/** @param {import("../api.js").Result | undefined} result */
export function showTotals(result) {
  const cost = result?.totals ?? {};
  /** @type {[string, import("../api.js").Size | null | undefined, typeof countText][]} */
  const totals = [
    [
      result?.frozen_parameter_count ? "Trainable parameters" : "Parameters",
      result?.blocks ? result.parameter_count : countElements(result?.constants ?? []),
      countText,
    ],
    ["Parameter memory", cost.parameter_bytes, bytesText],
    ["Output memory", cost.output_bytes, bytesText],
    ["FLOPs", cost.flops, flopsText],
  ];
  if (result?.frozen_parameter_count)
    totals.splice(1, 0, ["Frozen parameters", result.frozen_parameter_count, countText]);
  setChildren(
    byId("totals"),
    totals.map(([title, size, format]) => {
      // A total over part of a model would mislead.
      const known = result?.ok && size !== null && size !== undefined;
      const text = known ? format(size) : "–";
      return html(
        "div",
        { class: text.includes("*") ? "formula" : "" },
        html("dt", {}, title),
        html("dd", { title: known ? size : "" }, text),
      );
    }),
  );
}
