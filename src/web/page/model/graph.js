// The network of an /infer result that was asked for with include=edges.
import { Network } from "./network.js";

/** @param {import("../api.js").Result} result */
export function networkOfGraph({ inputs = [], constants = [], nodes = [], outputs = [] }) {
  const network = new Network();
  /** @type {Map<string, import("./network.js").Port>} */
  const ports = new Map();
  /** @param {import("./network.js").Item} item */
  const define = (item) => {
    for (const tensor of item.outputs) if (tensor?.name) ports.set(tensor.name, { item, tensor });
    return item;
  };

  for (const tensor of inputs) define(network.add({ kind: "input", name: tensor.name ?? "", outputs: [tensor] }));
  const steps = nodes.map(({ name, op, status, outputs = [], flops, caused_by: causedBy }, index) =>
    define(network.add({ kind: "step", name, op, status, outputs, flops, causedBy, pointer: `/nodes/${index}` })),
  );
  for (const tensor of constants) define(network.add({ kind: "constant", name: tensor.name ?? "", outputs: [tensor] }));

  nodes.forEach((node, index) => {
    for (const name of [...(node.inputs ?? []), ...(node.captures ?? [])].filter(Boolean)) {
      const port = ports.get(name);
      steps[index].inputs.push(port?.tensor ?? { name });
      if (port) network.connect(port, steps[index]);
    }
  });
  for (const tensor of outputs) {
    const port = ports.get(tensor.name ?? "");
    if (port) network.connect(port, network.add({ kind: "output", name: tensor.name ?? "", outputs: [tensor] }));
  }
  for (const [name, { item }] of ports) if (!network.named.has(name)) network.named.set(name, item);
  return network;
}
