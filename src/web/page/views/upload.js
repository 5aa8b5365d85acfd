// Stands in for the editor when the model is a file that cannot be edited.
import { byId } from "../dom.js";
import { bytesText } from "../format.js";

/** @param {File | undefined} file */
export function showUpload(file) {
  byId("upload").hidden = !file;
  byId("upload-name").textContent = file?.name ?? "";
  byId("upload-size").textContent = file ? bytesText(file.size) : "";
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
