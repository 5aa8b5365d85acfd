// The model as a table: an outline that opens and closes, or the items that a search finds. Only the rows in view
// exist, so its length costs nothing.
import { byId, fieldById, html, setChildren } from "../dom.js";
import { plural, sizesText } from "../format.js";
import { Figures } from "../model/figures.js";
import { Folding } from "../model/folding.js";
import { identityOf, isGroup, labelOf, Network } from "../model/network.js";
import { startsOpen } from "../model/opening.js";
import { search } from "../model/search.js";
import { figureCell, fullNameOf, nameNotes, nameView, outputCell, sharedEnds } from "./rows.js";

/** @typedef {import("../model/network.js").Item} Item @typedef {import("../model/figures.js").Measure} Measure */

const ROW_HEIGHT = 26;
const SPARE_ROWS = 6;
const ROOM = { room: 40, opensRuns: true };
/** @type {Measure[]} */
const MEASURES = ["parameters", "flops", "bytes", "peak"];

export class Table {
  #frame = byId("table");
  #body = byId("table-rows");
  #search = fieldById("search");
  #folding = new Folding();
  #network = new Network();
  #figures = new Figures();
  /** @type {{item: Item, depth: number}[]} */
  #rows = [];
  /** Only while searching. @type {ReturnType<typeof sharedEnds> | undefined} */
  #sharedEnds;
  /** The model's own order if there is none. @type {Measure | undefined} */
  #order;
  /** @type {Item | undefined} */
  #selected;
  /** Where the user was, before the page went to an error. @type {number | undefined} */
  #place;
  #onSelect;

