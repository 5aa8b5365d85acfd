// What the text means at the cursor.
import { entriesOf } from "../vocabulary.js";
import { domainOf, NAMING_KEY, placeAt } from "./cursor.js";
import { describeKey, kindOf, schemasOf } from "./schema.js";
import { childOf } from "./syntax.js";

/** The layer or op around an offset. @param {string} text @param {number} offset */
export async function entryAt(text, offset) {
  const place = await placeAt(text, offset);
  if (!place) return undefined;
  for (const object of place.containers.toReversed()) {
    const schemas = schemasOf(place.whole, object);
    const kind = kindOf(place.whole, schemas);
    if (!kind) continue;
    // The schema knows a layer's other spellings, such as torch.nn.Linear.
    const name = schemas.find((schema) => schema["x-family"])?.title ?? childOf(object, NAMING_KEY[kind])?.text;
    return (await entriesOf(kind)).find(
      (entry) => [entry.name, ...(entry.aliases ?? [])].includes(name) && (entry.domain ?? "") === domainOf(object),
    );
  }
}

/** What the field at an offset is for, or else the layer or op that it is in. @param {string} text @param {number} offset */
export async function explain(text, offset) {
  const place = await placeAt(text, offset);
  if (!place) return undefined;
  const { whole, container, keyed, scalar } = place;
  const { key, parent } = container.kind === "array" ? container : (keyed ?? scalar ?? {});
  const isField = key && parent && !Object.values(NAMING_KEY).includes(key.text);
  const description = isField && describeKey(whole, schemasOf(whole, parent), key.text);
  if (description) return { name: key.text, description };
  const entry = await entryAt(text, offset);
  return entry && { name: entry.name, description: entry.summary };
}
