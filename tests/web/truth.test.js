// What the page says stays true when the daemon, a file or a field lets it down.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathOf } from "./daemon.js";
import { BALLAST_BYTES, heavyUnet } from "./layered-models.js";
import { dense } from "./models.js";
import { playgroundTests } from "./playground.js";

/** @typedef {import("./playground.js").Playground} Playground */

const test = playgroundTests();
const folder = mkdtempSync(join(tmpdir(), "shaped-"));
after(() => rmSync(folder, { recursive: true }));

const UNET = readFileSync(pathOf("examples/unet.onnx"));

/** Opens a file that is on disk, and returns a function that exports it again. @param {Playground} app @param {Buffer} bytes */
async function openFromDisk(app, bytes) {
  const path = join(folder, "model.onnx");
  writeFileSync(path, bytes);
  utimesSync(path, 1e9, 1e9);
  await app.page.setInputFiles("#file", path);
  await app.sees("#symbols", "height");
  return (/** @type {Buffer} */ newBytes) => writeFileSync(path, newBytes);
}

/** @param {Playground} app */
const tryAgain = ({ page }) => page.getByRole("button", { name: "Try again" }).click();

test("an example that was picked in an outage is the one that is tried again", async (app) => {
  await app.page.route("**/examples/unet.onnx", (route) => route.abort(), { times: 1 });
  await app.page.selectOption("#examples", "unet.onnx");
  await app.sees("#status", "No answer");
  await tryAgain(app);
  await app.sees("#status", "No errors");
  await app.sees("#table", "down1");
});

test("a layout that failed is made again", async (app) => {
  const { page } = app;
  await page.addInitScript(() => {
    // As when the daemon is away, the first two workers get no script.
    let workers = 0;
    const scriptless = () => ({
      onerror: (/** @type {Event} */ event) => void event,
      postMessage() {
        setTimeout(() => this.onerror(new Event("error")));
      },
      terminate() {},
    });
    window.Worker = new Proxy(Worker, { construct: (Real, [url]) => (workers++ < 2 ? scriptless() : new Real(url)) });
  });
  await page.reload();
  await app.sees("#drawing", "The layout failed");
  await page.getByRole("button", { name: "Draw again" }).click();
  await page.waitForSelector('#drawing[aria-busy="false"] > p');
  await page.getByRole("button", { name: "Draw again" }).click();
  await app.sees("#drawing .node", "conv2d");
});

test("a daemon that hangs gives progress, then a time-out, then an answer", async (app) => {
  const { page } = app;
  await page.clock.install();
  await page.reload();
  await app.sees("#status", "No errors");
  const hung = new Promise((resolve) => page.route(/include=cost/, resolve, { times: 1 }));
  await page.getByLabel("batch", { exact: true }).fill("2");
  await hung;
  await app.sees("#status", "Checking…");
  await page.clock.fastForward(31000);
  await app.sees("#problems", "silent for 30 seconds");
  await tryAgain(app);
  await app.sees("#table", "[2, 10]");
});

test("the last verdict goes as soon as another model opens", async (app) => {
  const { page } = app;
  /** @type {Promise<import("playwright-core").Route>} */
  const held = new Promise((resolve) => page.route("**/examples/unet.onnx", resolve, { times: 1 }));
  await page.selectOption("#examples", "unet.onnx");
  const route = await held;
  assert.deepEqual(await app.texts("#status"), ["Opening…"]);
  await route.continue();
  await app.sees("#status", "No errors");
});

test("a daemon that is full is asked again", async (app) => {
  const full = { status: 503, headers: { "Retry-After": "1" }, body: "full" };
  await app.page.route("**/infer?*", (route) => route.fulfill(full), { times: 1 });
  await app.write(dense());
  await app.sees("#table", "probs");
});

test("a model too large for its summary is still listed", async (app) => {
  await app.page.route(/depth=/, (route) => route.fulfill({ status: 413, body: "too large" }));
  await app.write(dense());
  await app.sees("#status", "No errors");
  await app.sees("#drawing .node", "probs");
});

test("sizes with no name get fields, and an unknown rank is not called fixed", async (app) => {
  const nodes = [{ name: "found", op: "NonZero", inputs: ["x"] }];
  await app.write({ inputs: { x: [null, 3, null] }, nodes });
  assert.deepEqual(await app.texts("#symbols label"), ["_1 (x, axis 0)", "_2 (x, axis 2)"]);
  assert.deepEqual(await app.texts("#constraints"), [""]);
  await app.fill("_2 (x, axis 2)", "5");
  await app.sees("#table", "[_1, 3, 5]");
  await app.write({ inputs: { x: { shape: null } }, nodes });
  await app.sees("#constraints", "The shape of x is not known");
});

