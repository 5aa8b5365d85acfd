// Runs the daemon on a free port, from the folder that $BUILD names for `make` too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

/** @param {string} path From the repository's root. */
export const pathOf = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** @param {Record<string, string>} [settings] SHAPED_* variables. */
export async function startDaemon(settings = {}) {
  const child = spawn(pathOf(`${process.env.BUILD ?? "build"}/shaped`), ["--port", "0"], { env: settings });
  const exited = once(child, "exit");
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        const address = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec((output += chunk));
        if (address) resolve(address[1]);
      });
    }
    exited.then(() => reject(new Error(`the daemon exited: ${output}`)), reject);
  });
  const stop = async () => {
    child.kill();
    await exited;
  };
  return { url, stop };
}
