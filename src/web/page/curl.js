// A call as a command for a POSIX shell.
import { urlOf } from "./api.js";

/** @param {string} text */
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * A terminal acts on control characters even inside quotes, so none is pasted into it.
 * @param {string} text
 */
const escapeControls = (text) =>
  text.replace(/\p{Cc}/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * @param {import("./api.js").Call} call
 * @param {boolean} needsToken The token itself stays out of the clipboard.
 * @param {URL} [example] Where the daemon has the file, if the user does not.
 */
export function curlCommand(call, needsToken, example) {
  const start = `curl ${quote(urlOf(call))}${needsToken ? ' -H "Authorization: Bearer $SHAPED_TOKEN"' : ""}`;
  if (typeof call.body !== "string") {
    if (example) return `curl -sS ${quote(example.href)} | ${start} --data-binary @-`;
    const name = call.body instanceof File ? call.body.name : "model.onnx";
    return `${start} --data-binary ${quote(`@./${escapeControls(name)}`)}`;
  }
  // A here-document, since one argument holds only 128 KiB.
  const lines = call.body.trimEnd().replaceAll("\t", "  ").split(/\r?\n/).map(escapeControls);
  let end = "JSON";
  while (lines.includes(end)) end += "_";
  return [`${start} --data-binary @- <<'${end}'`, ...lines, end].join("\n");
}
