// Which parts of a JSON Schema apply to a value in the text. It knows the keywords that the daemon's schemas use.
import { printValue } from "./print.js";
import { childOf } from "./syntax.js";

/**
 * @typedef {import("./syntax.js").Value} Value
 * @typedef {Record<string, any>} Schema
 */

/** Whether a value meets the schema of an `if`. @param {Schema} condition @param {Value} value @returns {boolean} */
function meets({ type, enum: choices, pattern, required = [], properties = {} }, value) {
  return (
    (type === undefined || type === value.kind) &&
    (choices === undefined || choices.includes(value.text)) &&
    (pattern === undefined || new RegExp(pattern).test(value.text ?? "")) &&
    required.every((/** @type {string} */ key) => childOf(value, key)) &&
    Object.keys(properties).every((key) => {
      const member = childOf(value, key);
      return !member || meets(properties[key], member);
    })
  );
}

/**
 * A schema and all that it brings in for this value.
 * @param {Schema} whole @param {Schema | boolean | undefined} schema @param {Value} value
 * @returns {Schema[]}
 */
function expand(whole, schema, value) {
  if (typeof schema !== "object") return [];
  const parts = [
    schema.$ref && whole.$defs[schema.$ref.replace("#/$defs/", "")],
    schema.if && (meets(schema.if, value) ? schema.then : schema.else),
    ...(schema.allOf ?? []),
    ...(schema.anyOf ?? []),
  ];
  return [schema, ...parts.flatMap((part) => expand(whole, part, value))];
}

/** What an object's schemas say of one key, or a list's of its items. @param {Schema[]} schemas @param {string | undefined} key @returns {Schema[]} */
function schemasInside(schemas, key) {
  if (key === undefined) return schemas.map(({ items }) => items);
  return schemas.map(({ properties = {}, additionalProperties }) =>
    Object.hasOwn(properties, key) ? properties[key] : additionalProperties,
  );
}

/** @param {Schema} whole @param {Value} value @returns {Schema[]} */
export function schemasOf(whole, value) {
  const stated = value.parent ? schemasInside(schemasOf(whole, value.parent), value.key?.text) : [whole];
  return stated.flatMap((schema) => expand(whole, schema, value));
}

/** @param {Schema} whole @param {Schema[]} schemas Of an object. @returns {import("../vocabulary.js").Kind | undefined} */
export const kindOf = ({ $defs }, schemas) =>
  schemas.includes($defs.node) ? "op" : schemas.includes($defs.typed_block) ? "layer" : undefined;

/** Whether a list is one of layers, or of ops. @param {Schema} whole @param {Value} list @param {import("../vocabulary.js").Kind} kind */
export function takes(whole, list, kind) {
  const place = { start: 0, end: 0, children: [] };
  const key = { ...place, text: kind === "op" ? "op" : "type" };
  /** @type {Value} */
  const item = { ...place, kind: "object", parent: list, children: [{ ...place, kind: "string", key }] };
  return list.kind === "array" && kindOf(whole, schemasOf(whole, item)) === kind;
}

/** @param {Schema} whole @param {Schema[]} schemas Of an object. @param {string} key @returns {Schema[]} */
export const schemasOfKey = (whole, schemas, key) =>
  schemasInside(schemas, key).flatMap((schema) =>
    expand(whole, schema, { kind: "string", start: 0, end: 0, children: [] }),
  );

/** @param {Schema} whole @param {Schema[]} schemas @param {string} key @returns {string} */
export function describeKey(whole, schemas, key) {
  const own = schemasOfKey(whole, schemas, key);
  const first = (/** @type {string} */ keyword) => own.find((schema) => schema[keyword] !== undefined)?.[keyword];
  const [original, fallback] = [first("x-alias-of"), first("default")];
  if (original) return `Another name for \`${original}\`. ${describeKey(whole, schemas, original)}`;
  const hasDefault = fallback !== undefined && key !== "type";
  return [first("description"), hasDefault && `Default: ${printValue(fallback)}.`].filter(Boolean).join(" ");
}
