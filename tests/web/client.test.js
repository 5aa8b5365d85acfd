// Runs examples/client, which `npm run client` compiles against types generated from openapi.yaml.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { pathOf, startDaemon } from "./daemon.js";

test("the example client gets results, errors and refusals", async (context) => {
  const settings = { SHAPED_TOKEN: "a-token-for-this-test" };
  const daemon = await startDaemon(settings);
  context.after(daemon.stop);
  const run = (/** @type {Record<string, string>} */ env) =>
    spawnSync(process.execPath, [pathOf("build/client/main.mjs"), daemon.url], { env, encoding: "utf8" });

  assert.match(run(settings).stdout, /^fc: float32 \[8, 10\]\nFLOPs: 125440\nhead: dim_mismatch: .*400.*\n$/);
  assert.match(run({}).stderr, /Error: 401: /);
});
