import assert from "node:assert/strict";
import { pathOf } from "./daemon.js";
import { chain, lenet } from "./models.js";
import { playgroundTests } from "./playground.js";

const test = playgroundTests();

test("a dropped U-Net tells which image sizes it accepts", async (app) => {
  await app.dropUnet();
  assert.deepEqual(await app.texts("#symbols label"), ["batch", "height", "width"]);
  assert.deepEqual(await app.texts("#symbols .valid"), ["any size", ...Array(2).fill("multiples of 16")]);
  await app.sees("#constraints", "height % 16 == 0");
  await app.sees("#drawing .edge", "[batch, 8, height // 16, width // 16]");

  await app.fill("height", "100");
  await app.sees("#problems .hint", /96.*112/);
  await app.sees("#drawing .node.error", "Concat");
  await app.sees("#symbols .field:has(:invalid)", "multiples of 16");

  await app.page.keyboard.press("ArrowUp");
  await app.sees("#status", "No errors");
  await app.sees("#drawing .edge", "[batch, 2, 112, width]");
});

test("the input shapes of a chosen file can be replaced", async (app) => {
  const chooser = app.page.waitForEvent("filechooser");
  await app.page.click("#open");
  await (await chooser).setFiles(pathOf("examples/unet.onnx"));
  await app.fill("image", "1, 3, side, side");
  assert.deepEqual(await app.texts("#symbols label"), ["side"]);
  await app.sees("#drawing .edge", "[1, 2, side, side]");
});

test("a dropped JSON file opens in the editor", async (app) => {
  await app.dropUnet();
  await app.drop("lenet.json", Buffer.from(`\uFEFF${JSON.stringify(lenet(256))}`));
  await app.sees("#route", "POST /block");
  await app.sees(".marked-error", "256");
});

test("a file that is no model is refused with the reason", async (app) => {
  await app.drop("model.pt", Buffer.from("PK\x03\x04 an archive of weights"));
  await app.sees("#status", "Cannot be read");
  await app.sees("#problems .message", "torch.onnx.export");
  assert.deepEqual(await app.texts("#table-rows .row"), []);
});

test("7,000 nodes are searched and drawn a part at a time", async (app) => {
  const { page } = app;
  await app.drop("chain.json", Buffer.from(JSON.stringify(chain(7000))));
  await app.sees("#drawing-note", /^\d\d of 7,00\d nodes/);
  assert.ok((await app.texts("#table-rows .row")).length < 50);

  await page.fill("#search", "add N654");
  await app.sees("#table-count", /^11 of/);
  await page.getByRole("row", { name: "n6543" }).click();
  await app.sees("#drawing .node.selected", "n6543");
  await app.sees("#drawing .node", "n6544");
  assert.ok((await app.texts("#drawing .node")).length < 100);

  await page.fill("#search", "");
  await page.locator("#table").evaluate((table) => table.scrollTo(0, table.scrollHeight));
  await app.sees("#table-rows", "n7000");
});
