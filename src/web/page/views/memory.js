// The panel for peak memory: its parts, the settings of a training step, and the largest sizes that fit.
import { byId, fieldById, html, link, setChildren } from "../dom.js";
import { bytesText, countText, shorten, sizesText } from "../format.js";
import { labelOf } from "../model/network.js";
import { findPeak } from "../peak.js";
import { formulaView } from "./facts.js";

/**
 * @typedef {import("../peak.js").Peak} Peak
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {object} Subject
 * @property {import("../session.js").Answer} answer
 * @property {import("../model/network.js").Network} network
 * @property {import("../model/figures.js").Figures} figures
 */

const PHASES = { forward: "the forward pass", backward: "the backward pass", optimizer: "the optimiser's step" };
const PART_TITLES = new Map([["optimizer", "optimiser state"]]);

export class MemoryPanel {
  #panel = /** @type {HTMLDetailsElement} */ (byId("memory-panel"));
  /** @type {Subject | undefined} */
  #subject;
  #controller = new AbortController();
  #session;
  #listener;

  /**
   * @param {import("../session.js").Session} session
   * @param {{onSelect: (item: Item) => void, onRows: (rows: import("../api.js").Row[]) => void}} listener
   */
  constructor(session, listener) {
    this.#session = session;
    this.#listener = listener;
    this.#panel.addEventListener("toggle", () => this.#ask());
    byId("memory-settings").addEventListener("input", () => this.#ask());
  }

  reset() {
    this.#subject = undefined;
    this.#ask();
  }

  /** @param {Subject} subject */
  show(subject) {
    this.#subject = subject;
    this.#ask();
  }

  async #ask() {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    const subject = this.#subject;
    const room = fieldById("memory-fit").valueAsNumber;
    /** @type {import("../session.js").Pairs} */
    const all = [
      ["train", fieldById("memory-train").value],
      ["amp", fieldById("memory-amp").value],
      ["fit", room > 0 ? `${Math.ceil(room * 2 ** 30)}` : ""],
    ];
    const settings = (this.#session.memorySettings = all.filter(([, value]) => value));
    if (!subject?.answer.result.ok)
      return this.#showNothing(subject ? "It is known once the model has no errors." : "");

    const { answer, figures } = subject;
    const question = {
      settings,
      chosen: answer.sizes,
      typical: figures.sizes,
      free: answer.free,
      inFull: this.#panel.open,
    };
    this.#panel.ariaBusy = "true";
    try {
      const peak = await findPeak((options, sizes) => answer.ask(options, sizes, signal), question);
      if (peak && peak.memory.peak !== null) this.#showPeak(peak, subject);
      else this.#showNothing(`It cannot be told. ${peak?.memory.reason ?? ""}`);
    } catch (error) {
      if (!signal.aborted) this.#showNothing(`It cannot be told. ${/** @type {Error} */ (error).message}`);
    }
  }

  /** @param {string} reason */
  #showNothing(reason) {
    Object.assign(byId("peak"), { textContent: "–", className: "" });
    for (const id of ["peak-note", "peak-bar"]) byId(id).replaceChildren();
    setChildren(byId("memory"), [html("p", { class: "note" }, reason)]);
    this.#listener.onRows([]);
    this.#panel.ariaBusy = "false";
  }

  /** @param {Peak} peak @param {Subject} subject */
  #showPeak({ memory, rows, formula, fits, limits }, { network, figures }) {
    const total = memory.peak ?? 0;
    const text = Number.isNaN(Number(total)) ? "" : bytesText(total);
    Object.assign(byId("peak"), { textContent: text || "a formula", className: fits ? "" : "too-large" });
    const sizes = figures.sizes.size > 0 ? `at ${sizesText(figures.sizes)}` : "";
    byId("peak-note").textContent = `${fieldById("memory-train").value ? "Training" : "Inference"} ${sizes}`;
    const parts = Object.entries(memory.parts).flatMap(([name, size]) =>
      Number(size) > 0 ? [{ name, size: Number(size) }] : [],
    );
    setChildren(
      byId("peak-bar"),
      parts.map(({ name, size }) => {
        const piece = html("span", {
          class: `of-${name}`,
          title: `${PART_TITLES.get(name) ?? name}: ${bytesText(size)}`,
        });
        piece.style.flexGrow = String(size);
        return piece;
      }),
    );

    const item = memory.node ? network.named.get(memory.node) : undefined;
    const shown = text ? formula : total;
    setChildren(byId("memory"), [
      !fits && html("p", { class: "refusal" }, "It does not fit at these sizes."),
      limits.length > 0 && html("ul", { id: "limits" }, ...limits.map(limitView)),
      html(
        "dl",
        { class: "facts" },
        ...parts.map(({ name, size }) =>
          html(
            "div",
            {},
            html("dt", { class: `of-${name}` }, PART_TITLES.get(name) ?? name),
            html("dd", {}, bytesText(size)),
          ),
        ),
        typeof shown === "string" &&
          html("div", {}, html("dt", {}, "a bound for any size, in bytes"), formulaView(shown)),
      ),
      html(
        "p",
        { class: "note" },
        `An estimate for PyTorch on one GPU${sizes && `, ${sizes}`}. `,
        memory.phase && `The peak is in ${PHASES[memory.phase]}${item ? ", at " : "."}`,
        item && link(shorten(labelOf(item), 40), () => this.#listener.onSelect(item)),
      ),
    ]);
    this.#listener.onRows(rows);
    this.#panel.ariaBusy = "false";
  }
}

/** @param {Peak["limits"][number]} limit */
function limitView({ name, most, isOwnLimit }) {
  const verdict = most === 0 ? "no size fits" : isOwnLimit ? "every valid size fits" : `up to ${countText(most)} fits`;
  return html("li", { class: most === 0 ? "too-large" : "" }, html("code", {}, name), `: ${verdict}`);
}