  /** @param {(item: Item) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
    this.#frame.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#frame);
    this.#body.addEventListener("click", (event) => {
      const row = this.#rows[Math.floor((event.clientY - this.#body.getBoundingClientRect().top) / ROW_HEIGHT)];
      if (row) this.#toggle(row.item);
    });
    this.#frame.addEventListener("keydown", (event) => {
      if (event.target === this.#frame && this.#onKey(event)) event.preventDefault();
    });
    for (const measure of MEASURES) {
      byId(`sort-${measure}`).addEventListener("click", () =>
        this.#sortBy(this.#order === measure ? undefined : measure),
      );
    }
    this.#search.addEventListener("input", () => {
      this.#frame.scrollTop = 0;
      this.#list();
      if (!this.#sharedEnds) this.#scrollToSelection();
    });
    this.#search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#selectRow(0);
      this.#frame.focus();
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || /** @type {Element} */ (event.target).closest("input, textarea, .CodeMirror")) return;
      event.preventDefault();
      this.#search.select();
    });
  }

  reset() {
    this.#search.value = "";
    this.#folding.reset();
    this.#selected = this.#place = undefined;
    this.load(new Network(), new Figures());
    this.#sortBy(undefined);
  }

  /** It is listed at the next `select`. @param {Network} network @param {Figures} figures */
  load(network, figures) {
    this.#network = network;
    this.#figures = figures;
    this.#folding.adopt(network.root, startsOpen(network, figures, ROOM));
  }

  /** @param {Item | undefined} item @param {boolean} byUser */
  select(item, byUser) {
    const isNew = byUser || (item && identityOf(item)) !== (this.#selected && identityOf(this.#selected));
    if (byUser) this.#place = undefined;
    else if (item && !this.#selected) this.#place = this.#frame.scrollTop;
    this.#selected = item;
    this.#folding.reveal(item, byUser);
    this.#list();
    if (isNew && !item && this.#place !== undefined) this.#frame.scrollTop = this.#place;
    if (isNew) this.#scrollToSelection();
  }

  /** Call it when the figures have learnt or lost what each scope holds at the peak, which then has the last column. */
  update() {
    if (this.#order === "bytes" || this.#order === "peak") this.#order = this.#figures.hasPeak ? "peak" : "bytes";
    this.#frame.classList.toggle("at-peak", this.#figures.hasPeak);
    this.#list();
  }

  /** Selects an item, and opens or closes it if it is a group. @param {Item} item */
  #toggle(item) {
    if (this.#opens(item)) this.#folding.setOpen(item, !this.#folding.isOpen(item));
    this.#onSelect(item);
  }

  /** @param {Item} item */
  #opens(item) {
    return isGroup(item) && !this.#sharedEnds;
  }

  /** @param {KeyboardEvent} event @returns {boolean} Whether the key is one of the table's. */
  #onKey({ key }) {
    const index = this.#selectedRow();
    const page = Math.floor(this.#frame.clientHeight / ROW_HEIGHT) - 1;
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const move = new Map(Object.entries(moves)).get(key);
    if (move !== undefined) this.#selectRow(index + move);
    if (move !== undefined || index < 0) return move !== undefined;

    const { item, depth } = this.#rows[index];
    const isOpen = this.#opens(item) && this.#folding.isOpen(item);
    if (key === "Enter" || key === (isOpen ? "ArrowLeft" : "ArrowRight")) this.#toggle(item);
    else if (key === "ArrowRight") this.#selectRow(index + 1);
    else if (key !== "ArrowLeft") return false;
    else if (depth > 0) this.#selectRow(this.#rows.findLastIndex((row, at) => at < index && row.depth < depth));
    return true;
  }

  /** @param {Measure | undefined} order */
  #sortBy(order) {
    this.#order = order;
    this.#frame.scrollTop = 0;
    this.#list();
  }

  /** @param {number} index */
  #selectRow(index) {
    const row = this.#rows[Math.min(Math.max(index, 0), this.#rows.length - 1)];
    if (row) this.#onSelect(row.item);
  }

  /** In the outline, a run's row also stands for the repeat that it shows. */
  #selectedRow() {
    const run = !this.#sharedEnds && this.#selected?.parent?.kind === "run" && this.#selected.parent;
    return this.#rows.findIndex(({ item }) => item === (run || this.#selected));
  }

  #scrollToSelection() {
    const top = this.#selectedRow() * ROW_HEIGHT;
    // The heading takes one row of the view.
    const least = top + 2 * ROW_HEIGHT - this.#frame.clientHeight;
    const nearest = Math.min(Math.max(this.#frame.scrollTop, least), top);
    const isFar = Math.abs(nearest - this.#frame.scrollTop) > ROW_HEIGHT;
    if (top >= 0) this.#frame.scrollTop = isFar ? ROW_HEIGHT * Math.round((least + top) / 2 / ROW_HEIGHT) : nearest;
    this.#draw();
  }

  /** @param {Item[]} items @param {"own" | "total"} figure */
  #sorted(items, figure) {
    const order = this.#order;
    if (!order) return items;
    const weighed = items.map((item) => ({ item, weight: this.#figures[figure](item, order) || 0 }));
    return weighed.sort((a, b) => b.weight - a.weight).map(({ item }) => item);
  }

  /** @param {Item[]} items @param {number} depth @returns {{item: Item, depth: number}[]} */
  #outline(items, depth) {
    return this.#sorted(items, "total").flatMap((item) => [
      { item, depth },
      ...(this.#folding.isOpen(item) ? this.#outline(this.#folding.inside(item), depth + 1) : []),
    ]);
  }

  #list() {
    const { items, root } = this.#network;
    const found = this.#search.value.trim() ? search(items, this.#search.value) : undefined;
    this.#sharedEnds = found && sharedEnds(found.map(fullNameOf));
    this.#rows = found
      ? this.#sorted(found, "own").map((item) => ({ item, depth: 0 }))
      : this.#outline(root.children, 0);

    const { sizes } = this.#figures;
    byId("table-count").textContent = found
      ? `${found.length.toLocaleString("en")} of ${plural(items.length, "row")}`
      : "";
    const note = sizes.size > 0 ? `Figures at ${sizesText(sizes)}` : "";
    Object.assign(byId("table-sizes"), { textContent: note, title: note });
    for (const measure of MEASURES) {
      byId(`sort-${measure}`).parentElement?.setAttribute("aria-sort", measure === this.#order ? "descending" : "none");
    }
    this.#frame.classList.toggle("searching", Boolean(found));
    this.#frame.ariaRowCount = String(this.#rows.length + 1);
    this.#body.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#draw();
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.#frame.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const visible = this.#rows.slice(first, first + Math.ceil(this.#frame.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const selected = this.#selectedRow();
    if (selected >= first && selected < first + visible.length)
      this.#frame.setAttribute("aria-activedescendant", `row-${selected}`);
    else this.#frame.removeAttribute("aria-activedescendant");
    setChildren(
      this.#body,
      visible.map((row, offset) => this.#drawRow(row, first + offset, first + offset === selected)),
    );
  }

  /** @param {{item: Item, depth: number}} row @param {number} index @param {boolean} isSelected */
  #drawRow({ item, depth }, index, isSelected) {
    const ends = this.#sharedEnds;
    const name = ends ? fullNameOf(item) : item.label || labelOf(item);
    const isOpen = this.#opens(item) && this.#folding.isOpen(item);
    const repeat = isOpen && item.kind === "run" && this.#folding.repeatOf(item);
    const row = html(
      "div",
      {
        id: `row-${index}`,
        class: `row ${item.kind} ${item.status}${item.isWarned ? " warned" : ""}`,
        role: "row",
        "aria-rowindex": index + 2,
        "aria-level": depth + 1,
        "aria-selected": `${isSelected}`,
        ...(this.#opens(item) && { "aria-expanded": `${isOpen}` }),
      },
      html(
        "span",
        { role: "gridcell", class: "name", title: item.kind === "bundle" ? name : fullNameOf(item) },
        ...nameView(name, ends),
        ...nameNotes(item, name),
        repeat && repeat !== item.children[0] && html("span", { class: "op" }, repeat.label),
      ),
      outputCell(item),
      ...MEASURES.map((measure) => figureCell(item, measure, this.#figures, Boolean(ends))),
    );
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.style.setProperty("--depth", String(depth));
    return row;
  }
}
