// The boxes and frames of the drawing.
import { svg } from "../dom.js";
import { scaledText, shareText, shorten } from "../format.js";
import { isGroup, labelOf, repeatsOf, shortOpOf } from "../model/network.js";

/**
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("../model/figures.js").Figures} Figures
 * @typedef {import("../model/folding.js").Folding} Folding
 * @typedef {import("../layout.js").Point} Point
 * @typedef {import("../layout.js").Extent} Extent
 */

const LONGEST_LINE = 32;
const LINE_HEIGHT = 16;
/** A closed group with this share of the FLOPs also lists its largest parts. */
const LARGE_SHARE = 0.4;
const MOST_PARTS = 4;
const PART_BAR_WIDTH = 56;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = `12px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;

/** Rounded up, so that most edits leave the layout as it is. @param {string} text */
export const widthOf = (text) => Math.ceil(ruler.measureText(text).width / 16) * 16;

/** @param {Extent} extent @param {number} rx @param {number} [shift] Down and to the right. */
export const centredRect = ({ width, height }, rx, shift = 0) =>
  svg("rect", { x: shift - width / 2, y: shift - height / 2, width, height, rx });

/** @param {Item} item */
const nameOf = (item) => shorten(item.label || labelOf(item), LONGEST_LINE);

/** @param {Item} group */
const titleOf = (group) => (repeatsOf(group) > 1 ? `${nameOf(group)} ×${repeatsOf(group)}` : nameOf(group));

/** @param {Item} group @param {Figures} figures */
function describe(group, figures) {
  const [parameters, share] = [figures.total(group, "parameters"), shareText(figures.shareOf(group))];
  const facts = [parameters > 0 && `${scaledText(parameters)} params`, share && `${share} of FLOPs`].filter(Boolean);
  return facts.join(" · ") || group.op;
}

/** @param {Item} group @param {Figures} figures @param {Folding} folding */
function largestParts(group, figures, folding) {
  if (figures.shareOf(group) < LARGE_SHARE) return [];
  const parts = folding.inside(group).map((part) => ({ name: titleOf(part), share: figures.shareOf(part) }));
  const large = parts.filter(({ share }) => share >= 0.01).sort((a, b) => b.share - a.share);
  return large.length > 1 ? large.slice(0, MOST_PARTS) : [];
}

/** @param {{name: string, share: number}} part @param {number} y @param {number} reach From the middle to a side. */
const drawPart = ({ name, share }, y, reach) =>
  svg(
    "g",
    { class: "part", transform: `translate(0,${y})` },
    svg("text", { x: -reach }, name),
    svg("path", { class: "track", d: `M${reach - 38 - PART_BAR_WIDTH},0 h${PART_BAR_WIDTH}` }),
    svg("path", { class: "share", d: `M${reach - 38 - PART_BAR_WIDTH},0 h${share * PART_BAR_WIDTH}` }),
    svg("text", { x: reach }, shareText(share)),
  );

/**
 * A box's size, and how to draw it once it has a place.
 * @param {Item} item @param {import("../model/scene.js").Scene} scene @param {Figures} figures @param {Folding} folding
 */
export function cardOf(item, scene, figures, folding) {
  // The box of an open container is only where it merges its children's results.
  const isMerge = scene.frames.has(item) || item.parent?.kind === "run";
  const isClosed = isGroup(item) && !isMerge;
  const isStep = item.kind === "step" || isMerge;
  const lines = isClosed ? [titleOf(item), describe(item, figures)].filter(Boolean) : [nameOf(item)];
  if (isStep && item.label && !item.label.startsWith(shortOpOf(item)))
    lines.unshift(shorten(shortOpOf(item), LONGEST_LINE));
  const parts = isClosed ? largestParts(item, figures, folding) : [];
  const share = isMerge ? 0 : figures.shareOf(item);

  const partWidths = parts.map(({ name }) => widthOf(name) + PART_BAR_WIDTH + 44);
  const width = Math.max(48, ...lines.map(widthOf), ...partWidths) + 24;
  const height = 10 + (lines.length + parts.length) * LINE_HEIGHT + (parts.length > 0 ? 10 : 0);
  const lineAt = (/** @type {number} */ index) => 5 + (index + 0.5) * LINE_HEIGHT - height / 2;
  const radius = isClosed || isStep ? 7 : height / 2;
  const badge = item.status === "error" || item.isWarned ? "!" : scene.cut.has(item) ? "…" : isClosed && "+";

  const draw = (/** @type {Point} */ { x, y }) =>
    svg(
      "g",
      {
        class: `node ${item.kind} ${item.status}${isClosed ? " closed" : ""}${item.isWarned ? " warned" : ""}`,
        transform: `translate(${x},${y})`,
      },
      svg("title", {}, item.error?.message ?? (item.leadsTo ? `Show ${item.leadsTo.name}` : labelOf(item))),
      ...(isClosed && repeatsOf(item) > 1 ? [8, 4, 0] : [0]).map((shift) =>
        centredRect({ width, height }, radius, shift),
      ),
      ...lines.map((line, index) => svg("text", { y: lineAt(index) }, line)),
      ...parts.map((part, index) => drawPart(part, lineAt(lines.length + index) + 6, width / 2 - 12)),
      parts.length === 0 &&
        share >= 0.005 &&
        svg("path", { class: "share", d: `M${8 - width / 2},${height / 2} h${share * (width - 16)}` }),
      badge &&
        svg(
          "g",
          { class: "badge", transform: `translate(${width / 2},${-height / 2})` },
          svg("circle", { r: 8 }),
          svg("text", {}, badge),
        ),
    );
  return { width, height, draw };
}

/** An open group: an outline, and a title on its top side that closes it. @param {Item} group @param {Extent & Point} place @param {Folding} folding */
export function drawFrame(group, { x, y, width, height }, folding) {
  const shown = group.kind === "run" ? `: ${folding.repeatOf(group).label}` : "";
  const text = `− ${shorten(titleOf(group) + shown, Math.max(12, Math.floor((width - 48) / 7.3)))}`;
  const tab = { width: ruler.measureText(text).width + 14, height: 17 };
  const outline = svg("rect", { class: "frame", x: x - width / 2, y: y - height / 2, width, height, rx: 10 });
  const title = svg(
    "g",
    { class: "frame-title", transform: `translate(${x - width / 2 + 10 + tab.width / 2},${y - height / 2})` },
    svg("title", {}, `Close ${labelOf(group)}`),
    centredRect(tab, 5),
    svg("text", {}, text),
  );
  return { outline, title };
}
