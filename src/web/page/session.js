// Keeps one answer up to date with a model that changes at each keystroke.
import { post, Refusal, resultOf, WHOLE_DEPTH } from "./api.js";
import { KeptFile } from "./kept-file.js";
import { askForToken, storedToken } from "./views/token.js";

/**
 * @typedef {import("./api.js").Call} Call
 * @typedef {import("./api.js").Result} Result
 * @typedef {import("./source.js").Source} Source
 * @typedef {[string, string][]} Pairs
 *
 * @typedef {object} Answer
 * @property {Source} source
 * @property {Result} free The result with no symbol bound: only it tells which sizes are valid.
 * @property {Result} result The result at the chosen sizes.
 * @property {{sizes?: string, shapes?: string}} refusals Why the daemon would not take what is in those fields.
 * @property {Map<string, string>} sizes The chosen sizes that `result` is for.
 * @property {(options: Pairs, sizes: Map<string, string>, signal: AbortSignal) => Promise<Result>} ask Asks something
 *   else about the same model.
 *
 * @typedef {object} Listener
 * @property {() => void} onBusy
 * @property {(text: string) => void} onProgress Only for an answer that takes long enough to notice.
 * @property {(answer: Answer) => void} onAnswer
 * @property {(error: Error) => void} onFailure
 */

const TYPING_PAUSE_MS = 80;
const NOTICEABLE_MS = 400;

/** @param {unknown} error @param {number} status @returns {error is Refusal} */
const isRefusal = (error, status) => error instanceof Refusal && error.status === status;

