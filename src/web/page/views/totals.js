// What the whole model costs.
import { byId, setChildren } from "../dom.js";
import { bytesText, countText, scaledText, sizesText } from "../format.js";
import { factView } from "./facts.js";

/** @param {import("../api.js").Result | undefined} result @param {import("../model/figures.js").Figures} figures */
export function showTotals(result, figures) {
  // A total over part of a model would mislead.
  const { totals = {}, summary, parameter_count: trainable, frozen_parameter_count: frozen } = result?.ok ? result : {};
  setChildren(byId("totals"), [
    factView(
      frozen ? "Trainable parameters" : "Parameters",
      result?.blocks ? trainable : summary?.parameters,
      countText,
      figures,
    ),
    frozen ? factView("Frozen parameters", frozen, countText, figures) : undefined,
    factView("Parameter memory", totals.parameter_bytes, bytesText, figures),
    factView("Output memory", totals.output_bytes, bytesText, figures),
    factView("FLOPs", totals.flops, scaledText, figures),
  ]);
  const note = byId("totals").querySelector(".sampled") ? `at ${sizesText(figures.sizes)}` : "";
  Object.assign(byId("totals-sizes"), { textContent: note, title: note });
}
