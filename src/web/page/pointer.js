// Finds where JSON pointers lead in a JSON text.

const TOKEN = /"(?:[^"\\]|\\.)*"|[[\]{}:,]|[^\s[\]{}:,"]+/g;

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * The offsets of each value that a pointer names; an object's member includes its key.
 * @param {string} text In broken JSON, nothing is found.
 * @param {string[]} pointers
 */
export function locate(text, pointers) {
  /** @type {Map<string, {start: number, end: number}>} */
  const found = new Map();
  const wanted = new Set(pointers.length > 0 && isJson(text) ? pointers : []);
  /** @type {{pointer: string, start: number, isList: boolean, count: number}[]} */
  const open = [];
  /** @type {{step: string, start: number} | undefined} */
  let key;

  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (found.size === wanted.size) break;
    if (token === ":" || token === ",") continue;
    const parent = open.at(-1);
    const end = index + token.length;
    if (token === "}" || token === "]") {
      if (parent && wanted.has(parent.pointer)) found.set(parent.pointer, { start: parent.start, end });
      open.pop();
    } else if (parent && !parent.isList && !key) {
      key = { step: JSON.parse(token).replaceAll("~", "~0").replaceAll("/", "~1"), start: index };
    } else {
      const pointer = parent ? `${parent.pointer}/${key ? key.step : parent.count++}` : "";
      const start = key?.start ?? index;
      key = undefined;
      if (token === "{" || token === "[") open.push({ pointer, start, isList: token === "[", count: 0 });
      else if (wanted.has(pointer)) found.set(pointer, { start, end });
    }
  }
  return found;
}
