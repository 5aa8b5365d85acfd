// The list of drafts, to open or delete them.
import { byId, dialogById, html, link, setChildren } from "../dom.js";
import { plural } from "../format.js";
import { addDraft, listDrafts, removeDraft } from "../work/drafts.js";

/** @param {import("../work/drafts.js").Draft} draft @param {import("../work/workspace.js").Workspace} workspace @returns {HTMLElement} */
function draftView(draft, workspace) {
  const { key, saved, snapshot } = draft;
  const time = new Date(saved).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  const lines = plural(snapshot.text?.trimEnd().split("\n").length ?? 0, "line");
  const open = () => {
    dialogById("drafts").close();
    if (key !== workspace.work.draft) workspace.openDraft(draft);
  };
  const restore = () => {
    const key = addDraft(snapshot, saved);
    // With no room for it any more, it is at least not lost.
    if (key) row.replaceWith(draftView({ ...draft, key }, workspace));
    else open();
  };
  const remove = () => {
    removeDraft(key);
    if (workspace.work.isUnsaved) workspace.keep();
    const undo = link("Undo", restore);
    setChildren(row, [html("s", {}, snapshot.name), html("span", { class: "note" }, "deleted"), undo]);
    undo.focus();
  };
  const row = html(
    "li",
    {},
    link(snapshot.name, open),
    html("span", { class: "note" }, `${lines}, ${time}`),
    key === workspace.work.draft ? html("span", { class: "note" }, "open now") : link("Delete", remove),
  );
  return row;
}

/** @param {import("../work/workspace.js").Workspace} workspace */
export function offerDrafts(workspace) {
  byId("drafts-open").addEventListener("click", () => {
    const rows = listDrafts().map((draft) => draftView(draft, workspace));
    setChildren(byId("draft-list"), rows.length > 0 ? rows : [html("li", {}, "There are none yet.")]);
    dialogById("drafts").showModal();
  });
}
