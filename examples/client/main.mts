// Checks a graph and a block tree. Usage: node build/client/main.mjs URL
import { Client, type Schemas } from "./client.mjs";

const client = new Client(process.argv[2], process.env.SHAPED_TOKEN);

const graph: Schemas["GraphRequest"] = {
  inputs: { x: ["batch", 784] },
  constants: { w: [784, 10] },
  nodes: [{ name: "fc", op: "matmul", inputs: ["x", "w"] }],
};
const { outputs, totals } = await client.infer(graph, { bind: { batch: 8 }, include: ["cost"] });
for (const { name, dtype, shape } of outputs) console.log(`${name}: ${dtype} [${shape?.join(", ")}]`);
console.log(`FLOPs: ${totals?.flops}`);

const { errors } = await client.block({
  inputs: [["batch", 16, 5, 5]],
  block: {
    type: "sequential",
    children: [{ type: "flatten" }, { type: "linear", name: "head", in_features: 256, units: 10 }],
  },
});
for (const { node, code, hint } of errors) console.log(`${node}: ${code}: ${hint}`);
