// The views of an answer, and the selection that they share.
import { byId } from "../dom.js";
import { networkOfBlocks } from "../model/blocks.js";
import { Figures } from "../model/figures.js";
import { networkOfGraph } from "../model/graph.js";
import { flatten, identityOf, Network } from "../model/network.js";
import { outlineOf } from "../model/outline.js";
import { showDetails } from "./details.js";
import { Drawing } from "./drawing.js";
import { Fields } from "./fields.js";
import { FilePanel } from "./file-panel.js";
import { MemoryPanel } from "./memory.js";
import { faultOfSize, showSizes } from "./sizes.js";
import { Table } from "./table.js";
import { showTotals } from "./totals.js";
import { showInputShapes } from "./upload.js";

/** @typedef {import("../model/network.js").Item} Item */

export class Results {
  network = new Network();
  #figures = new Figures();
  /** What the user last selected. The page goes back to it once an error has passed. @type {string | undefined} */
  #chosen;
  /** The selection, if it is an error. @type {string | undefined} */
  #failed;
  /** @type {import("../source.js").Source | undefined} */
  #source;
  #drawing = new Drawing((item) => this.select(item));
  #table = new Table((item) => this.select(item));
  #sizeFields;
  #shapeFields;
  #filePanel;
  #memoryPanel;
  #onSelect;

  /**
   * @param {import("../session.js").Session} session
   * @param {(item: Item | undefined, byUser: boolean) => void} onSelect
   */
  constructor(session, onSelect) {
    this.#sizeFields = new Fields(byId("symbols"), session.sizes, () => session.refresh(), faultOfSize);
    this.#shapeFields = new Fields(byId("upload-inputs"), session.shapes, () => session.refresh());
    this.#filePanel = new FilePanel(session);
    this.#memoryPanel = new MemoryPanel(session, {
      onSelect: (item) => this.select(item),
      onRows: (rows) => {
        this.#figures.setPeak(rows);
        this.#table.update();
      },
    });
    this.#onSelect = onSelect;
  }

  /** Empties the views, before another model opens. */
  reset() {
    this.network = new Network();
    this.#figures = new Figures();
    this.#chosen = this.#failed = this.#source = undefined;
    for (const view of [
      this.#drawing,
      this.#table,
      this.#sizeFields,
      this.#shapeFields,
      this.#filePanel,
      this.#memoryPanel,
    ])
      view.reset();
    byId("constraints").replaceChildren();
    showDetails(this.network, this.#figures, undefined, (item) => this.select(item));
    showTotals(undefined, this.#figures);
  }

  /** @param {import("../session.js").Answer} answer */
  show(answer) {
    const { source, free, result, refusals } = answer;
    const network = (this.network = result.blocks ? networkOfBlocks(result) : networkOfGraph(result));
    network.root = outlineOf(network, result);
    network.markFindings(result);
    this.#figures = new Figures(result);
    for (const view of [this.#drawing, this.#table]) view.load(network, this.#figures);
    showSizes(this.#sizeFields, free, refusals.sizes);
    showInputShapes(this.#shapeFields, typeof source.body === "string" ? [] : (free.inputs ?? []), refusals.shapes);
    this.#filePanel.show(answer);
    showTotals(result, this.#figures);
    this.#memoryPanel.show({ answer, network, figures: this.#figures });

    // An edit that breaks the model leads to its error. Sizes that do so are often only on the way to others, as 11 is
    // to 116, so they leave the user's selection alone.
    const items = flatten(network.root);
    const [chosen, failed] = [this.#chosen, this.#failed].map((identity) =>
      items.find((item) => identityOf(item) === identity),
    );
    const error = failed?.error ? failed : network.items.find((item) => item.error);
    const isEdit = source !== this.#source;
    this.#source = source;
    this.select(isEdit || failed?.error ? (error ?? chosen) : (chosen ?? error), false);
  }

  /** @param {Item | undefined} item @param {boolean} [byUser] */
  select(item, byUser = true) {
    const { network } = this;
    if (byUser) this.#chosen = item && identityOf(item);
    this.#failed = item?.error && identityOf(item);
    // An error's trails stay marked while the user walks along them.
    const failed = item?.error
      ? item
      : network.items.find(({ error }) => error && item && network.trails(error).flat().includes(item));
    this.#drawing.select(item, network.trails(failed?.error), byUser);
    this.#table.select(item, byUser);
    showDetails(network, this.#figures, item, (other) => this.select(other));
    this.#onSelect(item, byUser);
  }
}
