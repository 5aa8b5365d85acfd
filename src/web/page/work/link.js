// What follows the # of an address. A browser sends it to no server.
//   unet.onnx       an example
//   model=1.DATA    a version, then a snapshot as JSON, compressed by zlib, in URL-safe base64
//   local=NAME      a model that no address can hold
import { isExamplePath, readSnapshot, VERSION } from "./snapshot.js";

/** @typedef {import("./snapshot.js").Snapshot} Snapshot */

/** Browsers take about a million characters. */
const LONGEST_FRAGMENT = 250000;
const LARGEST_SNAPSHOT = 16 << 20;

/** @param {string} name */
export const localFragment = (name) => `#${new URLSearchParams({ local: name })}`;

/** An example as it comes needs no more than its path. @param {Snapshot} snapshot */
export const exampleFragment = ({ example, sizes, shapes }) =>
  example && sizes.length + shapes.length === 0 ? `#${example}` : undefined;

/** Nothing for a file, or a model that is too long. @param {Snapshot} snapshot */
export async function packFragment(snapshot) {
  if (snapshot.text === undefined && !snapshot.example) return undefined;
  const packed = new Blob([JSON.stringify(snapshot)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  if ((bytes.length * 4) / 3 > LONGEST_FRAGMENT) return undefined;
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#model=${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** @param {string} data */
async function unpack(data) {
  const bytes = Uint8Array.from(atob(data.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  // A short link can unpack to hundreds of megabytes.
  for (let size = 0; size <= LARGEST_SNAPSHOT;) {
    const { value } = await reader.read();
    if (!value) return readSnapshot(JSON.parse(await new Blob(chunks).text()));
    chunks.push(value);
    size += value.length;
  }
}

/** @param {string} fragment @returns {Promise<Snapshot | string>} The model, or else why there is none. */
export async function readFragment(fragment) {
  const path = fragment.slice(1);
  if (isExamplePath(path)) return { name: path, example: path, sizes: [], shapes: [] };
  const fields = new URLSearchParams(path);
  const name = fields.get("local");
  if (name !== null) return { name, sizes: [], shapes: [] };
  const [version, data = ""] = fields.get("model")?.split(".") ?? [];
  if (Number(version) > VERSION) return "This link was made by a later release of shaped. Open it with that release.";
  const snapshot = await unpack(data).catch(() => undefined);
  return snapshot ?? "This link cannot be read. It may have been cut short when it was copied.";
}
