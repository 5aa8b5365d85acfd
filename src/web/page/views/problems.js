// Errors and warnings, each with its hint, its fix and the way back to where its sizes came from.
import { byId, html, link, setChildren } from "../dom.js";
import { shapeText, shorten } from "../format.js";
import { labelOf } from "../model/network.js";
import { applyPatch } from "../text/patch.js";
import { placeOfFinding, placeOfOrigin } from "../text/places.js";
import { forThePage } from "../wording.js";

/**
 * @typedef {import("../api.js").Finding} Finding
 * @typedef {import("../model/network.js").Item} Item
 * @typedef {import("../model/network.js").Network} Network
 * @typedef {{select: (item: Item) => void, editor?: import("./editor.js").Editor}} Actions A file has no editor.
 */

export const MOST_PROBLEMS = 100;
const TRAIL_ENDS = 4;

/** @param {import("../dom.js").Child[]} entries */
export function showProblems(entries) {
  byId("problems-panel").hidden = !entries.some(Boolean);
  setChildren(byId("problems"), entries);
}

/** @param {import("../text/places.js").Place} place @param {Actions} actions */
const jumpLink = (place, { editor }) =>
  editor && (place.line || place.pointer)
    ? link(place.line ? `line ${place.line}` : "Show in editor", () => editor.jumpTo(place))
    : undefined;

/** @param {Finding} finding @param {Actions} actions */
function remedyView({ hint, fix }, { editor }) {
  if (!hint) return undefined;
  const button = fix && editor && html("button", { class: "primary", title: "Undo takes it back" }, "Apply fix");
  // A patch fits only the text that it was made for.
  button?.addEventListener("click", () => fix && editor?.isAnswered && editor.change(applyPatch(editor.text, fix)));
  return html("div", { class: "remedy" }, html("p", { class: "hint" }, forThePage(hint)), button);
}

/** @param {Finding} finding @param {Network} network @param {Actions} actions */
function originsView({ node, origins = [] }, network, { editor }) {
  const others = origins.filter((origin) => origin !== node);
  if (!editor || others.length === 0) return undefined;
  const links = others.map((name) => link(shorten(name, 36), () => editor.jumpTo(placeOfOrigin(name, network))));
  return html("p", { class: "origins note" }, "Go to where the sizes come from:", ...links);
}

/** @param {Item[]} trail @param {Actions} actions */
function trailView(trail, actions) {
  const steps = trail.map((item) => {
    const button = link(shorten(labelOf(item), 36), () => actions.select(item));
    button.title = `${item.op} ${item.outputs.map(shapeText).join(" ")}`;
    return html("li", {}, button);
  });
  const middle = steps.length - 2 * TRAIL_ENDS;
  if (middle > 1) {
    const more = html(
      "li",
      {},
      link(`${middle} more`, () => more.replaceWith(...hidden)),
    );
    const hidden = steps.splice(TRAIL_ENDS, middle, more);
  }
  return html("ol", { class: "trail", "aria-label": "The way back to a size's origin" }, ...steps);
}

/** @param {import("../api.js").Result} result @param {Network} network @param {Actions} actions */
export function showFindings({ errors, warnings = [] }, network, actions) {
  const findings = [...errors, ...warnings];
  const entries = findings.slice(0, MOST_PROBLEMS).map((finding, index) => {
    const item = network.named.get(finding.node);
    const trails = network.trails(finding).filter((trail) => trail.some((step) => step !== item));
    return html(
      "li",
      { class: index < errors.length ? "error" : "warning" },
      html(
        "div",
        { class: "where" },
        item ? link(labelOf(item), () => actions.select(item)) : finding.node,
        html("span", { class: "tag" }, index < errors.length ? finding.code : `warning: ${finding.code}`),
        jumpLink(placeOfFinding(finding), actions),
      ),
      html("p", { class: "message" }, finding.message),
      remedyView(finding, actions),
      ...trails.map((trail) => trailView(trail, actions)),
      originsView(finding, network, actions),
    );
  });
  const rest = findings.length - entries.length;
  showProblems([...entries, rest > 0 && html("li", {}, `And ${rest} more: search the table for "error".`)]);
}

/** A request that got no result. @param {import("../api.js").Problem} problem @param {() => void} retry @param {Actions} actions */
export function showRefusal(problem, retry, actions) {
  const action = jumpLink(problem, actions) ?? link("Try again", retry);
  const where = html(
    "div",
    { class: "where" },
    html("span", { class: "tag" }, forThePage(problem.title ?? "Failed")),
    action,
  );
  showProblems([html("li", { class: "error" }, where, html("p", { class: "message" }, forThePage(problem.detail)))]);
}
