// A list of named fields that outlive each answer, so that the one being typed in keeps its focus.
import { html, setChildren } from "../dom.js";

const MOST_FIELDS = 200;

/** @typedef {{name: string, label?: string, note: string, attributes: Record<string, string | number>}} Field */

export class Fields {
  /** @type {Map<string, {label: HTMLElement, input: HTMLInputElement, note: HTMLElement}>} */
  #fields = new Map();
  #refusal = html("p", { class: "refusal", role: "alert" });

  /**
   * @param {HTMLElement} parent
   * @param {Map<string, string>} values Is kept up to date; an empty or faulty field has no entry.
   * @param {() => void} onChange
   * @param {(input: HTMLInputElement) => string} [faultOf] What is wrong with a field's text, if anything.
   */
  constructor(parent, values, onChange, faultOf = () => "") {
    this.parent = parent;
    this.values = values;
    this.onChange = onChange;
    this.faultOf = faultOf;
  }

  reset() {
    this.values.clear();
    this.show([]);
  }

  /** @param {Field[]} all @param {string} [refusal] Why the daemon would not take them. It goes under the last one typed in. */
  show(all, refusal = "") {
    const entries = all.slice(0, MOST_FIELDS);
    const names = entries.map(({ name }) => name);
    if (JSON.stringify(names) !== JSON.stringify([...this.#fields.keys()])) {
      this.#fields.clear();
      setChildren(
        this.parent,
        names.map((name, index) => this.#add(name, `${this.parent.id}-${index}`)),
      );
      this.parent.lastElementChild?.append(this.#refusal);
    }
    for (const { name, label = name, note, attributes } of entries) {
      const field = this.#fields.get(name);
      if (!field) continue;
      field.label.textContent = label;
      field.note.textContent = note;
      for (const [key, value] of Object.entries(attributes)) field.input.setAttribute(key, String(value));
    }
    this.#refusal.textContent = refusal && `Not applied. ${refusal}`;
  }

  /** @param {string} name @param {string} id */
  #add(name, id) {
    const input = html("input", { id, spellcheck: "false", autocomplete: "off", "aria-describedby": `${id}-note` });
    const label = html("label", { for: id });
    const note = html("span", { id: `${id}-note`, class: "valid" });
    const fault = html("p", { class: "refusal", role: "alert" });
    input.value = this.values.get(name) ?? "";
    input.addEventListener("input", () => {
      const value = input.value.trim();
      fault.textContent = this.faultOf(input);
      if (value && !fault.textContent) this.values.set(name, value);
      else this.values.delete(name);
      fault.after(this.#refusal);
      this.onChange();
    });
    this.#fields.set(name, { label, input, note });
    return html("div", { class: "field" }, label, input, note, fault);
  }
}
