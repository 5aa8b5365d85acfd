// Keeps one answer up to date with a model that changes at each keystroke.
import { post, Refusal } from "./api.js";
import { askForToken, storedToken } from "./views/token.js";

/**
 * @typedef {import("./api.js").Result} Result
 * @typedef {import("./source.js").Source} Source
 * @typedef {object} Answer
 * @property {Source} source
 * @property {Result} free The result with no symbol bound: only it tells which sizes are valid.
 * @property {Result} result The result at the chosen sizes.
 */

const TYPING_PAUSE_MS = 80;

export class Session {
  /** @type {Source} */
  source = { route: "infer", body: "" };
  /** The chosen value of each symbol. @type {Map<string, string>} */
  sizes = new Map();
  /** Inputs' replaced shapes. @type {Map<string, string>} */
  shapes = new Map();
  /** @type {{source: Source, options: string, result: Result} | undefined} */
  #free;
  #controller = new AbortController();
  #timer = 0;

  /** @param {{onAnswer: (answer: Answer) => void, onFailure: (error: Error) => void, onBusy: () => void}} listener */
  constructor(listener) {
    this.listener = listener;
  }

  /** Call it after any change. The request under way is dropped, so a late reply never replaces a newer one. */
  refresh() {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    this.listener.onBusy();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#answer(signal)
        .then(this.listener.onAnswer)
        .catch((error) => signal.aborted || this.listener.onFailure(error));
    }, TYPING_PAUSE_MS);
  }

  /**
   * @param {string} include
   * @param {[string, string][]} [bound] By default, the chosen sizes of the symbols that the model still has.
   * @returns {import("./api.js").Call}
   */
  call(include, bound = this.#bound()) {
    /** @type {[string, string][]} */
    const options = [["include", include]];
    for (const [name, shape] of this.shapes) options.push(["input", `${name}:${shape}`]);
    if (bound.length > 0) options.push(["bind", bound.map((pair) => pair.join("=")).join(",")]);
    return { route: this.source.route, body: this.source.body, options };
  }

  #bound() {
    return [...this.sizes].filter(([name]) => Object.hasOwn(this.#free?.result.symbols ?? {}, name));
  }

  /** @param {AbortSignal} signal @returns {Promise<Answer>} */
  async #answer(signal) {
    const { source } = this;
    const include = source.route === "infer" ? "cost,edges" : "cost";
    const freeCall = this.call(include, []);
    const options = JSON.stringify(freeCall.options);
    if (this.#free?.source !== source || this.#free.options !== options) {
      this.#free = { source, options, result: await postWithToken(freeCall, signal) };
    }
    const free = this.#free.result;
    return { source, free, result: this.#bound().length > 0 ? await postWithToken(this.call(include), signal) : free };
  }
}

/** @param {import("./api.js").Call} call @param {AbortSignal} signal */
async function postWithToken(call, signal) {
  for (;;) {
    try {
      return await post(call, storedToken(), signal);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401 && (await askForToken()))) throw error;
    }
  }
}
