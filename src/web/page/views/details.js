// Everything about the selected node, block or group.
import { byId, html, link, setChildren } from "../dom.js";
import { bytesText, countText, scaledText, shapeText } from "../format.js";
import { ancestorsOf, isGroup, labelOf, repeatsOf } from "../model/network.js";
import { factView } from "./facts.js";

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

/** @param {Item} item @param {import("../model/figures.js").Figures} figures */
function figureList(item, figures) {
  const { row, status } = item;
  const isRow = row && isGroup(item);
  /** @type {[string, import("../api.js").Size | null | undefined, typeof countText][]} */
  const all = [
    ["Parameters", isRow ? row.parameters : item.parameterCount, countText],
    ["FLOPs", isRow ? row.flops : item.flops, scaledText],
    ["Output memory", isRow ? row.output_bytes : 0, bytesText],
  ];
  const facts = all.filter(([, size]) => size).map((fact) => factView(...fact, figures));
  if (facts.length === 0 || status !== "ok") return [];
  const repeats = isRow ? item.copies * repeatsOf(item) : 1;
  return [
    html("h3", {}, repeats > 1 ? `All ${repeats} repeats together` : "Cost"),
    html("dl", { class: "facts" }, ...facts),
  ];
}

/** Chooses which repeat of a run is shown. @param {Item} item @param {(item: Item) => void} select */
function repeatPicker(item, select) {
  const run = item.kind === "run" ? item : item.parent;
  if (run?.kind !== "run") return undefined;
  const menu = html(
    "select",
    { id: "repeat" },
    html("option", { hidden: "" }, `one of ${run.children.length}`),
    ...run.children.map((repeat) => html("option", {}, repeat.label)),
  );
  menu.selectedIndex = run.children.indexOf(item) + 1;
  menu.addEventListener("change", () => {
    select(run.children[menu.selectedIndex - 1]);
    byId("repeat").focus();
  });
  return html("p", {}, html("label", {}, "Show ", menu));
}

/** @param {Item} item */
function titleOf(item) {
  if (item.kind === "bundle" && !item.row) return item.label;
  return repeatsOf(item) > 1 ? `${item.name}..${item.label.split("..").at(-1)}` : labelOf(item);
}

/**
 * @param {import("../model/network.js").Network} network @param {import("../model/figures.js").Figures} figures
 * @param {Item | undefined} item @param {(item: Item) => void} select
 */
export function showDetails(network, figures, item, select) {
  if (!item) {
    setChildren(byId("details"), [html("p", { class: "note" }, "Select a node or a group in the graph or the table.")]);
    return;
  }
  const linkTo = (/** @type {string} */ name) => {
    const target = network.named.get(name);
    return target && target !== item ? link(name, () => select(target)) : name;
  };
  const way = ancestorsOf(item).filter(({ kind }) => kind !== "bundle");
  const isRepeated = item.kind !== "container" && item.row && isGroup(item) && item.copies * repeatsOf(item) > 1;
  setChildren(byId("details"), [
    way.length > 0 &&
      html(
        "nav",
        { "aria-label": "The groups around it" },
        ...way.map((group) => link(group.label || labelOf(group), () => select(group))),
      ),
    html("p", { class: "title" }, titleOf(item)),
    html("p", { class: "note" }, [item.op, item.source].filter(Boolean).join(" · ")),
    repeatPicker(item, select),
    item.error && html("p", { class: "failure" }, item.error.message),
    ...(item.warnings ?? []).map(({ message }) => html("p", { class: "warning" }, message)),
    item.causedBy && html("p", {}, "Skipped, since ", linkTo(item.causedBy), " failed."),
    ...tensorList("Inputs", item.inputs, linkTo),
    ...tensorList(isRepeated ? "Outputs of the first" : "Outputs", item.status === "ok" ? item.outputs : [], linkTo),
    ...tensorList("Parameters", item.parameters, String),
    ...figureList(item, figures),
  ]);
}
