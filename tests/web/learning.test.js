// The page teaches the format.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathOf } from "./daemon.js";
import { playgroundTests } from "./playground.js";

/** @typedef {import("./playground.js").Playground} Playground */

const test = playgroundTests();

/** Takes the first completion, once it is this one. @param {Playground} app @param {string} label */
async function pick(app, label) {
  await app.sees(".CodeMirror-hint-active > .label", new RegExp(`^${label}$`));
  await app.page.locator(".CodeMirror-hint-active").click();
}

test("a layer is written from completions alone", async (app) => {
  const { keyboard } = app.page;
  await app.typeAfter('"padding": 2},', '\n{"');
  await pick(app, "type");
  await keyboard.type('"conv2');
  await app.sees(".CodeMirror-hint-active", /^conv2dSlides filters kernels/);
  await pick(app, "conv2d");

  // A comma is added where one is missing, and an option is found by its other names.
  await keyboard.press("Control+Space");
  await app.sees(".CodeMirror-hint-active", "filtersrequiredThe channels of the output.");
  assert.ok(
    !(await app.texts(".CodeMirror-hint > .label")).some((label) => /^(type|inputs|out_channels)$/.test(label)),
  );
  await keyboard.press("Enter");
  await keyboard.type("6, kernel_s");
  await pick(app, "kernel");
  await keyboard.type('3, "padd');
  await pick(app, "padding");
  await app.sees(".CodeMirror-hints", /^validsame$/);
  await keyboard.press("ArrowDown");
  await keyboard.press("Tab");
  await keyboard.type("},");
  assert.match(await app.text(), /\n {4}\{"type": "conv2d", "filters": 6, "kernel": 3, "padding": "same"\},\n/);
  await app.settle();
  await app.sees("#status", "No errors");

  await app.typeAfter('"same"},', "\ndropo");
  await pick(app, "dropout");
  await app.sees("#table", "dropout");
  await app.typeAfter('{"type": "dropout"},', '\n{"type": "torch.nn.Linear", "');
  await app.sees(".CodeMirror-hint-active", "out_features");
});

test("ops, their attributes and dtypes are completed too", async (app) => {
  await app.write('{"inputs": {"x": {"shape": [2, 3]}},\n "nodes": [{"inputs": ["x"], "op": "", "attrs": {}}]}');
  await app.typeAfter('"op": "', "Transp");
  await app.sees(".CodeMirror-hints", "ConvTranspose");
  await app.page.keyboard.type("ose");
  await pick(app, "Transpose");
  await app.typeAfter('"attrs": {', "p");
  await pick(app, "perm");
  await app.page.keyboard.type("[1, 0]");
  await app.typeAfter('"x": {', "dty");
  await pick(app, "dtype");
  await app.page.keyboard.type("int8");
  await pick(app, "int8");
  assert.match(await app.text(), /\{"dtype": "int8", "shape"/);
  await app.sees("#table", "[3, 2]");
});

test("the line under the editor explains what the cursor is on", async (app) => {
  await app.sees("#help", "Ctrl+Space");
  await app.moveAfter('"avg_');
  await app.sees("#help", /^avg_pool2d \w/);
  await app.moveAfter('"padding": 2');
  await app.sees("#help", /^padding What is added on both sides.*Default: 0\.$/);
  await app.write({ inputs: { x: [2] }, nodes: [{ op: "sub", inputs: ["x", "x"] }] });
  await app.moveAfter('"su');
  await app.sees("#help", "subtract x - y");
});

test("the list of layers opens at the cursor's, and inserts one after it", async (app) => {
  const { page } = app;
  const before = await app.text();
  await app.moveAfter('"name": "conv1');
  await app.press("Layers and ops");
  await app.sees("#reference-entry", /^conv2d.*filtersrequired.*Also called out_channels/);
  assert.ok((await page.locator("#reference-list option").count()) > 400);
  await page.keyboard.type("batch_norm");
  await app.sees("#reference-entry h3", /^batch_norm$/);
  await page.keyboard.press("Enter");
  await app.sees("#table", "batch_norm");
  assert.equal(await app.text(), before.replace("2},\n", '2},\n    {"type": "batch_norm"},\n'));
  await app.press("Undo");
  assert.equal(await app.text(), before);

  await app.press("Layers and ops");
  await page.selectOption("#reference-kind", "op");
  await app.sees("#reference-note", "no list that takes ops");
  assert.equal(await page.isDisabled("#reference-insert"), true);
  await page.selectOption("#reference-kind", "layer");
  await page.fill("#reference-search", "conv 2d");
  await app.sees("#reference-entry h3", /^conv2d$/);
});

test("an op from the list is wired to the node before it", async (app) => {
  await app.page.selectOption("#examples", "mlp.json");
  await app.sees("#table", "probs");
  await app.press("Layers and ops");
  await app.page.fill("#reference-search", "Concat");
  await app.sees("#reference-entry h3", /^Concat$/);
  await app.press("Insert");
  assert.match(
    await app.text(),
    /\]\},\n {4}\{"name": "concat", "op": "Concat", "inputs": \["probs"\], "attrs": \{"axis": 1\}\}\n/,
  );
  await app.sees("#table", "concat");
  await app.sees("#status", "No errors");
});

test("no message speaks of curl or of a route", async (app) => {
  const unet = readFileSync(pathOf("examples/unet.onnx"));
  /** @type {[name: string, contents: string | Buffer, expected: string][]} */
  const cases = [
    ["empty.json", "", "There is no model yet"],
    ["bare.json", "{}", "either a `block` of layers"],
    ["type.json", '{"inputs": [[1]], "block": {"type": "qqqqqqqq"}}', "“Layers and ops” lists the types"],
    ["layer.json", '{"type": "relu"}', "a layer alone"],
    ["both.json", '{"block": {}, "nodes": []}', "not both"],
    ["field.json", '{"nodes": [], "qqqqq": 1}', "The model has no field"],
    ["name.json", "@model.json", "open the file"],
    ["tfjs.json", '{"modelTopology": {"node": []}}', "tf2onnx"],
    ["weights.pt", "PK\x03\x04", "torch.onnx.export"],
    ["old.h5", Buffer.from("\x89HDF\r\n\x1a\n", "latin1"), "open the text of model.to_json()"],
    ["cut.keras", "PK\x03\x04", "cut short"],
    ["other.keras", unet, "the ending .onnx"],
    ["cut.onnx", unet.subarray(0, 5), "ONNX"],
  ];
  for (const [name, contents, expected] of cases) {
    await app.drop(name, Buffer.from(contents));
    await app.sees("#problems", expected);
    assert.doesNotMatch((await app.texts("#problems")).join(), /curl|GET|POST|\/infer|\/block/);
  }
});
