import assert from "node:assert/strict";
import { dense, lenet } from "./models.js";
import { playgroundTests } from "./playground.js";

const test = playgroundTests();

test("a wrong in_features in a LeNet is found and fixed", async (app) => {
  const { page } = app;
  await app.write(lenet(256));
  await app.sees("#status", "1 error");
  await app.sees("#problems .where", "fc1");
  await app.sees("#problems .hint", "400");
  await app.sees("#problems .trail", "flat");
  await app.sees("#drawing .node.error.selected", "fc1");
  await app.sees("#drawing .node.traced", "flat");
  await app.sees("#drawing .node.skipped", "fc2");
  assert.match((await app.texts(".marked-error")).join(""), /"in_features": 256/);

  await page.getByRole("button", { name: "Show in editor" }).click();
  assert.equal(await page.locator(".CodeMirror-focused").count(), 1);
  await page.keyboard.type("400");
  await app.sees("#status", "No errors");
  await app.sees("#drawing .edge", "[batch, 10]");
  await app.sees("#totals", "61,706");
  assert.equal(await page.locator("#problems-panel").isVisible(), false);
  assert.deepEqual(await app.texts(".marked-error"), []);
});

test("an error shows the way back to its origins", async (app) => {
  await app.write(dense({ rows: 256 }));
  await app.sees("#problems .message", "[256, 10]");
  await app.sees("#drawing .node.error", "MatMul");
  assert.deepEqual((await app.texts("#drawing .node.traced > title")).filter((name) => name.length < 10).sort(), [
    "scaled",
    "squashed",
    "w",
    "x",
  ]);
  await app.page.locator(".trail").getByRole("button", { name: "scaled" }).click();
  await app.sees("#details .title", "scaled");
  await app.sees("#drawing .node.traced", "squashed");
  await app.page.locator("#drawing .node.skipped").first().click();
  await app.sees("#details", "Skipped, since fc failed.");
});

test("every example gets an answer and a drawing", async (app) => {
  const examples = await app.texts("#examples option:not([hidden])");
  assert.ok(examples.length >= 5 && examples.includes("unet.onnx"), String(examples));
  for (const example of examples) {
    await app.page.selectOption("#examples", example);
    await app.settle();
    await app.sees("#status", /error/);
    await app.sees("#drawing .edge", "[");
  }
  await app.page.reload();
  await app.settle();
  assert.equal(await app.page.inputValue("#examples"), examples.at(-1));
});

test("broken JSON is marked, and the last result stays", async (app) => {
  await app.write(dense());
  await app.write('{"inputs": {},\n "nodes": [1 2]}');
  await app.sees("#status", "Cannot be read");
  await app.sees("#problems", "line 2");
  assert.deepEqual(await app.texts(".marked-error"), ["2"]);
  await app.sees(".stale #table", "probs");
});

test("a late reply does not replace a newer one", async (app) => {
  const { page } = app;
  /** @type {Promise<import("playwright-core").Route>} */
  const held = new Promise((hold) => {
    let count = 0;
    page.route("**/infer?*", (route) => (count++ === 0 ? hold(route) : route.continue()));
  });
  const writing = app.write(dense({ columns: 11 }));
  const late = await held;
  await app.write(dense({ columns: 22 }));
  await writing;
  // Firefox has by now forgotten the request that the page dropped.
  await late.continue().catch(() => {});
  await page.evaluate(() => fetch("healthz"));
  await app.sees("#drawing .edge", "[batch, 22]");
  assert.doesNotMatch((await app.texts("#table")).join(), /11/);
});

test("a symbol's size gives numbers, and is dropped with the symbol", async (app) => {
  await app.write(dense());
  await app.sees("#symbols", "any size");
  await app.sees("#totals", "15.68 k × batch");
  await app.fill("batch", "100");
  await app.sees("#table", "[100, 10]");
  await app.sees("#totals", "1.57 M");
  await app.sees("#totals", "30.63 KiB");
  await app.write({ ...dense(), inputs: { x: ["rows", 784] } });
  await app.sees("#table", "[rows, 10]");
});

test("sizes past 2^53 keep their digits", async (app) => {
  await app.write('{"inputs": {"x": [9007199254740993]}, "nodes": [{"name": "y", "op": "Relu", "inputs": ["x"]}]}');
  await app.sees("#table", "[9007199254740993]");
});

test("a daemon that does not answer can be tried again", async (app) => {
  await app.page.route("**/infer?*", (route) => route.abort(), { times: 1 });
  await app.write(dense());
  await app.sees("#status", "No answer");
  await app.page.getByRole("button", { name: "Try again" }).click();
  await app.sees("#status", "No errors");
});

test("an assumed bound is marked, and a size past it can be tried", async (app) => {
  await app.write({
    inputs: { audio: [1, 1, "n"] },
    constants: { scale: { value: [1, 1, 0.362811803817749] } },
    nodes: [{ name: "resampled", op: "Resize", inputs: ["audio", "", "scale"] }],
  });
  await app.sees("#symbols .valid", "from 1 to 90517 (assumed)");
  await app.sees("#constraints", "n <= 90517");
  await app.fill("n", "441000");
  await app.sees("#drawing", "[1, 1, 160000]");
  assert.equal(await app.page.locator("#symbols :invalid").count(), 0);
});
