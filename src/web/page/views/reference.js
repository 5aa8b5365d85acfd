// The list of layers and ops, each with its options, ready to be put in the model.
import { byId, dialogById, fieldById, html, prose, setChildren } from "../dom.js";
import { routeOfText } from "../source.js";
import { slotFor } from "../text/cursor.js";
import { entryAt } from "../text/help.js";
import { insertEntry } from "../text/patch.js";
import { printValue } from "../text/print.js";
import { childOf } from "../text/syntax.js";
import { entriesOf, rankOf, templateOf } from "../vocabulary.js";

/** @typedef {import("../vocabulary.js").Entry} Entry */

const FORMATS = {
  layer: 'A model of layers is `{"inputs": [SHAPE], "block": LAYER}`. A container, such as `sequential`, holds more.',
  op: 'A model of ops is `{"inputs": {NAME: SHAPE}, "nodes": [OP]}`. Each op reads inputs, `constants` and other ops by name.',
};

/** @param {import("../vocabulary.js").Option} option */
function optionView({ name, type, required, summary, default: fallback, choices, words, aliases }) {
  const values = choices ?? words;
  const sentences = [
    summary,
    values && `${choices ? "One of" : "Or one of"} \`${values.join("`, `")}\``,
    fallback && `Default: ${fallback}`,
    aliases?.length && `Also called \`${aliases.join("`, `")}\``,
  ].filter(Boolean);
  return html(
    "div",
    {},
    html("dt", {}, html("code", { class: "label" }, name), required && html("span", { class: "tag" }, "required")),
    html(
      "dd",
      {},
      html("span", { class: "note" }, `${type.replaceAll("_", " ")}. `),
      ...prose(sentences.map((text) => `${text}.`).join(" ")),
    ),
  );
}

/** @param {Entry} entry */
function entryView(entry) {
  const { name, family, summary, ports, inputs, parameters, options } = entry;
  const portNames = ports.map(
    (port) => `\`${port.name}\`${port.variadic ? " (any number)" : port.optional ? " (optional)" : ""}`,
  );
  /** @param {string} title @param {string | undefined} text */
  const section = (title, text) => (text ? [html("h4", {}, title), html("p", {}, ...prose(text))] : []);
  const shown = options.filter((option) => !option.ignored);
  return [
    html("h3", {}, name),
    html("p", { class: "note" }, family),
    html("p", {}, ...prose(summary)),
    html("pre", {}, printValue(templateOf(entry))),
    ...section("Inputs", inputs ?? portNames.join(", ")),
    ...section("Parameters", parameters),
    shown.length > 0 && html("h4", {}, entry.kind === "op" ? "Attributes" : "Options"),
    html("dl", {}, ...shown.map(optionView)),
  ];
}

/** Those whose names match come before those that only speak of it. @param {Entry[]} entries @param {string} query */
function search(entries, query) {
  const words = query.split(/\s+/);
  const rank = (/** @type {Entry} */ { name }) => words.reduce((sum, word) => sum + rankOf(name, word), 0);
  /** @param {Entry} entry */
  const matches = ({ name, aliases = [], family, summary }) =>
    words.every((word) => [name, ...aliases, family, summary].join(" ").toLowerCase().includes(word.toLowerCase()));
  return entries.filter(matches).sort((one, other) => rank(one) - rank(other));
}

/** An op gets a name of its own, and reads the node before it. @param {Entry} entry @param {import("../text/syntax.js").Value} list @param {number} index */
function wiredTemplate(entry, { children }, index) {
  const template = templateOf(entry);
  if (entry.kind === "layer") return template;
  const names = children.map((node) => childOf(node, "name")?.text);
  const stem = entry.name.toLowerCase();
  let name = stem;
  for (let count = 2; names.includes(name); count++) name = stem + count;
  if (template.inputs.length > 0) template.inputs[0] = names[index - 1] ?? template.inputs[0];
  return { name, ...template };
}

export class Reference {
  #dialog = dialogById("reference");
  #kind = fieldById("reference-kind");
  #query = fieldById("reference-search");
  #list = /** @type {HTMLSelectElement} */ (byId("reference-list"));
  #insert = fieldById("reference-insert");
  /** Those in the list. @type {Entry[]} */
  #entries = [];
  /** @type {Awaited<ReturnType<typeof slotFor>>} */
  #slot;
  #editor;

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    byId("reference-open").addEventListener("click", () => this.#open());
    this.#kind.addEventListener("change", () => this.#fill());
    this.#query.addEventListener("input", () => this.#fill());
    this.#query.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.#select(Math.max(0, Math.min(this.#entries.length - 1, this.#list.selectedIndex + step)));
    });
    this.#list.addEventListener("change", () => this.#select(this.#list.selectedIndex));
    this.#insert.addEventListener("click", (event) => {
      event.preventDefault();
      this.#dialog.close();
      this.#put(this.#entries[this.#list.selectedIndex]);
    });
  }

  /** It opens at the layer or op that the cursor is in. */
  async #open() {
    const { text, offset } = this.#editor;
    const current = await entryAt(text, offset).catch(() => undefined);
    this.#kind.value = current?.kind ?? (text && routeOfText(text) === "infer" ? "op" : "layer");
    this.#query.value = "";
    await this.#fill();
    this.#dialog.showModal();
    if (current) this.#select(this.#entries.indexOf(current));
  }

  async #fill() {
    const kind = /** @type {import("../vocabulary.js").Kind} */ (this.#kind.value);
    const { text, offset } = this.#editor;
    const found = await Promise.all([entriesOf(kind), slotFor(text, offset, kind)]).catch((error) =>
      String(error.message),
    );
    if (kind !== this.#kind.value) return;
    const [entries, slot] = typeof found === "string" ? [[]] : found;
    const query = this.#query.value.trim();
    this.#entries = query ? search(entries, query) : entries;
    this.#slot = slot;

    /** @type {HTMLOptGroupElement[]} */
    const groups = [];
    for (const { name, family } of this.#entries) {
      if (groups.at(-1)?.label !== family) groups.push(html("optgroup", { label: family }));
      groups.at(-1)?.append(html("option", {}, name));
    }
    setChildren(this.#list, groups);
    setChildren(byId("reference-format"), prose(FORMATS[kind]));
    byId("reference-note").textContent = slot ? "" : `The open model has no list that takes ${kind}s.`;
    this.#select(0, typeof found === "string" ? found : "Nothing matches.");
  }

  /** @param {number} index @param {string} [otherwise] */
  #select(index, otherwise = "") {
    const entry = this.#entries[index];
    this.#list.selectedIndex = index;
    this.#insert.disabled = !entry || !this.#slot;
    setChildren(byId("reference-entry"), entry ? entryView(entry) : [html("p", { class: "note" }, otherwise)]);
  }

  /** @param {Entry} entry */
  #put(entry) {
    if (!this.#slot) return;
    const { list, index } = this.#slot;
    const json = printValue(wiredTemplate(entry, list, index));
    const text = insertEntry(this.#editor.text, list, index, json);
    this.#editor.change(text);
    this.#editor.moveTo(text.indexOf(json, list.children[index - 1]?.end ?? list.start) + json.length - 1);
  }
}
