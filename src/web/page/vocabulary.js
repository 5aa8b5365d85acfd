// What the daemon knows about layers and ops. Each list is fetched once, when it is first needed.
import { get } from "./source.js";
import { storedToken } from "./views/token.js";

/**
 * @typedef {{name: string, type: string, required: boolean, summary?: string, default?: string, minimum?: number,
 *   choices?: string[], words?: string[], aliases?: string[], ignored?: boolean}} Option
 * @typedef {{name: string, optional?: boolean, variadic?: boolean}} Port
 * @typedef {"layer" | "op"} Kind
 * @typedef {object} Entry
 * @property {Kind} kind
 * @property {string} name
 * @property {string} family
 * @property {string} summary Code in it is between backticks.
 * @property {Port[]} ports
 * @property {Option[]} options
 * @property {string} [inputs] Of a layer, in words; so are its parameters.
 * @property {string} [parameters]
 * @property {string} [domain]
 * @property {string[]} [aliases]
 */

/** @type {Map<string, Promise<any>>} */
const replies = new Map();

/** @param {string} path @param {(reply: any) => any} [convert] */
function fetchOnce(path, convert = (reply) => reply) {
  let reply = replies.get(path);
  if (!reply) {
    const token = storedToken();
    reply = get(new URL(path, location.href), token ? { Authorization: `Bearer ${token}` } : {})
      .then((response) => response.json())
      .then(convert);
    reply.catch(() => replies.delete(path));
    replies.set(path, reply);
  }
  return reply;
}

/** @param {"infer" | "block"} route @returns {Promise<import("./text/schema.js").Schema>} */
export const schemaOf = (route) => fetchOnce(`schemas/${route === "block" ? "block" : "graph"}.json`);

/** @param {{blocks: any[]}} reply */
const layersOf = ({ blocks }) => blocks.map((block) => ({ ...block, kind: "layer" }));

/** The newest version of each. Those of the `torch` domain are written by the tracer, not by hand. @param {{ops: any[]}} reply */
const opsOf = ({ ops }) =>
  ops
    .filter((op) => op.until === undefined && op.domain !== "torch")
    .map(({ inputs, attributes, ...op }) => ({
      ...op,
      kind: "op",
      family: `${op.domain || (op.vocabulary === "onnx" ? "ONNX" : "Native")}: ${op.family}`,
      ports: inputs,
      options: attributes,
    }));

/** @param {Kind} kind @returns {Promise<Entry[]>} */
export const entriesOf = (kind) => (kind === "layer" ? fetchOnce("blocks", layersOf) : fetchOnce("ops", opsOf));

/** A value to start from. @param {Option} option */
function placeholderOf({ name, type, minimum = 1, choices, words }) {
  const size = Math.max(minimum, name.includes("pad") ? 0 : 1);
  /** @type {Record<string, unknown>} */
  const byType = {
    bool: false,
    string: "",
    strings: [],
    dtype: "float32",
    shape: [-1],
    block: { type: "identity" },
    blocks: [],
    templates: [],
    graph: { nodes: [] },
  };
  return (choices ?? words)?.[0] ?? byType[type] ?? size;
}

/** The least that one must write to use it. @param {Entry} entry */
export function templateOf({ kind, name, domain, ports, options }) {
  const required = options.filter((option) => option.required).map((option) => [option.name, placeholderOf(option)]);
  if (kind === "layer") return { type: name, ...Object.fromEntries(required) };
  return {
    op: name,
    ...(domain && { domain }),
    inputs: ports.filter((port) => !port.optional).map((port) => port.name),
    ...(required.length > 0 && { attrs: Object.fromEntries(required) }),
  };
}

/** How well a name matches what was typed: 0 is best, and 3 is not at all. @param {string} name @param {string} typed */
export function rankOf(name, typed) {
  const index = name.toLowerCase().indexOf(typed.toLowerCase());
  return name === typed ? 0 : index === 0 ? 1 : index > 0 ? 2 : 3;
}
