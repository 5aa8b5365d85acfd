// The bar at the top: the ways to open a model, the verdict and the theme.
import { byId, fieldById, html } from "../dom.js";
import { listExamples } from "../source.js";
import { browserStore } from "../storage.js";
import { Work } from "../work/work.js";

/** @typedef {import("../work/workspace.js").Workspace} Workspace */

const THEME_KEY = "shaped-theme";
const NEW_MODEL = `{
  "inputs": {"x": ["batch", 32]},
  "block": {"type": "sequential", "children": [
    {"type": "linear", "units": 10}
  ]}
}
`;

/** @param {"ok" | "error" | "busy"} verdict @param {string} text */
export function showStatus(verdict, text) {
  Object.assign(byId("status"), { className: verdict, textContent: text });
}

/** Says which model is open, and whether it is safe. @param {Work} work */
export function showWork({ name, example = "", body, isEdited, isUnsaved }) {
  fieldById("examples").value = example;
  byId("work-name").textContent = isEdited && !isUnsaved ? `${name} (draft, saved)` : name;
  byId("unsaved").hidden = !isUnsaved;
  for (const id of ["save", "copy-link", "copy"]) fieldById(id).disabled = body === undefined;
  document.title = name ? `${name} · shaped` : "shaped playground";
}

/** @param {Workspace} workspace */
export function offerExamples(workspace) {
  const menu = fieldById("examples");
  const fill = async () => {
    try {
      menu.append(...(await listExamples()).map((path) => html("option", { value: path }, path)));
      menu.value = workspace.work.example ?? "";
    } catch {
      menu.addEventListener("focus", fill, { once: true });
    }
  };
  menu.addEventListener("change", () => workspace.open(Work.ofExample(menu.value)));
  fill();
}

/** @param {Workspace} workspace */
export function offerNew(workspace) {
  byId("new").addEventListener("click", () => workspace.open(Work.of({ name: "model.json", text: NEW_MODEL })));
}

/** @param {Workspace} workspace */
export function acceptFiles(workspace) {
  const picker = fieldById("file");
  const take = (/** @type {File | undefined} */ file) => {
    if (!file) return;
    picker.value = "";
    workspace.openFile(file);
  };
  byId("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => take(picker.files?.[0]));
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files[0]);
    });
  }
}

/** The system's theme holds until the user picks one. */
export function offerThemes() {
  const { style } = document.documentElement;
  style.colorScheme = browserStore.get(THEME_KEY) ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
    browserStore.set(THEME_KEY, style.colorScheme);
  });
}
