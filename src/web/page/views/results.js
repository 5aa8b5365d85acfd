// The views of an answer, and the selection that they share.
import { byId } from "../dom.js";
import { networkOfBlocks } from "../model/blocks.js";
import { networkOfGraph } from "../model/graph.js";
import { Network } from "../model/network.js";
import { showDetails } from "./details.js";
import { Drawing } from "./drawing.js";
import { Fields } from "./fields.js";
import { showSizes } from "./sizes.js";
import { Table } from "./table.js";
import { showTotals } from "./totals.js";
import { showInputShapes } from "./upload.js";

/** @typedef {import("../model/network.js").Item} Item */

export class Results {
  network = new Network();
  /** @type {Item | undefined} */
  #selected;
  #drawing = new Drawing((item) => this.select(item));
  #table = new Table((item) => this.select(item));
  #sizeFields;
  #shapeFields;
  #onSelect;

  /**
   * @param {import("../session.js").Session} session
   * @param {(item: Item | undefined, byUser: boolean) => void} onSelect
   */
  constructor(session, onSelect) {
    this.#sizeFields = new Fields(byId("symbols"), session.sizes, () => session.refresh());
    this.#shapeFields = new Fields(byId("upload-inputs"), session.shapes, () => session.refresh());
    this.#onSelect = onSelect;
  }

  /** Empties the views, before another model opens. */
  reset() {
    this.network = new Network();
    this.#selected = undefined;
    for (const view of [this.#drawing, this.#table, this.#sizeFields, this.#shapeFields]) view.reset();
    byId("constraints").replaceChildren();
    showDetails(this.network, undefined, (item) => this.select(item));
    showTotals(undefined);
  }

  /** @param {import("../session.js").Answer} answer */
  show({ source, free, result }) {
    const network = (this.network =
      source.route === "block" ? networkOfBlocks(result, source.tree) : networkOfGraph(result));
    for (const error of result.errors) {
      const item = network.named.get(error.node);
      if (item?.status === "error") item.error = error;
    }
    this.#table.show(network.items);
    showSizes(this.#sizeFields, free);
    showInputShapes(this.#shapeFields, typeof source.body === "string" ? [] : (free.inputs ?? []));
    showTotals(result);

    const kept = network.items.find(({ kind, name }) => kind === this.#selected?.kind && name === this.#selected.name);
    this.select(kept?.error ? kept : (network.items.find((item) => item.error) ?? kept), false);
  }

  /** @param {Item | undefined} item @param {boolean} [byUser] */
  select(item, byUser = true) {
    const { network } = this;
    this.#selected = item;
    // An error's trails stay marked while the user walks along them.
    const failed = item?.error
      ? item
      : network.items.find(({ error }) => item && network.trails(error).flat().includes(item));
    this.#drawing.show(network, item, network.trails(failed?.error));
    this.#table.select(item);
    showDetails(network, item, (other) => this.select(other));
    this.#onSelect(item, byUser);
  }
}
