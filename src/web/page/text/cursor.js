// What the schema says of the place where the cursor is.
import { routeOfText } from "../source.js";
import { schemaOf } from "../vocabulary.js";
import { schemasOf, takes } from "./schema.js";
import { childOf, containersAt, isContainer, parse, valueAt } from "./syntax.js";

/** @typedef {import("./syntax.js").Value} Value @typedef {import("../vocabulary.js").Kind} Kind */

/** No model is nested this deep, and the schema is followed by recursion. */
const DEEPEST = 400;
/** The key that says which layer or op an object is. */
export const NAMING_KEY = { layer: "type", op: "op" };

/** @param {Value} node */
export const domainOf = (node) => childOf(node, "domain")?.text?.replace(/^(ai\.onnx|null)$/, "") ?? "";

/**
 * `keyed` is the member whose key the cursor touches, and `scalar` the word, string or missing value that it does.
 * @param {string} text @param {number} offset
 */
export async function placeAt(text, offset) {
  const containers = containersAt(parse(text), offset);
  const container = containers.at(-1);
  // The schemas do not describe a Keras file.
  const isKeras = childOf(containers[0], "class_name") ?? childOf(containers[0], "modelTopology");
  if (!container || isKeras || containers.length > DEEPEST) return undefined;

  const touches = (/** @type {import("./syntax.js").Span} */ { start, end }) => start <= offset && offset <= end;
  const keyed = container.children.find(({ key }) => key && touches(key));
  const scalar = container.children.find((child) =>
    child.kind === "missing"
      ? child.end !== child.key?.end && child.end <= offset && !text.slice(child.end, offset).trim()
      : !isContainer(child) && touches(child),
  );
  const whole = await schemaOf(routeOfText(text));
  return { whole, containers, container, keyed, scalar, schemas: schemasOf(whole, container) };
}

/**
 * Where a new layer or op goes: after the one at the offset, or else at the model's end.
 * @param {string} text @param {number} offset @param {Kind} kind
 */
export async function slotFor(text, offset, kind) {
  const whole = await schemaOf(routeOfText(text));
  const root = parse(text);
  const lists = containersAt(root, offset).slice(0, DEEPEST).reverse();
  const around = lists.find((list) => takes(whole, list, kind));
  if (around) return { list: around, index: around.children.filter(({ start }) => start <= offset).length };
  const list = [["nodes"], ["block", "children"], ["block", "layers"]]
    .map((steps) => valueAt(root, steps))
    .find((list) => list && takes(whole, list, kind));
  return list && { list, index: list.children.length };
}
