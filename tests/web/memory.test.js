// Peak memory, and warnings.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathOf } from "./daemon.js";
import { dense } from "./models.js";
import { playgroundTests } from "./playground.js";

/** @typedef {import("./playground.js").Playground} Playground */

const test = playgroundTests();

/** BERT-base has 109,482,240 parameters, which take 418 MiB. @param {Playground} app */
async function trainBert(app) {
  await app.drop("bert.json", readFileSync(pathOf("examples/blocks/bert_base.json")));
  await app.page.click("#memory-panel summary");
  await app.sees("#memory", "parameters418 MiB");
  await app.page.selectOption("#memory-train", "adam");
  await app.sees("#memory", "optimiser state835 MiB");
}

/** @param {Playground} app */
async function peakOf({ page }) {
  await page.waitForSelector('#memory-panel[aria-busy="false"]');
  const text = String(await page.textContent("#peak"));
  assert.match(text, /GiB$/);
  return parseFloat(text);
}

test("a training step's peak has parts, and autocast lowers it", async (app) => {
  const { page } = app;
  await trainBert(app);
  await app.sees("#memory", /at batch\s=\s1, seq\s=\s128/);
  await app.sees("#memory .formula", "batch");
  await app.fill("batch", "32");
  await app.fill("seq", "512");
  const full = await peakOf(app);
  await app.sees("#memory", "The peak is in the backward pass");
  await app.sees("#table.at-peak #table-rows .peak", "GiB");
  await page.selectOption("#memory-amp", "bfloat16");
  assert.ok((await peakOf(app)) < 0.8 * full);
  assert.match(await app.copyCurl(), /train=adam&amp=bfloat16/);
});

test("the largest batch that fits is named, and a larger one is no error of the model", async (app) => {
  await trainBert(app);
  await app.fill("seq", "512");
  await app.fill("Must fit in GiB", "24");
  await app.sees("#limits", /batch: up to \d+ fits.*seq: every valid size fits/);
  const largest = Number(/\d+/.exec((await app.texts("#limits"))[0]));
  await app.fill("batch", `${largest}`);
  assert.ok((await peakOf(app)) <= 24);
  assert.deepEqual(await app.texts("#memory .refusal"), []);

  await app.fill("batch", `${largest + 1}`);
  await app.sees("#memory", "It does not fit");
  await app.sees("#limits", `batch: up to ${largest} fits`);
  await app.sees("#status", "No errors");
  await app.fill("Must fit in GiB", "1");
  await app.sees("#limits", "batch: no size fits");
});

test("a peak that cannot be told, or is refused, leaves the model alone", async (app) => {
  await app.page.click("#memory-panel summary");
  const nodes = [{ name: "own", op: "MyOp", inputs: ["x"], outputs: [{ shape: [2] }] }];
  await app.write({ inputs: { x: [2] }, nodes });
  await app.sees("#memory", /It cannot be told.*MyOp/);
  await app.page.route(/include=memory/, (route) => route.fulfill({ status: 413, body: "too large" }));
  await app.write(dense());
  await app.sees("#memory", "HTTP 413");
  await app.sees("#status", "No errors");
  await app.sees("#table", "probs");
});

test("a warning marks its node and the groups around it", async (app) => {
  await app.write({
    inputs: { guess: ["n", 1], target: ["n"] },
    nodes: [
      { name: "/loss/Sub", op: "Sub", inputs: ["guess", "target"] },
      { name: "/loss/ReduceMean", op: "ReduceMean", inputs: ["/loss/Sub"] },
      { name: "negated", op: "Neg", inputs: ["/loss/ReduceMean"] },
    ],
  });
  await app.sees("#status", "No errors, 1 warning");
  assert.deepEqual(await app.texts("#table .warned .telling"), ["loss", "Sub"]);
  await app.page.locator("#drawing .node.warned").click();
  await app.sees("#details .warning", "[n, n]");
});

test("sizes that depend on each other say so", async (app) => {
  await app.write({
    inputs: { x: [1, "h", "w"] },
    constants: { weight: [1024, 2] },
    nodes: [
      { name: "flat", op: "Flatten", inputs: ["x"] },
      { name: "fc", op: "MatMul", inputs: ["flat", "weight"] },
    ],
  });
  await app.sees("#symbols .field:first-child", "tied to w");
  await app.sees("#totals .by-op", "in MatMul100%");
});
