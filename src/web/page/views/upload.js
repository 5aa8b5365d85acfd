// Stands in for the editor when the model is a file that cannot be edited, or is not at hand.
import { byId } from "../dom.js";
import { bytesText } from "../format.js";

/** @param {import("../work/work.js").Work} work */
export function showUpload({ name, body, absence }) {
  byId("upload").hidden = !(body instanceof File || absence);
  byId("upload").classList.toggle("absent", Boolean(absence));
  byId("upload-name").textContent = name;
  byId("upload-absence").textContent = absence;
  byId("upload-size").textContent = body instanceof File ? bytesText(body.size) : "";
}

/** A field for each input's shape. @param {import("./fields.js").Fields} fields @param {import("../api.js").Tensor[]} inputs
 * @param {string | undefined} refusal */
export function showInputShapes(fields, inputs, refusal) {
  fields.show(
    inputs.flatMap(({ name, dtype = "", shape }) =>
      name ? [{ name, note: dtype, attributes: { placeholder: shape?.join(", ") ?? "unknown rank" } }] : [],
    ),
    refusal,
  );
}
