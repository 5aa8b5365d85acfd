// One model that the user has opened, with its chosen sizes, and how it is kept.
import { bodyOfFile, fetchExample } from "../source.js";
import { randomId, tabStore } from "../storage.js";
import { addDraft, hasDraft, readDraft, removeDraft } from "./drafts.js";
import { exampleFragment, packFragment, readFragment } from "./link.js";
import { readSnapshot, VERSION } from "./snapshot.js";

/** @typedef {import("./snapshot.js").Snapshot} Snapshot @typedef {import("./snapshot.js").Pairs} Pairs */

const TAB_PREFIX = "shaped-tab:";
const NOT_AT_HAND =
  "The address has only this model's name, since it is a file or too long for a link. Open the file to go on.";

export class Work {
  id = randomId();
  name = "";
  /** @type {string | undefined} */
  example;
  /** Text is edited, and a File is posted as it is. @type {string | File | undefined} */
  body;
  /** Why there is no body, once `load` has found none. */
  absence = "";
  /** @type {Pairs} */
  sizes = [];
  /** @type {Pairs} */
  shapes = [];
  isEdited = false;
  /** The key of its draft. @type {string | undefined} */
  draft;
  /** The browser refused the last save. */
  isUnsaved = false;
  /** A fragment that stands for it as it is now, once one has been made. @type {string | undefined} */
  fragment;
  /** @type {File | undefined} */
  #file;
  #changes = 0;

  /** @param {Partial<Snapshot>} snapshot */
  static of(snapshot) {
    return new Work().#take(snapshot);
  }

  /** @param {string} path */
  static ofExample(path) {
    return Work.of({ name: path, example: path });
  }

  /** @param {File} file */
  static ofFile(file) {
    const work = Work.of({ name: file.name });
    work.#file = file;
    return work;
  }

  /** @param {string} fragment */
  static ofFragment(fragment) {
    return Object.assign(new Work(), { fragment });
  }

  /** @param {import("./drafts.js").Draft} draft */
  static ofDraft({ key, snapshot }) {
    return Object.assign(Work.of(snapshot), { isEdited: true, draft: key });
  }

  /** As this tab last had it, whatever other tabs have done since. @param {string} id */
  static ofTab(id) {
    const record = tabStore.getJson(TAB_PREFIX + id);
    const snapshot = record?.version === VERSION ? readSnapshot(record) : undefined;
    if (!snapshot) return undefined;
    const draft = typeof record.draft === "string" ? record.draft : undefined;
    if (draft) snapshot.text ??= readDraft(draft)?.snapshot.text;
    return Object.assign(Work.of(snapshot), { id, draft, isEdited: record.edited === true });
  }

  /** @param {Partial<Snapshot>} snapshot */
  #take({ name = "", text, example, sizes = [], shapes = [] }) {
    return Object.assign(this, { name, body: text, example: text === undefined ? example : undefined, sizes, shapes });
  }

  /** @returns {Snapshot} */
  get snapshot() {
    const { name, example, body, sizes, shapes } = this;
    return { name, example, text: typeof body === "string" && !example ? body : undefined, sizes, shapes };
  }

  /** Gives it a body, or an `absence`. After a failure it can be tried again. */
  async load() {
    if (this.body !== undefined || this.absence) return;
    if (!this.name && this.fragment) {
      const found = await readFragment(this.fragment);
      if (typeof found === "string") this.absence = found;
      else this.#take(found);
    }
    const file = this.example ? await fetchExample(this.example) : this.#file;
    const body = file && (await bodyOfFile(file));
    this.body ??= body;
    if (this.body === undefined) this.absence ||= NOT_AT_HAND;
  }

  /** @param {string} text @param {boolean} replaces The text is new as a whole, so the last draft stays too. */
  edit(text, replaces) {
    Object.assign(this, { body: text, example: undefined, isEdited: true });
    if (replaces) this.draft = undefined;
    this.#change();
  }

  /** @param {Pairs} sizes @param {Pairs} shapes @returns {boolean} Whether they differ from those it had. */
  resize(sizes, shapes) {
    if (JSON.stringify([sizes, shapes]) === JSON.stringify([this.sizes, this.shapes])) return false;
    Object.assign(this, { sizes, shapes });
    this.#change();
    return true;
  }

  #change() {
    this.#changes++;
    this.fragment = undefined;
    if (this.isEdited) this.#saveDraft();
    this.#saveInTab();
  }

  /** Stores it where it is not yet, or no longer: another tab may have carried its draft on. */
  keep() {
    if (this.absence) return;
    if (this.isEdited && (this.isUnsaved || !hasDraft(this.draft))) this.#saveDraft();
    this.#saveInTab();
  }

  #saveDraft() {
    const key = addDraft(this.snapshot);
    this.isUnsaved = !key;
    if (!key) return;
    if (this.draft) removeDraft(this.draft);
    this.draft = key;
  }

  #saveInTab() {
    const key = TAB_PREFIX + this.id;
    const record = { version: VERSION, ...this.snapshot, edited: this.isEdited, draft: this.draft };
    if (tabStore.set(key, JSON.stringify(record))) return;
    // With no room for the text, the draft or the address has to give it back.
    tabStore.remove(key);
    if (this.draft && !this.isUnsaved) tabStore.set(key, JSON.stringify({ ...record, text: undefined }));
  }

  /** @returns {Promise<string | undefined>} A fragment that holds it, if one can. */
  async pack() {
    const { snapshot } = this;
    const changes = this.#changes;
    const fragment = this.fragment ?? exampleFragment(snapshot) ?? (await packFragment(snapshot));
    if (changes === this.#changes) this.fragment = fragment;
    return fragment;
  }
}
