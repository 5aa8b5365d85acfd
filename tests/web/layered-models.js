// Models with scopes and repeated layers, as exporters write them.
import { readFileSync } from "node:fs";
import { pathOf } from "./daemon.js";

/**
 * An encoder of width 8. A layer has 256 weights; for each of n rows its attention takes 128 + 32 n FLOPs, and its
 * feed-forward part 384.
 * @param {{layers?: number, rows?: number | string, tracing?: boolean}} [options] A trace states scopes in a field.
 */
export function encoder({ layers = 12, rows = "seq", tracing = false } = {}) {
  /** @type {Record<string, number[]>} */
  const constants = {};
  /** @type {object[]} */
  const nodes = [];
  /** @param {string} scope @param {string} op @param {(string | number[])[]} reads A shape is a new weight's. */
  const add = (scope, op, ...reads) => {
    const name = tracing ? `n${nodes.length}` : `/${scope}/${op}_${nodes.length}`;
    const inputs = reads.map((read) => (Array.isArray(read) ? ((constants[`${name}.w`] = read), `${name}.w`) : read));
    nodes.push({ name, op, inputs, ...(tracing && { scope: scope.replaceAll("/", "."), source: "model.py:14" }) });
    return name;
  };
  let x = add("embed", "Tanh", "x");
  for (let index = 0; index < layers; index++) {
    const [attention, feed] = ["attention", "feed"].map((part) => `encoder/layer.${index}/${part}`);
    const query = add(`${attention}/query`, "MatMul", x, [8, 8]);
    const scores = add(attention, "MatMul", query, add(attention, "Transpose", x));
    const mixed = add(attention, "MatMul", add(attention, "Softmax", scores), x);
    const wide = add(feed, "Relu", add(`${feed}/up`, "MatMul", mixed, [8, 12]));
    x = add(`encoder/layer.${index}`, "Add", add(`${feed}/down`, "MatMul", wide, [12, 8]), x);
  }
  add("head", "MatMul", x, [8, 2]);
  return { inputs: { x: [rows, 8] }, constants, nodes };
}

/** A field of a protobuf message that holds bytes. @param {number} number @param {Buffer[]} parts */
function field(number, ...parts) {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.from([(number << 3) | 2, ...varint(content.length)]), content]);
}

/** @param {number} value @returns {number[]} */
const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

export const BALLAST_BYTES = 5 << 20;

/** The U-Net with one more weight, which makes it a large file. A second `graph` field is merged with the first. */
export function heavyUnet(fill = 1) {
  const dimsAndType = Buffer.from([8, ...varint(BALLAST_BYTES / 4), 16, 1]);
  const weight = field(5, dimsAndType, field(8, Buffer.from("ballast")), field(9, Buffer.alloc(BALLAST_BYTES, fill)));
  return Buffer.concat([readFileSync(pathOf("examples/unet.onnx")), field(7, weight)]);
}
