// Undo and redo. They go through the open model's edits, and then on to the model that it replaced.
import { fieldById } from "../dom.js";

const STEPS = /** @type {const} */ ([
  ["undo", -1],
  ["redo", 1],
]);

export class Undo {
  #editor;
  #workspace;

  /** @param {import("./editor.js").Editor} editor @param {import("../work/workspace.js").Workspace} workspace */
  constructor(editor, workspace) {
    this.#editor = editor;
    this.#workspace = workspace;
    for (const [id, step] of STEPS) fieldById(id).addEventListener("click", () => this.#step(step));
    Object.assign(CodeMirror.commands, { undo: () => this.#step(-1), redo: () => this.#step(1) });
    addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof Element && event.target.closest("input, textarea, dialog");
      if (isTyping || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
      event.preventDefault();
      this.#step(event.shiftKey ? 1 : -1);
    });
  }

  update() {
    for (const [id, step] of STEPS) {
      fieldById(id).disabled = !this.#editor.canStep(step) && !this.#workspace.canTravel(step);
    }
  }

  /** @param {-1 | 1} step */
  #step(step) {
    if (this.#editor.canStep(step)) this.#editor.step(step);
    else this.#workspace.travel(step);
  }
}
