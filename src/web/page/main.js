// Joins the views to the session: a change asks for an answer, and an answer updates every view.
import { Refusal } from "./api.js";
import { curlCommand } from "./curl.js";
import { byId } from "./dom.js";
import { plural } from "./format.js";
import { networkOfBlocks } from "./model/blocks.js";
import { networkOfGraph } from "./model/graph.js";
import { Network } from "./model/network.js";
import { Session } from "./session.js";
import { sourceOfFile, sourceOfText } from "./source.js";
import { showDetails } from "./views/details.js";
import { Drawing } from "./views/drawing.js";
import { Editor } from "./views/editor.js";
import { Fields } from "./views/fields.js";
import { MOST_PROBLEMS, showFindings, showProblems, showRefusal } from "./views/problems.js";
import { showSizes } from "./views/sizes.js";
import { Table } from "./views/table.js";
import { storedToken } from "./views/token.js";
import { acceptFiles, offerCopy, offerExamples, offerThemes, showStatus } from "./views/toolbar.js";
import { showTotals } from "./views/totals.js";
import { showInputShapes, showUpload } from "./views/upload.js";

/** @typedef {import("./model/network.js").Item} Item */

let network = new Network();
/** @type {Item | undefined} */
let selected;
/** The file being opened. @type {Promise<File> | undefined} */
let opening;

const session = new Session({ onAnswer, onFailure, onBusy: () => setState("busy") });
const refresh = () => session.refresh();
const editor = new Editor((text) => setSource(sourceOfText(text)));
const drawing = new Drawing(select);
const table = new Table(select);
const sizeFields = new Fields(byId("symbols"), session.sizes, refresh);
const shapeFields = new Fields(byId("upload-inputs"), session.shapes, refresh);

/** After a failure the last result stays in view, dimmed. @param {"busy" | "answered" | "failed"} state */
function setState(state) {
  document.body.ariaBusy = String(state === "busy");
  if (state !== "busy") document.body.classList.toggle("stale", state === "failed");
}

/** @returns {import("./views/problems.js").Actions} */
function actions() {
  return { select, jumpTo: typeof session.source.body === "string" ? (place) => editor.jumpTo(place) : undefined };
}

/** @param {import("./source.js").Source} source */
function setSource(source) {
  session.source = source;
  byId("route").textContent = `POST /${source.route}`;
  refresh();
}

/** @param {Promise<File>} file */
async function open(file) {
  opening = file;
  setState("busy");
  try {
    const source = await sourceOfFile(await file);
    if (opening !== file) return;
    network = new Network();
    selected = undefined;
    for (const view of [drawing, table, sizeFields, shapeFields]) view.reset();
    byId("constraints").replaceChildren();
    showDetails(network, selected, select);
    showProblems([]);
    showTotals(undefined);
    editor.load(typeof source.body === "string" ? source.body : undefined);
    showUpload(typeof source.body === "string" ? undefined : source.body);
    setSource(source);
  } catch (error) {
    onFailure(/** @type {Error} */ (error));
  }
}

/** @param {Item | undefined} item @param {boolean} [byUser] Only then may the editor scroll. */
function select(item, byUser = true) {
  selected = item;
  // An error's trails stay marked while the user walks along them.
  const failed = item?.error
    ? item
    : network.items.find(({ error }) => item && network.trails(error).flat().includes(item));
  drawing.show(network, item, network.trails(failed?.error));
  table.select(item);
  showDetails(network, item, select);
  editor.markSelection(item, byUser);
}

/** @param {import("./session.js").Answer} answer */
function onAnswer({ source, free, result }) {
  network = source.route === "block" ? networkOfBlocks(result, source.tree) : networkOfGraph(result);
  for (const error of result.errors) {
    const item = network.named.get(error.node);
    if (item?.status === "error") item.error = error;
  }
  editor.markErrors(result.errors.slice(0, MOST_PROBLEMS));
  table.show(network.items);
  showFindings(result, network, actions());
  showSizes(sizeFields, free);
  showInputShapes(shapeFields, typeof source.body === "string" ? [] : (free.inputs ?? []));
  showTotals(result);
  showStatus(result.ok ? "ok" : "error", result.ok ? "No errors" : plural(result.errors.length, "error"));

  const kept = network.items.find(({ kind, name }) => kind === selected?.kind && name === selected.name);
  select(kept?.error ? kept : (network.items.find((item) => item.error) ?? kept), false);
  setState("answered");
}

/** @param {Error} error */
function onFailure(error) {
  const problem = error instanceof Refusal ? error.problem : { title: "No answer", detail: error.message };
  editor.markErrors([problem]);
  showRefusal(problem, refresh, actions());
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
