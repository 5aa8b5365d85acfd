// From a problem to its place in the text, and to its fix.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathOf } from "./daemon.js";
import { lenet } from "./models.js";
import { playgroundTests } from "./playground.js";

/** @typedef {import("./playground.js").Playground} Playground */

const test = playgroundTests();

/** The cursor's line, with the selection between bars. @param {Playground} app @returns {Promise<string>} */
const cursorLine = ({ page }) =>
  page.locator(".CodeMirror").evaluate((/** @type {any} */ { CodeMirror: view }) => {
    const [from, to] = [view.getCursor("from"), view.getCursor("to")];
    const line = view.getLine(from.line);
    return [line.slice(0, from.ch), line.slice(from.ch, to.ch), line.slice(to.ch)].join("|");
  });

test("a fix is one click, changes nothing else, and can be undone", async (app) => {
  const text = readFileSync(pathOf("examples/mlp.json"), "utf8").replace("[784, 128]", "[\t256 ,128]");
  await app.drop("mlp.json", Buffer.from(text));
  await app.press("Apply fix");
  await app.sees("#status", "No errors");
  assert.equal(await app.text(), text.replace("256", "784"));
  await app.page.keyboard.press("ControlOrMeta+z");
  assert.equal(await app.text(), text);
  await app.sees("#status", "1 error");

  // While the answer to a later edit is awaited, the old patch no longer fits.
  await app.page.route("**/infer?*", () => {});
  await app.typeAfter('"constants": {', '"w0": [1], ');
  const edited = await app.text();
  await app.press("Apply fix");
  assert.equal(await app.text(), edited);
});

test("each kind of patch keeps the layout around it", async (app) => {
  const tall = '{\n\t"a": [\n\t\t1,\n\t\t2\n\t],\n\t"b/~": 9007199254740993\n}';
  /** @type {[string, object, string][]} */
  const cases = [
    [tall, { op: "replace", path: "/a", value: [1, 3] }, tall.replace("2\n", "3\n")],
    [tall, { op: "add", path: "/a/1", value: { k: [1, 2] } }, tall.replace("1,", '1,\n\t\t{"k": [1, 2]},')],
    [tall, { op: "add", path: "/a/-", value: 3 }, tall.replace("2\n", "2,\n\t\t3\n")],
    [tall, { op: "add", path: "/c", value: null }, tall.replace("993", '993,\n\t"c": null')],
    [tall, { op: "remove", path: "/a/0" }, tall.replace("1,\n\t\t", "")],
    [tall, { op: "remove", path: "/b~1~0" }, '{\n\t"a": [\n\t\t1,\n\t\t2\n\t]\n}'],
    [tall, { op: "move", from: "/a", path: "/z" }, tall.replace('"a"', '"z"')],
    ['{"a": [ 1.50, "x" ]}', { op: "move", from: "/a/0", path: "/a/1" }, '{"a": [ "x", 1.50 ]}'],
    ['{"a": {}}', { op: "add", path: "/a/k", value: "é" }, '{"a": {"k": "é"}}'],
    ['{"a":  1}', { op: "add", path: "/a", value: 2 }, '{"a":  2}'],
    ['{"a": [1]}', { op: "remove", path: "/a/0" }, '{"a": []}'],
  ];
  const patched = await app.page.evaluate(async (cases) => {
    const { applyPatch } = await import(new URL("playground/text/patch.js", location.href).href);
    return cases.map(([text, operation]) => applyPatch(text, [operation]));
  }, cases);
  assert.deepEqual(
    patched,
    cases.map(([, , expected]) => expected),
  );
});

test("a problem leads to the field at fault, and to where its sizes come from", async (app) => {
  const origin = (/** @type {string} */ name) => app.page.locator(".origins").getByRole("button", { name }).click();
  await app.write(lenet(256));
  await app.press("Show in editor");
  assert.match(await cursorLine(app), /"in_features": \|256\|/);
  await origin("flat");
  await app.sees("#help", /^flatten/);
  await app.press("Apply fix");
  assert.equal(await app.text(), JSON.stringify(lenet(400), null, 1));

  await app.write({ inputs: [[1, 1, 8, 8]], block: { type: "conv2d", filters: 2 } });
  await app.press("Show in editor");
  assert.match(await cursorLine(app), /"block": \{\|\|/);

  await app.page.selectOption("#examples", "two_mistakes.json");
  await origin("w");
  assert.match(await cursorLine(app), /"w": \[\|\|256, 10\]/);
});

test("a slip on a file's first line is shown in the editor", async (app) => {
  for (const start of ["// my model\n{", "{'comment': 1,", "```json\n{", "{comment: 1,", "["]) {
    await app.drop("slip.json", Buffer.from(`${start}\n"inputs": [[1]], "block": {"type": "relu"}}`));
    await app.sees("#problems .where", /line [12]/);
    await app.sees("#route", "/block");
    assert.ok((await app.text()).startsWith(start));
  }
});

test("the Problems panel leaves the line being typed in view", async (app) => {
  await app.write(lenet(400));
  await app.typeAfter('"units": 10', "x");
  await app.sees("#problems", "line");
  await app.page
    .locator(".CodeMirror")
    .evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const [cursor, editor] = await Promise.all([".CodeMirror-cursor", "#editor"].map((selector) => app.boxOf(selector)));
  assert.ok(cursor.top >= editor.top && cursor.bottom <= editor.bottom, JSON.stringify([cursor, editor]));
});

test("a model typed key by key gets no bracket twice", async (app) => {
  const text =
    '{\n  "inputs": [\n    [1, "a}"]\n  ],\n  "block": {\n    "type": "sequential", "children": [\n      {"type": "relu"}\n    ]}\n}';
  await app.write(" ");
  await app.page.keyboard.press("Backspace");
  await app.page.keyboard.type(text.replace(/\n +/g, "\n"));
  assert.equal(await app.text(), text);

  // One that is really missing is still added.
  await app.drop("open.json", Buffer.from('{"inputs": {"x": [1]\n}'));
  await app.typeAfter("[1]", "}");
  assert.equal(await app.text(), '{"inputs": {"x": [1]}\n}');
});

test("line numbers can be read in both themes", async (app) => {
  /** @param {string} selector @param {"color" | "backgroundColor"} property */
  const luminance = async (selector, property) => {
    const colour = await app.page
      .locator(selector)
      .last()
      .evaluate((element, name) => getComputedStyle(element)[name], property);
    const [red, green, blue] = (colour.match(/\d+/g) ?? []).map(
      (part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  for (let count = 0; count < 2; count++) {
    const ratio =
      (await luminance(".CodeMirror-linenumber", "color")) /
      (await luminance(".CodeMirror-gutters", "backgroundColor"));
    assert.ok(Math.max(ratio, 1 / ratio) >= 4.5, String(ratio));
    await app.page.click("#theme");
  }
});

test("at 700 px the editor and the results share a screen", async (app) => {
  await app.page.setViewportSize({ width: 700, height: 900 });
  await app.write(lenet(256));
  for (const selector of ["#editor", "#problems", "#symbols", "#totals", "#drawing"]) {
    const { top, right } = await app.boxOf(selector);
    assert.ok(top < 750 && right <= 700, `${selector} is at ${top}, ${right}`);
  }
  assert.ok((await app.boxOf("#editor")).height > 140);
});
