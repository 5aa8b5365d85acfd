// Each kind of file goes to the route that reads it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathOf } from "./daemon.js";
import { playgroundTests } from "./playground.js";

const test = playgroundTests();
const keras = JSON.parse(readFileSync(pathOf("examples/keras/unet.json"), "utf8"));

/** A zip archive, by the library that Keras uses. @param {Record<string, string>} files */
function archiveOf(files) {
  const script = `import io, json, sys, zipfile
data = io.BytesIO()
with zipfile.ZipFile(data, "w") as archive:
    for name, text in json.load(sys.stdin).items():
        archive.writestr(name, text)
sys.stdout.buffer.write(data.getvalue())`;
  return execFileSync("python3", ["-c", script], { input: JSON.stringify(files) });
}

test("a Keras model opens in the editor, from its JSON or its archive", async (app) => {
  const config = JSON.stringify(keras);
  /** @type {[string, Buffer][]} */
  const files = [
    ["unet.json", Buffer.from(config)],
    ["model.json", Buffer.from(JSON.stringify({ modelTopology: { model_config: keras } }))],
    ["config.json", Buffer.from(JSON.stringify(keras.config))],
    ["unet.keras", archiveOf({ "metadata.json": "{}", "config.json": config, "model.weights.h5": "\0" })],
  ];
  for (const [name, bytes] of files) {
    await app.drop(name, bytes);
    await app.sees("#status", "No errors");
    await app.sees("#symbols", "multiples of 2");
    assert.ok((await app.text()).split("\n").length > 20, "one long line is broken up");
  }
  assert.deepEqual(JSON.parse(await app.text()), keras);
  await app.typeAfter('"filters": ', "-");
  await app.sees(".marked-error", '"filters"');
});

test("an archive whose model is not at its start is left to the daemon", async (app) => {
  const others = Object.fromEntries([..."abcde"].map((name) => [name, name]));
  await app.drop("late.keras", archiveOf({ ...others, "config.json": JSON.stringify(keras) }));
  await app.sees("#upload-name", "late.keras");
  await app.sees("#symbols", "multiples of 2");
});

test("a saved trace opens in the editor", async (app) => {
  const trace = {
    opset: { torch: 1 },
    inputs: [{ name: "x", shape: ["batch", 8] }],
    constants: [{ name: "fc.weight", shape: [4, 8] }],
    nodes: [
      {
        name: "fc",
        op: "nn.functional.linear",
        domain: "torch",
        inputs: ["x", "fc.weight"],
        attrs: { args: ["$0", "$1"] },
        scope: "fc",
      },
    ],
  };
  await app.drop("model.json", Buffer.from(JSON.stringify(trace)));
  await app.sees("#route", "/infer");
  await app.sees("#table", "[batch, 4]");
  assert.deepEqual(JSON.parse(await app.text()), trace);
});
