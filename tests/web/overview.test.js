// A model is drawn and listed by scope.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathOf } from "./daemon.js";
import { encoder } from "./layered-models.js";
import { playgroundTests } from "./playground.js";

/** @typedef {import("./playground.js").Playground} Playground */

const test = playgroundTests();

/** @param {Playground} app @param {object} model */
const open = (app, model) => app.drop("model.json", Buffer.from(JSON.stringify(model)));
/** @param {Playground} app */
const rowNames = (app) => app.texts("#table-rows .telling");
/** @param {Playground} app @param {string} name */
const rowOf = ({ page }, name) => page.locator("#table-rows .row", { has: page.getByText(name, { exact: true }) });
/** @param {Playground} app @param {string} name */
const figuresOf = (app, name) => rowOf(app, name).locator(".parameters, .flops, .bytes").allTextContents();
/** @param {Playground} app @param {string} text */
const clickBox = ({ page }, text) => page.locator("#drawing .node", { hasText: text }).click();

test("a glance tells the number of layers and where the FLOPs go", async (app) => {
  await open(app, encoder());
  await app.sees("#drawing .run", /encoder\.layer\.0\.\.11 ×12.*3\.07 k params.*attention92%feed8%/);
  assert.equal(await app.page.locator("#drawing .node").count(), 5);
  for (const end of [".input", ".output"]) assert.ok(await app.isInView(`#drawing .node${end}`), end);

  await app.sees("#table-sizes", "seq = 128");
  assert.deepEqual((await rowNames(app)).slice(0, 5), ["x", "embed", "encoder.layer.0..11", "attention", "feed"]);
  // 12 * 128 * (128 + 32 * 128) FLOPs, and 12 * 4 * (3 * 128 * 8 + 2 * 128 * 128) bytes.
  assert.deepEqual(await figuresOf(app, "attention"), ["768", "6.49 M92%", "1.64 MiB"]);
  await app.sees("#totals", "3,088");

  await app.fill("seq", "4");
  await app.sees("#drawing .run", "feed60%attention40%");
  assert.deepEqual(await app.texts("#table-sizes"), [""]);
});

test("groups open and close on a click, and a run shows any of its repeats", async (app) => {
  const { page } = app;
  await open(app, encoder({ tracing: true }));
  await clickBox(app, "×12");
  await app.sees("#drawing .frame-title", "layer.0");
  await app.sees("#details", /All 12 repeats together.*3,072/);
  await clickBox(app, "11 more");
  await app.sees("#drawing .repeats", "1 before");
  await page.selectOption("#repeat", "layer.7");
  await app.sees("#drawing .repeats", "4 more");

  await page.locator("#drawing .node.closed", { hasText: "attention" }).click();
  await clickBox(app, "Softmax");
  await app.sees("#details nav", "layer.7attention");
  await app.sees("#details", "model.py:14");
  await app.sees('#table [aria-selected="true"]', "Softmax");

  await page.keyboard.press("Escape");
  await app.sees("#drawing .node.closed.selected", "attention");
  await page.locator("#drawing .frame-title").click();
  await app.sees("#drawing .run.selected", "×12");
  await page.keyboard.press("Enter");
  await app.sees("#drawing .frame-title", "layer.7");
});

test("the table sorts each level, and opens by mouse and keyboard", async (app) => {
  const { page } = app;
  await open(app, encoder());
  await page.click("#sort-parameters");
  assert.deepEqual((await rowNames(app)).slice(0, 3), ["encoder.layer.0..11", "feed", "attention"]);
  await page.click("#sort-flops");
  await app.sees('#table [aria-sort="descending"]', "FLOPs");
  assert.deepEqual((await rowNames(app)).slice(0, 3), ["encoder.layer.0..11", "attention", "feed"]);

  await rowOf(app, "feed").click();
  assert.deepEqual(await figuresOf(app, "up"), ["1.15 k", "295 k4%", "72 KiB"]);
  await page.keyboard.press("ArrowRight");
  await app.sees('#table [aria-selected="true"]', "up");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await app.sees('#table [aria-selected="true"][aria-expanded="false"]', "feed");
  await page.click("#sort-flops");
  assert.equal((await rowNames(app))[0], "x");
});

test("figures are given at sizes that the model accepts", async (app) => {
  await app.write({
    inputs: { old: ["past", 4], new: ["seq", 4], mask: ["total", 1] },
    constants: { w: [4, 4] },
    nodes: [
      { name: "all", op: "Concat", attrs: { axis: 0 }, inputs: ["old", "new"] },
      { name: "fc", op: "MatMul", inputs: ["all", "w"] },
      { name: "masked", op: "Concat", attrs: { axis: 1 }, inputs: ["fc", "mask"] },
    ],
  });
  const [note] = await app.texts("#table-sizes");
  const sizes = Object.fromEntries(
    [...note.matchAll(/(\w+)\s=\s(\d+)/g)].map(([, name, size]) => [name, Number(size)]),
  );
  assert.equal(sizes.total, sizes.past + sizes.seq);
  const flops = await rowOf(app, "fc").locator(".flops").getAttribute("title");
  assert.equal(flops, (32 * sizes.total).toLocaleString("en"));
});

