// Runs the tests in one browser after the other. Arguments narrow that down: browsers, files, and Node's own options.
//   node run.js firefox editing.test.js --test-name-pattern=LeNet
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { LAUNCHERS } from "./browser.js";

const given = process.argv.slice(2);
const options = given.filter((argument) => argument.startsWith("-"));
const browsers = given.filter((argument) => Object.hasOwn(LAUNCHERS, argument));
const files = given.filter((argument) => !options.includes(argument) && !browsers.includes(argument));
if (browsers.length === 0) browsers.push(...Object.keys(LAUNCHERS));
if (files.length === 0) files.push(...readdirSync(".").filter((name) => name.endsWith(".test.js")));

for (const browser of browsers) {
  console.log(`--- ${browser}`);
  const { status } = spawnSync(
    process.execPath,
    ["--test", "--test-concurrency=1", "--test-reporter=spec", ...options, ...files],
    { stdio: "inherit", env: { ...process.env, SHAPED_BROWSER: browser } },
  );
  if (status !== 0) process.exitCode = 1;
}
