// Turns a scene into SVG.
import { svg } from "../dom.js";
import { shapeText, shorten } from "../format.js";
import { layOut } from "../layout.js";
import { cardOf, centredRect, drawFrame, widthOf } from "./cards.js";

/**
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("../model/network.js").Edge} Edge
 * @typedef {import("../layout.js").Point} Point
 * @typedef {import("../layout.js").Extent} Extent
 * @typedef {import("../layout.js").Layout} Layout
 * @typedef {Extent & {root: SVGSVGElement, boxes: Map<Item, SVGElement>, links: Map<Edge, SVGElement>,
 *   frames: Map<Item, {outline: SVGElement, title: SVGElement}>}} Picture
 */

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

/**
 * @param {import("../model/scene.js").Scene} scene
 * @param {import("../model/figures.js").Figures} figures
 * @param {import("../model/folding.js").Folding} folding
 * @returns {Promise<Picture>}
 */
export async function drawScene(scene, figures, folding) {
  const [items, groups] = [[...scene.boxes.keys()], [...scene.frames.keys()]];
  const cards = items.map((item) => cardOf(item, scene, figures, folding));
  const frameAt = (/** @type {Item | undefined} */ frame) => frame && groups.indexOf(frame);
  const layout = await layOut({
    boxes: cards.map(({ width, height }, index) => ({ width, height, frame: frameAt(scene.boxes.get(items[index])) })),
    frames: groups.map((group) => ({ frame: frameAt(scene.frames.get(group)) })),
    links: scene.edges.map((edge) => ({
      from: items.indexOf(edge.from),
      to: items.indexOf(edge.to),
      width: Math.max(8, widthOf(captionOf(edge))),
      height: 16,
    })),
  });

  const boxes = new Map(items.map((item, index) => [item, cards[index].draw(layout.boxes[index])]));
  const frames = groups.map((group, index) => drawFrame(group, layout.frames[index], folding));
  const links = new Map(scene.edges.map((edge, index) => [edge, drawLink(edge, layout, layout.links[index])]));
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
    ...frames.map(({ outline }) => outline),
    ...links.values(),
    ...frames.map(({ title }) => title),
    ...boxes.values(),
  );
  return {
    root,
    boxes,
    frames: new Map(groups.map((group, index) => [group, frames[index]])),
    links,
    width,
    height,
  };
}
