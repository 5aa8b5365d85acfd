// Offers layers, ops, options and choices while the user types, and says under the editor what the cursor is on.
import { byId, html, prose, setChildren } from "../dom.js";
import { explain } from "../text/help.js";
import { complete } from "../text/suggestions.js";

/** @typedef {import("./editor.js").Editor} Editor */

const MOST_SUGGESTIONS = 200;
const CURSOR_PAUSE_MS = 100;

/** A key or an item brings the commas that it lacks. @param {CodeMirror.Editor} view @param {number} start @param {number} end @param {string} insertion */
function insertEntry(view, start, end, insertion) {
  const text = view.getValue();
  const before = text.slice(0, start).trimEnd();
  const next = /^(\s*)[^\s,:\]}]/.exec(text.slice(end));
  const after = next ? (next[1] ? "," : ", ") : "";
  view.replaceRange(insertion + after, view.posFromIndex(start), view.posFromIndex(end));
  view.setCursor(view.posFromIndex(start + insertion.length));
  if (!/[[{,]$/.test(before)) view.replaceRange(before.length < start ? "," : ", ", view.posFromIndex(before.length));
}

/** @param {Editor} editor @param {number} opened Where the cursor was when the list opened. @returns {Promise<CodeMirror.Hints | undefined>} */
async function hintsFor(editor, opened) {
  const { view, text, offset } = editor;
  // If the daemon is away, the status says so.
  const found = await complete(text, offset).catch(() => undefined);
  if (!found || text !== editor.text || offset !== editor.offset || !view.hasFocus()) return undefined;
  // Once its word has been typed out, the list closes, so that Enter ends the line.
  if (found.start > opened) return void view.closeHint();
  const [from, to] = [view.posFromIndex(found.start), view.posFromIndex(found.end)];
  const list = found.suggestions.slice(0, MOST_SUGGESTIONS).map(({ label, insertion, description, tag }) => ({
    text: insertion,
    render: (/** @type {HTMLElement} */ row) =>
      setChildren(row, [
        html("code", { class: "label" }, label),
        tag && html("span", { class: "tag" }, tag),
        html("p", { class: "note" }, ...prose(description)),
      ]),
    hint: () => {
      if (found.startsEntry) insertEntry(view, found.start, found.end, insertion);
      else view.replaceRange(insertion, from, to);
      if (insertion.endsWith(": ")) suggest(editor);
    },
  }));
  return { list, from, to };
}

/** It waits for the change under way to end, which would close the list at once. @param {Editor} editor */
function suggest(editor) {
  const opened = editor.offset;
  const options = { hint: () => hintsFor(editor, opened), completeSingle: false, closeCharacters: /[\s[\]{}:,]/ };
  queueMicrotask(() => editor.view.showHint(options));
}

/** @param {Editor} editor */
export function offerCompletion(editor) {
  const { view } = editor;
  // A click in the list leaves the focus in the editor.
  addEventListener("mousedown", (event) => {
    if (event.target instanceof Element && event.target.closest(".CodeMirror-hints")) event.preventDefault();
  });
  view.addKeyMap({ "Ctrl-Space": () => suggest(editor) });
  view.on("inputRead", (_, { origin, text }) => {
    if (origin === "+input" && /^[a-z_.]$/i.test(text.join("\n")) && !view.state.completionActive) suggest(editor);
  });
  // An opening quote is typed by the addon that closes it.
  view.on("keyHandled", (_, key) => key === `'"'` && editor.text[editor.offset] === '"' && suggest(editor));
}

/** @param {Editor} editor */
export function offerHelp(editor) {
  const line = byId("help");
  const invitation = [...line.childNodes];
  let timer = 0;
  const update = async () => {
    const asked = timer;
    const help = await explain(editor.text, editor.offset).catch(() => undefined);
    if (asked !== timer) return;
    setChildren(
      line,
      help ? [html("code", { class: "label" }, help.name), " ", ...prose(help.description)] : invitation,
    );
  };
  const schedule = () => {
    clearTimeout(timer);
    timer = setTimeout(update, CURSOR_PAUSE_MS);
  };
  editor.view.on("cursorActivity", schedule);
  editor.view.on("swapDoc", schedule);
}
