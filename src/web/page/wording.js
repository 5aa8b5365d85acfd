// The daemon words its messages for someone who calls it. These are the same, for someone in front of the page.

/** @type {[RegExp, string][]} */
const REWORDINGS = [
  [/^Bad Request$/, "Cannot be read"],
  [/^the body is empty;.*/, "There is no model yet. Write one, press New, or pick an example."],
  [/^the body has no model in it;.*/, "A model has `inputs`, and either a `block` of layers or a list of `nodes`."],
  [/^GET \/blocks lists/, "“Layers and ops” lists"],
  [/^this body is a bare block; send/, "This is a layer alone; write"],
  [/^this body has `nodes`, so it is a graph for .*/, "A model has either a `block` or `nodes`, not both."],
  [/^this body looks like an ONNX model, .*/, "This looks like an ONNX model: give its name the ending .onnx."],
  [/the body (is a file's name, not its contents); .*/, "it $1; open the file, or drop it here"],
  [/^(the body is a zip archive without a config.json, so it is no .keras file);.*/, "$1"],
  [/; send the whole file, as in curl .*/, "; it may have been cut short"],
  [/\. If it was sent with curl .*/, ""],
  [/, as in curl .*/, ""],
  [/This service takes JSON or a binary ONNX model:/, "This page opens JSON, .onnx and .keras files:"],
  [/send a \.keras file to POST \/block \(shaped block FILE\), and /, ""],
  [/send the text of model\.to_json\(\) to POST \/block/, "open the text of model.to_json()"],
  [/ for POST \/infer$/, ""],
  [/^the body of \/(block|infer)\b/, "The model"],
  [/^the body (is|needs)\b/, "This $1"],
];

/** @param {string} message */
export const forThePage = (message) =>
  REWORDINGS.reduce((text, [pattern, wording]) => text.replace(pattern, wording), message);
