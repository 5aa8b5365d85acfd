// Names from a model stay text, in the page and in a shell.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathOf } from "./daemon.js";
import { dense } from "./models.js";
import { playgroundTests } from "./playground.js";

const test = playgroundTests();
const folder = mkdtempSync(join(tmpdir(), "shaped-"));
after(() => rmSync(folder, { recursive: true }));

/** @param {string} command */
const runCurl = (command) =>
  JSON.parse(
    execFileSync("sh", ["-c", command], {
      cwd: folder,
      encoding: "utf8",
      stdio: "pipe",
      env: { PATH: process.env.PATH },
    }),
  );

test("markup in a name is shown as text", async (app) => {
  const name = '<img id="x" src=x>&lt;';
  await app.write(dense({ name, rows: 3 }));
  for (const view of ["#problems .where", "#table-rows", "#drawing text", "#details .title"])
    await app.sees(view, name);
  await app.dropUnet(name);
  await app.sees("#upload-name", name);
  assert.equal(await app.page.locator("#x").count(), 0);
});

test("names that JavaScript objects already have are ordinary", async (app) => {
  await app.write({ ...dense({ name: "__proto__" }), inputs: { x: ["constructor", 784] } });
  await app.fill("constructor", "3");
  await app.sees("#drawing .node", "__proto__");
  await app.sees("#drawing .edge", "[3, 10]");
});

test("the policy allows only the daemon's own files", async ({ page }) => {
  const policy = (await page.reload())?.headers()["content-security-policy"] ?? "";
  assert.match(policy, /default-src 'none'/);
  assert.deepEqual(new Set(policy.match(/(?<!;) [^ ;]+/g)), new Set([" 'none'", " 'self'"]));
});

test("the curl command for text repeats the call", async (app) => {
  const name = 'it\'s $(touch made) `touch made` "é" \\';
  await app.write(dense({ name }));
  await app.fill("batch", "8");
  const node = runCurl(await app.copyCurl()).nodes[2];
  assert.deepEqual([node.name, node.outputs[0].shape], [name, [8, 10]]);
  assert.ok(!readdirSync(folder).includes("made"));
});

test("the curl command for a file repeats the call", async (app) => {
  const name = "-it's $(touch made).onnx";
  copyFileSync(pathOf("examples/unet.onnx"), join(folder, name));
  await app.dropUnet(name);
  await app.fill("image", "1, 3, 2 * (h + 8), 32");
  await app.fill("h", "16");
  assert.deepEqual(runCurl(await app.copyCurl()).outputs[0].shape, [1, 2, 48, 32]);
  assert.ok(!readdirSync(folder).includes("made"));
});

test("the curl command for the built-in U-Net needs no file", async (app) => {
  await app.page.selectOption("#examples", "unet.onnx");
  await app.fill("height", "32");
  assert.deepEqual(runCurl(await app.copyCurl()).outputs[0].shape, ["batch", 2, 32, "width"]);
});

test("without a clipboard the command is shown, free of control characters", async (app) => {
  await app.page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await app.dropUnet("a\x1b[0m\n.onnx");
  await app.page.click("#copy");
  await app.sees("#copy-dialog[open]", "Copy this command");
  assert.match(await app.page.inputValue("#copy-text"), /^curl [ -~]+\.onnx'$/);
});
