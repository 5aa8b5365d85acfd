// Calls to the daemon. A web tool of your own needs little more than this file.

/**
 * @typedef {number | string} Size A number, or an expression over symbols.
 * @typedef {{name?: string, dtype?: string, shape?: Size[] | null, kind?: string, items?: Tensor[], item?: Tensor,
 *   bytes?: Size | null, trainable?: boolean}} Tensor
 * @typedef {"ok" | "error" | "skipped"} Status
 * @typedef {{status: Status, outputs?: Tensor[], caused_by?: string, flops?: Size | null}} Step
 * @typedef {Step & {name: string, op: string, inputs?: string[], captures?: string[], scope?: string,
 *   source?: string}} GraphNode
 * @typedef {Step & {path: string, type: string, inputs?: Tensor[], parameters?: Tensor[], pointer?: string,
 *   base?: string, input_names?: string[], output_names?: string[], reads?: string[], writes?: string[]}} Block
 * @typedef {{scope: string, op?: string, repeats: number, status: Status, outputs: Tensor[], parameters: Size | null,
 *   flops: Size | null, output_bytes?: Size | null, memory?: Size | null}} Row
 * @typedef {{peak: Size | null, node: string | null, phase?: "forward" | "backward" | "optimizer",
 *   parts: Record<string, Size | null>, reason?: string}} Memory
 * @typedef {{parameters: Size | null, scopes: Row[], members?: {scope: string, parent?: number, row: number}[],
 *   steps?: ({parameters: Size | null, member?: number} | null)[]}} Summary
 * @typedef {{node: string, pointer?: string, code: string, message: string, hint?: string, origins?: string[],
 *   trails?: string[][], field?: string, fix?: import("./text/patch.js").Operation[]}} Finding
 * @typedef {{min?: Size, max?: Size, multiple_of?: Size, assumed?: string[], tied_to?: string[]}} SymbolRange
 * @typedef {{ok: boolean, nodes?: GraphNode[], blocks?: Block[], inputs?: Tensor[], outputs?: Tensor[],
 *   constants?: Tensor[], errors: Finding[], warnings?: Finding[], constraints: {node: string, expr: string}[],
 *   assumptions?: {node: string, expr: string}[], symbols?: Record<string, SymbolRange>,
 *   summary?: Summary, memory?: Memory, parameter_count?: Size | null,
 *   frozen_parameter_count?: Size | null, totals?: Record<string, Size | null>}} Result
 * @typedef {{title?: string, detail: string, line?: number, column?: number, pointer?: string}} Problem
 * @typedef {{route: "infer" | "block", body: string | Blob, options: [string, string][]}} Call
 * @typedef {{token: string | null, signal: AbortSignal, onProgress: (text: string) => void}} Controls
 * @typedef {{status: 200 | 422, body: Blob}} Reply
 */

/** With no byte sent or received for this long, a call is given up. */
const LONGEST_SILENCE_S = 30;
const MOST_TRIES = 3;
/** For `depth=`: deeper than any model's scopes. */
export const WHOLE_DEPTH = "100";

/** The daemon could not read the request, or refused it. A model with errors is a Result, not this. */
export class Refusal extends Error {
  /** @param {number} status @param {Problem} problem */
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
  }
}

/**
 * The call's address. It is relative to the page, which so works under any prefix of a proxy.
 * @param {Call} call
 */
export function urlOf({ route, options }) {
  const url = new URL(route, location.href);
  const escape = (/** @type {string} */ text) => encodeURIComponent(text).replace(/%(2C|3A|3D)/g, decodeURIComponent);
  url.search = options.map(([name, value]) => `${name}=${escape(value)}`).join("&");
  return url.href;
}

/**
 * Sizes are int64, so those that a double would round are kept as text.
 * @param {string} text
 */
function parseExactly(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  return JSON.parse(text, keepDigits);
}

/** @param {Reply} reply @param {AbortSignal} signal @returns {Promise<Result>} */
export async function resultOf(reply, signal) {
  const text = await reply.body.text();
  signal.throwIfAborted();
  return parseExactly(text);
}

/**
 * Not `fetch`, which cannot tell how far an upload has come.
 * @param {Call} call @param {Controls} controls
 * @returns {Promise<XMLHttpRequest>}
 */
function exchange(call, { token, signal, onProgress }) {
  const request = new XMLHttpRequest();
  let silence = 0;
  const abort = () => request.abort();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    /** @param {string} text */
    const advance = (text) => {
      onProgress(text);
      clearTimeout(silence);
      silence = setTimeout(() => {
        reject(new Error(`The daemon has been silent for ${LONGEST_SILENCE_S} seconds.`));
        abort();
      }, LONGEST_SILENCE_S * 1000);
    };
    request.upload.onprogress = ({ loaded, total }) =>
      advance(loaded < total ? `Uploading ${Math.floor((100 * loaded) / total)}%` : "Checking…");
    request.onprogress = () => advance("Receiving…");
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error("The daemon cannot be reached. Is it still running?"));
    request.onabort = () => reject(signal.reason ?? new Error("The request was stopped."));
    signal.addEventListener("abort", abort);
    request.open("POST", urlOf(call));
    request.responseType = "blob";
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.send(call.body);
    advance("Checking…");
  }).finally(() => {
    clearTimeout(silence);
    signal.removeEventListener("abort", abort);
  });
}

/**
 * A daemon that is full is asked again, when it says to.
 * @param {Call} call @param {Controls} controls
 * @returns {Promise<Reply>}
 */
export async function post(call, controls) {
  for (let tries = 1; ; tries++) {
    const request = await exchange(call, controls);
    const { status, response: body } = request;
    if (status === 200 || status === 422) return { status, body };
    const pause = Number(request.getResponseHeader("Retry-After"));
    if (status !== 503 || tries === MOST_TRIES || !(pause > 0 && pause < LONGEST_SILENCE_S)) {
      // A proxy's refusals are not JSON.
      const isProblem = request.getResponseHeader("Content-Type")?.includes("json");
      throw new Refusal(status, isProblem ? JSON.parse(await body.text()) : { detail: `HTTP ${status}` });
    }
    controls.onProgress("Waiting for the daemon…");
    await new Promise((resolve) => setTimeout(resolve, pause * 1000));
  }
}
