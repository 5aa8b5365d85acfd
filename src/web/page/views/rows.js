// The cells of the table's rows.
import { html } from "../dom.js";
import { bytesText, scaledText, shapeText, shareText } from "../format.js";
import { isGroup, labelOf, repeatsOf, shortOpOf } from "../model/network.js";

/**
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("../model/figures.js").Figures} Figures
 * @typedef {import("../model/figures.js").Measure} Measure
 */

/** A node's name need not tell its scope. @param {Item} item */
export const fullNameOf = (item) =>
  item.scope && !item.name.includes("/") ? `${item.scope}/${item.name}` : labelOf(item);

/** How many characters all the names share at their start and at their end, in whole parts. @param {string[]} names */
export function sharedEnds([first = "", ...others]) {
  if (others.length === 0) return { head: 0, tail: 0 };
  let [head, tail] = [first, first];
  for (const name of others) {
    while (!name.startsWith(head)) head = head.slice(0, -1);
    while (!name.endsWith(tail)) tail = tail.slice(1);
  }
  return { head: head.lastIndexOf("/") + 1, tail: tail.includes("/") ? tail.length - tail.indexOf("/") : 0 };
}

/** When a name is too long, what it shares with the others gives way first, and then its start. @param {string} name */
export function nameView(name, { head, tail } = { head: 0, tail: 0 }) {
  const end = Math.max(head, name.length - tail);
  return [
    head > 0 && html("span", { class: "shared" }, name.slice(0, head)),
    html("span", { class: "telling" }, html("bdi", {}, name.slice(head, end))),
    end < name.length && html("span", { class: "shared" }, name.slice(end)),
  ];
}

/** What follows a name: the number of repeats, and the op unless the name says it. @param {Item} item @param {string} name */
export const nameNotes = (item, name) => [
  repeatsOf(item) > 1 && html("span", { class: "repeats" }, `×${repeatsOf(item)}`),
  !name.includes(shortOpOf(item)) && html("span", { class: "op" }, shortOpOf(item)),
];

/** @param {Item} item */
export function outputCell(item) {
  const [main, ...others] = item.outputs;
  const shapes =
    isGroup(item) && others.length > 0
      ? `${shapeText(main)} +${others.length}`
      : item.outputs.map(shapeText).join("  ");
  const text = item.status === "ok" ? shapes : item.status;
  const type = item.status === "ok" && main?.dtype !== "float32" && main?.dtype;
  return html(
    "span",
    { role: "gridcell", class: "shape", title: text },
    text,
    type && html("span", { class: "op" }, ` ${type}`),
  );
}

/**
 * @param {Item} item @param {Measure} measure @param {Figures} figures
 * @param {boolean} isAlone In search results an item does not stand for its like in other repeats.
 */
export function figureCell(item, measure, figures, isAlone) {
  const isEach = !isAlone && !item.row && item.copies > 1;
  const value = isAlone || isEach ? figures.own(item, measure) : figures.total(item, measure);
  const isPort = !item.row && (item.children[0] ?? item).kind !== "step" && item.kind !== "container";
  const cell = html("span", { role: "gridcell", class: measure });
  if (value === 0 || item.status !== "ok" || ((isPort || measure === "peak") && Number.isNaN(value))) return cell;
  if (Number.isNaN(value)) {
    cell.append("?");
    cell.title = "It cannot be worked out for these sizes";
    return cell;
  }
  cell.append(measure === "bytes" || measure === "peak" ? bytesText(value) : scaledText(value));
  cell.title = value.toLocaleString("en") + (isEach ? ` in each of ${item.copies} repeats` : "");
  cell.classList.toggle("each", isEach);
  if (measure !== "flops") return cell;
  const share = figures.share(isEach ? value * item.copies : value) || 0;
  const bar = html("span", { class: "bar-of-share" }, shareText(share));
  bar.style.setProperty("--share", `${share * 100}%`);
  cell.append(bar);
  return cell;
}
