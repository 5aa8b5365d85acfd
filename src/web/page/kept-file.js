// A file that the user opened. A browser reads it from disk at each upload, and fails if it has changed since, so the
// page keeps a light copy to post instead.
import { Refusal } from "./api.js";

/** @typedef {import("./api.js").Call} Call @typedef {import("./api.js").Reply} Reply */

const LARGEST_COPIED = 4 << 20;
const LARGEST_COPIED_JSON = 64 << 20;
const END_LENGTH = 4096;

export const CHANGED = "This file has changed on disk since it was opened. Open it again to check the new version.";

/** Enough of a file to tell it from its next export. @param {Blob} file */
async function endsOf(file) {
  const bytes = await new Blob([file.slice(0, END_LENGTH), file.slice(-END_LENGTH)]).arrayBuffer();
  return new Uint8Array(bytes).join();
}

export class KeptFile {
  /** All of it, in memory. @type {Blob | undefined} */
  #copy;
  /** @type {Blob | undefined} */
  #weightless;
  #ends;

  /** @param {File} original */
  constructor(original) {
    this.original = original;
    this.#ends = endsOf(original).catch(() => undefined);
  }

  /** Chromium refuses to read a file that has changed, and Firefox reads the new bytes. */
  async hasChanged() {
    const ends = await endsOf(this.original).catch(() => null);
    return ends !== (await this.#ends);
  }

  /** Whether it is binary, and so a .onnx file if /infer takes it. */
  async isBinary() {
    return !/^\s*\{\s*["}]/.test(await (this.#copy ?? this.#weightless ?? this.original).slice(0, 256).text());
  }

  /**
   * Uses the whole file, as it was when it was opened.
   * @template T
   * @param {(body: Blob) => Promise<T>} use
   */
  async send(use) {
    if (this.#copy) return use(this.#copy);
    const refuseIfChanged = async () => {
      if (await this.hasChanged()) throw new Refusal(0, { title: "File changed", detail: CHANGED });
    };
    await refuseIfChanged();
    return use(this.original).finally(refuseIfChanged);
  }

  /**
   * A body that gets the same replies. A large .onnx file is uploaded once, for its form without weights.
   * @param {Call["route"]} route @param {(call: Call) => Promise<Reply>} post
   * @returns {Promise<Blob>}
   */
  async lightBody(route, post) {
    return (
      this.#weightless ??
      this.send(async (body) => {
        const isOnnx = route === "infer" && (await this.isBinary());
        if (body.size <= (isOnnx ? LARGEST_COPIED : LARGEST_COPIED_JSON)) {
          return (this.#copy ??= new Blob([await body.arrayBuffer()]));
        }
        return isOnnx
          ? (this.#weightless = (await post({ route, body, options: [["format", "weightless"]] })).body)
          : body;
      })
    );
  }
}
