// Where each value is in a JSON text. Text that is half typed is read as far as it makes sense.

/**
 * @typedef {{start: number, end: number}} Span
 * @typedef {object} Value
 * @property {"object" | "array" | "string" | "word" | "missing"} kind A word is a number, a constant or a slip. A key
 *   with nothing after it has a missing value, which is at the end of its colon, if it has one.
 * @property {number} start
 * @property {number} end Infinity until its closing bracket is typed.
 * @property {Value[]} children
 * @property {Value} [parent]
 * @property {string} [text] What a string or a word says.
 * @property {Span & {text: string}} [key]
 */

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[[\]{}:,]|[^\s[\]{}:,"]+/g;
const BEFORE_COLON = /[ \t]*:/y;

/** @param {string} token */
function textOf(token) {
  try {
    return token.startsWith('"') ? JSON.parse(token) : token;
  } catch {
    return token.replace(/^"|"$/g, "");
  }
}

/** @param {string} text */
function read(text) {
  /** @type {Value[]} */
  const roots = [];
  /** @type {Value | undefined} */
  let parent;
  /** The member whose colon was the last token. @type {Value | undefined} */
  let awaited;
  /** @param {number} at */
  const add = (at) => {
    /** @type {Value} */
    const value = { kind: "missing", start: at, end: at, children: [], parent };
    (parent?.children ?? roots).push(value);
    return value;
  };

  for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
    const end = (BEFORE_COLON.lastIndex = start + token.length);
    const member = awaited;
    awaited = undefined;
    if (token === ":") {
      const last = parent?.children.at(-1);
      if (last?.kind === "missing") awaited = Object.assign(last, { start: end, end });
    } else if (token === "}" || token === "]") {
      if (parent) parent.end = end;
      parent = parent?.parent;
    } else if (token === "{" || token === "[") {
      parent = Object.assign(member ?? add(start), { kind: token === "{" ? "object" : "array", start, end: Infinity });
    } else if (token !== ",") {
      if (parent?.kind === "object" && (!member || BEFORE_COLON.test(text))) {
        add(end).key = { start, end, text: textOf(token) };
      } else {
        const kind = token.startsWith('"') ? "string" : "word";
        Object.assign(member ?? add(start), { kind, start, end, text: textOf(token) });
      }
    }
  }
  return roots.find(isContainer);
}

/** Marks, help and completion all ask about the same text. @type {{text: string, root: Value | undefined}} */
let last = { text: "", root: undefined };

/** The first object or list in the text. @param {string} text */
export function parse(text) {
  if (last.text !== text) last = { text, root: read(text) };
  return last.root;
}

/** @param {Value} value */
export const isContainer = ({ kind }) => kind === "object" || kind === "array";

/** A member starts at its key. @param {Value} value */
export const startOf = (value) => value.key?.start ?? value.start;

/** @param {Value | undefined} value @param {string} step A key or an index. */
export const childOf = (value, step) =>
  value?.kind === "array" ? value.children[Number(step)] : value?.children.find(({ key }) => key?.text === step);

/** @param {string} pointer A JSON pointer. */
export const stepsOf = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

/** @param {Value | undefined} root @param {string[]} steps */
export const valueAt = (root, steps) => steps.reduce(childOf, root);

/** What a pointer names or, if that is missing, the nearest value around it. @param {Value} root @param {string} pointer */
export function nearestTo(root, pointer) {
  let value = root;
  for (const step of stepsOf(pointer)) {
    const child = childOf(value, step);
    if (!child) break;
    value = child;
  }
  return value;
}

/** The objects and lists that an offset is inside, from the outside in. @param {Value | undefined} root @param {number} offset */
export function containersAt(root, offset) {
  const holds = (/** @type {Value} */ value) => isContainer(value) && value.start < offset && offset < value.end;
  const containers = [];
  for (let value = root; value && holds(value); value = value.children.find(holds)) containers.push(value);
  return containers;
}
