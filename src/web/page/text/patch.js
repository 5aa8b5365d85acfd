// Applies a JSON patch (RFC 6902) to a text, and leaves the rest of it as the user wrote it.
import { printValue } from "./print.js";
import { childOf, parse, startOf, stepsOf, valueAt } from "./syntax.js";

/**
 * @typedef {import("./syntax.js").Value} Value
 * @typedef {{op: "add" | "remove" | "replace" | "move", path: string, from?: string, value?: unknown}} Operation
 */

/** @param {string} text @param {number} start @param {number} end @param {string} insertion */
const splice = (text, start, end, insertion) => text.slice(0, start) + insertion + text.slice(end);

/** @param {string} text @param {string[]} steps */
function find(text, steps) {
  const value = valueAt(parse(text), steps);
  if (!value) throw new Error(`The model has nothing at /${steps.join("/")}.`);
  return value;
}

/** A new neighbour of a value gets a line of its own if the value has one. @param {string} text @param {Value} value */
function separatorBeside(text, value) {
  const start = startOf(value);
  const lead = text.slice(text.lastIndexOf("\n", start) + 1, start);
  return lead.trim() ? ", " : `,\n${lead}`;
}

/** Puts an entry in an object or a list. @param {string} text @param {Value} parent @param {number} index @param {string} entry */
export function insertEntry(text, { start, children }, index, entry) {
  const [before, after] = [children[index - 1], children[index]];
  if (after) return splice(text, startOf(after), startOf(after), entry + separatorBeside(text, after));
  if (before) return splice(text, before.end, before.end, separatorBeside(text, before) + entry);
  return splice(text, start + 1, start + 1, entry);
}

/** @param {string} text @param {string[]} steps @param {string} json */
function add(text, steps, json) {
  const parent = find(text, steps.slice(0, -1));
  const [step] = steps.slice(-1);
  const count = parent.children.length;
  if (parent.kind === "array") return insertEntry(text, parent, step === "-" ? count : Number(step), json);
  const old = childOf(parent, step);
  if (old) return splice(text, old.start, old.end, json);
  return insertEntry(text, parent, count, `${JSON.stringify(step)}: ${json}`);
}

/** @param {string} text @param {Value} value */
function remove(text, value) {
  const siblings = value.parent?.children ?? [];
  const index = siblings.indexOf(value);
  const [before, after] = [siblings[index - 1], siblings[index + 1]];
  if (before) return splice(text, before.end, value.end, "");
  return splice(text, startOf(value), after ? startOf(after) : value.end, "");
}

/** A list of the same length keeps its layout. @param {string} text @param {Value} old @param {unknown} value @returns {string} */
function replace(text, old, value) {
  if (old.kind !== "array" || !Array.isArray(value) || value.length !== old.children.length) {
    return splice(text, old.start, old.end, printValue(value));
  }
  return old.children.reduceRight((edited, child, index) => replace(edited, child, value[index]), text);
}

/** A key that is renamed stays where it is. @param {string} text @param {Value} value @param {string[]} steps */
function move(text, value, steps) {
  const root = parse(text);
  if (value.key && value.parent === valueAt(root, steps.slice(0, -1)) && !valueAt(root, steps)) {
    return splice(text, value.key.start, value.key.end, JSON.stringify(steps.at(-1)));
  }
  return add(remove(text, value), steps, text.slice(value.start, value.end));
}

/** @param {string} text Valid JSON. @param {Operation[]} patch */
export function applyPatch(text, patch) {
  for (const { op, path, from = "", value } of patch) {
    const steps = stepsOf(path);
    if (op === "add") text = add(text, steps, printValue(value));
    else if (op === "remove") text = remove(text, find(text, steps));
    else if (op === "replace") text = replace(text, find(text, steps), value);
    else text = move(text, find(text, stepsOf(from)), steps);
  }
  return text;
}
