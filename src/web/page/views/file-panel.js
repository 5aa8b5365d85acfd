// Under the name of an opened file: whether it has changed on disk, and its download with shapes.
import { byId, download } from "../dom.js";
import { CHANGED } from "../kept-file.js";

export class FilePanel {
  #button = /** @type {HTMLButtonElement} */ (byId("download-shaped"));
  #note = byId("download-note");
  #session;

  /** @param {import("../session.js").Session} session */
  constructor(session) {
    this.#session = session;
    this.#button.addEventListener("click", () => this.#download());
    // A user who exports the model again does so in another window.
    addEventListener("focus", () => this.#checkFile());
  }

  reset() {
    this.#button.hidden = true;
    this.#note.textContent = byId("upload-changed").textContent = "";
  }

  /** @param {import("../session.js").Answer} answer */
  async show({ source, result }) {
    this.#button.disabled = !result.ok;
    this.#note.textContent = "";
    this.#checkFile();
    const isOnnx = source.route === "infer" && (await this.#session.file?.isBinary());
    if (source === this.#session.source) this.#button.hidden = !isOnnx;
  }

  async #checkFile() {
    const { file } = this.#session;
    const hasChanged = await file?.hasChanged();
    if (file === this.#session.file) byId("upload-changed").textContent = hasChanged ? CHANGED : "";
  }

  async #download() {
    if (this.#button.ariaBusy === "true") return;
    const name = this.#session.file?.original.name.split("/").at(-1) ?? "";
    this.#button.ariaBusy = "true";
    try {
      const contents = await this.#session.withShapes((text) => (this.#note.textContent = text));
      download(contents, `${name.replace(/\.onnx$/i, "")}.shaped.onnx`);
      this.#note.textContent = "";
    } catch (error) {
      this.#note.textContent = /** @type {Error} */ (error).message;
    }
    this.#button.ariaBusy = "false";
  }
}
