// Drives the playground in headless Chromium, as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { pathOf, startDaemon } from "./daemon.js";

const SCREENSHOTS = pathOf("build/screenshots");
const PATIENCE_MS = 30000;

export function launchBrowser() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, chromiumSandbox: process.getuid?.() !== 0, args: ["--disable-quic"] });
}

export class Playground {
  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** Waits for the answer to the last change. */
  async settle() {
    await this.page.waitForSelector('body[aria-busy="false"]');
  }

  /** @param {string} selector */
  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  /** Waits until an element shows the text. @param {string} selector @param {string | RegExp} text */
  async sees(selector, text) {
    try {
      await this.page.locator(selector).filter({ hasText: text }).first().waitFor();
    } catch {
      assert.fail(`${selector} should show ${text}, but shows ${JSON.stringify(await this.texts(selector))}`);
    }
  }

  /** Replaces the editor's text. @param {string | object} model */
  async write(model) {
    await this.page.locator(".CodeMirror").click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(typeof model === "string" ? model : JSON.stringify(model, null, 1));

    await this.settle();
  }

  /** @param {string} name @param {Buffer} bytes */
  async drop(name, bytes) {
    await this.page.evaluate(
      ([name, base64]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      },
      [name, bytes.toString("base64")],
    );
    await this.settle();
  }

  async dropUnet(name = "unet.onnx") {
    await this.drop(name, readFileSync(pathOf("examples/unet.onnx")));
  }

  /** @param {string} name @param {string} value */
  async fill(name, value) {
    await this.page.getByLabel(name, { exact: true }).fill(value);
    await this.settle();
  }

  async copyCurl() {
    await this.page.click("#copy");
    await this.sees("#copy", "Copied");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** The drawing's edges are not named, so this gives their shapes, sorted. */
  async edgeShapes() {
    return (await this.texts("#drawing .edge text")).sort();
  }
}

/**
 * Starts a daemon and a browser for a file's tests, and returns its `test`. Every test also fails on a script error,
 * a breach of the Content-Security-Policy or a request to another origin, and leaves a screenshot in build/.
 * @param {Record<string, string>} [settings] The daemon's.
 */
export function playgroundTests(settings) {
  /** @type {Awaited<ReturnType<typeof startDaemon>>} */
  let daemon;
  /** @type {import("playwright-core").Browser} */
  let browser;
  before(async () => {
    mkdirSync(SCREENSHOTS, { recursive: true });
    daemon = await startDaemon(settings);
    browser = await launchBrowser();
  });
  after(async () => {
    await browser?.close();
    await daemon?.stop();
  });

  /** @param {string} title @param {(app: Playground) => Promise<void>} body */
  return (title, body) =>
    test(title, async () => {
      const permissions = ["clipboard-read", "clipboard-write"];
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, permissions });
      page.setDefaultTimeout(PATIENCE_MS);
      /** @type {string[]} */
      const faults = [];
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("request", (request) => request.url().startsWith(`${daemon.url}/`) || faults.push(request.url()));
      await page.addInitScript(() =>
        addEventListener("securitypolicyviolation", (event) => reportError(new Error(event.violatedDirective))),
      );
      try {
        await page.goto(daemon.url);
        const app = new Playground(page);
        if (!settings?.SHAPED_TOKEN) await app.settle();
        await body(app);
      } finally {
        await page.screenshot({ path: `${SCREENSHOTS}/${title.replace(/\W+/g, "-")}.png` });
        await page.close();
        assert.deepEqual(faults, []);
      }
    });
}
