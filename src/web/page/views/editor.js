// The JSON editor, and the marks on its text.
import { byId } from "../dom.js";
import { locate } from "../pointer.js";

/** @typedef {{pointer?: string, line?: number, column?: number}} Place */

export class Editor {
  #view = CodeMirror(byId("editor"), {
    mode: "application/json",
    lineNumbers: true,
    lineWrapping: true,
    matchBrackets: true,
    autoCloseBrackets: true,
    dragDrop: false,
    screenReaderLabel: "The model as JSON",
    // Tab moves the focus, as everywhere else.
    extraKeys: { Tab: false, "Shift-Tab": false },
  });
  /** @type {Map<string, CodeMirror.TextMarker[]>} */
  #marks = new Map();
  /** The text that the places refer to. */
  #answered = "";

  /** @param {(text: string) => void} onEdit */
  constructor(onEdit) {
    this.#view.on("changes", (view, [{ origin }]) => origin !== "setValue" && onEdit(view.getValue()));
    // A wrapped line goes on under its own start.
    this.#view.on("renderLine", (_, { text }, element) => {
      const indent = Math.min(text.search(/[^ ]|$/), 16) + 1;
      element.style.textIndent = `-${indent}ch`;
      element.style.paddingLeft = `calc(4px + ${indent}ch)`;
    });
    new ResizeObserver(() => this.#view.refresh()).observe(byId("editor"));
  }

  /** Without a text, the editor is hidden. @param {string | undefined} text */
  load(text) {
    byId("editor").hidden = text === undefined;
    this.#view.setValue(text ?? "");
    this.#view.clearHistory();
  }

  /** Call it with each answer. @param {Place[]} places */
  markErrors(places) {
    this.#answered = this.#view.getValue();
    this.#mark("marked-error", places);
  }

  /** @param {Place | undefined} place @param {boolean} scroll */
  markSelection(place, scroll) {
    const [range] = this.#mark("marked-selection", place ? [place] : []);
    if (range && scroll) this.#view.scrollIntoView(range, 60);
  }

  /** Puts the cursor there. @param {Place} place */
  jumpTo(place) {
    const [range] = this.#ranges([place]);
    if (!range) return;
    this.#view.focus();
    this.#view.setCursor(range.from);
    this.#view.scrollIntoView(range, 60);
  }

  /** @param {string} className @param {Place[]} places */
  #mark(className, places) {
    const ranges = this.#ranges(places);
    this.#view.operation(() => {
      for (const mark of this.#marks.get(className) ?? []) mark.clear();
      this.#marks.set(
        className,
        ranges.map(({ from, to }) => this.#view.markText(from, to, { className })),
      );
    });
    return ranges;
  }

  /** @param {Place[]} places */
  #ranges(places) {
    const view = this.#view;
    if (view.getValue() !== this.#answered) return [];
    const spans = locate(
      this.#answered,
      places.flatMap(({ pointer, line }) => (pointer && !line ? [pointer] : [])),
    );
    return places.flatMap(({ pointer = "", line, column = 1 }) => {
      if (line)
        return [{ from: { line: line - 1, ch: Math.max(0, column - 1) }, to: { line: line - 1, ch: column || 1 } }];
      const span = spans.get(pointer);
      if (!span) return [];
      const [from, to] = [view.posFromIndex(span.start), view.posFromIndex(span.end)];
      // Of a long value, such as a container, the first line is enough.
      return [{ from, to: to.line - from.line > 12 ? { line: from.line, ch: view.getLine(from.line).length } : to }];
    });
  }
}
