// A file that the user opened. A browser reads it from disk at each upload, and fails if it has changed since, so the
// page keeps a light copy to post instead.
import { Refusal } from "./api.js";

const LARGEST_COPIED = 64 << 20;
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
    return !/^\s*\{\s*["}]/.test(await (this.#copy ?? this.original).slice(0, 256).text());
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
   * A body that gets the same replies.
   * @returns {Promise<Blob>}
   */
  async lightBody() {
    return this.send(async (body) => {
      if (body.size <= LARGEST_COPIED) {
        return (this.#copy ??= new Blob([await body.arrayBuffer()]));
      }
      return body;
    });
  }
}
