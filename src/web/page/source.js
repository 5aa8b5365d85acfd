// Where a model comes from: the editor's text, a file or an example.

/**
 * @typedef {object} Source
 * @property {"infer" | "block"} route
 * @property {string | File} body A File is posted as it is, without the editor.
 */

const LARGEST_JSON = 64 << 20;
const LARGEST_EDITABLE = 4 << 20;
const LONGEST_EDITABLE_LINE = 20000;

/** @param {string} text @returns {Source} */
export function sourceOfText(text) {
  try {
    return { route: JSON.parse(text)?.block === undefined ? "infer" : "block", body: text };
  } catch {
    // The daemon says what is wrong, and where.
    return { route: /"block"\s*:/.test(text) ? "block" : "infer", body: text };
  }
}

/** @param {File} file @returns {Promise<Source>} */
export async function sourceOfFile(file) {
  const isJson = file.size <= LARGEST_JSON && /^[ \t\r\n]*\{\s*["}]/.test(await file.slice(0, 256).text());
  if (!isJson) return { route: "infer", body: file };
  const text = await file.text();
  const editable =
    file.size <= LARGEST_EDITABLE && text.split("\n").every((line) => line.length < LONGEST_EDITABLE_LINE);
  return { ...sourceOfText(text), body: editable ? text : file };
}

/** @param {string} path */
async function get(path) {
  const response = await fetch(new URL(path, import.meta.url));
  if (!response.ok) throw new Error(`${path}: HTTP ${response.status}`);
  return response;
}

/** Their paths under examples/. */
export async function listExamples() {
  return (await (await get("examples.txt")).text()).split("\n").filter(Boolean);
}

/** @param {string} path */
export async function fetchExample(path) {
  return new File([await (await get(`examples/${path}`)).blob()], `examples/${path}`);
}
