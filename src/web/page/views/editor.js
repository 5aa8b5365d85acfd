// The JSON editor, and the marks on its text.
import { byId } from "../dom.js";
import { spanOf } from "../text/places.js";
import { parse } from "../text/syntax.js";

/** @typedef {import("../text/places.js").Place} Place */

const MODE = "application/json";
const MARGIN_PX = 60;
const SHORTEST_MODEL = 30;

/**
 * A bracket that was closed when it was opened is not closed again, even if its partner is on a later line.
 * @param {string} bracket
 */
const closeOnce = (bracket) => (/** @type {CodeMirror.Editor} */ view) => {
  const cursor = view.getCursor();
  const text = view.getValue();
  const offset = view.indexFromPos(cursor);
  const gap = text.slice(offset).search(/\S/);
  const isClosed = gap > 0 && text[offset + gap] === bracket && parse(text)?.end !== Infinity;
  const token = view.getTokenAt(cursor, true);
  const isInString = token.string.startsWith('"') && cursor.ch < token.end;
  if (!isClosed || isInString || view.somethingSelected()) return CodeMirror.Pass;
  view.operation(() => {
    view.replaceRange(bracket, cursor, view.posFromIndex(offset + gap + 1), "+input");
    view.setCursor(view.posFromIndex(offset + 1));
    if (view.getLine(cursor.line).trimStart().startsWith(bracket)) view.indentLine(cursor.line, "smart");
  });
};

export class Editor {
  view = CodeMirror(byId("editor"), {
    mode: MODE,
    lineNumbers: true,
    lineWrapping: true,
    matchBrackets: true,
    autoCloseBrackets: { pairs: '[]{}""', closeBefore: ' ]}":,', explode: "[]{}" },
    dragDrop: false,
    screenReaderLabel: "The model as JSON",
    // Tab moves the focus, as everywhere else.
    extraKeys: { Tab: false, "Shift-Tab": false },
  });
  /** Each model keeps its own cursor and history. @type {WeakMap<object, CodeMirror.Doc>} */
  #documents = new WeakMap();
  /** @type {Map<string, CodeMirror.TextMarker[]>} */
  #marks = new Map();
  /** The text that the places refer to. */
  #answered = "";

  /** @param {(text: string, replaces: boolean) => void} onEdit `replaces` says that most of the text went at once. */
  constructor(onEdit) {
    const { view } = this;
    view.on("changes", (_, changes) => {
      const text = view.getValue();
      const sizeOf = (/** @type {"text" | "removed"} */ part) =>
        changes.reduce((sum, change) => sum + (change[part]?.join("\n").length ?? 0), 0);
      const isHistory = ["undo", "redo"].includes(changes[0].origin ?? "");
      onEdit(text, !isHistory && sizeOf("removed") > Math.max(SHORTEST_MODEL, text.length - sizeOf("text")));
    });
    view.addKeyMap({ "'}'": closeOnce("}"), "']'": closeOnce("]") });
    // A wrapped line goes on under its own start.
    view.on("renderLine", (_, { text }, element) => {
      const indent = Math.min(text.search(/[^ ]|$/), 16) + 1;
      element.style.textIndent = `-${indent}ch`;
      element.style.paddingLeft = `calc(4px + ${indent}ch)`;
    });
    // The Problems panel takes its room from the editor, perhaps from the very line that is being typed.
    new ResizeObserver(() => {
      view.refresh();
      if (view.hasFocus()) view.scrollIntoView(null, 24);
    }).observe(byId("editor"));
  }

  get text() {
    return this.view.getValue();
  }

  get offset() {
    return this.view.indexFromPos(this.view.getCursor());
  }

  /** Whether the last answer was about the text as it is now. */
  get isAnswered() {
    return this.text === this.#answered;
  }

  /** Empties and locks it while a model loads. */
  clear() {
    this.view.swapDoc(CodeMirror.Doc("", MODE));
    this.view.setOption("readOnly", true);
  }

  /** Without a text, the editor is hidden. @param {object} owner @param {string | undefined} text */
  load(owner, text) {
    byId("editor").hidden = text === undefined;
    if (text === undefined) return;
    const document = this.#documents.get(owner) ?? CodeMirror.Doc(text, MODE);
    this.#documents.set(owner, document);
    for (const mark of document.getAllMarks()) mark.clear();
    this.view.swapDoc(document);
    this.view.setOption("readOnly", false);
  }

  /** @param {-1 | 1} step Undo or redo. */
  canStep(step) {
    return this.view.historySize()[step < 0 ? "undo" : "redo"] > 0;
  }

  /** @param {-1 | 1} step */
  step(step) {
    this.view[step < 0 ? "undo" : "redo"]();
  }

  /** As one step that can be undone. The cursor goes to the change. @param {string} text */
  change(text) {
    const old = this.text;
    const shorter = Math.min(old.length, text.length);
    let [head, tail] = [0, 0];
    while (head < shorter && old[head] === text[head]) head++;
    while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const [from, to] = [head, old.length - tail].map((index) => this.view.posFromIndex(index));
    this.view.replaceRange(text.slice(head, text.length - tail), from, to);
    this.moveTo(text.length - tail);
  }

  /** @param {number} offset */
  moveTo(offset) {
    this.view.focus();
    this.view.setCursor(this.view.posFromIndex(offset));
    this.view.scrollIntoView(null, MARGIN_PX);
  }

  /** Call it with each answer. @param {Place[]} places */
  markErrors(places) {
    this.#answered = this.text;
    this.#mark("marked-error", places);
  }

  /** @param {Place | undefined} place @param {boolean} scroll */
  markSelection(place, scroll) {
    const [range] = this.#mark("marked-selection", place ? [place] : []);
    if (range && scroll) this.view.scrollIntoView(range, MARGIN_PX);
  }

  /** A number or a word is selected, ready to be typed over. @param {Place} place */
  jumpTo(place) {
    const [range] = this.#ranges([place]);
    if (!range) return;
    this.view.focus();
    this.view.setSelection(...range.cursor);
    this.view.scrollIntoView(range, MARGIN_PX);
  }

  /** @param {string} className @param {Place[]} places */
  #mark(className, places) {
    const ranges = this.#ranges(places);
    this.view.operation(() => {
      for (const mark of this.#marks.get(className) ?? []) mark.clear();
      this.#marks.set(
        className,
        ranges.map(({ from, to }) => this.view.markText(from, to, { className })),
      );
    });
    return ranges;
  }

  /**
   * @param {Place[]} places
   * @returns {{from: CodeMirror.Position, to: CodeMirror.Position, cursor: [CodeMirror.Position, CodeMirror.Position]}[]}
   */
  #ranges(places) {
    const { view } = this;
    const text = this.#answered;
    if (!this.isAnswered) return [];
    return places.flatMap((place) => {
      if (place.line) {
        const to = CodeMirror.Pos(place.line - 1, place.column || 1);
        const from = CodeMirror.Pos(to.line, to.ch - 1);
        return [{ from, to, cursor: [from, from] }];
      }
      const span = spanOf(text, place);
      if (!span) return [];
      const { start, inside, end } = span;
      const quote = text[inside] === '"' ? 1 : 0;
      const selection = "{[".includes(text[inside]) ? [inside + 1, inside + 1] : [inside + quote, end - quote];
      const [from, to, anchor, head] = [start, end, ...selection].map((index) => view.posFromIndex(index));
      // Of a long value, such as a container, the first line is enough.
      return [{ from, to: to.line - from.line > 12 ? CodeMirror.Pos(from.line) : to, cursor: [anchor, head] }];
    });
  }
}
