// What may be written at the cursor.
import { entriesOf, rankOf, templateOf } from "../vocabulary.js";
import { domainOf, NAMING_KEY, placeAt } from "./cursor.js";
import { printValue } from "./print.js";
import { describeKey, kindOf, schemasOfKey, takes } from "./schema.js";
import { childOf } from "./syntax.js";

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

const WHOLE_TOKEN = /^(".*"|-?\d.*|true|false|null)$/;
/** The schema requires these only of a node whose op it does not know. */
const NOT_REQUIRED = ["domain", "outputs"];

/** The keys that an object does not have yet, the required ones first. @param {Schema} whole @param {Schema[]} schemas @param {Value} object @param {Value | undefined} typed */
function suggestKeys(whole, schemas, object, typed) {
  const properties = schemas.flatMap((schema) => Object.entries(schema.properties ?? {}));
  const present = object.children.filter((child) => child !== typed).map(({ key }) => key?.text);
  /** @param {string} key */
  const aliasesOf = (key) => properties.filter(([, schema]) => schema["x-alias-of"] === key).map(([alias]) => alias);
  const unwanted = properties.filter(([, schema]) => schema === false || schema["x-alias-of"]).map(([key]) => key);
  const required = schemas.flatMap((schema) => schema.required ?? []).filter((key) => !NOT_REQUIRED.includes(key));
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
