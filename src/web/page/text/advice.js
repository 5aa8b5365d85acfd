// What the text means at the cursor, and what may be written there.
import { routeOfText } from "../source.js";
import { entriesOf, schemaOf, templateOf } from "../vocabulary.js";
import { printValue } from "./print.js";
import { expand, kindOf, schemasInside, schemasOf, takes } from "./schema.js";
import { childOf, containersAt, isContainer, parse, valueAt } from "./syntax.js";

/**
 * @typedef {import("./syntax.js").Value} Value
 * @typedef {import("./schema.js").Schema} Schema
 * @typedef {import("../vocabulary.js").Kind} Kind
 * @typedef {object} Suggestion
 * @property {string} label
 * @property {string} insertion
 * @property {string} description
 * @property {string} [tag]
 * @property {string[]} [aliases] Other words that find it.
 */

/** No model is nested this deep, and the schema is followed by recursion. */
const DEEPEST = 400;
const WHOLE_TOKEN = /^(".*"|-?\d.*|true|false|null)$/;
const NAMING_KEY = { layer: "type", op: "op" };

/** @param {string} text @param {number} offset */
async function placeAt(text, offset) {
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

/** @param {Schema} whole @param {Schema[]} schemas Of an object. @param {string} key @returns {Schema[]} */
const schemasOfKey = (whole, schemas, key) =>
  schemasInside(schemas, key).flatMap((schema) =>
    expand(whole, schema, { kind: "string", start: 0, end: 0, children: [] }),
  );

/** @param {Schema} whole @param {Schema[]} schemas @param {string} key @returns {string} */
function describeKey(whole, schemas, key) {
  const own = schemasOfKey(whole, schemas, key);
  const first = (/** @type {string} */ keyword) => own.find((schema) => schema[keyword] !== undefined)?.[keyword];
  const [original, fallback] = [first("x-alias-of"), first("default")];
  if (original) return `Another name for \`${original}\`. ${describeKey(whole, schemas, original)}`;
  const hasDefault = fallback !== undefined && key !== "type";
  return [first("description"), hasDefault && `Default: ${printValue(fallback)}.`].filter(Boolean).join(" ");
}

/** The keys that an object does not have yet, the required ones first. @param {Schema} whole @param {Schema[]} schemas @param {Value} object @param {Value | undefined} typed */
function suggestKeys(whole, schemas, object, typed) {
  const properties = schemas.flatMap((schema) => Object.entries(schema.properties ?? {}));
  const present = object.children.filter((child) => child !== typed).map(({ key }) => key?.text);
  /** @param {string} key */
  const aliasesOf = (key) => properties.filter(([, schema]) => schema["x-alias-of"] === key).map(([alias]) => alias);
  const unwanted = properties.filter(([, schema]) => schema === false || schema["x-alias-of"]).map(([key]) => key);
  // A lone `required` under `anyOf` is one way of several, which only for an option's own name means a need.
  const required = schemas.flatMap((schema) => schema.required ?? []).filter((key) => !/^(domain|outputs)$/.test(key));
  const keys = [...new Set(properties.map(([key]) => key))]
    .filter((key) => key !== "$schema" && !unwanted.includes(key))
    .filter((key) => ![key, ...aliasesOf(key)].some((name) => present.includes(name)))
    .sort((one, other) => Number(required.includes(other)) - Number(required.includes(one)));
  const hasColon = typed && typed.end !== typed.key?.end;
  return keys.map((key) => ({
    label: key,
    insertion: JSON.stringify(key) + (hasColon ? "" : ": "),
    description: describeKey(whole, schemas, key),
    tag: required.includes(key) ? "required" : undefined,
    aliases: aliasesOf(key),
  }));
}

/** @param {Schema[]} schemas Of a value. @returns {Suggestion[]} */
function suggestChoices(schemas) {
  const isFlag = schemas.some(({ type }) => [type].flat()[0] === "boolean");
  const choices = new Set([...schemas.flatMap((schema) => schema.enum ?? []), ...(isFlag ? [true, false] : [])]);
  choices.delete(null);
  return [...choices].map((choice) => ({ label: String(choice), insertion: printValue(choice), description: "" }));
}

/** @param {import("../vocabulary.js").Entry} entry @param {unknown} value @returns {Suggestion} */
const suggestEntry = ({ name, summary, domain, aliases }, value) => ({
  label: name,
  insertion: printValue(value),
  description: summary,
  tag: domain,
  aliases,
});

/** @param {Value} node */
const domainOf = (node) => childOf(node, "domain")?.text?.replace(/^(ai\.onnx|null)$/, "") ?? "";

/** @param {NonNullable<Awaited<ReturnType<typeof placeAt>>>} place @returns {Promise<Suggestion[]>} */
async function suggestionsAt({ whole, container, keyed, scalar, schemas }) {
  if (container.kind === "array") {
    const kinds = /** @type {Kind[]} */ (["layer", "op"]).filter((kind) => takes(whole, container, kind));
    const entries = await Promise.all(kinds.map(entriesOf));
    return entries.flat().map((entry) => suggestEntry(entry, templateOf(entry)));
  }
  if (keyed || !scalar?.key) {
    // Until it has its `nodes`, a graph may still become a tree of layers.
    const isUndecided = !container.parent && !whole.properties.block && !childOf(container, "nodes");
    const others = isUndecided
      ? [{ properties: { block: { description: "A tree of layers, in place of `nodes`." } } }]
      : [];
    return suggestKeys(whole, [...schemas, ...others], container, keyed);
  }
  const kind = kindOf(whole, schemas);
  if (!kind || scalar.key.text !== NAMING_KEY[kind])
    return suggestChoices(schemasOfKey(whole, schemas, scalar.key.text));
  const entries = (await entriesOf(kind)).filter(({ domain = "" }) => domain === domainOf(container));
  return entries.map((entry) => suggestEntry(entry, entry.name));
}

/** How well a name matches what was typed: 0 is best, and 3 is not at all. @param {string} name @param {string} typed */
export function rankOf(name, typed) {
  const index = name.toLowerCase().indexOf(typed.toLowerCase());
  return name === typed ? 0 : index === 0 ? 1 : index > 0 ? 2 : 3;
}

/**
 * @param {string} text @param {number} offset
 * @returns {Promise<{start: number, end: number, startsEntry: boolean, suggestions: Suggestion[]} | undefined>} Each
 *   suggestion is to replace that span. `startsEntry` says that it is a key or an item, which commas set apart.
 */
export async function complete(text, offset) {
  const place = await placeAt(text, offset);
  if (!place) return undefined;
  const isWhole = (/** @type {{start: number}} */ { start }) => WHOLE_TOKEN.test(text.slice(start, offset));
  if (place.keyed?.key && isWhole(place.keyed.key)) return undefined;
  // After a whole value comes the next entry.
  if (place.scalar && isWhole(place.scalar)) place.scalar = undefined;
  const { container, keyed, scalar } = place;
  const token = keyed?.key ?? (scalar?.kind === "missing" ? undefined : scalar);
  const { start, end } = token ?? { start: offset, end: offset };
  const typed = text.slice(start, offset).replace(/^"/, "");
  // A string that is not closed takes in the rest of its line.
  const isOpen = /^"(.*[^"])?$/.test(text.slice(start, end));
  /** @param {Suggestion} suggestion */
  const rank = ({ label, aliases = [] }) =>
    Math.min(rankOf(label, typed), ...aliases.map((alias) => Math.max(2, rankOf(alias, typed))));
  const found = (await suggestionsAt(place)).filter((suggestion) => rank(suggestion) < 3);
  const suggestions = found.sort((one, other) => rank(one) - rank(other));
  return {
    start,
    end: isOpen ? offset : end,
    startsEntry: container.kind === "array" || !scalar || !!keyed,
    suggestions,
  };
}

