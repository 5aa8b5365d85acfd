// Where a model comes from: the editor's text, a file or an example.
import { layOut } from "./text/print.js";

/**
 * @typedef {object} Source
 * @property {"infer" | "block"} route
 * @property {string | File} body A File is posted as it is, without the editor.
 */

const LONGEST_WAIT_MS = 30000;
const LARGEST_JSON = 64 << 20;
const LARGEST_EDITABLE = 4 << 20;
const LONGEST_EDITABLE_LINE = 20000;
/** The fields that mark a tree of layers, a lone layer, or a model of Keras or TensorFlow.js. */
const LAYER_FIELDS = ["block", "type", "class_name", "layers", "modelTopology", "model_config"];
const LAYER_FIELD = new RegExp(`\\b(${LAYER_FIELDS.join("|")})["']?\\s*:`);

/** The route of each file that `bodyOfFile` left closed. @type {WeakMap<File, Source["route"]>} */
const fileRoutes = new WeakMap();

/** @param {string} text @returns {Source["route"]} */
export function routeOfText(text) {
  try {
    const root = JSON.parse(text);
    const has = (/** @type {string} */ field) => root?.[field] !== undefined;
    return has("block") || (!has("nodes") && LAYER_FIELDS.some(has)) ? "block" : "infer";
  } catch {
    // The daemon says what is wrong, and where.
    return LAYER_FIELD.test(text) ? "block" : "infer";
  }
}

/** @param {string | File} body @returns {Source} */
export const sourceOf = (body) => ({
  route: typeof body === "string" ? routeOfText(body) : (fileRoutes.get(body) ?? "infer"),
  body,
});

/** Any plain text counts, so that a slip in its first character gets the editor too. @param {Blob} blob */
async function textOf(blob) {
  if (blob.size > LARGEST_JSON || /[^\P{Cc}\t\r\n]/u.test(await blob.slice(0, 256).text())) return undefined;
  const bytes = await blob.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** A .keras file is a zip archive that has its config.json uncompressed, ahead of the weights. @param {File} file */
async function kerasConfigOf(file) {
  const HEADER_SIZE = 30;
  for (let at = 0, count = 0; count < 4; count++) {
    const header = new DataView(await file.slice(at, at + HEADER_SIZE).arrayBuffer());
    if (header.byteLength < HEADER_SIZE || header.getUint32(0) !== 0x504b0304) break;
    const nameEnd = at + HEADER_SIZE + header.getUint16(26, true);
    const start = nameEnd + header.getUint16(28, true);
    const end = start + header.getUint32(18, true);
    const isStored = header.getUint16(8, true) === 0 && start < end && end <= file.size;
    if (isStored && (await file.slice(at + HEADER_SIZE, nameEnd).text()) === "config.json")
      return file.slice(start, end);
    at = end;
  }
}

/** Its text, if the editor can hold it. @param {File} file @returns {Promise<string | File>} */
export async function bodyOfFile(file) {
  const text = await textOf((await kerasConfigOf(file)) ?? file);
  if (text !== undefined && text.length <= LARGEST_EDITABLE) {
    const laidOut = layOut(text);
    if (laidOut.split("\n").every((line) => line.length < LONGEST_EDITABLE_LINE)) return laidOut;
  }
  fileRoutes.set(file, text !== undefined ? routeOfText(text) : /\.keras$/i.test(file.name) ? "block" : "infer");
  return file;
}

/** @param {string} path Under examples/. */
export const exampleUrl = (path) => new URL(`examples/${path}`, import.meta.url);

/** @param {URL} url @param {Record<string, string>} [headers] */
export async function get(url, headers) {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(LONGEST_WAIT_MS) }).catch(() => {
    throw new Error("The daemon cannot be reached. Is it still running?");
  });
  if (!response.ok) throw new Error(`The daemon did not give ${url.pathname}: HTTP ${response.status}`);
  return response;
}

/** Their paths under examples/. */
export async function listExamples() {
  return (await (await get(new URL("examples.txt", import.meta.url))).text()).split("\n").filter(Boolean);
}

/** @param {string} path */
export async function fetchExample(path) {
  return new File([await (await get(exampleUrl(path))).blob()], path);
}
