// Joins the views to the session: a change asks for an answer, and an answer updates every view.
import { Refusal } from "./api.js";
import { curlCommand } from "./curl.js";
import { byId } from "./dom.js";
import { plural } from "./format.js";
import { Session } from "./session.js";
import { sourceOfFile, sourceOfText } from "./source.js";
import { Editor } from "./views/editor.js";
import { MOST_PROBLEMS, showFindings, showProblems, showRefusal } from "./views/problems.js";
import { Results } from "./views/results.js";
import { storedToken } from "./views/token.js";
import { acceptFiles, offerCopy, offerExamples, offerThemes, showStatus } from "./views/toolbar.js";
import { showUpload } from "./views/upload.js";

/** The file being opened. @type {(() => Promise<File>) | undefined} */
let opening;

const session = new Session({
  onAnswer,
  onFailure,
  onBusy: () => setState("busy"),
  onProgress: (text) => showStatus("busy", text),
});
const refresh = () => session.refresh();
const editor = new Editor((text) => setSource(sourceOfText(text)));
const results = new Results(session, (item, byUser) => editor.markSelection(item, byUser));

/** After a failure the last result stays in view, dimmed. @param {"busy" | "answered" | "failed"} state */
function setState(state) {
  document.body.ariaBusy = String(state === "busy");
  if (state !== "busy") document.body.classList.toggle("stale", state === "failed");
}

/** @returns {import("./views/problems.js").Actions} */
function actions() {
  return {
    select: (item) => results.select(item),
    jumpTo: typeof session.source.body === "string" ? (place) => editor.jumpTo(place) : undefined,
  };
}

/** @param {import("./source.js").Source} source */
function setSource(source) {
  session.source = source;
  byId("route").textContent = `POST /${source.route}`;
  refresh();
}

/** @param {() => Promise<File>} load */
async function open(load) {
  opening = load;
  session.cancel();
  showStatus("busy", "Opening…");
  setState("busy");
  try {
    const source = await sourceOfFile(await load());
    if (opening !== load) return;
    results.reset();
    showProblems([]);
    editor.load(typeof source.body === "string" ? source.body : undefined);
    showUpload(typeof source.body === "string" ? undefined : source.body);
    setSource(source);
  } catch (error) {
    if (opening === load) onFailure(/** @type {Error} */ (error), () => open(load));
  }
}

/** @param {import("./session.js").Answer} answer */
function onAnswer(answer) {
  const { result } = answer;
  editor.markErrors(result.errors.slice(0, MOST_PROBLEMS));
  results.show(answer);
  showFindings(result, results.network, actions());
  showStatus(result.ok ? "ok" : "error", result.ok ? "No errors" : plural(result.errors.length, "error"));
  setState("answered");
}

/** @param {Error} error @param {() => void} [retry] */
function onFailure(error, retry = refresh) {
  const problem = error instanceof Refusal ? error.problem : { title: "No answer", detail: error.message };
  editor.markErrors([problem]);
  showRefusal(problem, retry, actions());
  showStatus(
    "error",
    error instanceof Refusal && error.status === 400 ? "Cannot be read" : (problem.title ?? "Refused"),
  );
  setState("failed");
}

offerThemes();
offerCopy(() => curlCommand(session.call("cost"), Boolean(storedToken())));
acceptFiles(open);
offerExamples(open).catch(onFailure);
