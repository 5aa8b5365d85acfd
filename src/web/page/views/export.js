// Ways to take the model out of the page: as a file, a link or a command.
import { byId, dialogById, download, fieldById } from "../dom.js";

/** @typedef {import("../work/workspace.js").Workspace} Workspace */

const CONFIRMATION_MS = 1500;

/** @param {HTMLElement} button @param {string} title @param {() => Promise<string | Error>} make An Error says why there is nothing to copy. */
export function offerCopy(button, title, make) {
  const label = button.textContent;
  /** @param {string} heading @param {string} text @param {boolean} isToCopy */
  const show = (heading, text, isToCopy) => {
    const field = Object.assign(fieldById("copy-text"), { value: text, hidden: !isToCopy });
    byId("copy-title").textContent = heading;
    byId("copy-note").textContent = isToCopy ? "" : text;
    dialogById("copy-dialog").showModal();
    field.select();
  };
  button.addEventListener("click", async () => {
    const text = await make();
    if (text instanceof Error) return show("Nothing was copied", text.message, false);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), CONFIRMATION_MS);
    } catch {
      // Browsers give no clipboard to plain HTTP from another host.
      show(title, text, true);
    }
  });
}

/** @param {Workspace} workspace */
export function offerLink(workspace) {
  offerCopy(byId("copy-link"), "Copy this link", async () => {
    const { work } = workspace;
    const fragment = await work.pack();
    if (fragment) return new URL(fragment, location.href).href;
    return new Error(
      work.body instanceof File
        ? "A link holds only a model that is in the editor. Send the file itself."
        : "This model is too long for a link. Download it, and send the file.",
    );
  });
}

/** @param {Workspace} workspace */
export function offerDownload(workspace) {
  byId("save").addEventListener("click", () => {
    const { body = "", name } = workspace.work;
    const file = name.split("/").at(-1) ?? "";
    if (body instanceof File) download(body, file);
    else download(new Blob([body], { type: "application/json" }), `${file.replace(/\.\w*$/, "") || "model"}.json`);
  });
}
