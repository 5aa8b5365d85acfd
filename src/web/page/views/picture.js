// Turns a scene into SVG.
import { svg } from "../dom.js";
import { shapeText, shorten } from "../format.js";
import { layOut } from "../layout.js";
import { labelOf } from "../model/network.js";

/**
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("../model/network.js").Edge} Edge
 * @typedef {import("../layout.js").Point} Point
 * @typedef {import("../layout.js").Extent} Extent
 * @typedef {import("../layout.js").Layout} Layout
 * @typedef {Extent & {root: SVGSVGElement, boxes: Map<Item, SVGElement>, links: Map<Edge, SVGElement>}} Picture
 */

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = `12px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;

/** Rounded up, so that most edits leave the layout as it is. @param {string} text */
const widthOf = (text) => Math.ceil(ruler.measureText(text).width / 16) * 16;

/** @param {Item} item */
function linesOf(item) {
  const name = shorten(labelOf(item), 30);
  return item.kind === "step" || item.kind === "container" ? [shorten(item.op, 30), name] : [name];
}

/** @param {Edge} edge */
const captionOf = (edge) => shorten(shapeText(edge.tensor), 56, 24);

/**
 * Where a link meets a box: on its top or bottom side, so that the link never runs behind the box's neighbours.
 * @param {Extent & Point} box @param {Point} towards
 */
function anchor(box, towards) {
  const reach = box.width / 2 - 16;
  const shift = Math.max(-reach, Math.min(reach, (towards.x - box.x) / 2));
  return { x: box.x + shift, y: box.y + (Math.sign(towards.y - box.y) * box.height) / 2 };
}

/** A line that passes each of the link's bends vertically. @param {Layout} layout @param {Layout["links"][number]} link */
function curve({ boxes }, { from, to, points }) {
  const bends = points.slice(1, -1);
  const route = [anchor(boxes[from], bends[0]), ...bends, anchor(boxes[to], bends[bends.length - 1])];
  const pieces = route.slice(1).map(({ x, y }, index) => {
    const middle = (route[index].y + y) / 2;
    return `C${route[index].x},${middle} ${x},${middle} ${x},${y}`;
  });
  return `M${route[0].x},${route[0].y} ${pieces.join(" ")}`;
}

/** @param {Extent} extent @param {number} rx */
const centredRect = ({ width, height }, rx) => svg("rect", { x: -width / 2, y: -height / 2, width, height, rx });

/** @param {Item} item @param {Extent & Point} box @param {boolean} isCut */
function drawBox(item, box, isCut) {
  const lines = linesOf(item);
  return svg(
    "g",
    { class: `node ${item.kind} ${item.status}`, transform: `translate(${box.x},${box.y})` },
    svg("title", {}, item.error?.message ?? labelOf(item)),
    centredRect(box, lines.length > 1 ? 7 : box.height / 2),
    ...lines.map((line, index) => svg("text", { y: lines.length > 1 ? index * 15 - 7 : 0 }, line)),
    (item.status === "error" || isCut) &&
      svg(
        "g",
        { class: "badge", transform: `translate(${box.width / 2},${-box.height / 2})` },
        svg("circle", { r: 8 }),
        svg("text", {}, item.status === "error" ? "!" : "+"),
      ),
  );
}

/** @param {Edge} edge @param {Layout} layout @param {Layout["links"][number]} link */
function drawLink(edge, layout, link) {
  const caption = captionOf(edge);
  return svg(
    "g",
    { class: caption ? "edge" : "edge unknown" },
    svg("path", { d: curve(layout, link), "marker-end": "url(#arrow)" }),
    caption &&
      svg(
        "g",
        { transform: `translate(${link.x},${link.y})` },
        svg("title", {}, shapeText(edge.tensor)),
        centredRect(link, 4),
        svg("text", {}, caption),
      ),
  );
}

/** @param {import("../model/scene.js").Scene} scene @returns {Promise<Picture>} */
export async function drawScene({ items, edges: allEdges, cut }) {
  const edges = allEdges.filter((edge) => edge.from !== edge.to);
  const indexes = new Map(items.map((item, index) => [item, index]));
  const indexOf = (/** @type {Item} */ item) => indexes.get(item) ?? 0;
  const layout = await layOut({
    boxes: items.map(linesOf).map((lines) => ({
      width: Math.max(48, ...lines.map(widthOf)) + 24,
      height: lines.length > 1 ? 40 : 26,
    })),
    links: edges.map((edge) => ({
      from: indexOf(edge.from),
      to: indexOf(edge.to),
      width: Math.max(8, widthOf(captionOf(edge))),
      height: 16,
    })),
  });

  const boxes = new Map(items.map((item, index) => [item, drawBox(item, layout.boxes[index], cut.has(item))]));
  const links = new Map(edges.map((edge, index) => [edge, drawLink(edge, layout, layout.links[index])]));
  const arrow = svg(
    "marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 8, refX: 6, refY: 4, orient: "auto" },
    svg("path", { d: "M0,0.5 L7,4 L0,7.5 z" }),
  );
  const { width, height } = items.length > 0 ? layout : { width: 1, height: 1 };
  const root = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    arrow,
    ...links.values(),
    ...boxes.values(),
  );
  return { root, boxes, links, width, height };
}
