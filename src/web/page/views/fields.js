// A list of named fields that outlive each answer, so that the one being typed in keeps its focus.
import { html, setChildren } from "../dom.js";

const MOST_FIELDS = 200;

export class Fields {
  /** @type {Map<string, {input: HTMLInputElement, note: HTMLElement}>} */
  #fields = new Map();

  /**
   * @param {HTMLElement} parent
   * @param {Map<string, string>} values Is kept up to date; an empty field has no entry.
   * @param {() => void} onChange
   */
  constructor(parent, values, onChange) {
    this.parent = parent;
    this.values = values;
    this.onChange = onChange;
  }

  reset() {
    this.values.clear();
    this.show([]);
  }

  /** @param {{name: string, note: string, attributes: Record<string, string | number>}[]} all */
  show(all) {
    const entries = all.slice(0, MOST_FIELDS);
    const names = entries.map(({ name }) => name);
    if (JSON.stringify(names) !== JSON.stringify([...this.#fields.keys()])) {
      this.#fields.clear();
      setChildren(
        this.parent,
        names.map((name, index) => this.#add(name, `${this.parent.id}-${index}`)),
      );
    }
    for (const { name, note, attributes } of entries) {
      const field = this.#fields.get(name);
      if (!field) continue;
      field.note.textContent = note;
      for (const [key, value] of Object.entries(attributes)) field.input.setAttribute(key, String(value));
    }
  }

  /** @param {string} name @param {string} id */
  #add(name, id) {
    const input = html("input", { id, spellcheck: "false", autocomplete: "off", "aria-describedby": `${id}-note` });
    const note = html("span", { id: `${id}-note`, class: "valid" });
    input.value = this.values.get(name) ?? "";
    input.addEventListener("input", () => {
      const value = input.value.trim();
      if (value) this.values.set(name, value);
      else this.values.delete(name);
      this.onChange();
    });
    this.#fields.set(name, { input, note });
    return html("div", { class: "field" }, html("label", { for: id }, name), input, note);
  }
}
