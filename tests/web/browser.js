// Starts the browser that $SHAPED_BROWSER names: the system's own, since Playwright's builds are not used.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { chromium, firefox } from "playwright-core";
import { pathOf } from "./daemon.js";

/** @param {string[]} names */
const findProgram = (...names) =>
  execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")], { encoding: "utf8" }).trim();

/** @type {Record<string, () => Promise<import("playwright-core").Browser>>} */
export const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? findProgram("chromium"),
      chromiumSandbox: process.getuid?.() !== 0,
      args: ["--disable-quic"],
    }),
  // This channel speaks WebDriver BiDi, which a stock Firefox understands.
  firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? findProgram("firefox-esr", "firefox"),
      firefoxUserPrefs: {
        "dom.events.testing.asyncClipboard": true,
        // Playwright loses track of a page that Back takes from memory.
        "browser.sessionhistory.max_total_viewers": 0,
        // One process for all pages starts each test seconds sooner.
        "fission.autostart": false,
        "dom.ipc.processCount": 1,
        "dom.ipc.keepProcessesAlive.web": 1,
        "dom.ipc.processPrelaunch.enabled": false,
      },
    }),
};

export const BROWSER = process.env.SHAPED_BROWSER ?? "chromium";

export const launchBrowser = () => LAUNCHERS[BROWSER]();

/** @param {import("playwright-core").Page} page @param {string} title */
export async function saveScreenshot(page, title) {
  const folder = pathOf(`build/screenshots/${BROWSER}`);
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: `${folder}/${title.replace(/\W+/g, "-")}.png` });
}
