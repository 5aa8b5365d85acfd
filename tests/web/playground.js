// Drives the playground in a headless browser, as a user would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { BROWSER, launchBrowser, saveScreenshot } from "./browser.js";
import { pathOf, startDaemon } from "./daemon.js";

const PATIENCE_MS = 30000;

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

  /** Whether the middle of an element can be seen. @param {string} selector */
  isInView(selector) {
    return this.page.locator(selector).evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    });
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
      // Firefox has no such permissions; a preference opens its clipboard.
      const permissions = BROWSER === "chromium" ? ["clipboard-read", "clipboard-write"] : [];
      const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, permissions });
      context.setDefaultTimeout(PATIENCE_MS);
      /** @type {string[]} */
      const faults = [];
      context.on("weberror", (error) => faults.push(`${error.error()} ${error.error().stack}`));
      context.on("request", (request) => new URL(request.url()).origin === daemon.url || faults.push(request.url()));
      await context.addInitScript(() =>
        addEventListener("securitypolicyviolation", (event) => reportError(new Error(event.violatedDirective))),
      );
      const page = await context.newPage();
      try {
        await page.goto(daemon.url);
        const app = new Playground(page);
        if (!settings?.SHAPED_TOKEN) await app.settle();
        await body(app);
      } finally {
        // In Firefox a screenshot itself adds an inline style, so the faults are taken before it.
        const found = [...faults];
        if (!page.isClosed()) await saveScreenshot(page, title);
        await context.close();
        assert.deepEqual(found, []);
      }
    });
}
