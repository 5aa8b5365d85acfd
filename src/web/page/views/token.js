// Asks for the daemon's token, and keeps it until the tab is closed.
import { byId, dialogById, fieldById } from "../dom.js";
import { tabStore } from "../storage.js";

const KEY = "shaped-token";

/** Held here too, for a browser that stores nothing. */
let token = tabStore.get(KEY);

export const storedToken = () => token;

/** @returns {Promise<boolean>} Whether the user gave one. */
export async function askForToken() {
  const dialog = dialogById("token-dialog");
  const field = fieldById("token");
  byId("token-note").textContent = storedToken() ? "That token was refused." : "It is kept until you close this tab.";
  field.value = dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue) tabStore.set(KEY, (token = field.value.trim()));
  return Boolean(dialog.returnValue);
}
