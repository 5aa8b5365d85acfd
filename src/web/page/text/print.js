// Writes JSON as the examples have it: what fits on a line stays on one.
import { isContainer, parse } from "./syntax.js";

const LINE_WIDTH = 100;
const DEEPEST_LAID_OUT = 32;

/** On one line. @param {unknown} value @returns {string} */
export function printValue(value) {
  if (Array.isArray(value)) return `[${value.map(printValue).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${printValue(member)}`);
  return `{${members.join(", ")}}`;
}

/** @param {string} text @param {import("./syntax.js").Value} value @param {number} depth @returns {string} */
function print(text, value, depth) {
  if (!isContainer(value) || depth > DEEPEST_LAID_OUT) return text.slice(value.start, value.end);
  const [open, close] = value.kind === "object" ? "{}" : "[]";
  const parts = value.children.map(
    (child) => (child.key ? `${text.slice(child.key.start, child.key.end)}: ` : "") + print(text, child, depth + 1),
  );
  const indent = `\n${"  ".repeat(depth)}`;
  const line = open + parts.join(", ") + close;
  const isList = value.kind === "array" && !value.children.some(isContainer);
  if (line.length + indent.length <= LINE_WIDTH || (isList && line.length < 10 * LINE_WIDTH)) return line;
  return `${open}${indent}  ${parts.join(`,${indent}  `)}${indent}${close}`;
}

/**
 * Breaks up JSON that a program wrote as one long line. Only the white space changes, so large numbers keep their
 * digits. Any other text stays as it is.
 * @param {string} text
 */
export function layOut(text) {
  if (text.length <= LINE_WIDTH || text.trim().includes("\n")) return text;
  try {
    // Python writes these for floats.
    JSON.parse(text.replace(/\b(NaN|Infinity)\b/g, "0"));
  } catch {
    return text;
  }
  const root = parse(text);
  return root ? `${print(text, root, 0)}\n` : text;
}
