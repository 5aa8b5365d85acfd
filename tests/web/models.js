// The models that the tests type in.

/** @param {number} inFeatures 400 is right. */
export const lenet = (inFeatures) => ({
  inputs: [["batch", 1, 32, 32]],
  block: {
    type: "sequential",
    children: [
      { type: "conv2d", name: "conv1", filters: 6, kernel: 5 },
      { type: "max_pool2d", name: "pool1", kernel: 2 },
      { type: "conv2d", name: "conv2", filters: 16, kernel: 5 },
      { type: "max_pool2d", name: "pool2", kernel: 2 },
      { type: "flatten", name: "flat" },
      { type: "linear", name: "fc1", units: 120, in_features: inFeatures },
      { type: "linear", name: "fc2", units: 84 },
      { type: "linear", name: "fc3", units: 10 },
    ],
  },
});

/** @param {{rows?: number, columns?: number, name?: string}} [options] */
export const dense = ({ rows = 784, columns = 10, name = "fc" } = {}) => ({
  inputs: { x: ["batch", 784] },
  constants: { w: [rows, columns] },
  nodes: [
    { name: "scaled", op: "Relu", inputs: ["x"] },
    { name: "squashed", op: "Tanh", inputs: ["scaled"] },
    { name, op: "MatMul", inputs: ["squashed", "w"] },
    { name: "probs", op: "Softmax", inputs: [name] },
  ],
});

/** A chain in which every node also reads one mask, as in a transformer. @param {number} length */
export const chain = (length) => ({
  inputs: { n0: ["batch", 64], mask: [64] },
  nodes: Array.from({ length }, (_, index) => ({ name: `n${index + 1}`, op: "Add", inputs: [`n${index}`, "mask"] })),
});
