// The searchable table. Only the rows in view exist, so its length costs nothing.
import { byId, fieldById, html, setChildren } from "../dom.js";
import { plural, shapeText } from "../format.js";
import { labelOf } from "../model/network.js";

/** @typedef {import("../model/network.js").Item} Item */

const ROW_HEIGHT = 26;
const SPARE_ROWS = 6;

/** @param {Item} item */
function cellsOf(item) {
  if (item.status !== "ok") return [labelOf(item), item.op, item.status, ""];
  const types = new Set(item.outputs.map((tensor) => tensor?.dtype).filter(Boolean));
  return [labelOf(item), item.op, item.outputs.map(shapeText).join("  "), [...types].join(" ")];
}

export class Table {
  #frame = byId("table");
  #body = byId("table-rows");
  #search = fieldById("search");
  /** @type {Item[]} */
  #items = [];
  /** @type {Item[]} */
  #rows = [];
  /** Built at the first search. @type {string[] | undefined} */
  #texts;
  /** @type {Item | undefined} */
  #selected;

  /** @param {(item: Item) => void} onSelect */
  constructor(onSelect) {
    const selectRow = (/** @type {number} */ index) => {
      const item = this.#rows[Math.min(Math.max(index, 0), this.#rows.length - 1)];
      if (item) onSelect(item);
    };
    this.#frame.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#frame);
    this.#body.addEventListener("click", (event) => {
      selectRow(Math.floor((event.clientY - this.#body.getBoundingClientRect().top) / ROW_HEIGHT));
    });
    this.#frame.addEventListener("keydown", (event) => {
      const page = Math.floor(this.#frame.clientHeight / ROW_HEIGHT) - 1;
      const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
      const move = new Map(Object.entries(moves)).get(event.key);
      if (move === undefined) return;
      event.preventDefault();
      selectRow(this.#selectedRow() + move);
    });
    this.#search.addEventListener("input", () => {
      this.#frame.scrollTop = 0;
      this.#filter();
    });
    this.#search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      selectRow(0);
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
    this.show([]);
  }

  /** @param {Item[]} items */
  show(items) {
    this.#items = items;
    this.#texts = undefined;
    this.#filter();
  }

  /** @param {Item | undefined} item */
  select(item) {
    this.#selected = item;
    const top = this.#selectedRow() * ROW_HEIGHT;
    // The heading takes one row of the view.
    const least = top + 2 * ROW_HEIGHT - this.#frame.clientHeight;
    const nearest = Math.min(Math.max(this.#frame.scrollTop, least), top);
    const isFar = Math.abs(nearest - this.#frame.scrollTop) > ROW_HEIGHT;
    if (top >= 0) this.#frame.scrollTop = isFar ? ROW_HEIGHT * Math.round((least + top) / 2 / ROW_HEIGHT) : nearest;
    this.#draw();
  }

  #selectedRow() {
    return this.#selected ? this.#rows.indexOf(this.#selected) : -1;
  }

  #filter() {
    const words = this.#search.value.toLowerCase().split(/\s+/).filter(Boolean);
    this.#rows = this.#items;
    if (words.length > 0) {
      const texts = (this.#texts ??= this.#items.map((item) =>
        [...cellsOf(item), ...item.outputs.map((tensor) => tensor?.name)].join(" ").toLowerCase(),
      ));
      this.#rows = this.#items.filter((_, index) => words.every((word) => texts[index].includes(word)));
    }
    const total = plural(this.#items.length, "row");
    byId("table-count").textContent =
      words.length > 0 ? `${this.#rows.length.toLocaleString("en")} of ${total}` : total;
    this.#frame.ariaRowCount = String(this.#rows.length + 1);
    this.#body.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#draw();
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.#frame.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const visible = this.#rows.slice(first, first + Math.ceil(this.#frame.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    this.#frame.removeAttribute("aria-activedescendant");
    setChildren(
      this.#body,
      visible.map((item, offset) => this.#drawRow(item, first + offset)),
    );
  }

  /** @param {Item} item @param {number} index */
  #drawRow(item, index) {
    const id = `row-${index}`;
    const isSelected = item === this.#selected;
    const row = html(
      "div",
      {
        id,
        class: `row ${item.kind} ${item.status}`,
        role: "row",
        "aria-rowindex": index + 2,
        "aria-selected": `${isSelected}`,
      },
      ...cellsOf(item).map((text) => html("span", { role: "gridcell", title: text }, text)),
    );
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.style.setProperty("--depth", String(item.depth));
    if (isSelected) this.#frame.setAttribute("aria-activedescendant", id);
    return row;
  }
}
