import assert from "node:assert/strict";
import { BROWSER } from "./browser.js";
import { dense } from "./models.js";
import { playgroundTests } from "./playground.js";

const test = playgroundTests();

/** @param {string} name @param {number} units */
const linear = (name, units) => ({ type: "linear", name, units });

/**
 * What feeds a block, found by walking the drawing with the keyboard.
 * @param {import("./playground.js").Playground} app @param {string} name
 */
async function producerOf(app, name) {
  await app.page.locator("#drawing .node", { has: app.page.getByText(name, { exact: true }) }).click();
  await app.page.keyboard.press("ArrowUp");
  return (await app.texts("#details .title"))[0];
}

test("containers are drawn as their tensors flow", async (app) => {
  const children = [
    { type: "parallel", name: "fork", merge: "concat", children: [linear("left", 2), linear("right", 3)] },
    { type: "residual", name: "skip", children: [linear("main", 7)], shortcut: linear("side", 7) },
    { type: "repeat", name: "twice", times: 2, block: linear("layer", 8) },
  ];
  await app.write({ inputs: [[1, 4]], block: { type: "sequential", children } });
  await app.sees("#drawing .node", "twice/1");
  const widths = [2, 3, 4, 4, 5, 5, 7, 7, 7, 8, 8];
  assert.deepEqual(
    await app.edgeShapes(),
    widths.map((width) => `[1, ${width}]`),
  );
  assert.equal(await producerOf(app, "skip/side"), "fork");
  assert.equal(await producerOf(app, "twice/0"), "skip");

  await app.page.fill("#search", "side");
  await app.page.keyboard.press("Enter");
  assert.match((await app.texts(".marked-selection")).join(""), /^"shortcut": \{/);
  await app.sees("#details .tensors", "[7, 5]");
});

test("a graph block's children are wired by name, in any order", async (app) => {
  const children = [
    { name: "joined", op: "Concat", attrs: { axis: 1 }, inputs: ["wide", "x"] },
    { ...linear("wide", 5), inputs: ["x"] },
  ];
  await app.write({
    inputs: [[1, 4]],
    block: { type: "graph", input_names: ["x"], output_names: ["joined"], children },
  });
  await app.sees("#drawing .edge", "[1, 9]");
  assert.deepEqual(await app.edgeShapes(), ["[1, 4]", "[1, 4]", "[1, 5]", "[1, 9]"]);
  assert.equal(await producerOf(app, "joined"), "wide");
});

test("a cycle is drawn, and so is an empty graph", async (app) => {
  const relu = (/** @type {string} */ name, /** @type {string} */ input) => ({ name, op: "Relu", inputs: [input] });
  await app.write({ inputs: {}, nodes: [relu("a", "b"), relu("b", "a"), relu("c", "c")] });
  await app.sees("#drawing .node.error", "Relu");
  assert.equal(await app.page.locator("#drawing .edge").count(), 2);
  await app.write({ inputs: {}, nodes: [] });
  await app.page.waitForSelector("#drawing svg:not(:has(.node))", { state: "attached" });
});

test("the keyboard alone reaches everything", async (app) => {
  const { page } = app;
  const { keyboard } = page;
  await app.write(dense());
  await app.sees("#drawing .node", "probs");
  const stops = [];
  for (let count = 0; count < 10; count++) {
    await keyboard.press("Tab");
    stops.push(await page.evaluate(() => document.activeElement?.id));
  }
  assert.deepEqual(stops, [
    "zoom-out",
    "zoom-in",
    "zoom-fit",
    "drawing",
    "search",
    "table",
    "sort-parameters",
    "sort-flops",
    "sort-bytes",
    "symbols-0",
  ]);

  await keyboard.press("Shift+Tab");
  await keyboard.press("/");
  await keyboard.type("squashed");
  await keyboard.press("Enter");
  await app.sees('#table [aria-selected="true"]', "Tanh");

  await page.focus("#drawing");
  await keyboard.press("ArrowDown");
  await app.sees("#drawing .node.selected", "MatMul");
  const width = async () => Number(await page.getAttribute("#drawing svg", "width"));
  const before = await width();
  await keyboard.press("+");
  assert.ok((await width()) > before);
});

test("the mouse pans the drawing, and Fit shows all of it", async (app) => {
  const { page } = app;
  const overflow = () => page.locator("#drawing").evaluate((frame) => frame.scrollHeight - frame.clientHeight);
  await app.sees("#drawing .node", "conv2d");
  assert.ok((await overflow()) > 100);
  await page.hover("#drawing", { position: { x: 20, y: 200 } });
  await page.mouse.down();
  await page.hover("#drawing", { position: { x: 20, y: 140 } });
  await page.mouse.up();
  assert.equal(await page.locator("#drawing").evaluate((frame) => frame.scrollTop), 60);
  await page.click("#zoom-fit");
  assert.equal(await overflow(), 0);
});

test("the theme follows the system until it is switched", async (app) => {
  const { page } = app;
  const isDark = async () =>
    /^rgb\(\d\d,/.test(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  assert.equal(await isDark(), false);
  // Firefox cannot be told that the system's theme has changed.
  if (BROWSER === "firefox") await page.click("#theme");
  else await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await page.click("#theme");
  await page.reload();
  await app.settle();
  assert.equal(await isDark(), false);
});