test("formulas are worked out as Python does", async ({ page }) => {
  const formulas = [
    "2 * (h + 3) // 4 - 1",
    "-h // 2",
    "(2 - h) % 3",
    "min(h, max(2, 9 - h), 8)",
    "h > 9 or h % 5 == 2 and 1",
    "w + 1",
  ];
  const values = await page.evaluate(async (formulas) => {
    const { compile } = await import(`${location.origin}/playground/model/formula.js`);
    return formulas.map((text) => String(compile(text)(new Map([["h", 7]]))));
  }, formulas);
  assert.deepEqual(values, ["4", "-4", "1", "2", "1", "NaN"]);
});

test("an error deep in one layer is opened, and the other layers stay folded", async (app) => {
  const model = encoder();
  const weight = Object.keys(model.constants).find((name) => name.includes("layer.5/feed/up"));
  model.constants[String(weight)] = [7, 12];
  await open(app, model);
  await app.sees("#drawing .node.error.selected", "up");
  await app.sees("#drawing .run", "layer.0..4 ×5");
  assert.ok(await app.isInView("#drawing .node.error.selected"));
  await app.sees('#table .error[aria-selected="true"]', "up");
  assert.deepEqual((await app.texts("#table .bar-of-share")).filter(Boolean), []);
});

test("a tree's stages and repeats are folded too", async (app) => {
  await app.drop("resnet50.json", readFileSync(pathOf("examples/blocks/resnet50.json")));
  await app.sees("#drawing .node.closed", /stage3.*7\.12 M params · 36% of FLOPs/);
  await clickBox(app, "stage3");
  await app.sees("#drawing .run", "rest/0..4 ×5");
  await rowOf(app, "stage4").click();
  await app.sees(".marked-selection", "stage4");
});

test("a Keras model is wired as its file says, with a model inside it as a group", async (app) => {
  const unet = JSON.parse(readFileSync(pathOf("examples/keras/unet.json"), "utf8"));
  const input = { class_name: "InputLayer", config: { name: "image", batch_shape: [null, 32, 32, 3] } };
  const pool = { class_name: "GlobalAveragePooling2D", config: { name: "pool" } };
  await open(app, { class_name: "Sequential", config: { name: "outer", layers: [input, unet, pool] } });
  await app.sees("#drawing .frame-title", unet.config.name);
  assert.deepEqual((await figuresOf(app, unet.config.name))[1], "1.47 M100%");
  await clickBox(app, "Concatenate");
  await app.sees("#drawing .node.selected", "Concatenate");
  const shapes = await app.texts("#drawing .edge.selected text");
  assert.deepEqual(shapes.sort(), ["[batch, 32, 32, 16]", "[batch, 32, 32, 16]", "[batch, 32, 32, 32]"]);
});

test("a search takes a number as an index, and keeps the telling part of each name", async (app) => {
  const { page } = app;
  await open(app, encoder({ layers: 32, rows: 4 }));
  await page.fill("#search", "layer 4 softmax");
  assert.deepEqual(await rowNames(app), ["/encoder/layer.4/attention/Softmax_40"]);
  await page.fill("#search", "layer.1 softmax");
  await app.sees("#table-count", /^1 of/);

  await page.setViewportSize({ width: 1100, height: 900 });
  await page.fill("#search", "softmax");
  await app.sees("#table-count", /^32 of/);
  const name = page.locator("#table-rows .name").first();
  assert.equal(await name.locator(".shared").textContent(), "/encoder/");
  const [cell, text] = [await name.boundingBox(), await name.locator("bdi").boundingBox()];
  assert.ok(cell && text && text.x + text.width <= cell.x + cell.width + 1, "the end of the name is in view");
});

test("7,000 nodes in layers take a few boxes, and any of them is found", async (app) => {
  await open(app, encoder({ layers: 780 }));
  await app.sees("#drawing .run", "×780");
  await app.page.fill("#search", "layer 654 softmax");
  await app.page.keyboard.press("Enter");
  await app.sees("#drawing .node.selected", "Softmax");
  assert.deepEqual(await app.texts("#drawing .repeats > text"), ["654 before", "125 more"]);
  assert.ok((await app.page.locator("#drawing .node").count()) < 20);
});

test("a selected node's inputs are in view, or are named", async (app) => {
  const { page } = app;
  await app.dropUnet();
  await page.fill("#search", "up1/concat");
  await page.keyboard.press("Enter");
  await app.sees("#drawing .node.selected", "concat");
  await app.sees("#far-inputs", /^↑ down1\/\S+ \[batch, 2, height, width\]$/);
  await page.locator("#far-inputs button").click();
  await app.sees("#details .title", "down1/");
  await page.waitForSelector('#drawing[aria-busy="false"]');
  assert.ok(await app.isInView("#drawing .node.selected"));
});
