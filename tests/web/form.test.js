// The example that builds a layer form from the schema.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { launchBrowser, saveScreenshot } from "./browser.js";
import { pathOf, startDaemon } from "./daemon.js";

test("the form marks missing options, and gives the shape once they are filled in", async (context) => {
  const daemon = await startDaemon();
  context.after(() => daemon.stop());
  const files = createServer((request, response) => {
    const isScript = request.url === "/form.js";
    response.setHeader("Content-Type", isScript ? "text/javascript" : "text/html");
    response.end(readFileSync(pathOf(`examples/form/${isScript ? "form.js" : "index.html"}`)));
  });
  await new Promise((resolve) => files.listen(0, "127.0.0.1", () => resolve(null)));
  context.after(() => files.close());
  const browser = await launchBrowser();
  context.after(() => browser.close());

  const page = await browser.newPage();
  const { port } = /** @type {import("node:net").AddressInfo} */ (files.address());
  await page.goto(`http://127.0.0.1:${port}/?service=${daemon.url}`);
  await page.getByText("the option kernel_size is required").waitFor();
  assert.equal(await page.locator("input:invalid").count(), 2);
  await page.fill("[name=out_channels]", "8");
  await page.fill("[name=kernel_size]", "[3, 5]");
  await page.getByText('["batch",8,30,28]').waitFor();
  assert.equal(await page.locator("input:invalid").count(), 0);
  await saveScreenshot(page, "form");
});
