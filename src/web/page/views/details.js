// Everything about the selected node or block.
import { byId, html, link, setChildren } from "../dom.js";
import { bytesText, flopsText, shapeText } from "../format.js";
import { labelOf } from "../model/network.js";

/** @typedef {import("../model/network.js").Item} Item @typedef {import("../api.js").Tensor} Tensor */

const MOST_TENSORS = 100;

/** @param {string} title @param {Tensor[]} tensors @param {(name: string) => Node | string} nameView */
function tensorList(title, tensors, nameView) {
  if (tensors.length === 0) return [];
  const entries = tensors.slice(0, MOST_TENSORS).map((tensor) => {
    const { name, dtype, bytes, trainable } = tensor ?? {};
    const facts = [dtype, typeof bytes === "number" && bytesText(bytes), trainable === false && "frozen"];
    return html(
      "li",
      {},
      name && html("div", { class: "name" }, nameView(name)),
      html("code", {}, shapeText(tensor)),
      html("span", { class: "note" }, facts.filter(Boolean).join(" · ")),
    );
  });
  const rest = tensors.length - entries.length;
  return [
    html("h3", {}, title),
    html("ul", { class: "tensors" }, ...entries, rest > 0 && html("li", {}, `and ${rest} more`)),
  ];
}

/** @param {import("../model/network.js").Network} network @param {Item | undefined} item @param {(item: Item) => void} select */
export function showDetails(network, item, select) {
  if (!item) {
    setChildren(byId("details"), [html("p", { class: "note" }, "Select a node in the graph or the table.")]);
    return;
  }
  const linkTo = (/** @type {string} */ name) => {
    const target = network.named.get(name);
    return target && target !== item ? link(name, () => select(target)) : name;
  };
  setChildren(byId("details"), [
    html("p", { class: "title" }, labelOf(item)),
    html("p", { class: "note" }, item.op, item.flops ? ` · ${flopsText(item.flops)} FLOPs` : ""),
    item.error && html("p", { class: "failure" }, item.error.message),
    item.causedBy && html("p", {}, "Skipped, since ", linkTo(item.causedBy), " failed."),
    ...tensorList("Inputs", item.inputs, linkTo),
    ...tensorList("Outputs", item.status === "ok" ? item.outputs : [], String),
    ...tensorList("Parameters", item.parameters, String),
  ]);
}