test("a bad size or shape is its field's fault, and not the model's", async (app) => {
  await app.dropUnet();
  await app.fill("width", "32");
  await app.fill("height", "-16");
  await app.sees("#symbols .field:has(:focus) .refusal", "a whole number from 0 up");
  await app.sees("#status", "No errors");
  await app.sees("#table", "[batch, 3, height, 32]");
  await app.fill("height", "9".repeat(30));
  await app.sees("#symbols .field:has(:focus) .refusal", "Not applied");

  await app.fill("height", "");
  await app.fill("image", "2, 3, 64, 64");
  await app.fill("image", "2, 3, 64, (64");
  await app.sees("#upload-inputs .refusal", "Not applied");
  await app.sees("#status", "No errors");
  await app.sees("#table", "[2, 3, 64, 64]");
  assert.deepEqual((await app.texts("#symbols .refusal")).filter(Boolean), []);
});

test("the selection stays while a size is typed", async (app) => {
  const { page } = app;
  await app.dropUnet();
  await page.fill("#search", "down2/pool");
  await page.keyboard.press("Enter");
  const [selected] = await app.texts("#details .title");
  for (const size of ["1", "11", "116", "112"]) {
    await app.fill("height", size);
    await app.sees("#status", size === "112" ? "No errors" : "1 error");
    assert.deepEqual(await app.texts("#details .title"), [selected]);
    await app.sees("#drawing .node.selected", "pool");
  }
});

test("an error that passes leaves the views where they were", async (app) => {
  const { page } = app;
  const views = page.locator("#drawing, #table");
  const places = async () => {
    await page.waitForSelector('#drawing[aria-busy="false"] svg');
    return views.evaluateAll((all) => all.map((view) => Math.round(view.scrollTop)));
  };
  await app.dropUnet();
  await app.fill("height", "32");
  await places();
  await views.evaluateAll((all) => all.forEach((view) => view.scrollTo(0, 130)));
  await page.keyboard.type("4");
  await app.sees("#drawing .node.error.selected", "Concat");
  assert.ok((await places()).every((top) => top > 130));
  await page.keyboard.press("Backspace");
  await app.sees("#status", "No errors");
  assert.deepEqual(await places(), [130, 130]);
});

test("a file that is exported again is still checked, and the page says that it changed", async (app) => {
  const exportAgain = await openFromDisk(app, UNET);
  exportAgain(readFileSync(pathOf("examples/mlp.json")));
  await app.fill("height", "32");
  await app.sees("#table", "[batch, 3, 32, width]");
  await app.sees("#upload-changed", "changed on disk");
});

test("a .onnx file is downloaded with its weights and its shapes at the chosen sizes", async (app) => {
  const { page } = app;
  await openFromDisk(app, heavyUnet());
  await app.fill("height", "100");
  assert.ok(await page.isDisabled("#download-shaped"));
  await app.fill("height", "96");
  const { name, bytes } = await app.download("#download-shaped");
  assert.equal(name, "model.shaped.onnx");
  assert.ok(bytes.includes(Buffer.alloc(BALLAST_BYTES, 1)));
  await app.drop("written.onnx", bytes);
  await app.sees("#table", "[batch, 3, 96, width]");
  assert.deepEqual(await app.texts("#symbols label"), ["batch", "width"]);
});

test("a large file is uploaded once", async (app) => {
  const { page } = app;
  await page.evaluate(() => {
    const { send } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.send = function (/** @type {Blob} */ body) {
      document.body.dataset.sent = `${document.body.dataset.sent ?? ""} ${body.size}`;
      send.call(this, body);
    };
  });
  const exportAgain = await openFromDisk(app, heavyUnet());
  await app.fill("height", "32");
  exportAgain(heavyUnet(2));
  await app.fill("height", "48");
  await app.sees("#table", "[batch, 3, 48, width]");
  await app.sees("#totals", "5.02 MiB");
  const sizes = String(await page.getAttribute("body", "data-sent"))
    .trim()
    .split(" ")
    .map(Number);
  assert.equal(sizes.filter((size) => size > BALLAST_BYTES / 10).length, 1, String(sizes));

  // Its weights are gone, so it cannot be written.
  await page.click("#download-shaped");
  await app.sees("#download-note", "changed on disk");
});
