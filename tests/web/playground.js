// Drives the playground in a headless browser, as a user would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { BROWSER, launchBrowser, saveScreenshot } from "./browser.js";
import { pathOf, startDaemon } from "./daemon.js";

const PATIENCE_MS = 60000;

export class Playground {
  /** @param {import("playwright-core").Page} page @param {() => Promise<import("playwright-core").BrowserContext>} newProfile */
  constructor(page, newProfile) {
    this.page = page;
    this.newProfile = newProfile;
  }

  /** Opens an address in another tab, or else in a browser that has stored nothing. @param {string} address */
  async visit(address, { asStranger = false } = {}) {
    const context = asStranger ? await this.newProfile() : this.page.context();
    const other = new Playground(await context.newPage(), this.newProfile);
    await other.page.goto(new URL(address, this.page.url()).href);
    await other.settle();
    return other;
  }

  async reload() {
    await this.page.reload();
    await this.settle();
  }

  /** Waits for an address, and returns it. @param {RegExp} pattern */
  async addressMatches(pattern) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const address = await this.page.evaluate(() => new Promise(requestAnimationFrame).then(() => location.href));
      if (pattern.test(address)) return address;
      assert.ok(Date.now() < deadline, `the address should match ${pattern}, but is ${address}`);
    }
  }

  /** @param {string} selector @returns {Promise<DOMRect>} */
  boxOf(selector) {
    return this.page.locator(selector).evaluate((element) => element.getBoundingClientRect().toJSON());
  }

  /** @param {string} name */
  press(name) {
    return this.page.getByRole("button", { name, exact: true }).first().click();
  }

  /** The editor's text. */
  text() {
    return this.page
      .locator(".CodeMirror")
      .evaluate((/** @type {any} */ element) => String(element.CodeMirror.getValue()));
  }

  /** Puts the cursor after the first place where the editor has this text. @param {string} text */
  async moveAfter(text) {
    await this.page.locator(".CodeMirror").evaluate((/** @type {any} */ { CodeMirror: view }, text) => {
      const index = view.getValue().indexOf(text);
      if (index < 0) throw new Error(`the editor lacks ${text}`);
      view.focus();
      view.setCursor(view.posFromIndex(index + text.length));
    }, text);
  }

  /** @param {string} place @param {string} text */
  async typeAfter(place, text) {
    await this.moveAfter(place);
    await this.page.keyboard.type(text);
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
    const field = this.page.getByLabel(name, { exact: true });
    // In Firefox, `fill` adds to what a number's field holds.
    if ((await field.getAttribute("type")) === "number") await field.clear();
    await field.fill(value);
    await this.settle();
  }

  copyCurl() {
    return this.#copy("#copy");
  }

  copyLink() {
    return this.#copy("#copy-link");
  }

  /** @param {string} button */
  async #copy(button) {
    await this.sees(button, "Copy ");
    await this.page.click(button);
    await this.sees(button, "Copied");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /**
   * Clicks a button, and returns the file that it saves. Firefox does not report downloads, so the link is watched.
   * @param {string} selector
   */
  async download(selector) {
    const watch = await this.page.evaluateHandle(() => {
      const [blobs, create] = [new Map(), URL.createObjectURL];
      URL.createObjectURL = (blob) => {
        const href = create(blob);
        blobs.set(href, blob);
        return href;
      };
      const saved = new Promise((resolve) => {
        HTMLAnchorElement.prototype.click = function () {
          const reader = new FileReader();
          reader.onload = () => resolve([this.download, String(reader.result).split(",")[1]]);
          reader.readAsDataURL(blobs.get(this.href));
        };
      });
      return { saved };
    });
    await this.page.click(selector);
    const [name, base64] = await watch.evaluate(({ saved }) => saved);
    return { name, bytes: Buffer.from(base64, "base64") };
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

/** @param {import("playwright-core").Browser} browser @param {string} origin @param {string[]} faults Is added to. */
async function watchedProfile(browser, origin, faults) {
  // Firefox has no such permissions; a preference opens its clipboard.
  const permissions = BROWSER === "chromium" ? ["clipboard-read", "clipboard-write"] : [];
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, permissions });
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (error) => faults.push(`${error.error()} ${error.error().stack}`));
  context.on("request", (request) => new URL(request.url()).origin === origin || faults.push(request.url()));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) => reportError(new Error(event.violatedDirective))),
  );
  return context;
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
      /** @type {string[]} */
      const faults = [];
      const newProfile = () => watchedProfile(browser, daemon.url, faults);
      const page = await (await newProfile()).newPage();
      try {
        await page.goto(daemon.url);
        const app = new Playground(page, newProfile);
        if (!settings?.SHAPED_TOKEN) await app.settle();
        await body(app);
      } finally {
        // In Firefox a screenshot itself adds an inline style, so the faults are taken before it.
        const found = [...faults];
        if (!page.isClosed()) await page.bringToFront().then(() => saveScreenshot(page, title));
        for (const context of browser.contexts()) await context.close();
        assert.deepEqual(found, []);
      }
    });
}
