// Joins the views to the open model and the session: a change asks for an answer, and an answer updates every view.
import { Refusal } from "./api.js";
import { curlCommand } from "./curl.js";
import { byId } from "./dom.js";
import { verdictText } from "./format.js";
import { Session } from "./session.js";
import { exampleUrl, sourceOf } from "./source.js";
import { placeOfFinding, placeOfItem } from "./text/places.js";
import { offerCompletion, offerHelp } from "./views/completion.js";
import { offerDrafts } from "./views/drafts.js";
import { Editor } from "./views/editor.js";
import { offerCopy, offerDownload, offerLink } from "./views/export.js";
import { MOST_PROBLEMS, showFindings, showProblems, showRefusal } from "./views/problems.js";
import { Reference } from "./views/reference.js";
import { Results } from "./views/results.js";
import { storedToken } from "./views/token.js";
import { acceptFiles, offerExamples, offerNew, offerThemes, showStatus, showWork } from "./views/toolbar.js";
import { Undo } from "./views/undo.js";
import { showUpload } from "./views/upload.js";
import { forThePage } from "./wording.js";
import { Workspace } from "./work/workspace.js";

/** @typedef {import("./work/work.js").Work} Work */

const session = new Session({ onAnswer, onFailure, onBusy, onProgress: (text) => showStatus("busy", text) });
const workspace = new Workspace({
  onOpen,
  onLoad,
  onKeep,
  onFailure: (error) => onFailure(error, () => workspace.load()),
});
const editor = new Editor((text, replaces) => {
  workspace.edit(text, replaces);
  check(text);
});
const results = new Results(session, (item, byUser) => editor.markSelection(item && placeOfItem(item), byUser));
const undo = new Undo(editor, workspace);

/** After a failure the last result stays in view, dimmed. @param {"busy" | "answered" | "failed"} state */
function setState(state) {
  document.body.ariaBusy = String(state === "busy");
  if (state !== "busy") document.body.classList.toggle("stale", state === "failed");
}

/** @returns {import("./views/problems.js").Actions} */
function actions() {
  return {
    select: (item) => results.select(item),
    editor: typeof workspace.work.body === "string" ? editor : undefined,
  };
}

/** @param {string | File} body */
function check(body) {
  session.source = sourceOf(body);
  byId("route").textContent = `POST /${session.source.route}`;
  session.refresh();
}

/** Nothing of the last model stays under the new one's name. @param {Work} work */
function onOpen(work) {
  session.cancel();
  results.reset();
  editor.clear();
  byId("route").textContent = "";
  showProblems([]);
  showUpload(work);
  showStatus("busy", "Opening…");
  setState("busy");
  onKeep(work);
}

/** @param {Work} work */
function onLoad(work) {
  editor.load(work, typeof work.body === "string" ? work.body : undefined);
  showUpload(work);
  if (work.body === undefined) {
    showStatus("error", "No model");
    return setState("failed");
  }
  for (const [name, size] of work.sizes) session.sizes.set(name, size);
  // Only a file has fields for these.
  if (work.body instanceof File) for (const [name, shape] of work.shapes) session.shapes.set(name, shape);
  check(work.body);
}

/** @param {Work} work */
function onKeep(work) {
  showWork(work);
  undo.update();
}

function onBusy() {
  workspace.resize(session.sizes, session.shapes);
  setState("busy");
}

/** @param {import("./session.js").Answer} answer */
function onAnswer(answer) {
  const { result } = answer;
  editor.markErrors(result.errors.slice(0, MOST_PROBLEMS).map(placeOfFinding));
  results.show(answer);
  showFindings(result, results.network, actions());
  showStatus(result.ok ? "ok" : "error", verdictText(result));
  setState("answered");
}

/** @param {Error} error @param {() => void} [retry] */
function onFailure(error, retry = () => session.refresh()) {
  const problem = error instanceof Refusal ? error.problem : { title: "No answer", detail: error.message };
  editor.markErrors([problem]);
  showRefusal(problem, retry, actions());
  showStatus("error", forThePage(problem.title ?? "Refused"));
  setState("failed");
}

offerThemes();
offerExamples(workspace);
offerNew(workspace);
acceptFiles(workspace);
offerDrafts(workspace);
offerDownload(workspace);
offerLink(workspace);
offerCopy(byId("copy"), "Copy this command", async () => {
  const { example } = workspace.work;
  return curlCommand(session.call("cost"), Boolean(storedToken()), example ? exampleUrl(example) : undefined);
});
offerCompletion(editor);
offerHelp(editor);
new Reference(editor);
workspace.start();