export class Session {
  /** @type {Source} */
  source = { route: "infer", body: "" };
  /** The chosen value of each symbol. @type {Map<string, string>} */
  sizes = new Map();
  /** Inputs' replaced shapes. @type {Map<string, string>} */
  shapes = new Map();
  /** `train`, `amp` and `fit`, which only the calls about memory carry. @type {Pairs} */
  memorySettings = [];
  /** The last result with no symbol bound, and the shapes that it is for.
   * @type {{source: Source, shapes: Pairs, result: Result} | undefined} */
  #free;
  /** So that going back to a file does not upload it again. @type {WeakMap<File, KeptFile>} */
  #files = new WeakMap();
  #controller = new AbortController();
  #pause = 0;
  /** Since the first change that has no answer yet. @type {{timer: number, isLong: boolean, text: string} | undefined} */
  #wait;

  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
  }

  /** The source's file, if it is one. */
  get file() {
    const { body } = this.source;
    if (typeof body === "string") return undefined;
    if (!this.#files.has(body)) this.#files.set(body, new KeptFile(body));
    return this.#files.get(body);
  }

  /** Call it after any change. The request under way is dropped, so a late reply never replaces a newer one. */
  refresh() {
    this.#dropRequest();
    const { signal } = this.#controller;
    this.listener.onBusy();
    this.#startWaiting();
    this.#pause = setTimeout(() => {
      this.#answer(signal)
        .finally(() => signal.aborted || this.#stopWaiting())
        .then((answer) => signal.aborted || this.listener.onAnswer(answer))
        .catch((error) => signal.aborted || this.listener.onFailure(error));
    }, TYPING_PAUSE_MS);
  }

  /** No answer comes until the next `refresh`. */
  cancel() {
    this.#dropRequest();
    this.#stopWaiting();
  }

  /**
   * The call for the source as the user has it, at the chosen sizes.
   * @param {string} include
   * @returns {Call}
   */
  call(include) {
    return { ...this.source, options: [["include", include], ...this.memorySettings, ...this.#sizeOptions()] };
  }

  /** The source's .onnx file, weights and all, with its shapes declared. @param {(text: string) => void} onProgress */
  async withShapes(onProgress) {
    const { signal } = new AbortController();
    /** @type {Pairs} */
    const options = [["format", "onnx"], ...this.#sizeOptions()];
    const reply = await this.file?.send((body) => postWithToken({ route: "infer", body, options }, signal, onProgress));
    if (reply?.status !== 200) throw new Error("A model with errors cannot be written.");
    return reply.body;
  }

  #dropRequest() {
    clearTimeout(this.#pause);
    this.#controller.abort();
    this.#controller = new AbortController();
  }

  #startWaiting() {
    if (this.#wait) return;
    const wait = { timer: 0, isLong: false, text: "Checking…" };
    wait.timer = setTimeout(() => {
      wait.isLong = true;
      this.listener.onProgress(wait.text);
    }, NOTICEABLE_MS);
    this.#wait = wait;
  }

  #stopWaiting() {
    clearTimeout(this.#wait?.timer);
    this.#wait = undefined;
  }

  /** @param {string} text */
  #report = (text) => {
    if (this.#wait) this.#wait.text = text;
    if (this.#wait?.isLong) this.listener.onProgress(text);
  };

  /** The chosen sizes of the symbols that the model still has. */
  #bound() {
    return [...this.sizes].filter(([name]) => Object.hasOwn(this.#free?.result.symbols ?? {}, name));
  }

  /** @param {Pairs} [shapes] @param {Pairs} [bound] @returns {Pairs} */
  #sizeOptions(shapes = this.#free?.source === this.source ? this.#free.shapes : [], bound = this.#bound()) {
    /** @type {Pairs} */
    const options = shapes.map(([name, shape]) => ["input", `${name}:${shape}`]);
    if (bound.length > 0) options.push(["bind", bound.map((pair) => pair.join("=")).join(",")]);
    return options;
  }

  /** @param {AbortSignal} signal @returns {Promise<Answer>} */
  async #answer(signal) {
    const { source, file } = this;
    const send = (/** @type {Call} */ call) => postWithToken(call, signal, this.#report);
    const body = file ? await file.lightBody(source.route, send) : source.body;
    /** @param {Pairs} sizeOptions */
    const infer = async (sizeOptions) => {
      /** @type {Pairs} */
      const options = [["include", "cost,edges"], ...sizeOptions];
      const call = { route: source.route, body, options };
      // A model that is just within the daemon's limits is better shown flat than not at all.
      const reply = await send({ ...call, options: [...options, ["depth", WHOLE_DEPTH]] }).catch((error) =>
        isRefusal(error, 413) ? send(call) : Promise.reject(error),
      );
      return resultOf(reply, signal);
    };

    // Once the model itself has been read, a 400 is about the fields, and the model stays on show.
    /** @type {Answer["refusals"]} */
    const refusals = {};
    /** @template T @param {"sizes" | "shapes"} fields @param {T | undefined} fallback @returns {(error: unknown) => T} */
    const blame = (fields, fallback) => (error) => {
      if (!fallback || !isRefusal(error, 400)) throw error;
      refusals[fields] = error.message;
      return fallback;
    };

    const shapes = [...this.shapes];
    let last = this.#free?.source === source ? this.#free : undefined;
    // Shapes can come with the model, as in a link. Their fields must be there even if they are refused.
    if (!last && shapes.length > 0) last = this.#free = { source, shapes: [], result: await infer([]) };
    const free = (this.#free =
      last && JSON.stringify(last.shapes) === JSON.stringify(shapes)
        ? last
        : await infer(this.#sizeOptions(shapes, [])).then(
            (result) => ({ source, shapes, result }),
            blame("shapes", last),
          ));
    const bound = this.#bound();
    const result = bound.length > 0 ? await infer(this.#sizeOptions()).catch(blame("sizes", free.result)) : free.result;

    /** @type {Answer["ask"]} */
    const ask = async (options, sizes, ownSignal) => {
      const call = { route: source.route, body, options: [...options, ...this.#sizeOptions(free.shapes, [...sizes])] };
      return resultOf(await postWithToken(call, ownSignal, () => {}), ownSignal);
    };
    return { source, free: free.result, result, refusals, sizes: new Map(refusals.sizes ? [] : bound), ask };
  }
}

/** @param {Call} call @param {AbortSignal} signal @param {(text: string) => void} onProgress */
async function postWithToken(call, signal, onProgress) {
  for (;;) {
    try {
      return await post(call, { token: storedToken(), signal, onProgress });
    } catch (error) {
      if (!(isRefusal(error, 401) && (await askForToken()))) throw error;
    }
  }
}
