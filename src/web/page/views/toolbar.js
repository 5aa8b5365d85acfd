// The bar at the top: examples, files, the verdict, "Copy as curl" and the theme.
import { byId, dialogById, fieldById, html } from "../dom.js";
import { fetchExample, listExamples } from "../source.js";

const THEME_KEY = "shaped-theme";

/** @param {"ok" | "error" | "busy"} verdict @param {string} text */
export function showStatus(verdict, text) {
  Object.assign(byId("status"), { className: verdict, textContent: text });
}

/**
 * Opens the example that the address names, as in /#unet.onnx, or else a first one.
 * @param {(load: () => Promise<File>) => void} open
 */
export async function offerExamples(open) {
  const menu = fieldById("examples");
  const paths = await listExamples();
  menu.append(...paths.map((path) => html("option", { value: path }, path)));
  const pick = (/** @type {string | undefined} */ path) => {
    if (!path) return;
    menu.value = path;
    open(() => fetchExample(path));
  };
  const addressed = () => paths.find((path) => `#${path}` === location.hash);
  menu.addEventListener("change", () => {
    history.replaceState(null, "", `#${menu.value}`);
    pick(menu.value);
  });
  addEventListener("hashchange", () => pick(addressed()));
  pick(addressed() ?? paths.find((path) => path.includes("lenet")) ?? paths[0]);
}

/** @param {(load: () => Promise<File>) => void} open */
export function acceptFiles(open) {
  const picker = fieldById("file");
  const take = (/** @type {File | undefined} */ file) => {
    if (!file) return;
    fieldById("examples").value = picker.value = "";
    history.replaceState(null, "", location.pathname);
    open(async () => file);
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

/** @param {() => string} command */
export function offerCopy(command) {
  const button = byId("copy");
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command());
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 1500);
    } catch {
      // Browsers give no clipboard to plain HTTP from another host.
      fieldById("curl").value = command();
      dialogById("curl-dialog").showModal();
      fieldById("curl").select();
    }
  });
}

/** The system's theme holds until the user picks one. */
export function offerThemes() {
  const { style } = document.documentElement;
  style.colorScheme = localStorage.getItem(THEME_KEY) ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
    localStorage.setItem(THEME_KEY, style.colorScheme);
  });
}
