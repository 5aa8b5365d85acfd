// No edit is lost, whatever replaces it.
import assert from "node:assert/strict";
import { dense } from "./models.js";
import { playgroundTests } from "./playground.js";

/** @typedef {import("./playground.js").Playground} Playground */

const test = playgroundTests();
const CODE = ".CodeMirror-code";

/** Renames the last layer of the LeNet that the page starts with. @param {Playground} app */
const edit = (app, ending = "_mine") => app.typeAfter('"logits', ending);

/** @param {Playground} app @returns {Promise<Record<string, string>>} */
const stored = ({ page }) => page.evaluate(() => ({ ...localStorage }));

test("an edit made just before leaving survives a reload, another site and a closed tab", async (app) => {
  const { page } = app;
  await app.fill("batch", "8");
  await edit(app);
  await app.reload();
  await app.sees("#table", "logits_mine");
  assert.equal(await page.getByLabel("batch", { exact: true }).inputValue(), "8");

  await app.typeAfter("_mine", "2");
  await page.goto(new URL("playground/examples.txt", page.url()).href);
  await page.evaluate(() => history.back());
  await app.sees(CODE, "logits_mine2");

  const second = await app.visit("/");
  await second.typeAfter("_mine2", "3");
  await second.page.close();
  await (await app.visit("/")).sees("#work-name", "blocks/lenet.json (draft, saved)");
  assert.ok(Object.values(await stored(app)).some((record) => record.includes("logits_mine23")));
});

test("an example, a wrong file and New can each be undone and redone", async (app) => {
  const { page } = app;
  assert.equal(await page.isDisabled("#undo"), true);
  await edit(app);
  await page.selectOption("#examples", "mlp.json");
  await app.sees(CODE, "perceptron");
  await app.drop("weights.pt", Buffer.from("PK\x03\x04"));
  await app.press("New");
  await app.sees("#table", "[batch, 10]");

  await app.press("Undo");
  await app.sees("#upload-name", "weights.pt");
  await page.keyboard.press("ControlOrMeta+z");
  await app.sees(CODE, "perceptron");
  await page.evaluate(() => history.back());
  await app.sees("#table", "logits_mine");
  await app.press("Redo");
  await app.sees(CODE, "perceptron");

  await page.click(".CodeMirror");
  await page.keyboard.press("ControlOrMeta+z");
  await app.sees(CODE, "logits_mine");
  // The model has kept the history of its own edits.
  while ((await app.text()).includes("logits_")) await page.keyboard.press("ControlOrMeta+z");
  await app.sees(CODE, '"logits"');
  assert.equal(await page.isDisabled("#undo"), true);
});

test("Back reaches an edit even after a reload, and so does the list of drafts", async (app) => {
  const { page } = app;
  await edit(app);
  await page.selectOption("#examples", "blocks/lenet.json");
  await app.sees(CODE, '"logits"');
  await app.reload();
  await app.sees(CODE, '"logits"');
  await app.press("Undo");
  await app.sees(CODE, "logits_mine");

  // What is pasted over a draft becomes a second one.
  await app.write(dense());
  await app.press("Drafts");
  assert.equal(await page.locator("#draft-list li").count(), 2);
  await app.press("Delete");
  assert.equal(Object.keys(await stored(app)).length, 1);
  await page.locator("#draft-list").getByRole("button", { name: "Undo" }).click();
  await page.locator("#draft-list li:last-child button").first().click();
  await app.sees("#table", "logits_mine");
});

test("two tabs that edit one draft each keep their own", async (app) => {
  await edit(app);
  const other = await app.visit("/");
  await other.typeAfter("_mine", "_right");
  await app.page.bringToFront();
  await app.reload();
  await app.sees(CODE, '"logits_mine"');
  await app.typeAfter("_mine", "_left");
  await other.page.bringToFront();
  await other.reload();
  await other.sees(CODE, '"logits_mine_right"');
  const names = Object.values(await stored(other)).map((record) => /logits\w*/.exec(record)?.[0]);
  assert.ok(names.includes("logits_mine_left") && names.includes("logits_mine_right"), String(names));
});

test("a draft of version 1 is read, and what a later version stored is left alone", async (app) => {
  const records = {
    "shaped-draft:first": String.raw`{"version":1,"saved":1798900000000,"name":"old.json","text":"{\"inputs\": {\"x\": [\"n\", 7]}, \"nodes\": []}","sizes":[["n","3"]],"shapes":[]}`,
    "shaped-draft:later": '{"version":2,"saved":9798900000000,"name":"later.json","text":"{}"}',
    "shaped-draft:damaged": '{"version":1,"na',
  };
  await app.page.evaluate((records) => void Object.assign(localStorage, records), records);
  const other = await app.visit("/");
  await other.sees("#table", "[3, 7]");
  await other.typeAfter("7", "0");
  await other.press("Drafts");
  assert.deepEqual(await other.texts("#draft-list li > :first-child"), ["old.json"]);

  const { "shaped-draft:later": later, "shaped-draft:damaged": damaged, ...rest } = await stored(other);
  assert.deepEqual([later, damaged], Object.values(records).slice(1));
  const expected = JSON.parse(records["shaped-draft:first"].replace("7]", "70]"));
  assert.deepEqual(
    Object.values(rest).map((record) => ({ ...JSON.parse(record), saved: expected.saved })),
    [expected],
  );
});

test("a full storage is owned up to, and loses neither the last draft nor the edit", async (app) => {
  const { page } = app;
  await edit(app);
  await page.evaluate(() => {
    for (let size = 1 << 22, count = 0; size >= 1;) {
      try {
        localStorage.setItem(`filler${count++}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await app.typeAfter("_mine", "_more");
  await page.locator("#unsaved").waitFor();
  assert.equal(
    await page.evaluate(() => Object.values(localStorage).filter((text) => /logits_mine/.test(text)).length),
    1,
  );
  page.on("dialog", (dialog) => dialog.accept());
  await app.reload();
  await app.sees(CODE, "logits_mine_more");
  await app.typeAfter("_more", "2");
  await page.locator("#unsaved").waitFor();

  await page.evaluate(() => localStorage.removeItem("filler0"));
  await app.typeAfter("_more2", "3");
  await app.sees("#work-name", "saved");
  assert.equal(await page.isVisible("#unsaved"), false);
});

test("where storage is forbidden, the address keeps the edit", async (app) => {
  const { page } = app;
  await page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("The operation is insecure.", "SecurityError");
        },
      });
    }
  });
  await app.reload();
  await page.click("#theme");
  await edit(app);
  await page.locator("#unsaved").waitFor();
  await app.addressMatches(/#model=/);
  await app.reload();
  await app.sees("#table", "logits_mine");

  // Leaving is questioned only while an edit is nowhere but in the page.
  const objects = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  assert.equal(await objects(), false);
  await edit(app, "_again");
  await app.press("New");
  assert.equal(await objects(), true);
});

test("Download gives the text as it was typed", async (app) => {
  await edit(app, "_é");
  const { name, bytes } = await app.download("#save");
  assert.deepEqual([name, bytes.toString()], ["lenet.json", await app.text()]);
});
