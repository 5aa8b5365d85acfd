// Which model is open. Each one has an entry in the tab's history, so Back undoes its opening and a reload keeps it.
import { listDrafts } from "./drafts.js";
import { exampleFragment, localFragment } from "./link.js";
import { VERSION } from "./snapshot.js";
import { Work } from "./work.js";

/**
 * @typedef {object} Listener
 * @property {(work: Work) => void} onOpen Another model takes over. It has not been loaded yet.
 * @property {(work: Work) => void} onLoad
 * @property {(error: Error) => void} onFailure It could not be loaded.
 * @property {(work: Work) => void} onKeep It has been stored, or the browser has refused to.
 */

const FIRST_EXAMPLE = "blocks/lenet.json";
/** Browsers ignore a page that rewrites its address at every keystroke. */
const ADDRESS_PAUSE_MS = 500;

export class Workspace {
  work = new Work();
  #isLoaded = false;
  /** By id, all that this page has had open. @type {Map<string, Work>} */
  #works = new Map();
  /** How many of our entries the history has before this one, and before the last one. */
  #depth = 0;
  #furthest = 0;
  #isTravelling = false;
  #address = "";
  #timer = 0;

  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
  }

  start() {
    addEventListener("popstate", () => this.#arrive(this.#depth + 1));
    addEventListener("storage", ({ key }) => (key ?? this.work.draft) === this.work.draft && this.keep());
    addEventListener("pageshow", ({ persisted }) => persisted && this.keep());
    addEventListener("beforeunload", (event) => {
      const isAtRisk = (/** @type {Work} */ work) => work.isUnsaved && work.fragment !== location.hash;
      if ([...this.#works.values()].some(isAtRisk)) event.preventDefault();
    });
    this.#arrive(0);
  }

  /** @param {Work} work */
  open(work) {
    this.#furthest = ++this.#depth;
    history.pushState(null, "");
    this.#show(work);
  }

  /** A file that has been exported again keeps its sizes. @param {File} file */
  openFile(file) {
    const work = Work.ofFile(file);
    if (file.name === this.work.name) Object.assign(work, { sizes: this.work.sizes, shapes: this.work.shapes });
    this.open(work);
  }

  /** @param {import("./drafts.js").Draft} draft */
  openDraft(draft) {
    this.open([...this.#works.values()].find((work) => work.draft === draft.key) ?? Work.ofDraft(draft));
  }

  /** @param {-1 | 1} step */
  canTravel(step) {
    return this.#depth + step >= 0 && this.#depth + step <= this.#furthest;
  }

  /** To the model before this one, or after it. @param {-1 | 1} step */
  travel(step) {
    if (this.#isTravelling || !this.canTravel(step)) return;
    this.#isTravelling = true;
    history.go(step);
  }

  /** @param {string} text @param {boolean} replaces */
  edit(text, replaces) {
    this.work.edit(text, replaces);
    this.#announce();
  }

  /** @param {Map<string, string>} sizes @param {Map<string, string>} shapes */
  resize(sizes, shapes) {
    if (this.#isLoaded && this.work.resize([...sizes], [...shapes])) this.#announce();
  }

  /** Call it when the drafts have changed. */
  keep() {
    if (!this.#isLoaded) return;
    this.work.keep();
    this.#announce();
  }

  /** Also to try again after a failure. */
  async load() {
    const { work } = this;
    this.#isLoaded = false;
    this.listener.onOpen(work);
    try {
      await work.load();
    } catch (error) {
      if (work === this.work) this.listener.onFailure(/** @type {Error} */ (error));
      return;
    }
    if (work !== this.work) return;
    this.listener.onLoad(work);
    this.#isLoaded = true;
    this.keep();
  }

  /** Shows the model of the history's current entry. @param {number} depth That of an entry that is new. */
  #arrive(depth) {
    const { state } = history;
    const fragment = location.hash;
    // Following a link to the very same address replaces the entry, and only its state is lost.
    if (!state && fragment && fragment === this.#address) return this.#writeAddress();
    const isOurs = state?.version === VERSION;
    this.#depth = isOurs ? state.depth : depth;
    this.#furthest = isOurs ? Math.max(this.#furthest, this.#depth) : depth;
    const known = isOurs ? (this.#works.get(state.id) ?? Work.ofTab(state.id)) : undefined;
    this.#show(known ?? (fragment ? Work.ofFragment(fragment) : latestWork()));
  }

  /** @param {Work} work */
  #show(work) {
    this.work = work;
    this.#isTravelling = false;
    this.#works.set(work.id, work);
    this.#writeAddress();
    this.load();
  }

  /** Until the new link is ready, the address has only the name: never the model as it was. */
  #announce() {
    const { work } = this;
    this.#writeAddress();
    this.listener.onKeep(work);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      await work.pack();
      if (work === this.work) this.#writeAddress();
    }, ADDRESS_PAUSE_MS);
  }

  #writeAddress() {
    const { id, name, fragment, snapshot } = this.work;
    this.#address = fragment ?? exampleFragment(snapshot) ?? localFragment(name);
    if (location.hash !== this.#address || history.state?.id !== id) {
      history.replaceState({ version: VERSION, id, depth: this.#depth }, "", this.#address);
    }
  }
}

/** What an address without a fragment opens. */
function latestWork() {
  const [draft] = listDrafts();
  return draft ? Work.ofDraft(draft) : Work.ofExample(FIRST_EXAMPLE);
}
