// An address stands for the model on show, or for none.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import { playgroundTests } from "./playground.js";

const test = playgroundTests();
const VERSION_1 =
  "#model=1.eJxFjUEKwjAQRa9S3jq4cSHkKplZFAxY0SSYFKohB_IcvZgkXbiamfeH9ythfnos-_d0zzFgKH4rWKqwhLSWLNipClufTgiCmS7azCSEePUjd1WGqO_Cu78IMR3nyz_Wg_yFbgi1acOQl4_PWOfo_WdUDfk2pwG1_QCdkDK_";

/** As when a link is pasted into the address bar. @param {import("./playground.js").Playground} app @param {string} fragment */
const follow = ({ page }, fragment) => page.evaluate((fragment) => void (location.hash = fragment), fragment);

/** @param {unknown} data */
const linkTo = (data) => `#model=1.${deflateSync(JSON.stringify(data)).toString("base64url")}`;

test("a link and the address both give a colleague the edited model, at its sizes", async (app) => {
  await app.addressMatches(/#blocks\/lenet\.json$/);
  await app.typeAfter('"logits', "_");
  assert.doesNotMatch(await app.page.evaluate(() => location.hash), /^#blocks/);
  assert.equal(await app.page.inputValue("#examples"), "");
  await app.fill("batch", "8");
  const link = await app.copyLink();
  assert.equal(await app.addressMatches(/#model=1\./), link);
  assert.deepEqual(JSON.parse(inflateSync(Buffer.from(link.split("#model=1.")[1], "base64url")).toString()), {
    name: "blocks/lenet.json",
    text: await app.text(),
    sizes: [["batch", "8"]],
    shapes: [],
  });

  const colleague = await app.visit(link, { asStranger: true });
  assert.equal(await colleague.text(), await app.text());
  await colleague.sees("#table", "[8, 10]");
});

test("links of version 1 and links to an example open, and can be undone", async (app) => {
  await app.typeAfter('"logits', "_mine");
  await follow(app, VERSION_1);
  await app.sees("#table", "[3, 7]");
  await app.sees("#work-name", "é.json");
  await app.press("Undo");
  await app.sees("#table", "logits_mine");

  const other = await app.visit("/#unet.onnx");
  await other.sees("#symbols", "multiples of 16");
  await other.fill("image", "1, 3, side, side");
  await other.fill("side", "32");
  const colleague = await app.visit(await other.copyLink(), { asStranger: true });
  await colleague.sees("#table", "[1, 2, 32, 32]");
});

test("a link that cannot be read says why, and shows no other model", async (app) => {
  for (const [fragment, reason] of [
    [VERSION_1.slice(0, -9), "cut short"],
    ["#model=2.AAAA", "a later release"],
    [linkTo({ name: "huge", text: " ".repeat(20 << 20) }), "cannot be read"],
    [linkTo({ name: "<b>", example: "../../metrics", sizes: [7] }), "only this model's name"],
    ["#%", "cannot be read"],
  ]) {
    await follow(app, fragment);
    await app.sees("#upload-absence", reason);
    await app.sees("#status", "No model");
    assert.deepEqual(await app.texts("#table-rows .row"), []);
    assert.equal(await app.page.evaluate(() => location.hash), fragment);
  }
});

test("the address of a file has only its name, and its sizes wait for it", async (app) => {
  await app.dropUnet("my net.onnx");
  await app.fill("height", "32");
  await app.addressMatches(/#local=my\+net\.onnx$/);
  await app.press("Copy link");
  await app.sees("#copy-dialog[open]", "Send the file itself");
  await app.reload();
  await app.sees("#upload", /my net\.onnx.*Open the file/s);
  await app.dropUnet("my net.onnx");
  await app.sees("#table", "[batch, 2, 32, width]");
});

test("a shape that the model refuses can be mended when it comes in a link", async (app) => {
  await follow(app, linkTo({ name: "unet.onnx", example: "unet.onnx", shapes: [["image", "1, 3, h/2, w"]] }));
  await app.sees("#upload-inputs", "Not applied");
  await app.fill("image", "1, 3, 16, 16");
  await app.sees("#table", "[1, 2, 16, 16]");
});

test("a model too long for a link is still kept over a reload", async (app) => {
  const lines = Array.from({ length: 300 }, () => randomBytes(900).toString("base64"));
  await app.drop("long.json", Buffer.from(JSON.stringify({ inputs: { x: [7] }, comment: lines })));
  await app.press("Copy link");
  await app.sees("#copy-dialog[open]", "too long for a link");
  await app.addressMatches(/#local=long\.json$/);
  await app.reload();
  await app.sees("#table", "[7]");
});
