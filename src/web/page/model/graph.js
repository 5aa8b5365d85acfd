// The network of an /infer result that was asked for with include=edges.
import { Network } from "./network.js";

const LONGEST_SHAPE = 16;
const SHAPE_READER = /(^|\.)(shape|size)$/i;

/** @param {import("../api.js").Tensor} tensor */
const isListOfSizes = ({ dtype, shape }) =>
  (dtype === "int64" || dtype === "bool") &&
  shape?.length !== undefined &&
  shape.length <= 1 &&
  Number(shape[0] ?? 1) <= LONGEST_SHAPE;

/** @param {import("../api.js").Result} result */
export function networkOfGraph({ inputs = [], constants = [], nodes = [], outputs = [], summary }) {
  const network = new Network();
  /** @type {Map<string, import("./network.js").Port>} */
  const ports = new Map();
  /** @param {import("./network.js").Item} item */
  const define = (item) => {
    for (const tensor of item.outputs) if (tensor?.name) ports.set(tensor.name, { item, tensor });
    return item;
  };

  for (const tensor of inputs) define(network.add({ kind: "input", name: tensor.name ?? "", outputs: [tensor] }));
  network.steps = nodes.map(({ name, op, status, outputs = [], flops, scope, source, caused_by: causedBy }, index) => {
    const kind = summary?.steps?.[index] === null ? "constant" : "step";
    const facts = { name, op, status, outputs, flops, scope, source, causedBy };
    return define(network.add({ kind, ...facts, pointer: `/nodes/${index}` }));
  });
  for (const tensor of constants) define(network.add({ kind: "constant", name: tensor.name ?? "", outputs: [tensor] }));

  nodes.forEach((node, index) => {
    const step = network.steps[index];
    for (const name of [...(node.inputs ?? []), ...(node.captures ?? [])].filter(Boolean)) {
      const port = ports.get(name);
      step.inputs.push(port?.tensor ?? { name });
      if (port) network.connect(port, step);
    }
    // Arithmetic on shapes starts at a node that reads one, and not at an input that happens to be short.
    const readsSizes = step.incoming.every(({ from }) => from.kind === "constant" || from.computesSizes);
    step.computesSizes =
      step.status === "ok" &&
      step.outputs.length > 0 &&
      step.outputs.every(isListOfSizes) &&
      (readsSizes || SHAPE_READER.test(step.op));
  });
  for (const tensor of outputs) {
    const port = ports.get(tensor.name ?? "");
    if (!port) continue;
    port.item.computesSizes = false;
    network.connect(port, network.add({ kind: "output", name: tensor.name ?? "", outputs: [tensor] }));
  }
  for (const [name, { item }] of ports) if (!network.named.has(name)) network.named.set(name, item);
  return network;
}
