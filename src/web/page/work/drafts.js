// Edited models, kept in the browser for all its tabs.
// Each save takes a new key and then removes the last one. No record is ever written over, so two tabs that edit one
// draft end up with one each, and what a later release has stored stays as it is.
import { browserStore, randomId } from "../storage.js";
import { readSnapshot, VERSION } from "./snapshot.js";

/** @typedef {{key: string, saved: number, snapshot: import("./snapshot.js").Snapshot}} Draft */

const PREFIX = "shaped-draft:";

/** @param {string} key @returns {Draft | undefined} */
export function readDraft(key) {
  const record = browserStore.getJson(key);
  const snapshot = record?.version === VERSION ? readSnapshot(record) : undefined;
  return snapshot?.text === undefined ? undefined : { key, saved: Number(record.saved) || 0, snapshot };
}

/** The latest first. */
export function listDrafts() {
  const keys = browserStore.keys().filter((key) => key.startsWith(PREFIX));
  return keys.flatMap((key) => readDraft(key) ?? []).sort((one, other) => other.saved - one.saved);
}

/**
 * @param {import("./snapshot.js").Snapshot} snapshot
 * @returns {string | undefined} Its key, unless the storage is full or forbidden.
 */
export function addDraft(snapshot, saved = Date.now()) {
  const key = PREFIX + randomId();
  return browserStore.set(key, JSON.stringify({ version: VERSION, saved, ...snapshot })) ? key : undefined;
}

/** @param {string | undefined} key */
export const hasDraft = (key) => key !== undefined && browserStore.keys().includes(key);

/** @param {string} key */
export function removeDraft(key) {
  if (readDraft(key)) browserStore.remove(key);
}
