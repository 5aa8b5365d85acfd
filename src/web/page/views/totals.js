// What the whole model costs.
import { byId, html, setChildren } from "../dom.js";
import { bytesText, countText, scaledText, shareText, sizesText } from "../format.js";
import { factView } from "./facts.js";

const LEAST_SHARE = 0.05;
const MOST_OPS = 4;

/**
 * A graph with no scopes has no groups, so its FLOPs are told by op.
 * @param {import("../api.js").Row[]} rows @param {import("../model/figures.js").Figures} figures
 */
function sharesByOp(rows, figures) {
  return rows
    .map(({ op, flops }) => ({ op, share: op ? figures.share(figures.value(flops)) : 0 }))
    .filter(({ share }) => share >= LEAST_SHARE)
    .sort((a, b) => b.share - a.share)
    .slice(0, MOST_OPS)
    .map(({ op, share }) =>
      html("div", { class: "by-op" }, html("dt", {}, `in ${op}`), html("dd", {}, shareText(share))),
    );
}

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
    ...(summary?.members?.length ? [] : sharesByOp(summary?.scopes ?? [], figures)),
  ]);
  const note = byId("totals").querySelector(".sampled") ? `at ${sizesText(figures.sizes)}` : "";
  Object.assign(byId("totals-sizes"), { textContent: note, title: note });
}