/** The layer or op around an offset. @param {string} text @param {number} offset */
export async function entryAt(text, offset) {
  const place = await placeAt(text, offset);
  if (!place) return undefined;
  for (const object of place.containers.toReversed()) {
    const schemas = schemasOf(place.whole, object);
    const kind = kindOf(place.whole, schemas);
    if (!kind) continue;
    // The schema knows a layer's other spellings, such as torch.nn.Linear.
    const name = schemas.find((schema) => schema["x-family"])?.title ?? childOf(object, NAMING_KEY[kind])?.text;
    return (await entriesOf(kind)).find(
      (entry) => [entry.name, ...(entry.aliases ?? [])].includes(name) && (entry.domain ?? "") === domainOf(object),
    );
  }
}

/** What the field at an offset is for, or else the layer or op that it is in. @param {string} text @param {number} offset */
export async function explain(text, offset) {
  const place = await placeAt(text, offset);
  if (!place) return undefined;
  const { whole, container, keyed, scalar } = place;
  const { key, parent } = container.kind === "array" ? container : (keyed ?? scalar ?? {});
  const isField = key && parent && !Object.values(NAMING_KEY).includes(key.text);
  const description = isField && describeKey(whole, schemasOf(whole, parent), key.text);
  if (description) return { name: key.text, description };
  const entry = await entryAt(text, offset);
  return entry && { name: entry.name, description: entry.summary };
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
