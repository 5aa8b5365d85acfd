import assert from "node:assert/strict";
import { playgroundTests } from "./playground.js";

const TOKEN = "a-token-for-this-test";
const test = playgroundTests({ SHAPED_TOKEN: TOKEN });

/** @param {import("./playground.js").Playground} app @param {string} token */
async function enter({ page }, token) {
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
}

test("the token is asked for until it is right, and stays out of the clipboard", async (app) => {
  await enter(app, "wrong");
  await app.sees("#token-dialog[open]", "refused");
  await enter(app, TOKEN);
  await app.sees("#status", "No errors");
  await app.page.reload();
  await app.sees("#status", "No errors");
  await app.moveAfter('"conv2d');
  await app.sees("#help", "Slides filters kernels");
  const command = await app.copyCurl();
  assert.ok(command.includes("Bearer $SHAPED_TOKEN") && !command.includes(TOKEN), command);
});

test("the prompt can be left and reopened", async (app) => {
  await app.page.getByRole("button", { name: "Cancel" }).click();
  await app.page.getByRole("button", { name: "Try again" }).click();
  await enter(app, TOKEN);
  await app.sees("#status", "No errors");
});
